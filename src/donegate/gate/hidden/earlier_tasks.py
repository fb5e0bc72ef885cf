"""The checks of tasks that landed while this one was built without them."""

import shlex
from collections.abc import Sequence

from donegate.core.checks import Check
from donegate.core.verdict import Evaluation, Finding
from donegate.gate.change import Change
from donegate.gate.observer import Observer
from donegate.languages.diagnostics import first_errors
from donegate.languages.runners.results import SuiteRun


def judge_earlier_tasks(
    observer: Observer,
    change: Change,
    earlier: Sequence[tuple[str, Check, Sequence[str]]],
    suite: str | None,
    pull_request: str | None = None,
) -> Evaluation:
    """Each check comes with its task's id and the tests that it showed. Those of the `suite` have just run.

    A check binds only if it passes without the change: on the base, or on the head of the `pull_request` that has it.
    """
    is_named = any(tests for _, _, tests in earlier)
    in_suite = {test.id for test in observer.tests(change.head, suite).tests} if is_named and suite else set()
    # The merge queue waits for this, so those that go by their exit code are tried in one sandbox first.
    together = " && ".join(f"sh -c {shlex.quote(check.run)}" for _, check, tests in earlier if not tests)
    all_pass = bool(together) and observer.run(change.head, together).ok
    findings = []
    for task, check, tests in earlier:
        if in_suite.issuperset(tests) if tests else all_pass:
            continue
        run = observer.tests(change.head, check.run)
        if _fails(run, tests) and not _fails(observer.tests(pull_request or change.base, check.run), tests):
            errors = first_errors(run.output)
            whose = "is on the pull request already" if pull_request else "landed meanwhile"
            issue = f"{task} {whose}, and your change breaks its check `{check.run}`:\n{errors}"
            findings.append(Finding("breaks-earlier-task", "critical", "", issue, "Make the two work together."))
    return Evaluation(findings=tuple(findings))


def _fails(run: SuiteRun, tests: Sequence[str]) -> bool:
    return not run.passed_ids.issuperset(tests) if tests else bool(run.exit_code) or run.timed_out
