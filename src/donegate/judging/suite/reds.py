"""The new tests on the old code: which of them tell the two apart."""

from collections.abc import Collection
from typing import NamedTuple

from donegate.judging.change import Change
from donegate.judging.lab import Lab, SetupFailed
from donegate.judging.observation import Observation
from donegate.judging.runners.results import Selection, TestResult


class Reds(NamedTuple):
    red: set[str]  # The ids of the tests that fail without the change.
    untold: set[str]  # Those that do not load without it, and could not be tried with its bodies stubbed out.


def red_on_old_code(lab: Lab, change: Change, tests: Collection[TestResult], whole: str | None) -> Reds:
    """A test that cannot load, or that lacks a name, fails on the old code whatever it asserts.

    So it counts only if it also fails where the new names exist and the new behaviour does not.
    """
    if not tests:
        return Reds(set(), set())
    try:
        old = _observe(lab, change.new_tests_on_old_code(), tests, whole)
    except SetupFailed:
        return Reds(set(), {test.id for test in tests})
    red = {test.id for test in tests if old.is_wrong(test) or _hangs(old, test, tests)}
    doubtful = [test for test in tests if test.id not in red and old.status(test) != "passed"]
    undone = change.with_behaviour_undone() if doubtful else None
    # Where no body changed, the name is all there is to test. A test that loaded and then missed it counts.
    last = _observe(lab, undone, doubtful, whole) if undone else old
    red |= {test.id for test in doubtful if last.status(test) == "failed"}
    return Reds(red, {test.id for test in doubtful if last.status(test) in ("unloadable", "absent")})


def _observe(lab: Lab, commit: str, tests: Collection[TestResult], whole: str | None) -> Observation:
    return Observation(lab.tests(commit, only=None if whole else Selection(tests=tuple(tests))), whole)


def _hangs(old: Observation, test: TestResult, tests: Collection[TestResult]) -> bool:
    """A fix for an endless loop has a test that never ends on the old code."""
    return old.run.timed_out and [t for t in tests if old.status(t) == "absent"] == [test]
