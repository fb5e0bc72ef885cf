"""The suite's results on both sides of a change, from which every further observation starts."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import PurePath

from donegate.judging import paths
from donegate.judging.baseline import observe_base, require_tests_to_run
from donegate.judging.change import Change
from donegate.judging.observation import Observation
from donegate.judging.observer import Observer, SetupFailed
from donegate.judging.runners.results import SuiteRun, TestResult
from donegate.judging.suite.edited_tests import TestEdits, row_of
from donegate.judging.syntax.tests import find_tests
from donegate.repo.manifests import is_manifest


@dataclass(frozen=True)
class Comparison:
    observer: Observer
    change: Change
    edits: TestEdits
    before: Observation
    after: Observation
    as_one: str | None  # The test command, if its runner names no tests. It then stands as the only test.

    def observe(self, commit: str, tests: Collection[TestResult] = (), *, again: bool = False) -> Observation:
        """At least those tests, by default all."""
        only = tuple(tests) if tests and not self.as_one else None
        return Observation(self.observer.tests(commit, only=only, again=again), self.as_one)

    def observe_mix(self, commit: str, tests: Collection[TestResult] = ()) -> Observation | None:
        """For a tree that mixes the two sides. None if it cannot be set up, which is no fault of either."""
        try:
            return self.observe(commit, tests)
        except SetupFailed:
            return None


def compare(observer: Observer, change: Change) -> Comparison:
    is_cached = observer.recall(change.base) is not None
    base_run, head_run = observe_base(observer, change.base, change.head), observer.tests(change.head)
    if is_cached and _is_stale(observer, change.base, base_run, head_run):
        base_run = observer.tests(change.base, again=True)
        observer.remember(change.base, base_run)
    if not head_run.tests:  # Otherwise the change has mended the command, if it was broken.
        require_tests_to_run(observer, change.base)
    is_unnamed = not base_run.runners and (not head_run.runners or not base_run.exit_code)
    as_one = observer.commands.test if is_unnamed else None
    before, after = Observation(base_run, as_one), Observation(head_run, as_one)
    change = _with_seen_test_files(observer, change, before, after)
    return Comparison(observer, change, TestEdits(change, before, after), before, after, as_one)


def _is_stale(observer: Observer, base: str, cached: SuiteRun, head_run: SuiteRun) -> bool:
    """Whether the base now behaves otherwise than the cache says, as it may once a package or a service is there.

    That decides who is to blame for a failure, and which tests have to be accounted for.
    """
    before, after = Observation(cached), Observation(head_run)
    if any(before.status(test) == "unloadable" for test in head_run.tests):
        return True
    if bool(cached.exit_code) != bool(head_run.exit_code) and not (cached.failed or head_run.failed):
        return True
    disputed = tuple(
        test
        for test in cached.tests
        if after.status(test) == "failed" or (test.outcome != "passed" and after.status(test) != test.outcome)
    )
    now = Observation(observer.tests(base, only=disputed, again=True)) if disputed else before
    return any(now.status(test) != test.outcome for test in disputed)


def _with_seen_test_files(observer: Observer, change: Change, before: Observation, after: Observation) -> Change:
    """A file is test code whatever it is called if tests were seen in it or made from it, or the command runs it."""
    seen = {test.file for test in (*before.tests.values(), *after.tests.values()) if test.file}
    others = set(change.paths) - set(change.tests)
    found = {path for path in paths.scripts_of(observer.commands.test or "") & others if path in change.old.paths}
    rows = "\n".join(filter(None, map(row_of, before.having("passed"))))
    for path in others - set(change.inline):
        if paths.is_code(path):
            text = (change.old.read(path) or change.new.read(path) or "") if path in seen else ""
            is_test = not path.endswith(".rs") and "import.meta.vitest" not in text and bool(find_tests(path, text))
        else:
            name = PurePath(path)
            is_row = paths.mentions(rows, name.name) or (len(name.parts) > 1 and paths.mentions(rows, name.stem))
            is_test = path in seen or (is_row and path in change.old.paths and not is_manifest(path))
        found |= {path} if is_test else set()
    if not (found or others & seen):
        return change
    return Change(change.store, change.base, change.head, {*change.tests, *found}, seen)
