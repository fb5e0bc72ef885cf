"""A worker's copy of one project, on which the ordinary steps run."""

import os
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from donegate.agents.choose import agent_for
from donegate.agents.protocol import Role
from donegate.cluster.messages import Header, Request, Response
from donegate.cluster.remote import Remote
from donegate.config import FILE_NAME, Config, SandboxConfig, ServicesConfig
from donegate.core.events import Timed
from donegate.core.step import Step
from donegate.errors import UserError
from donegate.git import litter
from donegate.git.branches import TargetBranch
from donegate.git.command import Git, without_hooks
from donegate.git.store import Store
from donegate.reports.log_paths import log_folder, log_name
from donegate.run.local_executor import LocalExecutor
from donegate.run.steps.context import StepContext
from donegate.system import disk, process
from donegate.system.home import home
from donegate.taskfiles.queue import Queue
from donegate.workspace.services.services import ServiceSetup
from donegate.workspace.workspaces import Workspaces

_BASE = "refs/donegate/base"
_NO_HOOKS = without_hooks()


@dataclass(frozen=True)
class Machine:
    """The folder in which the worker was started, and the donegate.toml that it has there, if any."""

    folder: Path
    config: Config
    name: str
    say: Callable[[str], None]

    def adapted(self, config: Config) -> Config:
        """The run says which agent is asked. This machine may have its own way to start it, sandbox and services."""
        own, sandbox, agents = self.config, config.sandbox, dict(config.agents)
        if own.sandbox != SandboxConfig():
            writable = tuple(str(self.folder / os.path.expanduser(path)) for path in own.sandbox.writable)
            readable = tuple(str(self.folder / os.path.expanduser(os.path.expandvars(p))) for p in own.sandbox.readable)
            sandbox = SandboxConfig("on" if sandbox.mode == "on" else own.sandbox.mode, writable, readable)
        for name, agent in own.agents.items():
            agents[name] = replace(agents.get(name, agent), kind=agent.kind, command=agent.command)
        if own.services != ServicesConfig():
            config = replace(config, services=own.services)
        return replace(config, agents=agents, sandbox=sandbox)


@dataclass(frozen=True)
class _Queue:
    """What these steps ask of a task file, which stays with the user."""

    request: Request

    def bookkeeping(self, root: Path) -> tuple[str, ...]:
        return self.request.bookkeeping

    def folder_of(self, item: object, here: Path) -> Path:
        return here / self.request.task_folder


class ProjectCopy:
    """Its clone stands in for the user's checkout, and gets only the branch. Workspaces can read all that is in it."""

    def __init__(self, machine: Machine, state: Path, header: Header, url: str) -> None:
        self._machine, self._state, self._root = machine, state, state / "checkout" / header.folder
        self._git, self._lock = Git(self._root), threading.Lock()
        if not (self._root / ".git/HEAD").exists():
            self._root.mkdir(parents=True, exist_ok=True)
            self._git("init", "--quiet", "--template=", f"--object-format={header.object_format}")
        disk.remove(self._root / ".git/index.lock")  # No other process uses this folder.
        Remote(url, header.project, Store.open(self._root, state)).fetch_base(_BASE)
        self.known = self._git("rev-parse", _BASE)
        self.store = Store.open(self._root, state)
        self._sent: set[str] = set()
        self._checked_out: tuple[str, str | None] | None = None
        self._workspaces: Workspaces | None = None
        self._workspaces_setup: object = None  # What they were made with.

    def perform(self, request: Request, files: Mapping[str, bytes], on_action: Callable[[str], None]) -> Response:
        name, step, began = self._machine.name, request.step, time.monotonic()
        try:
            context = self._site(request, files)
            if step.role and (problem := self._problem(context, step)):
                raise UserError(problem)
            event = LocalExecutor({step.progress.task.repo: context}).execute(step, on_action)
        except (UserError, OSError) as error:
            return Response(name, error=str(error))
        except Exception:
            return Response(name, bug=traceback.format_exc())
        assert isinstance(event, Timed)
        return Response(name, replace(event, worker=name, seconds=round(time.monotonic() - began, 3)))

    def logs(self, step: Step) -> list[Path]:
        return sorted(log_folder(self._state, step.progress.task).glob(f"{Path(log_name(step)).stem}*"))

    def unfinished(self, step: Step) -> str | None:
        """What a builder that was cut off had done."""
        if self._workspaces:
            self._workspaces.salvage()
        return self.store.kept(step.work_name)

    def go_on_from(self, step: Step, work: str) -> None:
        if not self.unfinished(step):
            self.store.keep(step.work_name, work)

    @staticmethod
    def _problem(context: StepContext, step: Step) -> str | None:
        return agent_for(context.config, cast(Role, step.role), context.agents_from, step.agent).problem()

    def _site(self, request: Request, files: Mapping[str, bytes]) -> StepContext:
        machine = self._machine
        config = machine.adapted(request.config)
        agents_from = machine.folder if request.step.agent in machine.config.agents else self._root
        with self._lock:
            self._follow_branch(request, files)
            services = ServiceSetup.of(config, request.tip, end_with_lease=True)
            setup = (config.sandbox, services, request.settings, files)
            if self._workspaces is None or setup != self._workspaces_setup:
                self._set_up_git(request.settings, files)
                self.store = Store.open(self._root, self._state)
                self._workspaces = Workspaces(self.store, config.sandbox, services, are_many=True)
                self._workspaces_setup = setup
                if self._workspaces.notice:
                    machine.say(self._workspaces.notice)
            return StepContext(
                *(self._root, self._state, config, cast(Queue, _Queue(request)), TargetBranch(self._git, request.tip)),
                *(self.store, self._workspaces, request.rules, agents_from),
            )

    def _follow_branch(self, request: Request, files: Mapping[str, bytes]) -> None:
        for commit in {request.tip, request.step.progress.attempt.base or request.tip} - self._sent:
            self.store.send(commit)
            self._sent.add(commit)
        if self._checked_out == (request.tip, request.branch):
            return
        where = ("-B", request.branch) if request.branch else ("--detach",)
        self._git(*_NO_HOOKS, "checkout", "--quiet", "--force", *where, request.tip, env={"GIT_LFS_SKIP_SMUDGE": "1"})
        if (self._root / ".gitmodules").exists():
            self._set_up_git(request.settings, files)
            update = self._git.command_line(*_NO_HOOKS, "submodule", "update", "--init", "--recursive", "--force")
            done = process.run(update, self._root, self._git.own_variables(), request.config.run.check_timeout)
            if not done.ok:
                raise UserError(f"Its submodules cannot be fetched. Give this machine access.\n{done.output[-1000:]}")
        self._copy_included()
        self.known, self._checked_out = request.tip, (request.tip, request.branch)

    def _copy_included(self) -> None:
        """The files that `.worktreeinclude` names are often secret, so they do not travel: each machine has its own."""
        rules, folder = self._root / litter.INCLUDE_FILE, self._machine.folder
        if rules.is_file() and any((folder / name).exists() for name in (".git", FILE_NAME)):
            git = Git(folder, repository=self._git.git_dir)
            found = git.fields("ls-files", "-z", "--others", "--ignored", f"--exclude-from={rules}")
            for path in (path for path in found if not path.endswith("/")):
                if not (folder / path).is_relative_to(home()):
                    disk.update(self._root / path, disk.read(folder / path))

    def _set_up_git(self, settings: Mapping[str, str], files: Mapping[str, bytes]) -> None:
        for key, value in {**settings, "commit.gpgSign": "false"}.items():
            self._git("config", "--", key, value)
        disk.empty(self._root / ".git/hooks")
        for name, content in files.items():
            if (path := self._root / name).resolve().is_relative_to(self._root):
                disk.write(path, content)
                path.chmod(0o755)
