"""A user's clone with its commands, and the fresh repositories and workspaces that are made from it."""

import contextlib
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from benchmarks.live.corpus import Repository
from donegate.agents.choose import agent_for
from donegate.agents.protocol import Call, Reply, Role
from donegate.config import FILE_NAME, Config, parse_config
from donegate.errors import UserError
from donegate.git.command import Git
from donegate.git.store import Store
from donegate.languages.commands import detect_commands
from donegate.system import disk
from donegate.system.home import state_folder
from donegate.system.text import read_file
from donegate.workspace.workspace import Workspace
from donegate.workspace.workspaces import Workspaces

TASK_FILE = "loop-tasks.md"
_OWN_FILES = (FILE_NAME, TASK_FILE, ".venv", "node_modules")


@dataclass(frozen=True)
class Project:
    repository: Repository
    clone: Git
    settings: str  # The agents, and the repository's commands.
    config: Config
    judge: str  # A script that runs the suite, and writes JUnit XML to "$1".

    @classmethod
    def open(cls, repository: Repository, clones: Path, agents: str) -> "Project":
        clone = clones / repository.name
        if not (clone / ".git").exists():
            raise UserError(f"{clone} is no clone. Clone {repository.name} there, with its whole history.")
        commands, judge = (read_file(Path(f"{clone}.{ending}"), limit=2**20).text for ending in ("toml", "sh"))
        settings = f"{agents}\n{commands}"
        config = parse_config(settings, f"--config and {clone}.toml")
        if not config.verify.test:
            raise UserError(f"{clone}.toml names no test command. Add `test` under [verify].")
        return cls(repository, Git(clone), settings, config, judge)

    def start(self, folder: Path, revision: str) -> Git:
        """A new repository with that commit's history, and no later object, tag or remote."""
        commit = self.clone.commit_id(revision)
        if commit is None:
            raise UserError(f"{self.clone.path} has no commit {revision}. Fetch its whole history.")
        disk.remove(folder)
        git = Git(self.checkout_in(folder))
        git.path.mkdir(parents=True)
        git("init", "--quiet", "--initial-branch=main")
        fetch(git, self.clone, commit)
        git("reset", "--quiet", "--hard", commit)
        _drop_submodules(git)
        disk.write(git.path / ".git/info/exclude", "".join(f"/{name}\n" for name in _OWN_FILES))
        disk.write(git.path / FILE_NAME, self.settings)
        self._install(git.path)
        disk.remove(state_folder(git.path))  # That of an earlier repository at this place.
        return git

    def checkout_in(self, folder: Path) -> Path:
        return folder / self.clone.path.name

    def _install(self, checkout: Path) -> None:
        python, modules = (Path(f"{self.clone.path}.{ending}").resolve() for ending in ("venv", "node_modules"))
        if python.exists():
            (checkout / ".venv").symlink_to(python)
        if modules.exists():
            shutil.copytree(modules, checkout / "node_modules", symlinks=True)

    @contextlib.contextmanager
    def workspace(self, git: Git, commit: str) -> Iterator[Workspace]:
        """The sandbox and the environment that donegate's own agents get."""
        store = Store.open(git.path, state_folder(git.path))
        workspaces = Workspaces(store, self.config.sandbox)
        with contextlib.closing(workspaces), workspaces.lease("build") as workspace:
            workspace.checkout(commit)
            commands = detect_commands(store.tree(commit), self.config.verify)
            set_up = workspace.prepare(commands, self.config.run.check_timeout)
            if set_up and not set_up.ok:
                raise UserError(f"The set-up of {self.repository.name} failed:\n{set_up.output}")
            yield workspace

    def ask(self, workspace: Workspace, role: str, like: Role, task: str, prompt: str, log: Path) -> Reply:
        """One call in a role that donegate lacks, by the agent that plays the role `like`."""
        agent = agent_for(self.config, like, self.clone.path)
        if problem := agent.problem():
            raise UserError(problem)
        run = self.config.run
        disk.write(log.with_suffix(".prompt.md"), prompt)
        call = Call(cast(Role, role), task, "standard", prompt, run.agent_timeout, log, run.silence_timeout)
        reply = agent.ask(workspace, call, lambda _: None)
        if reply.failure and reply.failure.kind in ("login", "limit", "outage"):
            raise UserError(f"{reply.failure.message} Run this again to go on.")
        return reply


def _drop_submodules(git: Git) -> None:
    """A clone lacks their commits. The repository's commands leave out the tests that need them."""
    entries = git.fields("ls-files", "-z", "--stage")
    submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]
    if submodules:
        git("rm", "--quiet", "--force", "--ignore-unmatch", "--", *submodules, ".gitmodules")
        git("reset", "--quiet", "--soft", commit_on(git, "HEAD", git("write-tree"), "Leave out the submodules"))


def commit_on(git: Git, parent: str, tree: str, message: str) -> str:
    """Under one name for every arm."""
    identity = ("-c", "user.name=contributor", "-c", "user.email=contributor@example.com")
    return git(*identity, "commit-tree", tree, "-p", parent, stdin=message)


def fetch(git: Git, source: Git, commit: str) -> None:
    """It leaves no note of where the commit came from."""
    git("-c", "protocol.version=2", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", str(source.path), commit)
