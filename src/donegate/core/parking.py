"""What the journal keeps of the reason for which a task is parked: its words, and the facts that later steps need."""

from donegate.core import reasons as why
from donegate.core import wording
from donegate.core.claims import is_technical
from donegate.core.events import Parked, Parking
from donegate.core.state import Progress


def parked_event(progress: Progress, state: Parking, reason: why.ParkingReason) -> Parked:
    """Return the result of a `park` step, which still lacks its branch."""
    attempt = progress.attempt
    text = wording.parking_text(reason, attempt)
    brief = ""
    if isinstance(reason, why.StillFailing):
        brief = wording.still_failing_text(reason)

    is_bug = isinstance(reason, why.Bug)
    set_aside = attempt.builds[-1].aside if attempt.builds else ()
    if set_aside and state == "blocked" and not is_bug:
        brief = brief or text
        text = wording.with_work_set_aside(text, set_aside)

    return Parked(
        progress.task.key,
        state,
        text,
        brief=brief,
        cause=_wider_cause(progress, reason),
        by_git=isinstance(reason, why.BranchKeptMoving | why.GitRefuses),
        by_budget=isinstance(reason, why.BudgetUsedUp),
        by_bug=is_bug,
        unfit=reason.unfit if isinstance(reason, why.WriterDeclines) else None,
    )


def _wider_cause(progress: Progress, reason: why.ParkingReason) -> str:
    """Return what went wrong, if it may well hit other tasks too. A run stops when several tasks share one cause."""
    match reason:
        case why.BuilderIsBlocked(words) if is_technical(words):
            return words
        case why.NoChangeTwice(words) if not words.rstrip().endswith("?"):
            return words
        case why.NoReadableReview() | why.UnprovenAndUnfinished() | why.Unproven():
            return _agent_failure(progress)
        case why.StillFailing(fault=fault):
            return _cause_of_red_gate(progress, fault)
    return ""


def _cause_of_red_gate(progress: Progress, fault: str) -> str:
    attempt = progress.attempt
    if failure := _agent_failure(progress):
        return failure
    if not attempt.work:
        return wording.NO_CHANGE
    if attempt.gated and attempt.gated.evaluation.has("check-failed"):
        return ""  # Its checks are the task's own.
    return fault


def _agent_failure(progress: Progress) -> str:
    for call in reversed(progress.calls):
        if call.failure:
            return call.failure
    return ""
