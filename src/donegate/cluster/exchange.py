"""The coordinator's end of one repository's remotes: requests go out, and responses come in."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from donegate.cluster.messages import ROLE_OF, Header, MessageKind, Request, Response, commits_of, without_checks
from donegate.cluster.remote import Remote, located, read_message, without_password, write_message
from donegate.config import FILE_NAME, ClusterConfig, Config
from donegate.core import events as e
from donegate.core.step import Step
from donegate.errors import UserError
from donegate.git.history import identity, require_signing, users_commit
from donegate.git.signing import signs
from donegate.run.steps.context import StepContext
from donegate.system import disk
from donegate.workspace.hooks import Hooks

_NO_PART_OF_A_COMMIT = re.compile(r".*\.sample|pre-push.*|post-.*")


class Exchange:
    def __init__(self, context: StepContext, remotes: ClusterConfig, results: Callable[[str], int]) -> None:
        """`results`: how many steps of the task with that key the journal has."""
        if not remotes.code or not remotes.checks:
            raise UserError(
                f"{FILE_NAME}: --temporal needs two git remotes that the workers can reach. Add [cluster] with "
                'code = "GIT-URL" and checks = "GIT-URL". Empty repositories will do.'
            )
        urls = [located(url, context.root) for url in (remotes.code, remotes.checks)]
        if len({without_password(url).rstrip("/").removesuffix(".git") for url in urls}) == 1:
            raise UserError(
                f"{FILE_NAME}: [cluster] code and checks are one remote, where builders could read the hidden checks. "
                "Give checks a repository of its own."
            )
        name = context.state_folder / "cluster-id"
        if not name.exists():
            disk.write(name, os.urandom(8).hex())
        self.context, self.project, self._results = context, name.read_text(), results
        self._code, self._checks = (Remote(url, self.project, context.store) for url in urls)
        git = context.target.git
        self._author = git("var", "GIT_AUTHOR_IDENT", env=identity(git)).rsplit(" ", 2)[0]
        self._signs = signs(git)
        require_signing(context.store, context.target.tip)

    def tidy(self) -> None:
        """Remove the messages of the steps that the journal has."""
        for remote in (self._code, self._checks):
            steps = ((re.match(r"(\w+)-(\d+)-", name), refs) for name, refs in remote.steps().items())
            spent = [ref for step, refs in steps if step and int(step[2]) < self._results(step[1]) for ref in refs]
            remote.tidy(self.context.target.tip, spent)

    def header(self, step: Step) -> Header:
        """The same after a crash as before."""
        p = step.progress
        since = hashlib.sha256(ascii(p.attempt.last and p.attempt.last.at).encode()).hexdigest()[:6]
        return Header(
            self.project,
            f"{step.key}-{p.results}-{step.name}-{since}",
            ROLE_OF[step.name],
            without_password(self._remote(step).url),
            re.sub(r"[^\w-]+|^-", "_", self.context.root.name) or "root",
            "sha1" if self.context.store.checkout.object_format == "sha1" else "sha256",
        )

    def send(self, step: Step) -> None:
        context, config = self.context, self.context.config
        files, settings = self._git_setup()
        request = Request(
            step=without_checks(step) if step.name == "build" else step,
            config=Config(
                verify=config.verify,
                run=config.run,
                roles=config.roles,
                agents=config.agents,
                sandbox=config.sandbox,
                services=config.services,
                indicator=config.indicator,
            ),
            rules=context.rules,
            branch=context.target.branch,
            tip=context.target.tip,
            bookkeeping=context.bookkeeping,
            task_folder=context.task_folder(step.progress),
            settings=settings,
        )
        tasks = (request.step.progress, *step.members)
        commits = [commit for progress in tasks for commit in commits_of(progress.attempt)]
        message = write_message(context.store, request, [request.tip, *commits], files)
        self._remote(step).send(self.header(step).step, "request", message)

    def receive(self, step: Step, kind: MessageKind) -> tuple[Response, dict[str, bytes]] | None:
        """With the step's logs."""
        store = self.context.store
        message = self._remote(step).receive(self.header(step).step, self.context.target.tip, [kind]).get(kind)
        if message is None:
            return None
        response, logs = read_message(store, message, Response)
        event = response.event
        if event and not (isinstance(event, e.TaskFact) and event.key == step.key and _may_answer(step, event)):
            raise UserError(f"Worker {response.worker} answered `{step.name}` with another step's result. Stop it.")
        if isinstance(event, e.Gated | e.Committed):
            event = replace(event, candidate=self._as_the_users(step.key, event.candidate, step.progress.attempt.base))
        if isinstance(event, e.Batched):
            event = replace(event, stack=tuple(self._stack_as_the_users(event)))
        for number, commit in enumerate(commits_of(event)):
            store.keep(f"{step.key}/{step.progress.results}/{number}", commit)
        return replace(response, event=event), logs

    def _remote(self, step: Step) -> Remote:
        return self._code if step.name == "build" else self._checks

    def _stack_as_the_users(self, batched: e.Batched) -> Iterator[e.Stacked]:
        parent = None
        for stacked in batched.stack:
            base = parent or stacked.base
            if stacked.candidate == stacked.gated_as:
                parent = stacked.candidate
            else:
                parent = self._as_the_users(stacked.key, stacked.candidate, base)
            yield replace(stacked, base=base, candidate=parent)

    def _as_the_users(self, key: str, candidate: str, parent: str) -> str:
        """No signing key leaves this machine. The tree, the parent and the message stay those that were gated."""
        head, _, message = self.context.store.objects.read(candidate).content.decode(errors="replace").partition("\n\n")
        is_right = f"\nparent {parent}\nauthor {self._author} " in head and not self._signs
        if is_right or f"Donegate-Key: {key}" not in message:
            return candidate
        return users_commit(self.context.store, candidate, parent, message)

    def _git_setup(self) -> tuple[dict[str, bytes], dict[str, str]]:
        """What a clone lacks to make the same commits: files by their path from its root, and settings."""
        checkout, root = self.context.store.checkout, self.context.root
        name, _, email = self._author.removesuffix(">").partition(" <")
        hooks, place = checkout.hooks.resolve(), ".git/hooks"
        if hooks.is_relative_to(root) and not hooks.is_relative_to(checkout.common_dir):
            place = hooks.relative_to(root).as_posix()
        paths = {Path(place, path.relative_to(hooks)): path for path in self._hook_files(hooks)}
        paths[Path(".git/info/exclude")] = checkout.common_dir / "info/exclude"
        settings = {"user.name": name, "user.email": email, "core.hooksPath": place}
        settings |= {key: value for key, value in checkout.settings if key.startswith("filter.lfs.")}
        settings |= self._configured_hooks()
        if origin := dict(checkout.settings).get("remote.origin.url"):
            settings["remote.origin.url"] = without_password(located(origin, root))  # Submodules may be found from it.
        return {str(to): path.read_bytes() for to, path in paths.items() if path.is_file()}, settings

    def _configured_hooks(self) -> dict[str, str]:
        """Each gets a name for each of its events, since a setting travels with one value."""
        hooks = Hooks.installed(self.context.store)
        settings: dict[str, str] = {}
        for event, commands in hooks.configured.items() if hooks else ():
            for number, command in enumerate(commands):
                settings |= {f"hook.{event}-{number}.event": event, f"hook.{event}-{number}.command": command}
        return settings

    def _hook_files(self, hooks: Path) -> Iterator[Path]:
        """The hooks that a commit runs, and the files beside them."""
        if hooks == self.context.root or not Hooks.installed(self.context.store):
            return
        for path in hooks.rglob("*"):
            if _NO_PART_OF_A_COMMIT.fullmatch(path.name):
                continue
            if path.parent != hooks or _is_in_force(path):
                yield path


def _is_in_force(hook: Path) -> bool:
    """A worker makes them all executable, which must not switch one on."""
    return os.access(hook, os.X_OK) or hook.name not in ("pre-commit", "prepare-commit-msg", "commit-msg")


def _may_answer(step: Step, event: e.Event) -> bool:
    """A builder's machine has no say in any verdict."""
    return step.name != "build" or isinstance(event, e.Built | e.AgentUnavailable | e.Faulted)
