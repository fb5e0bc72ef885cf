"""Where observations are made: commands run on exact commits, in one workspace."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from donegate.config import VerifyConfig
from donegate.gate.base_failures import Excuses
from donegate.gate.fresh_shell import FreshShell
from donegate.gate.provisioning import Provisioning
from donegate.gate.suite_cache import Remembered, Slot
from donegate.git.store import Store
from donegate.languages.commands import STATIC, Commands, detect_commands
from donegate.languages.runners.observe import run_tests
from donegate.languages.runners.results import Selection, SuiteRun
from donegate.system.process import Finished, known_secrets
from donegate.workspace.environments.sharing import SharedFileEdited
from donegate.workspace.workspace import Workspace

SETTING_UP = "setting up"
_Result = TypeVar("_Result")


class SetupFailed(Exception):
    def __init__(self, command: str, result: Finished) -> None:
        self.command, self.result = command, result


class StaticRun(NamedTuple):
    finished: Finished
    rewritten: str = ""  # An error for each line that the command has changed.


@dataclass
class Observer:
    store: Store
    workspace: Workspace
    configured: VerifyConfig
    commands: Commands  # The base's. The tree that is judged has no say in them.
    timeout: float
    cache: Path
    log: Path
    bookkeeping: Collection[str] = ()  # No part of a tree's identity, so a tick voids no result.
    on_action: Callable[[str], None] = lambda _: None
    excuses: Excuses = field(default_factory=Excuses)
    isolates_tests: bool = False  # They run on a loopback of their own.
    in_hand: str = ""  # The commit that `on_action` is told about.
    names: dict[str, str] = field(default_factory=dict)  # What commits are, besides the change and its variants.
    provisioning: Provisioning = field(default_factory=Provisioning)
    static_runs: dict[tuple[str, str, str], StaticRun] = field(default_factory=dict)  # By commit, name and command.
    stand_ins: dict[Slot, SuiteRun] = field(default_factory=dict)  # For bases that have not run. Never stored.
    build_seconds: float = 0  # Of the latest build.
    _takes_unbuilt_failures: bool = False
    _presumed: dict[Slot, SuiteRun] = field(default_factory=dict)
    _failing_on_base: set[str | None] = field(default_factory=set)  # Test commands.
    _loaded: str | None = None
    _built: Finished | None = None
    _cached: list[Slot] = field(default_factory=list)
    _written: list[Slot] = field(default_factory=list)
    _trees: dict[str, str] = field(default_factory=dict)
    _runs: dict[tuple[str, str, Selection | None], SuiteRun] = field(default_factory=dict)
    _parts: dict[tuple[str, str], SuiteRun] = field(default_factory=dict)

    @property
    def static_commands(self) -> dict[str, str]:
        return self.commands.by_name(*STATIC)

    @property
    def shell(self) -> FreshShell:
        """For tests and checks."""
        return FreshShell(self)

    def despite_outage(self, observe: Callable[[], _Result]) -> _Result:
        """What was seen while one of the workspace's servers stopped says nothing, so it is observed once more."""
        result = observe()
        if self.workspace.services.have_stopped():
            return observe()
        return result

    def load(self, commit: str) -> None:
        """A clean checkout with its dependencies, and nothing built."""
        if self._loaded == commit:
            return
        self._loaded = self._built = None
        self.in_hand = commit
        self.workspace.checkout(commit)
        own = detect_commands(self.store.tree(commit), self.configured)
        if own.setup:
            self.on_action(SETTING_UP)
        result = self._prepare(commit, own)
        if result and not result.ok:
            raise SetupFailed(own.setup or "", result)
        self._loaded = commit

    def _prepare(self, commit: str, own: Commands) -> Finished | None:
        """The set-up is the tree's own, and the tools that it needs besides are those of the base's commands."""
        commands = replace(own, lint=self.commands.lint, typecheck=self.commands.typecheck, test=self.commands.test)
        always = self.provisioning.sets_up(self.store, commit)
        result = self.workspace.prepare(commands, self.timeout, self.log, always=always)
        if result and not result.ok and always and self.provisioning.spare_base(self.store, commit):
            self.workspace.checkout(commit)
            return self.workspace.prepare(commands, self.timeout, self.log)
        return result

    def forget(self) -> None:
        """Someone else has used the workspace."""
        self._loaded = None

    def build(self, commit: str) -> Finished | None:
        self.load(commit)
        if self.commands.build and self._built is None:
            self._built = self._run(self.commands.build)
            self.build_seconds = self._built.seconds
        return self._built

    def run(self, commit: str, command: str) -> Finished:
        built = self.build(commit)
        if built and command == self.commands.build:
            return built
        if command in self.static_commands.values():
            return self._run(command)
        self.announce(command)
        return self.despite_outage(partial(self.shell.run, command, timeout=self.timeout, log=self.log))

    def tests(
        self,
        commit: str,
        command: str | None = None,
        *,
        only: Selection | None = None,
        again: bool = False,
        timeout: float | None = None,
    ) -> SuiteRun:
        """Named results of `command`, by default the test command. Each runs once on a tree, unless `again`.

        A result from the cache stands only for the suite, and only if that passed under the same conditions. A failure
        may have been the machine's, and a named `command` is a check, whose effects on the files are looked at.
        """
        line, tree = command or self.commands.test or "true", self._identity(commit)
        known = self._runs.get((tree, line, None)) or self._runs.get((tree, line, only))
        if known and not again:
            return known
        if again or line != self.commands.test:
            return self._observe(commit, line, only, timeout)
        slot = self.slot(commit)
        if slot in self._presumed and not command and only is None:
            return self._presumed[slot]
        with slot.lock():
            earlier = None if command else slot.read()
            if earlier and _is_clean(earlier.run) and earlier.conditions == self.workspace.conditions():
                return earlier.run
            run = self._observe(commit, line, only, timeout)
            if only is None and _is_clean(run):
                self.remember(commit, run)
                self._cached.append(slot)
            return run

    def has_run(self, commit: str, command: str) -> bool:
        return (self._identity(commit), command, None) in self._runs

    def note_part(self, commit: str, command: str, part: SuiteRun) -> None:
        """The command's tests have run together with others. That stands for a run of the command."""
        self._runs[self._identity(commit), command, None] = self._parts[self._identity(commit), command] = part

    def has_shared(self, commit: str, command: str) -> bool:
        """Whether the command's latest result is such a part."""
        part = self._parts.get((self._identity(commit), command))
        return part is not None and part is self._runs[self._identity(commit), command, None]

    def _observe(self, commit: str, command: str, only: Selection | None, timeout: float | None) -> SuiteRun:
        if self._takes_unbuilt_failures:
            self.load(commit)
            run = self._run_tests(commit, command, only, timeout)
            if self._built or (run.complete and run.failed and not run.load_errors):
                return run
        self.build(commit)
        return self._run_tests(commit, command, only, timeout)

    @contextlib.contextmanager
    def failures_need_no_build(self) -> Iterator[None]:
        """Within it, tests are tried before their tree is built. Only a plain failure stands without the build."""
        self._takes_unbuilt_failures = True
        try:
            yield
        finally:
            self._takes_unbuilt_failures = False

    def _run_tests(self, commit: str, command: str, only: Selection | None, timeout: float | None) -> SuiteRun:
        remarks = ["some of the tests"] if only is not None else []
        if (self._identity(commit), command, only) in self._runs:
            remarks.append("once more, to see whether the result holds")
        self.announce(command, ", ".join(remarks))
        past_failures = command in self._failing_on_base
        observe = partial(
            run_tests,
            self.shell,
            command,
            timeout=timeout or self.timeout,
            only=only,
            log=self.log,
            past_failures=past_failures,
        )
        run = self.despite_outage(observe)
        self._runs[self._identity(commit), command, only] = run
        return run

    def compare_with(self, base_run: SuiteRun) -> None:
        """Where tests fail on the base, each later run of this test command has to get past them."""
        if base_run.has_failures:
            self._failing_on_base.add(self.commands.test)
        else:
            self._failing_on_base.discard(self.commands.test)

    def recall(self, commit: str) -> SuiteRun | None:
        """The suite's results on the same tree, under whatever conditions. They serve for a base."""
        slot = self.slot(commit)
        earlier = slot.read()
        return earlier.run if earlier else self._presumed.get(slot) or self.stand_ins.get(slot)

    def remember(self, commit: str, run: SuiteRun) -> None:
        slot, result = self.slot(commit), Remembered(run, self.workspace.conditions())
        if slot not in self._presumed and slot.read() != result:
            self.keep(slot, result)

    def keep(self, slot: Slot, result: Remembered) -> None:
        """For later steps, unless it turns out that the packages were edited meanwhile."""
        slot.write(result)
        self._written.append(slot)

    @contextlib.contextmanager
    def presuming(self, commit: str, run: SuiteRun) -> Iterator[None]:
        """Within it, `run` stands for the whole suite on that commit, and nothing is stored for that commit."""
        slot = self.slot(commit)
        self._presumed[slot] = run
        try:
            yield
        finally:
            del self._presumed[slot]

    def discard_results(self) -> None:
        """The environment is at fault, so a run that looked clean may merely have skipped its tests."""
        for slot in self._cached:
            slot.path.unlink(missing_ok=True)

    @contextlib.contextmanager
    def on_unedited_packages(self) -> Iterator[None]:
        """SharedFileEdited, in place of any other end, if what was seen within says nothing. None of it is kept."""
        try:
            yield
        except Exception:
            self._require_unedited_packages()
            raise
        self._require_unedited_packages()

    def _require_unedited_packages(self) -> None:
        try:
            self.workspace.require_unedited_packages()
        except SharedFileEdited:
            for slot in self._written:
                slot.path.unlink(missing_ok=True)
            raise

    def slot(self, commit: str) -> Slot:
        of_folders = [table.setup for table in self.configured.folders.values()]
        key = (self._identity(commit), self.commands.test, self.commands.build, self.configured.setup, *of_folders)
        way = ["set up"] if self.provisioning.sides_differ and self.commands.setup else []
        return Slot.of(self.cache, self.workspace.path, *key, *way)

    def static_slot(self, commit: str, command: str) -> Slot:
        return Slot.of(self.cache, self.workspace.path, "static", self._identity(commit), command, self.commands.build)

    def _identity(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self.store.tree(commit).digest_without(self.bookkeeping)
        return self._trees[commit]

    def _run(self, command: str) -> Finished:
        self.announce(command)
        return self.workspace.run(command, timeout=self.timeout, log=self.log)

    @property
    def name_in_hand(self) -> str:
        return self.names.get(self.in_hand) or self.store.purposes.get(self.in_hand, "the change")

    def announce(self, command: str, remark: str = "") -> None:
        """Say on what the command is about to run. Many runs are meant to fail, and a log's reader has to know."""
        self.on_action(command)
        heading = ", ".join(filter(None, [self.name_in_hand, remark]))
        note_in_log(self.log, f"{self.in_hand[:7]}: {heading}\n$ {command}")


def note_in_log(log: Path, text: str) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a", errors="replace") as file:
        file.write(f"\n── {known_secrets().mask(text)}\n")


def _is_clean(run: SuiteRun) -> bool:
    return run.complete and not (run.exit_code or run.has_failures)
