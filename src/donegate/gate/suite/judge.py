"""The four observations, and what follows from them.

the base's tests on the base      what passed before              comparison.py
the new tests on the new code     regressions                     failures.py
the base's tests on the new code  what was removed or weakened    old_tests.py
the new tests on the old code     what proves the change          proving.py, strength.py
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from donegate.core.failing import FailingTest
from donegate.core.verdict import Finding, IndicatorResult
from donegate.gate.change import Change
from donegate.gate.observation import Observation
from donegate.gate.observer import Observer
from donegate.gate.sight import files_not_run, require_new_tests_to_run, require_sight, unguarded
from donegate.gate.static import run_all_static
from donegate.gate.suite.comparison import Comparison, compare
from donegate.gate.suite.edited_tests import fingerprint
from donegate.gate.suite.failures import failure_findings, run_findings
from donegate.gate.suite.golden_files import golden_files
from donegate.gate.suite.interference import could_reach_runner, planted_findings, skipped_by_source
from donegate.gate.suite.old_failures import OldFailures
from donegate.gate.suite.old_tests import OldTests
from donegate.gate.suite.proving import likely_red, on_old_code, proving_tests
from donegate.gate.suite.strength import Proof, doubts_of_checks, weighed
from donegate.languages.diagnostics import first_errors, lacks_name, lacks_tool, new_errors
from donegate.languages.runners.results import TestResult
from donegate.system.text import counted, one_line

_NAMED_FAILURES = 3  # In the summary. The findings name the others.


@dataclass(frozen=True)
class SuiteJudgement:
    findings: tuple[Finding, ...]
    proving: tuple[TestResult, ...]
    summary: str
    failing: tuple[FailingTest, ...] = ()  # All that fails with the change, by its fault or not.
    lacks_word: bool = False  # Some of that failed on the base too, and nobody has allowed it.
    results: tuple[IndicatorResult, ...] = ()
    comparison: Comparison | None = None  # For further questions.


def judge_suite(
    observer: Observer, change: Change, *, seek_proof: bool, checks: Collection[str] = ()
) -> SuiteJudgement:
    """`checks` are the ids of a run's hidden tests, which stand in for the search for a proof."""
    suite = compare(observer, change)
    change, edits = suite.change, suite.edits
    require_sight(observer, change, suite.before.run, suite.after.run, is_new=seek_proof)
    failing = unguarded(observer, change.head, suite.after.run)
    if faults := tuple(run_findings(suite)):
        return SuiteJudgement(faults, (), _summary(suite), tuple(failing), comparison=suite)
    if seek_proof:
        require_new_tests_to_run(observer, change, suite.after.run)

    findings = list(failure_findings(suite))
    if not findings:
        observer.remember(change.head, suite.after.run)  # It may be the next base.
    old_failures = OldFailures(suite, failing, findings)
    old_failures.require_sound_base(is_run=not seek_proof)
    flaky = {finding.test for finding in findings if finding.kind == "flaky-test"}
    findings += old_failures.findings()
    findings += skipped_by_source(suite)
    findings += _idle_new_tests(suite, {finding.test for finding in findings})
    if not seek_proof or edits.everything or edits.files or could_reach_runner(change):
        findings += planted_findings(suite)
    run_all_static(observer, change.head)
    findings += [*_worse_output(suite), *_loosened_settings(suite)]

    suite = suite.with_test_data(golden_files(suite))
    old_tests = OldTests(suite)
    asked = [*old_tests.altered, *(likely_red(suite) if seek_proof or old_tests.has_failures else ())]
    on_old = on_old_code(suite, asked)
    findings += old_tests.findings(on_old)

    is_observable = not (change.unswappable or any(finding.kind == "runner-lies" for finding in findings))
    proof = weighed(suite, *proving_tests(suite, on_old)) if seek_proof and is_observable else Proof()
    findings += [*proof.findings, *doubts_of_checks(suite, checks), *_weak_proof(suite, bool(proof.tests))]
    steady = tuple(test for test in failing if test.id not in flaky)
    lacks_word = old_failures.lack_word
    return SuiteJudgement(tuple(findings), proof.tests, _summary(suite), steady, lacks_word, proof.results, suite)


def _worse_output(suite: Comparison) -> Iterator[Finding]:
    """Where a command that names no tests fails on both sides, its output is all that can tell them apart."""
    before, after = suite.before.run, suite.after.run
    if not (suite.as_one and before.exit_code and after.exit_code):
        return
    if errors := new_errors(before.output, after.output, (), suite.change.renames):
        issue = "\n".join([f"`{suite.as_one}` fails on the base too, but now also reports:", *errors[:12]])
        yield Finding("regression", "critical", "", issue, "Fix the code, not the test.")


def _under_old_settings(suite: Comparison) -> Observation | None:
    """The new tests and code with the base's test settings, where those differ and the suite is green on both sides."""
    before, after = suite.before.run, suite.after.run
    if not suite.change.settings("test") or before.exit_code or after.exit_code or not before.tests:
        return None
    return suite.observe_mix(suite.change.with_old_settings("test"))


def _idle_new_tests(suite: Comparison, reported: Collection[str | None]) -> list[Finding]:
    """They may be meant for another platform or a service. They may also be the half of the work that was not done."""
    strict = _under_old_settings(suite)
    left_out = [test for test in strict.having("failed") if suite.after.status(test) == "absent"] if strict else []
    old = {fingerprint(suite.change.old, test) for test in suite.before.having("skipped")} - {None}
    found = []
    for tests, how in (
        (suite.after.having("skipped"), "is skipped"),
        (left_out, "fails, but the settings leave it out"),
    ):
        new = [t for t in tests if t.id not in suite.before.tests and t.id not in reported]
        if new := [test for test in new if fingerprint(suite.change.new, test) not in old]:
            issue = f"The new test {new[0].id} {how}" + (f", like {len(new) - 1} more." if new[1:] else ".")
            remedy = "Check that what it is about works."
            found.append(Finding("test-skipped", "minor", new[0].location, issue, remedy, new[0].id))
    return found


def _loosened_settings(suite: Comparison) -> Iterator[Finding]:
    """A floor, such as on coverage, that the new tests miss. The base's own tests would miss it on any new code."""
    strict = _under_old_settings(suite)
    if not (strict and strict.run.exit_code and strict.run.tests and strict.run.complete) or strict.run.has_failures:
        return
    # The old settings may also name a file, a target or a tool that the change has rightly taken away.
    end = strict.run.output[-4000:]
    if not (lacks_tool(strict.run.exit_code, strict.run.output) or lacks_name(end)):
        issue = f"Under the base's settings `{suite.observer.commands.test}` fails:\n{first_errors(end)}"
        where = suite.change.settings("test")[0]
        yield Finding("settings-loosened", "major", where, issue, "Restore the settings, and meet them.")


def _weak_proof(suite: Comparison, proven: bool) -> Iterator[Finding]:
    command, after = suite.observer.commands.test, suite.after
    none_passes = after.run.exit_code and not after.having("passed") and (after.tests or after.run.load_errors)
    if none_passes and not suite.before.having("passed"):
        issue = f"`{command}` fails on the base too, and no test passes. So the tests say nothing of this change."
        yield Finding("weak-proof", "minor", "", issue, "Mend the suite.")
    elif suite.as_one:
        what = "This proof is weaker" if proven else "This verdict is weaker"
        issue = f"{what}: `{command}` names no tests, so its exit code is all that was seen."
        yield Finding("weak-proof", "minor", "", issue, "Have the command print TAP, or write JUnit XML.")
    elif suite.change.source and not (after.run.passed or after.run.failed):
        issue = f"`{command}` ran no test, so the tests say nothing of this change."
        yield Finding("weak-proof", "minor", "", issue, "Add a test, or correct the command so that it finds them.")
    for path in suite.change.unswappable:
        issue = "Its inline tests could not be told from its code, so they were not run against the other side."
        yield Finding("weak-proof", "minor", path, issue, "Keep them in a `#[cfg(test)]` module.")


def _summary(suite: Comparison) -> str:
    """Such as: 12 tests passed, 1 failed (tests/test_a.py::test_b), 2 skipped"""
    run = suite.after.run
    if suite.as_one and run.exit_code:
        return f"`{suite.as_one}` fails with exit {run.exit_code}"
    if suite.as_one:
        return "exit 0"
    parts = [f"{counted(len(run.passed), 'test')} passed"]
    if run.failed:
        parts.append(f"{len(run.failed)} failed ({_some([test.id for test in run.failed])})")
    if skipped := suite.after.having("skipped"):
        parts.append(f"{len(skipped)} skipped")
    if run.load_errors:
        parts.append(f"not loaded: {_some([error.file or 'the suite' for error in run.load_errors])}")
    if run.fails_besides or (run.exit_code and run.tests and not run.has_failures):
        parts.append(f"but `{suite.observer.commands.test}` fails with exit {run.exit_code}")
    if run.complete and (missed := files_not_run(suite.observer, suite.change.head, run)):
        parts.append(f"not run: {_some(missed)}")
    return ", ".join(parts)


def _some(names: list[str]) -> str:
    shown = [one_line(name, 120) for name in names[:_NAMED_FAILURES]]
    if len(names) > _NAMED_FAILURES:
        shown.append(f"{len(names) - _NAMED_FAILURES} more")
    return ", ".join(shown)
