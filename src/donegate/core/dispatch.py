"""Which of the tasks' next steps may start now.

A task has one step in flight at most, and every step takes a lane. There are as many job lanes as the run has jobs,
one lane for recording outcomes, and one for merging in each repository. So with several jobs, a task that only has
to merge or be recorded takes up no job: it pays no agent. With one job, only one step runs at a time.

The tasks that wait for a batch share one step, which runs in the name of the first. The steps of pull requests,
which only talk to GitHub, have a lane beside all of those.
"""

from collections.abc import Callable, Container, Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core import wording
from donegate.core.agent_choice import with_agent
from donegate.core.batches import batch_step, is_forming, next_members
from donegate.core.faults import RETRY_PAUSE, stop_for
from donegate.core.follow import Following, follow
from donegate.core.halts import halt_of
from donegate.core.schedule import done_ids
from donegate.core.state import Progress, State
from donegate.core.step import ROLES, Decision, Step, Wait
from donegate.core.survey import NEED_SURVEY, survey_step, surveys_first, with_known_failures

OVERTAKEN = 2  # Rebases after which a task keeps its turn in the merge queue while its builder mends it.

StepOf = Callable[[Progress], Step]


class _Lane(NamedTuple):
    kind: Literal["job", "record", "merge", "forge"]
    repo: str = ""


_JOB, _FORGE = _Lane("job"), _Lane("forge")


def dispatch(state: State, now: float, next_step: Callable[[State, Progress, e.Policy], Step]) -> Decision:
    run = state.run
    assert run is not None
    stopped = {state.tasks[key].task.repo for key, fault in state.faults.items() if fault.stops_repository}
    following = follow(state, now)
    unfinished = [*map(state.tasks.__getitem__, following.keys), *_unfinished(state, run, stopped)]

    def step_of(progress: Progress) -> Step:
        if progress.task.key in following.steps:
            return following.steps[progress.task.key]
        return with_known_failures(next_step(state, progress, _policy(run, progress)), state)

    decision = _retry_alone(state, unfinished, now, step_of)
    if decision is None:
        decision = _admit(state, run, unfinished, now, step_of, following)
    if any(step.name in NEED_SURVEY for step in decision.steps):
        decision = surveys_first(state, unfinished, stopped) or decision

    # An urgent step outranks a fault, and a fault any other reason to stop.
    if _is_urgent(decision.stop):
        return decision
    return replace(decision, stop=stop_for(list(state.faults.values())) or decision.stop)


def _unfinished(state: State, run: e.RunStarted, stopped: Container[str]) -> list[Progress]:
    """Return the tasks that this run can still do something for, in the file's order."""
    unticked = [progress for progress in map(state.tasks.__getitem__, run.selected) if not progress.ticked]
    if not state.faults:
        return unticked
    return [progress for progress in unticked if _may_go_on(state, progress, stopped)]


def _may_go_on(state: State, progress: Progress, stopped: Container[str]) -> bool:
    fault = state.faults.get(progress.task.key)
    if fault and fault.is_final:
        return False
    if progress.task.repo in stopped:
        return bool(progress.running or progress.outcome)  # What is settled is still recorded.
    return True


def _retry_alone(state: State, unfinished: list[Progress], now: float, step_of: StepOf) -> Decision | None:
    """A test may have lost its port or its database to another job. So that step is tried with no other in flight."""
    keys = {key for key, fault in state.faults.items() if fault.wants_retry}
    if not keys:
        return None
    first = next((progress for progress in unfinished if progress.task.key in keys), None)
    if first is None:
        return None
    if any(progress.running for progress in unfinished):
        return Decision()
    fault = state.faults[first.task.key].event
    if now < fault.at + RETRY_PAUSE:
        return Decision(waiting=Wait(fault.at + RETRY_PAUSE, wording.RETRYING_ALONE))
    if fault.step == "survey":
        return Decision((survey_step(state, first),))
    step = step_of(first)
    if step.name == "batch":
        step = batch_step(state, step, next_members(state, _awaiting_batch(unfinished, first.task.repo, step_of)))
    return Decision((step,))


def _awaiting_batch(tasks: list[Progress], repo: str, step_of: StepOf) -> list[Progress]:
    at_rest = (each for each in tasks if each.task.repo == repo and not (each.running or each.outcome))
    return [each for each in at_rest if each.attempt.may_join_batch and step_of(each).name == "batch"]


def _admit(
    state: State, run: e.RunStarted, unfinished: list[Progress], now: float, step_of: StepOf, following: Following
) -> Decision:
    """Give each task its next step, in turn, as long as there is a lane and an agent for it."""
    # These are few, even in a long queue.
    touched = [progress for progress in unfinished if progress.running or progress.outcome or progress.attempt.last]
    busy = [_lane(progress, progress.running.step) for progress in touched if progress.running]
    halt = halt_of(state, run)
    # A halt is the run's reason to stop only once it holds something up. An urgent step is announced in any case.
    stop = halt if _is_urgent(halt) else None
    merge_turns = {} if halt else _merge_turns(touched)
    steps: list[Step] = []
    waits: list[Wait] = []

    for progress in _in_turn(state, touched, unfinished):
        takes_new_tasks = _is_free(_JOB, busy, run.jobs) and not waits and not halt
        if not takes_new_tasks and not _has_begun(progress):
            stop = stop or halt
            break
        step = step_of(progress)
        lane = _lane(progress, step.name)
        if not _is_free(lane, busy, run.jobs) or following.holds_up(step):
            continue
        if lane.kind == "merge" and merge_turns.get(lane.repo, step.key) != step.key and not progress.attempt.batch:
            continue
        if step.name == "batch":
            waiting = _awaiting_batch(touched, lane.repo, step_of)
            members = next_members(state, waiting)
            if progress is not members[0] or is_forming(state, waiting, _at_work(touched, steps), now):
                continue
            step = batch_step(state, step, members)

        answer: Step | Wait | e.Stop = step
        if step.role:
            answer = halt or with_agent(step, _policy(run, progress), state, now)
        match answer:
            case Step():
                steps.append(answer)
                busy.append(lane)
            case Wait():
                waits.append(answer)
            case e.Stop():
                halt = stop = stop or answer
    return Decision(tuple(steps), min(waits, default=following.waiting), stop)


def _at_work(touched: list[Progress], starting: list[Step]) -> list[Progress]:
    tasks = [*(progress for progress in touched if progress.running), *(step.progress for step in starting)]
    return [progress for progress in tasks if not progress.outcome]


def _merge_turns(touched: list[Progress]) -> dict[str, str]:
    """Return the key of the task for which each repository's merge lane is kept free.

    Without that, N tasks that all touch one file would be sent back N²/2 times.
    """
    turns = {}
    for progress in touched:
        if progress.outcome or progress.attempt.may_join_batch:
            continue
        if progress.attempt.rebases >= OVERTAKEN:
            turns[progress.task.repo] = progress.task.key
    return turns


def _in_turn(state: State, touched: list[Progress], unfinished: list[Progress]) -> Iterator[Progress]:
    """What is in hand goes first, and then new tasks, in the file's order, as their needs are met."""
    in_hand = [progress for progress in touched if _has_begun(progress) and not progress.running]
    yield from sorted(in_hand, key=_precedence)

    done: set[str] | None = None  # It is worked out only if a task has needs, since that reads the whole queue.
    for progress in unfinished:
        if progress.running or _has_begun(progress):
            continue
        if needs := progress.task.item.needs:
            if done is None:
                done = done_ids(state)
            if not done.issuperset(needs):
                continue
        yield progress


def _precedence(progress: Progress) -> int:
    """A green batch lands before anything can overtake it. The next one comes last, once it is known who is at work."""
    attempt = progress.attempt
    if progress.outcome:
        return 0
    if isinstance(attempt.last, e.Batched) and not attempt.goes_alone and (attempt.batch or not attempt.awaits_suite):
        return 1
    if attempt.merging:
        return 2
    if attempt.may_join_batch and attempt.review:
        return 4
    return 3


def _has_begun(progress: Progress) -> bool:
    return progress.outcome is not None or progress.attempt.has_begun


def _lane(progress: Progress, step: e.StepName) -> _Lane:
    if step in e.PULL_STEPS and step not in ROLES:
        return _FORGE
    if step in ("deliver", "log", "tick"):
        return _Lane("record")
    if step in ("batch", "land", "rebase", "commit"):
        return _Lane("merge", progress.task.repo)
    if step in ("red-run", "gate") and progress.attempt.merging:
        return _Lane("merge", progress.task.repo)
    return _JOB


def _is_free(lane: _Lane, busy: list[_Lane], jobs: int) -> bool:
    if jobs == 1 and lane != _FORGE:
        return all(other == _FORGE for other in busy)
    if lane == _JOB:
        return busy.count(_JOB) < jobs
    return lane not in busy


def _policy(run: e.RunStarted, progress: Progress) -> e.Policy:
    return run.policies.get(progress.task.repo, e.Policy())


def _is_urgent(stop: e.Stop | None) -> bool:
    return stop is not None and stop.kind == "urgent"
