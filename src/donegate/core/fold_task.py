"""How an event changes what is known of its task. What it changes in the attempt is in `attempt.py`."""

from collections.abc import Iterable

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.attempt import Attempt, advanced
from donegate.core.budget import Amounts
from donegate.core.claims import urgent_steps
from donegate.core.concerns import Concern, joined
from donegate.core.fold_batch import as_batched
from donegate.core.state import Outcome, Progress


def progressed(progress: Progress, event: e.Event) -> Progress:
    assert isinstance(event, e.TaskFact)
    match event:
        case e.Joined() | e.Pursued():
            return progress
        case e.StepStarted():
            return replace(progress, running=event)
        case e.Acknowledged():
            return replace(progress, urgent=(), steps_done=progress.steps_done or event.all_steps)
        case e.Postponed():
            return replace(progress, running=None)
        case e.PlannerPaid():
            return replace(progress, calls=progress.calls + event.calls)
        case e.Preflighted():
            return replace(_with_concerns(progress, event.concerns), is_preflighted=True)

    if progress.running:
        progress = replace(progress, rested_at=event.at)
    calls = progress.calls + _calls_of(event)
    progress = replace(progress, running=None, calls=calls, spent=progress.spent + cost_of(event))
    if isinstance(event, e.AgentUnavailable | e.Faulted | e.Surveyed):
        return progress  # The task is no further.
    return _after_result(replace(progress, results=progress.results + 1), event)


def cost_of(event: e.TaskFact) -> Amounts:
    calls = _calls_of(event)
    usd = sum(call.cost or 0 for call in calls)
    tokens = sum(call.tokens or 0 for call in calls)
    return Amounts(usd, tokens, event.seconds)


def _calls_of(event: e.TaskFact) -> tuple[e.AgentCall, ...]:
    return event.calls if isinstance(event, e.Paid) else ()


def _after_result(progress: Progress, event: e.Event) -> Progress:
    match event:
        case e.Landed():
            return _landed(progress, event)
        case e.Parked() if event.branch:
            return replace(_with_outcome(progress, event), parked=event)
        case e.Parked() | e.DoneByHand():
            return _with_outcome(progress, event)
        case e.Dropped():
            return _dropped(progress, event)
        case e.BaseFound():
            return replace(progress, attempt=replace(progress.attempt, footing=event.footing))
        case e.PullFact():
            return progress  # What it means for the pull request is in `fold_pull.py`.
        case e.Batched():
            return progress  # What it means for each of its tasks is in `fold_batch.py`.
        case e.Delivered():
            return replace(progress, delivery=event.delivery)
        case e.Logged():
            return replace(progress, logged=True, entries=(*progress.entries, event.entry))
        case e.Ticked():
            return replace(progress, ticked=True, marked=event.shows)
        case e.Unticked():
            return replace(progress, ticked=False, marked=False)
        case e.Reopened():
            of_planner = (concern for concern in progress.attempt.concerns if concern.role == "planner")
            return _with_concerns(_reopened(progress, event), of_planner)  # They are of the task, not of an attempt.
        case e.Declined():
            progress = replace(progress, was_declined=True)
    return replace(_with_outcome(progress, None), attempt=advanced(progress.attempt, event))


def _with_outcome(progress: Progress, outcome: Outcome | None) -> Progress:
    """A new outcome has yet to be delivered, logged and ticked."""
    return replace(
        progress,
        outcome=outcome,
        delivery=None,
        logged=False,
        ticked=False,
        marked=False,
        has_unsaved_work=False,
    )


def _with_concerns(progress: Progress, concerns: Iterable[Concern]) -> Progress:
    return replace(progress, attempt=replace(progress.attempt, concerns=joined(progress.attempt.concerns, concerns)))


def _landed(progress: Progress, event: e.Landed) -> Progress:
    batched = as_batched(progress).attempt
    attempt = batched if event.commit == batched.candidate else replace(progress.attempt, batch=None)
    # For any commit but the candidate, only its receipt can speak.
    proof = attempt.proof if event.commit == attempt.candidate else event.proof
    return replace(
        _with_outcome(progress, event),
        landed=event,
        attempt=replace(attempt, proof=proof or "unproven"),
        urgent=() if progress.task.follow_up else urgent_steps(attempt.builds),
        steps_done=False,
    )


def _dropped(progress: Progress, event: e.Dropped) -> Progress:
    was_under_way = progress.outcome is None and bool(progress.attempt.work)
    return replace(_with_outcome(progress, event), parked=event.kept or progress.parked, has_unsaved_work=was_under_way)


def _reopened(progress: Progress, event: e.Reopened) -> Progress:
    """A retry starts afresh, unless the attempt was only interrupted. An answer goes on from the work so far."""
    attempt = progress.attempt
    parked = progress.outcome if isinstance(progress.outcome, e.Parked) else None
    was_interrupted = parked is not None and (parked.by_budget or parked.by_bug)
    progress = replace(_with_outcome(progress, None), spent=Amounts())
    if progress.pull:
        progress = replace(progress, pull=None, earlier_pulls=progress.earlier_pulls + 1)
    if was_interrupted and not event.answer:
        return progress
    if attempt.builds:
        progress = replace(progress, past=(*progress.past, attempt))
    if not event.answer:
        return replace(progress, attempt=Attempt(last=event), urgent=())

    question = parked.reason if parked else ""
    answers = (*progress.answers, (question, event.answer))
    return replace(progress, attempt=_after_answer(attempt, event), answers=answers)


def _after_answer(earlier: Attempt, event: e.Reopened) -> Attempt:
    work = event.work or earlier.work
    return Attempt(
        last=event,
        base=event.base or earlier.base,
        work=work,
        continues_parked_work=work is not None,
        omitted=earlier.omitted,
        red_gate=earlier.red_gate if work else None,
    )
