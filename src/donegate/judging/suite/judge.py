"""The four observations, and what follows from them.

the base's tests on the base      what passed before              baseline.py
the new tests on the new code     regressions                     failures.py
the base's tests on the new code  what was removed or weakened    accounting.py
the new tests on the old code     what proves the change          reds.py
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from donegate.core.verdict import Finding
from donegate.judging import paths
from donegate.judging.baseline import lacks_tool, observe_base
from donegate.judging.change import Change
from donegate.judging.lab import Lab
from donegate.judging.observation import Observation
from donegate.judging.output import first_errors, lacks_name, new_errors
from donegate.judging.runners.results import Selection, SuiteRun, TestResult
from donegate.judging.suite.accounting import Accounts
from donegate.judging.suite.edited_tests import TestEdits
from donegate.judging.suite.failures import failure_findings, run_findings, sort_failures
from donegate.judging.suite.reds import red_on_old_code
from donegate.judging.suite.succession import row_of
from donegate.judging.suite.truthfulness import could_reach_runner, planted_findings, skipped_by_source
from donegate.judging.syntax.tests import find_tests
from donegate.repo.manifests import is_manifest
from donegate.text import counted


@dataclass(frozen=True)
class SuiteJudgement:
    findings: tuple[Finding, ...]
    proving: tuple[TestResult, ...]
    summary: str
    support: tuple[str, ...] = ()  # The changed settings and helpers, which may be behind any finding.


def judge_suite(lab: Lab, change: Change, root: Path, *, seek_proof: bool) -> SuiteJudgement:
    base_run, recalled = observe_base(lab, change.base, root, change.head)
    head_run = lab.tests(change.head)
    if recalled and head_run.exit_code and _is_stale(lab, change.base, base_run, head_run):
        base_run = lab.tests(change.base, again=True)
        lab.remember(change.base, base_run)
    # Without names, the command as a whole is the one test.
    unnamed = not base_run.runners and (not head_run.runners or not base_run.exit_code)
    whole = lab.commands.test if unnamed else None
    before, after = Observation(base_run, whole), Observation(head_run, whole)
    summary = _summary(after, whole)
    change = _with_seen_test_files(lab, change, before, after)
    edits = TestEdits(change, before, after)
    if faults := tuple(run_findings(lab, change, base_run, head_run)):
        return SuiteJudgement(faults, (), summary, tuple(edits.support))

    failures = sort_failures(lab, change, before, after, whole)
    findings = [*failure_findings(failures, before), *skipped_by_source(lab, change, before, after)]
    if not seek_proof or edits.everything or edits.files or could_reach_runner(change):
        findings += planted_findings(lab, change, base_run, head_run)
    if not failures.flaky and not failures.broken:
        lab.remember(change.head, head_run)  # It may be the next base.
    if whole and base_run.exit_code and head_run.exit_code:
        findings += _worse_output(lab, change, base_run, head_run)
    findings += _loosened_settings(lab, change, base_run, head_run)

    accounts = Accounts(lab, change, edits, before, after, whole)
    asked = {test.id: test for test in accounts.altered}
    if seek_proof or accounts.has_failures:
        asked |= {test.id: test for test in _candidates(change, edits, before, after, whole)}
    red, untold = red_on_old_code(lab, change, asked.values(), whole)
    findings += accounts.findings(red | untold)
    if seek_proof and not red and edits.any and _changes_code(change):
        # A new row in a shared table or data file turns a test red without touching its text.
        asked = {t.id: t for t in after.having("passed") if t.id not in asked and edits.touches(t)}
        red, _ = red_on_old_code(lab, change, asked.values(), whole)

    if change.unswappable or any(finding.kind == "runner-lies" for finding in findings):
        red = set()
    findings += _limits(lab, change, after, whole, bool(red))
    proving = tuple(test for test in after.having("passed") if test.id in red)
    return SuiteJudgement(tuple(findings), proving, summary, tuple(edits.support))


def _candidates(
    change: Change, edits: TestEdits, before: Observation, after: Observation, whole: str | None
) -> list[TestResult]:
    """The passing tests that are most likely to fail on the old code."""
    if not _changes_code(change):
        return []
    passing = after.having("passed")
    return [
        t
        for t in passing
        if before.status(t) != "passed" or edits.rewrites(t) or t.file in change.doctests or (whole and edits.any)
    ]


def _changes_code(change: Change) -> bool:
    return len(change.paths) > len(change.tests)


def _with_seen_test_files(lab: Lab, change: Change, before: Observation, after: Observation) -> Change:
    """A file is test code whatever it is called if tests were seen in it or made from it, or the command runs it."""
    seen = {test.file for test in (*before.tests.values(), *after.tests.values()) if test.file}
    others = set(change.paths) - set(change.tests)
    found = {path for path in paths.scripts_of(lab.commands.test or "") & others if path in change.old.paths}
    rows = "\n".join(filter(None, map(row_of, before.having("passed"))))
    for path in others - set(change.inline):
        text = change.old.read(path) or change.new.read(path) or "" if path in seen else ""
        if paths.is_code(path):
            is_test = not path.endswith(".rs") and "import.meta.vitest" not in text and bool(find_tests(path, text))
        else:
            name = PurePath(path)
            is_row = paths.mentions(rows, name.name) or (len(name.parts) > 1 and paths.mentions(rows, name.stem))
            is_test = path in seen or (is_row and path in change.old.paths and not is_manifest(path))
        found |= {path} if is_test else set()
    return (
        Change(change.store, change.base, change.head, {*change.tests, *found}, seen)
        if found or others & seen
        else change
    )


def _is_stale(lab: Lab, base: str, recalled: SuiteRun, head_run: SuiteRun) -> bool:
    """Whether the base now behaves otherwise than remembered, where that decides who is to blame for a failure."""
    before = Observation(recalled)
    if any(test.outcome == "failed" and before.status(test) == "unloadable" for test in head_run.tests):
        return True
    failing = [before.tests[t.id] for t in head_run.tests if t.outcome == "failed" and t.id in before.tests]
    if not failing:
        return not recalled.exit_code and not any(test.outcome == "failed" for test in head_run.tests)
    now = Observation(lab.tests(base, only=Selection(tests=tuple(failing)), again=True))
    return any(now.status(test) != test.outcome for test in failing)


def _worse_output(lab: Lab, change: Change, before: SuiteRun, after: SuiteRun) -> Iterator[Finding]:
    if errors := new_errors(before.output, after.output, (), change.renames):
        issue = "\n".join([f"`{lab.commands.test}` fails on the base too, but now also reports:", *errors[:12]])
        yield Finding("regression", "critical", "", issue, "Fix the code, not the test.")


def _loosened_settings(lab: Lab, change: Change, before: SuiteRun, after: SuiteRun) -> Iterator[Finding]:
    """A floor, such as on coverage, that the new tests miss. The base's own tests would miss it on any new code."""
    settings = change.settings("test")
    if not settings or before.exit_code or after.exit_code or not before.tests:
        return
    strict = lab.tests(change.with_old_settings("test"))
    all_pass = strict.tests and strict.complete and not strict.load_errors and not Observation(strict).having("failed")
    # The old settings may also name a file, a target or a tool that the change has rightly taken away.
    if strict.exit_code and all_pass and not (lacks_tool(strict) or lacks_name(strict.output[-4000:])):
        issue = f"Under the base's settings `{lab.commands.test}` fails:\n{first_errors(strict.output[-4000:])}"
        yield Finding("settings-loosened", "major", settings[0], issue, "Restore the settings, and meet them.")


def _limits(lab: Lab, change: Change, after: Observation, whole: str | None, proven: bool) -> Iterator[Finding]:
    if after.run.exit_code and not after.having("passed") and (after.tests or after.run.load_errors):
        issue = (
            f"`{lab.commands.test}` fails on the base too, and no test passes. So the tests say nothing of this change."
        )
        yield Finding("weak-proof", "minor", "", issue, "Mend the suite.")
    elif whole:
        what = "This proof is weaker" if proven else "This verdict is weaker"
        issue = f"{what}: `{whole}` names no tests, so its exit code is all that was seen."
        yield Finding("weak-proof", "minor", "", issue, "Have the command print TAP, or write JUnit XML.")
    for path in change.unswappable:
        issue = "Its inline tests could not be told from its code, so they were not run against the other side."
        yield Finding("weak-proof", "minor", path, issue, "Keep them in a `#[cfg(test)]` module.")


def _summary(after: Observation, whole: str | None) -> str:
    if whole:
        return f"exit {after.run.exit_code}"
    counts = ((len(after.having(outcome)), outcome) for outcome in ("failed", "skipped"))
    return ", ".join([f"{counted(len(after.having('passed')), 'test')} passed", *(f"{n} {o}" for n, o in counts if n)])
