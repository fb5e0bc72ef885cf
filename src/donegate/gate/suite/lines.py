"""Which lines of the changed source some tests run. Each question costs a run of those tests, so ask few."""

from collections.abc import Collection, Iterable
from functools import cached_property

from donegate.gate.change import Change
from donegate.gate.observer import Observer, SetupFailed
from donegate.languages import paths
from donegate.languages.runners.coverage import can_measure
from donegate.languages.runners.observe import run_measured
from donegate.languages.runners.results import Exactly, TestResult
from donegate.languages.syntax.hollow import ChangedFunction, changed_functions

Place = tuple[str, int]  # A file, and a line in it.
_MOST_RUNS = 24


class Ran:
    """The lines that one run has reached."""

    def __init__(self) -> None:
        self.files: set[str] = set()  # Those of which it can tell.
        self.lines: set[Place] = set()
        self.whole: set[Place] = set()  # With all their branches.
        self.parts: set[tuple[Place, int]] = set()  # Of the other lines.
        self.code: set[Place] = set()  # Those that could have run, in the files that were loaded.

    def beyond(self, other: "Ran") -> set[Place]:
        """The lines of which it has run some part that `other` has not."""
        further = self.whole | {place for place, _ in self.parts - other.parts}
        return (self.lines - other.lines) | (further - other.whole)


class Lines:
    def __init__(self, observer: Observer, change: Change, seconds: float) -> None:
        """`seconds`: the limit for each run."""
        self._observer, self._change, self._seconds = observer, change, seconds
        self._known: dict[tuple[str, frozenset[str]], Ran | None] = {}
        self.source = [path for path in change.source if paths.is_code(path)]

    def run_by(self, commit: str, tests: Collection[TestResult]) -> Ran | None:
        """None where no coverage is to be had, or where other tests ran than just these."""
        key = (commit, frozenset(test.id for test in tests))
        if key not in self._known and len(self._known) < _MOST_RUNS:
            self._known[key] = self._measure(commit, tests)
        return self._known.get(key)

    def _measure(self, commit: str, tests: Collection[TestResult]) -> Ran | None:
        if not (tests and all(test.file for test in tests) and any(map(can_measure, self.source))):
            return None
        observer, command = self._observer, self._observer.commands.test or ""
        try:
            observer.build(commit)
        except SetupFailed:
            return None
        observer.announce(command, "to see which lines the tests run")
        selection = Exactly(tests)
        run, files = run_measured(
            observer.shell, command, selection, self.source, timeout=self._seconds, log=observer.log
        )
        finished = (test for test in (*run.passed, *run.failed) if not test.is_unfinished)
        if not files or {test.definition for test in finished} != {test.definition for test in tests}:
            return None
        ran = Ran()
        for path, file in files.items():
            ran.files.add(path)
            ran.lines |= places(path, file.ran)
            ran.whole |= places(path, file.whole)
            ran.parts |= {((path, line), part) for line, part in file.parts}
            ran.code |= places(path, file.code)
        return ran

    def touched(self, path: str) -> set[int]:
        """The new file's added lines, and the line before each deletion."""
        return self._change.added_lines(path) | {new.start for _, new in self._change.hunks(path) if not new}

    @cached_property
    def functions(self) -> dict[str, list[ChangedFunction]]:
        """The functions that the change adds or edits, in each file that can be read."""
        texts = {path: self._change.new.read(path) for path in self.source}
        found = {path: changed_functions(path, text, self.touched(path)) for path, text in texts.items() if text}
        return {path: functions for path, functions in found.items() if functions is not None}

    def enters_the_change(self, ran: Ran) -> bool:
        """Whether a run on the new code was inside a function that the change adds or edits."""
        return any(has_run(ran, path, function) for path, functions in self.functions.items() for function in functions)


def has_run(ran: Ran, path: str, function: ChangedFunction) -> bool:
    """The line of a function's head runs in part as it is defined."""
    first, *rest = ((path, line) for line in function.lines)
    if function.starts_with_head and not function.decisions:
        return first in ran.whole or not ran.lines.isdisjoint(rest)
    return not ran.lines.isdisjoint((first, *rest))


def places(path: str, lines: Iterable[int]) -> set[Place]:
    return {(path, line) for line in lines}
