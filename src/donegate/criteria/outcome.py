"""An evaluation as its reader needs it: summed up, with feedback by severity and the next action."""

from typing import Literal, get_args

from msgspec import Struct

from donegate.core.verdict import Category, Evaluation, Severity, Verdict

MAX_ITERATIONS = 3
_FOCUS = ("Critical issues", "Major improvements", "Final polish")
_OPTIONS = ("Accept current state", "Modify requirements", "Abandon task")


class Measured(Struct, frozen=True):
    indicator: str
    status: Verdict
    evidence: str
    target: str
    actual: str


class Summary(Struct, frozen=True):
    passed_count: int
    failed_count: int
    pass_rate: str


class Feedback(Struct, frozen=True, omit_defaults=True):
    issue: str
    location: str
    remediation: str
    assign_to: str | None
    suggestion: str | None = None  # The remediation again, for minor feedback.


class NextAction(Struct, frozen=True, omit_defaults=True):
    action: Literal["complete", "rework"]
    reason: str
    assigned_agent: str | None
    specific_tasks: tuple[str, ...]
    options: tuple[str, ...] = ()  # What the user can decide, once the iterations are used up.


class Iteration(Struct, frozen=True):
    current: int
    max: int
    escalate_if_exceeded: bool
    focus: str


class EvaluationResult(Struct, frozen=True, omit_defaults=True):
    """The verdict on a deliverable. Its fields are those of `donegate evaluate --json`."""

    overall_verdict: Verdict
    indicator_results: dict[Category, tuple[Measured, ...]]
    summary: Summary
    feedback: dict[Severity, tuple[Feedback, ...]]
    next_action: NextAction
    iteration: Iteration
    concerns: tuple[str, ...] = ()  # The reviewer's own words, which bear on no verdict.


def conclude(evaluation: Evaluation, iteration: int, concerns: tuple[str, ...] = ()) -> EvaluationResult:
    results = {
        category: tuple(
            Measured(r.indicator, r.status, r.evidence, r.target, r.actual)
            for r in evaluation.results
            if r.category == category
        )
        for category in get_args(Category)
    }
    feedback = {
        severity: tuple(
            Feedback(f.issue, f.location, f.remediation, f.assign_to, None if f.blocks else f.remediation)
            for f in evaluation.findings
            if f.severity == severity
        )
        for severity in get_args(Severity)
    }
    total, failed = len(evaluation.results), sum(result.status == "FAIL" for result in evaluation.results)
    rate = min(round(100 * (total - failed) / total, 1), 99.9 if failed else 100)
    summary = Summary(total - failed, failed, f"{rate:g}%")
    focus = _FOCUS[min(iteration, MAX_ITERATIONS) - 1]
    action = _next_action([item for items in feedback.values() for item in items], summary, iteration)
    counted = Iteration(iteration, MAX_ITERATIONS, True, focus)
    return EvaluationResult(evaluation.verdict, results, summary, feedback, action, counted, concerns)


def _next_action(feedback: list[Feedback], summary: Summary, iteration: int) -> NextAction:
    if not feedback:
        return NextAction("complete", "Every indicator passed.", None, ())
    tasks = tuple(f"{item.assign_to}: {item.remediation} ({item.location})" for item in feedback)
    reason = f"{summary.failed_count} of {summary.failed_count + summary.passed_count} indicators failed."
    if iteration < MAX_ITERATIONS:
        return NextAction("rework", reason, feedback[0].assign_to, tasks)
    reason += f" That makes {iteration} failed iterations in a row: escalate to the user for a decision."
    return NextAction("rework", reason, "user", tasks, _OPTIONS)
