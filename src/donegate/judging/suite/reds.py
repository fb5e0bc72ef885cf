"""The new tests on the old code: which of them tell the two apart."""

from collections.abc import Collection

from donegate.judging.change import Change
from donegate.judging.lab import Lab, SetupFailed
from donegate.judging.observation import Observation
from donegate.judging.runners.results import Selection, TestResult


def red_on_old_code(lab: Lab, change: Change, tests: Collection[TestResult], whole: str | None) -> set[str]:
    """The ids of those of `tests` that fail without the change.

    A test that cannot load, or that lacks a name, fails on the old code whatever it asserts. It counts only if it
    also fails where the new names exist and the new behaviour does not.
    """
    if not tests:
        return set()
    try:
        old = _observe(lab, change.new_tests_on_old_code(), tests, whole)
    except SetupFailed:
        return set()
    red = {test.id for test in tests if old.is_wrong(test) or _hangs(old, test, tests)}
    doubtful = [test for test in tests if test.id not in red and old.status(test) != "passed"]
    if not doubtful:
        return red
    if not (undone := change.with_behaviour_undone()):
        # No body changed, so the name is all there is to test. A test that loaded and then missed it counts.
        return red | {test.id for test in doubtful if old.status(test) == "failed"}
    stubbed = _observe(lab, undone, doubtful, whole)
    return red | {test.id for test in doubtful if fails_when_stubbed(stubbed, test)}


def fails_when_stubbed(stubbed: Observation, test: TestResult) -> bool:
    # A script that cannot load has called a stub. Code that does not compile says only that the stubbing failed.
    compiled = (test.file or "").endswith((".go", ".rs"))
    return stubbed.status(test) == "failed" or (stubbed.status(test) == "unloadable" and not compiled)


def _observe(lab: Lab, commit: str, tests: Collection[TestResult], whole: str | None) -> Observation:
    return Observation(lab.tests(commit, only=None if whole else Selection(tests=tuple(tests))), whole)


def _hangs(old: Observation, test: TestResult, tests: Collection[TestResult]) -> bool:
    """A fix for an endless loop has a test that never ends on the old code."""
    return old.run.timed_out and [t for t in tests if old.status(t) == "absent"] == [test]
