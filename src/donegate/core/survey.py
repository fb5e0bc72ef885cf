"""A run looks at each of its repositories before it pays any agent, so that what needs the user is said at once."""

from collections.abc import Container

from msgspec.structs import replace

from donegate.core.events import PULL_STEPS
from donegate.core.failing import KnownFailures
from donegate.core.state import Progress, State
from donegate.core.step import ROLES, Decision, Step

_OBSERVING = ("prepare", "red-run", "gate", "batch")
NEED_SURVEY = (*_OBSERVING, *(step for step in ROLES if step not in PULL_STEPS))


def surveys_first(state: State, unfinished: list[Progress], stopped: Container[str]) -> Decision | None:
    """The surveys that may start now. None once they are all in. Each runs in the name of a task of its repository."""
    run = state.run
    if run is None or run.is_decision:
        return None
    left = {repo for repo in run.policies if repo not in state.surveyed and repo not in stopped}
    if not left:
        return None
    running = [progress for progress in unfinished if progress.running]
    under_way = {progress.task.repo for progress in running if progress.running and progress.running.step == "survey"}
    to_start = left - under_way
    first_tasks: dict[str, Progress] = {}
    for progress in unfinished:
        if progress.task.repo not in to_start or not _waits_for_agent(progress):
            continue
        if progress.attempt.footing or not run.policies[progress.task.repo].pull_target:
            first_tasks.setdefault(progress.task.repo, progress)
    if not first_tasks and not under_way:
        return None
    room = max(run.jobs - len(running), 0)
    return Decision(tuple(survey_step(state, progress) for progress in list(first_tasks.values())[:room]))


def survey_step(state: State, progress: Progress) -> Step:
    assert state.run is not None
    repo = progress.task.repo
    remembered = (test.id for test in state.bases.get(repo, KnownFailures()).failing if test.is_remembered)
    tasks = (task for task in state.run.tasks if task.repo == repo and task.item.state != "done")
    return Step(
        "survey",
        progress,
        known_failures=tuple(remembered),
        allows_failing=state.run.allows_failing,
        open_checks=tuple(dict.fromkeys(check for task in tasks for check in task.item.checks)),
    )


def with_known_failures(step: Step, state: State) -> Step:
    known = state.bases.get(step.progress.task.repo)
    if known is None or step.name not in _OBSERVING:
        return step
    return replace(step, known_failures=known.excused)


def _waits_for_agent(progress: Progress) -> bool:
    if progress.running or progress.outcome:
        return False
    is_for_a_person = not {"manual", "decision"}.isdisjoint(progress.task.item.tags)
    return progress.attempt.last is not None or not is_for_a_person
