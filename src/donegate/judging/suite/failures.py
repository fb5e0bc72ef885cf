"""The new tests on the new code: whether the run can be believed, and which of its failures are the change's."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from donegate.core.verdict import Finding
from donegate.judging import paths
from donegate.judging.change import Change
from donegate.judging.lab import Lab
from donegate.judging.observation import Observation, location
from donegate.judging.output import first_errors, new_errors, places, shape
from donegate.judging.runners.results import Selection, SuiteRun, TestResult
from donegate.text import clipped

_RERUNS = 2


def run_findings(lab: Lab, change: Change, before: SuiteRun, after: SuiteRun) -> Iterator[Finding]:
    """Faults of the run as a whole. After any of them, the fate of single tests says little."""
    command = f"`{lab.commands.test}`"
    where = next(iter(change.settings("test")), "")
    ran = any(test.outcome != "skipped" for test in after.tests)
    if after.timed_out:
        yield Finding("timeout", "critical", "", f"{command} ran out of time.", "Look for a hang or an endless loop.")
    elif unloadable := list(_load_findings(change, before, after)):
        yield from unloadable
    elif after.runners and not after.complete and (before.complete or not before.runners):
        issue = f"The test runner stopped before its end (exit {after.exit_code}), so its report is not whole."
        yield Finding("incomplete-run", "critical", "", issue, "Find what exits or crashes the process, and remove it.")
    elif after.exit_code and after.runners and not _has_failures(after) and _ends_worse(change, before, after):
        yield _command_failed(command, after)
    elif not ran and any(t.outcome == "passed" and (not t.file or t.file in change.new.paths) for t in before.tests):
        if after.exit_code:
            yield _command_failed(command, after)
        else:
            issue = f"{command} exits 0 without running the tests that it ran before."
            yield Finding("tests-not-run", "critical", where, issue, "Restore the test command and its settings.")


def _load_findings(change: Change, before: SuiteRun, after: SuiteRun) -> Iterator[Finding]:
    """One for each cause that the base does not have. A compile error hides every file of its package."""
    files, causes = {e.file for e in before.load_errors}, {shape(e.message) for e in before.load_errors}
    # Where nothing at all ran on the base, a change that mends one error may only have uncovered the next.
    was_dead = bool(before.load_errors) and not before.tests
    for error in after.load_errors:
        named = places(error.message, change.new.paths)
        is_own = not was_dead or any(place.split(":")[0] in change.paths for place in named or [error.file or ""])
        if is_own and error.file not in files and shape(error.message) not in causes:
            causes.add(shape(error.message))
            issue = f"{error.file or 'The suite'} does not load:\n{clipped(error.message, 1200)}"
            where = next((place for place in named if ":" in place), error.file or "")
            yield Finding("load-error", "critical", where, issue, "Mend the import or the syntax.")


def _has_failures(run: SuiteRun) -> bool:
    return bool(run.load_errors) or any(test.outcome == "failed" for test in run.tests)


def _ends_worse(change: Change, before: SuiteRun, after: SuiteRun) -> bool:
    """For a command that fails though no test does, as it may over a coverage floor or a chained linter."""
    if not after.tests:
        return bool(before.tests)
    if not before.exit_code or not before.tests:
        return True
    if _has_failures(before):
        return False
    errors = new_errors(before.output, after.output, change.new.paths, change.renames)
    return any("error" in line.lower() and paths.is_named_in(p, line) for line in errors for p in change.source)


def _command_failed(command: str, run: SuiteRun) -> Finding:
    issue = f"{command} exits {run.exit_code}:\n{first_errors(run.output[-4000:])}"
    return Finding("test-command-failed", "critical", "", issue, f"Run {command} and fix what it reports.")


@dataclass
class Failures:
    broken: list[TestResult] = field(default_factory=list)
    flaky: list[TestResult] = field(default_factory=list)


def sort_failures(lab: Lab, change: Change, before: Observation, after: Observation, whole: str | None) -> Failures:
    """Tests that fail now and did not on the base. One is flaky only if it then passes in a run of the whole suite."""
    failed = [test for test in after.having("failed") if before.status(test) not in ("failed", "unloadable")]
    for _ in range(_RERUNS if failed else 0):
        alone = Observation(
            lab.tests(change.head, only=None if whole else Selection(tests=tuple(failed)), again=True), whole
        )
        if any(alone.status(test) == "passed" for test in failed):
            # Passing alone is not enough: the change may have made one test break another.
            rerun = alone if whole else Observation(lab.tests(change.head, again=True))
            flaky = [test for test in failed if rerun.status(test) == "passed"]
            if flaky:
                return Failures([test for test in failed if test not in flaky], flaky)
    return Failures(failed)


def failure_findings(failures: Failures, before: Observation) -> Iterator[Finding]:
    for test in failures.broken:
        message = clipped(test.message, 1200)
        if before.status(test) == "passed":
            issue, remedy = f"{test.id} passed before, and fails now:\n{message}", "Fix the code, not the test."
            yield Finding("regression", "critical", location(test), issue, remedy, test.id)
        else:
            issue = f"The new test {test.id} fails:\n{message}"
            yield Finding("new-test-fails", "critical", location(test), issue, "Make it pass.", test.id)
    for test in failures.flaky:
        issue = f"{test.id} is flaky: it failed, and then passed on the same code."
        yield Finding(
            "flaky-test", "minor", location(test), issue, "Find what it depends on besides the code.", test.id
        )
