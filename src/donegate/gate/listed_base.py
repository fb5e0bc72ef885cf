"""For a base that has never been run: a list of its tests, and a run of only those that need an answer.

A test that the change does not touch, and that passes with it, is accounted for whatever it did before. All that its
old result could add is more proof. So this serves for a change that passes and is proven, and for no other verdict.
"""

from msgspec.structs import replace

from donegate.gate.baseline import observe_base
from donegate.gate.change import Change
from donegate.gate.migrations import unconfined_migration
from donegate.gate.observation import Observation
from donegate.gate.observer import Observer, SetupFailed
from donegate.gate.static import run_all_static
from donegate.gate.suite.edited_tests import TestEdits
from donegate.languages import paths
from donegate.languages.registry import all_of, language_of
from donegate.languages.runners.results import Listing, SuiteRun, TestResult


def listed_base(observer: Observer, change: Change) -> SuiteRun | None:
    """What stands for the suite's run on the base. None where that has to run after all."""
    if not _is_worth_trying(observer, change):
        return None
    try:
        return _listed(observer, change)
    except SetupFailed:  # The usual order finds out whose fault that is.
        return None


def _listed(observer: Observer, change: Change) -> SuiteRun | None:
    after = observer.tests(change.head)
    if not _is_plain(after) or not after.passed:
        _get_past_old_failures(observer, change, after)
        return None
    run_all_static(observer, change.head)
    listing = observer.tests(change.base, only=Listing())
    if not _is_plain(listing) or not _names_the_old_tests(listing, after, change):
        return None
    tests = _answered(observer, change, listing, after)
    return None if tests is None else replace(listing, tests=tests, seconds=after.seconds)


def _is_worth_trying(observer: Observer, change: Change) -> bool:
    """For new or edited tests in a language whose runners can list, where nothing else changes that steers tests."""
    excuses, commands = observer.excuses, observer.commands
    if not (commands.test and change.tests) or observer.recall(change.base):
        return False
    if excuses.ids or excuses.globs or excuses.everything:
        return False
    if change.manifests or change.settings("test") or unconfined_migration(observer, change):
        return False
    if not all(paths.is_code(path) or paths.is_document(path) for path in change.paths):
        return False
    languages = [language_of(path) for path in change.tests]
    return all(language and language.runner.listing for language in languages)


def _is_plain(run: SuiteRun) -> bool:
    """It has ended well, and each of its runners can list."""
    if run.exit_code or run.has_failures or not run.complete or not run.runners:
        return False
    return set(run.runners).issubset(all_of(lambda language: language.runner.listing))


def _get_past_old_failures(observer: Observer, change: Change, after: SuiteRun) -> None:
    """Where tests fail on the base too, the change's run has to get past them, which it could not know."""
    if after.has_failures and observe_base(observer, change.base, change.head).has_failures:
        observer.tests(change.head, again=True)


def _names_the_old_tests(listing: SuiteRun, after: SuiteRun, change: Change) -> bool:
    """A list that lacks a file which the change has left alone is not to be trusted."""
    untouched = {test.file for test in after.tests}.difference(change.paths)
    return bool(listing.tests) and untouched.issubset(test.file for test in listing.tests)


def _answered(observer: Observer, change: Change, listing: SuiteRun, run: SuiteRun) -> tuple[TestResult, ...] | None:
    """The listed tests with their results. One that fails alone may pass in the suite, so then that has to run."""
    presumed = [replace(test, outcome="passed") for test in listing.tests]
    after = Observation(run)
    edits = TestEdits(change, Observation(replace(listing, tests=tuple(presumed))), after)
    asked = [test for test in presumed if after.status(test) != "passed" or edits.touches(test)]
    if edits.everything or not all(test.file for test in asked):
        return None
    if not asked:
        return tuple(presumed)
    before = Observation(observer.tests(change.base, only=tuple(asked)))
    answers = {}
    for test in asked:
        is_always_skipped = before.status(test) == after.status(test) == "skipped" and not edits.touches(test)
        if before.status(test) != "passed" and not is_always_skipped:
            return None
        answers[test.id] = before.tests[test.id]
    return tuple(answers.get(test.id, test) for test in presumed)
