"""How each event changes the state. Nothing here draws a conclusion: those are `decide`'s."""

from collections.abc import Container, Iterable, Mapping
from copy import copy

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.budget import Amounts
from donegate.core.failing import KnownFailures
from donegate.core.faults import Fault
from donegate.core.fold_batch import after_batch, after_refusal, as_batched
from donegate.core.fold_pull import with_pulls
from donegate.core.fold_task import cost_of, progressed
from donegate.core.state import Progress, Setback, State
from donegate.core.times import Times


def apply(state: State, event: e.Event) -> State:
    """Return the state after one more event. `state` itself stays as it is."""
    return fold([event], state)


def fold(events: Iterable[e.Event], state: State | None = None) -> State:
    """Return the state after all these events."""
    # The tasks are copied once, so that the functions below may write to them.
    state = replace(state, tasks=copy(state.tasks)) if state else State()
    for event in events:
        match event:
            case e.RunStarted():
                state = _run_started(state, event)
            case e.RunEnded():
                state = _run_ended(state, event)
            case e.WrappedUp():
                state = replace(state, awaiting_wrap_up=(), wrap_ups=(*state.wrap_ups, event.wrap_up))
            case _:
                state = _with_fault(state, event)
                state = _with_cost(state, event)
                state = _with_time(state, event)
                state = _after_task_fact(state, event)
                state = _with_progress(state, event)
                state = with_pulls(state, event)
                if isinstance(event, e.Landed) and state.tasks[event.key].urgent:
                    state = replace(state, unannounced_urgent=(*state.unannounced_urgent, event.key))
    return state


def _with_progress(state: State, event: e.Event) -> State:
    assert isinstance(event, e.TaskFact)
    batch = state.tasks[event.key].attempt.batch
    state.tasks[event.key] = progressed(state.tasks[event.key], event)
    if isinstance(event, e.Batched):
        return after_batch(state, event)
    if isinstance(event, e.LandRefused) and batch:
        return after_refusal(state, batch)
    return state


def _run_started(state: State, event: e.RunStarted) -> State:
    _forget_steps_in_flight(state)
    accounts = state.accounts
    spent = accounts.pop(event.file, Amounts())
    if _is_new_queue(state, event):
        spent = Amounts()
    for task in event.tasks:
        _enlist(state, task)

    if event.is_decision:  # The reports go on speaking of the run before it.
        state = replace(state, postponed=_without(state.postponed, event.selected))
    else:
        state = replace(state, since=event.at, postponed={}, times=Times())
    first_key = event.tasks[0].key if event.tasks else ""
    return replace(
        state,
        run=event,
        readings=state.readings | {event.file: (event.format, first_key)},
        ended=None,
        setbacks={},
        faults={},
        surveyed=(),
        suspects={},
        causes=(),
        spent=spent,
        spent_on_other_files={file: amounts for file, amounts in accounts.items() if amounts != Amounts()},
    )


def _is_new_queue(state: State, event: e.RunStarted) -> bool:
    """A run of tasks that are all new resumes no earlier run, and has a budget of its own."""
    if event.is_decision or not event.selected:
        return False
    return not any(key in state.tasks for key in event.selected)


def _run_ended(state: State, event: e.RunEnded) -> State:
    _forget_steps_in_flight(state)
    if event.settles:
        state = replace(state, spent=Amounts())
    if event.stop and event.stop.kind == "urgent":
        state = replace(state, unannounced_urgent=())
    return replace(state, ended=event)


def _forget_steps_in_flight(state: State) -> None:
    if state.run is None:
        return
    for key in (*state.run.selected, *state.pulls, *state.mending):
        if state.tasks[key].running:
            state.tasks[key] = replace(state.tasks[key], running=None)


def _enlist(state: State, task: e.Task) -> None:
    known = state.tasks.get(task.key)
    state.tasks[task.key] = replace(known, task=task) if known else Progress(task=task)


def _without(postponed: Mapping[str, e.Postponed], keys: Container[str]) -> dict[str, e.Postponed]:
    return {key: event for key, event in postponed.items() if key not in keys}


def _with_fault(state: State, event: e.TaskFact) -> State:
    """A task's fault lasts until one of its steps has a result."""
    last = state.faults.get(event.key)
    others = {key: fault for key, fault in state.faults.items() if key != event.key}
    if isinstance(event, e.Faulted):
        count = last.count + 1 if last else 1
        return replace(state, faults=others | {event.key: Fault(event, count)})
    if last is None or isinstance(event, e.StepStarted | e.Joined | e.Acknowledged):
        return state
    return replace(state, faults=others)


def _with_cost(state: State, event: e.TaskFact) -> State:
    has_calls = isinstance(event, e.Paid) and bool(event.calls)
    if not event.seconds and not has_calls:
        return state
    # Steps that overlap count once.
    worked = max(min(event.seconds, event.at - state.worked_until), 0)
    return replace(state, spent=state.spent + replace(cost_of(event), seconds=worked), worked_until=event.at)


def _with_time(state: State, event: e.TaskFact) -> State:
    progress = state.tasks.get(event.key)
    if progress is None or state.run is None or state.run.is_decision or progress.pull:
        return state
    if progress.running and event.seconds:
        return replace(state, times=state.times + Times.of_step(progress.running.step, event.seconds))
    is_between_steps = progress.attempt.has_begun and progress.rested_at > state.since
    if isinstance(event, e.StepStarted) and is_between_steps and not _was_parked(progress):
        return replace(state, times=state.times + Times(waiting=max(event.at - progress.rested_at, 0)))
    return state


def _was_parked(progress: Progress) -> bool:
    """Then it has waited for the user, and not for the run."""
    return isinstance(progress.attempt.last, e.Accepted)


def _after_task_fact(state: State, event: e.TaskFact) -> State:
    """Return the state with what the event means for the run as a whole."""
    match event:
        case e.Joined():
            return _joined(state, event)
        case e.Surveyed():
            repo = state.tasks[event.key].task.repo
            bases = state.bases | {repo: KnownFailures.of(event.failing)}
            return replace(state, surveyed=(*state.surveyed, repo), bases=bases)
        case e.Postponed() if state.run:
            selected = tuple(key for key in state.run.selected if key != event.key)
            postponed = state.postponed | {event.key: event}
            return replace(state, run=replace(state.run, selected=selected), postponed=postponed)
        case e.AgentUnavailable():
            return _with_setback(state, event)
        case e.Paid() if state.setbacks:
            return _without_setbacks(state, event)
        case e.Landed() if state.tasks[event.key].task.follow_up:
            return replace(state, causes=())
        case e.Landed() if event.pull_branch:
            return replace(_with_landed_failures(state, state.tasks[event.key]), causes=())
        case e.Landed():
            state = _with_landed_failures(state, as_batched(state.tasks[event.key]))
            return replace(state, causes=(), awaiting_wrap_up=(*state.awaiting_wrap_up, event.key))
        case e.Parked() if state.tasks[event.key].calls:
            return replace(state, causes=(*state.causes, event.cause))
        case e.Acknowledged():
            return replace(state, unannounced_urgent=tuple(key for key in state.unannounced_urgent if key != event.key))
    return state


def _joined(state: State, event: e.Joined) -> State:
    """The task takes the place of any earlier text with its id."""
    _enlist(state, event.task)
    run = state.run
    if run is None or not event.works or event.key in run.selected:
        return state
    by_id = {task.item.id: task for task in (*run.tasks, event.task)}
    run = replace(run, tasks=tuple(by_id.values()), selected=(*run.selected, event.key))
    earlier = [key for key in state.postponed if state.tasks[key].task.item.id == event.task.item.id]
    return replace(state, run=run, postponed=_without(state.postponed, earlier))


def _with_setback(state: State, event: e.AgentUnavailable) -> State:
    last = state.setbacks.get(event.agent)
    if last is None:
        count = 1
    elif _began_after(event, last):
        count = last.count + 1
    else:
        count = last.count  # Calls that were in flight together met the same setback.
    return replace(state, setbacks=state.setbacks | {event.agent: Setback(event, count)})


def _without_setbacks(state: State, event: e.Paid) -> State:
    """An agent is back once it has answered a call that began after its setback."""
    setbacks = dict(state.setbacks)
    for call in event.calls:
        if call.agent in setbacks and _began_after(event, setbacks[call.agent]):
            del setbacks[call.agent]
    return replace(state, setbacks=setbacks)


def _began_after(event: e.TaskFact, setback: Setback) -> bool:
    return event.at - event.seconds >= setback.event.at


def _with_landed_failures(state: State, progress: Progress) -> State:
    """What the gate, the arbiter or the user let land does not stop the next task."""
    attempt, repo = progress.attempt, progress.task.repo
    gated = attempt.gated or attempt.red_gate
    if gated is None:
        return state
    is_whole = attempt.green and not attempt.footing  # What a pull request mends still fails for the others.
    known = state.bases.get(repo, KnownFailures()).after_landing(gated.failing, is_whole=is_whole)
    return replace(state, bases=state.bases | {repo: known})
