"""Whether tests that went from red to green run the new logic and depend on it, and how much of it they reach."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from donegate.core.verdict import Finding, IndicatorResult
from donegate.gate.change import Edits
from donegate.gate.sight import NOT_A_PROGRAM
from donegate.gate.suite.accounts import Accounts
from donegate.gate.suite.comparison import Comparison
from donegate.gate.suite.lines import Ran, has_run, places
from donegate.gate.suite.proving import OnOldCode, on_old_code
from donegate.languages import paths
from donegate.languages.manifests import is_manifest
from donegate.languages.runners.results import TestResult
from donegate.languages.syntax.definitions import has_symbol
from donegate.languages.syntax.hollow import changes_statements, hollowed
from donegate.languages.syntax.undo import undo_behaviour
from donegate.system.text import counted

_CODE = re.compile(r"\s*[\w@]")


@dataclass(frozen=True)
class Proof:
    tests: tuple[TestResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    results: tuple[IndicatorResult, ...] = ()


def weighed(suite: Comparison, tests: Sequence[TestResult], on_old: OnOldCode) -> Proof:
    """Of `tests`, which went from red to green, those that are proof."""
    if not tests or suite.as_one or not any(map(suite.change.new.read, suite.lines.source)):
        return Proof(tuple(tests))
    idle = _idle(suite, tests, on_old)
    left = [test for test in tests if test not in idle]
    if not left:
        return _void(tests, "passes too when the changed functions return a made-up value")
    ran = suite.lines.run_by(suite.change.head, left)
    if ran is None:
        return Proof(tuple(left))
    if not ran.lines:
        return _void(left, "runs none of the changed files") if _reads_text(suite, left) else Proof(tuple(left))
    if mocked := _mocked(suite, ran):
        return _void(left, f"calls {mocked}, which never runs: something stands in for it")
    return Proof(tuple(left), results=_reach(suite, ran))


def doubts_of_checks(suite: Comparison, ids: Collection[str]) -> tuple[Finding, ...]:
    """For a run's hidden tests. Most state what a changed function gives, and then no further run is made."""
    tests = [test for test in suite.after.having("passed") if test.id in ids]
    names = {function.name for functions in suite.lines.functions.values() for function in functions}
    if not (tests and names):
        return ()
    accounts = Accounts(suite)
    for reading in filter(None, (accounts.read(suite.change.new, test) for test in tests)):
        if any(each.expected and names & set(".".join(each.subjects).split(".")) for each in reading.expectations):
            return ()
    if len(_pass_when_hollow(suite, tests)) < len(tests):
        return ()
    return weighed(suite, tests, on_old_code(suite, tests)).findings


def _void(tests: Sequence[TestResult], why: str) -> Proof:
    issue = f"{tests[0].id} goes from red to green, but {why}. So it proves nothing."
    remedy = "Run the new code itself, and compare its result with a value that the test states."
    return Proof(findings=(Finding("weak-proof", "minor", tests[0].location, issue, remedy, tests[0].id),))


def _idle(suite: Comparison, tests: Sequence[TestResult], on_old: OnOldCode) -> list[TestResult]:
    """Those that pass whatever the changed functions return, and do not rightly ask only that something not happen."""
    lines, idle = suite.lines, _pass_when_hollow(suite, tests)
    # On the old code these saw a wrong result, or a crash where they ask for nothing more.
    saw = [test for test in idle if test.id in on_old.asserted or _only_asks_for_no_crash(suite, test)]
    ran = lines.run_by(suite.change.head, saw) if saw else None
    if ran is None or lines.enters_the_change(ran) or _loads_new_statements(suite, ran):
        return [test for test in idle if test not in saw]
    return idle


def _pass_when_hollow(suite: Comparison, tests: Sequence[TestResult]) -> list[TestResult]:
    passing = list(tests)
    for truthy in (True, False):
        commit = _hollow(suite, truthy=truthy) if passing else None
        seen = suite.observe_altered(commit, passing) if commit else None
        passing = [test for test in passing if seen and seen.status(test) == "passed"]
    return passing


def stopped_noticing(suite: Comparison, tests: Sequence[TestResult]) -> list[TestResult]:
    """Those that pass when the changed functions are hollow, though their old versions do not."""
    numb = _pass_when_hollow(suite, tests)
    hollow = _hollow(suite, truthy=False) if numb else None
    if hollow is None:
        return []
    seen = suite.observe_altered(suite.change.between(suite.change.base, hollow).old_tests_on_new_code(), numb)
    return [test for test in numb if seen and seen.status(test) == "failed"]


def _only_asks_for_no_crash(suite: Comparison, test: TestResult) -> bool:
    """It calls no function that is new, and compares no result with another."""
    change = suite.change
    reading = Accounts(suite).read(change.new, test)
    if reading is None:
        return True
    for path, functions in suite.lines.functions.items():
        called = (function.name for function in functions if function.name in reading.calls)
        if not all(has_symbol(path, change.old.read(path) or "", name) for name in called):
            return False
    return all(len(each.subjects) <= 1 for each in reading.expectations)


def _loads_new_statements(suite: Comparison, ran: Ran) -> bool:
    loaded = {path for path, _ in ran.lines}
    texts = {path: suite.change.new.read(path) or "" for path in loaded}
    return any(changes_statements(path, text, suite.lines.touched(path)) for path, text in texts.items())


def _hollow(suite: Comparison, *, truthy: bool) -> str | None:
    """The new tree with hollow functions, and with the old values and data. None if some file cannot be made so."""
    change = suite.change
    edits = _old_data(suite)
    for path in suite.lines.source:
        if not (text := change.new.read(path)):
            continue
        hollow = hollowed(path, text, suite.lines.touched(path), truthy=truthy)
        if hollow is None:
            return None
        edits[path] = undo_behaviour(path, change.old.read(path), hollow, functions=False) or hollow
    purpose = "the changed functions emptied (tests should fail)"
    return change.store.variant(change.head, edits, purpose) if any(suite.lines.functions.values()) else None


def _old_data(suite: Comparison) -> Edits:
    """The edits that take back the change to all that is neither code nor test, such as templates and documents."""
    change = suite.change
    others = (path for path in change.paths if path not in change.tests and not paths.is_code(path))
    return {path: change.old.entries.get(path) for path in others if not is_manifest(path)}


def _reads_text(suite: Comparison, tests: Collection[TestResult]) -> bool:
    """Whether they pass where the changed files are no programs. Coverage does not see a copy that a build makes."""
    change, edits = suite.change, _old_data(suite)
    edits |= {path: NOT_A_PROGRAM + text for path in suite.lines.source if (text := change.new.read(path))}
    broken = change.store.variant(change.head, edits, "the source broken on purpose (tests should fail)")
    seen = suite.observe_old(broken, tests)
    if seen is None or any(seen.status(test) != "passed" for test in tests):
        return False
    # They may be about a manifest, or about a file that is gone.
    old_code: Edits = {path: change.old.entries.get(path) for path in suite.lines.source if path in change.new.paths}
    undone = change.store.variant(change.head, old_code, "the change with its old source (tests should fail)")
    seen = suite.observe_old(undone, tests)
    return seen is not None and all(seen.status(test) != "passed" for test in tests)


def _mocked(suite: Comparison, ran: Ran) -> str:
    """A changed function that was called and not entered, if it holds the logic and does not just use a library."""
    functions = [(path, function) for path, found in suite.lines.functions.items() for function in found]
    entered = [(path, function) for path, function in functions if has_run(ran, path, function)]
    called = {name for path, function in entered for name, line in function.calls if (path, line) in ran.whole}
    called -= {function.name for _, function in entered}
    reached = sum(function.decisions for _, function in entered)
    for path, function in functions:
        if function.name not in called or path not in ran.files:
            continue
        if function.decisions > reached or (function.decisions == reached and not function.uses_imports):
            return function.name
    return ""


def _reach(suite: Comparison, ran: Ran) -> tuple[IndicatorResult, ...]:
    change, loaded = suite.change, {path for path, _ in ran.code}
    added = set()
    for path in ran.files & set(change.new.paths):
        text = (change.new.read(path) or "").split("\n")
        numbers = change.added_lines(path)
        if path in loaded:
            added |= places(path, numbers) & ran.code
        else:
            added |= places(path, (number for number in numbers if _CODE.match(text[number - 1])))
    if not added:
        return ()
    actual = f"the proof runs {len(added & ran.lines)} of {counted(len(added), 'added line')}"
    return (IndicatorResult("proof", "quality", "PASS", "coverage of the proving tests", "none: it informs", actual),)
