"""A pull request's cycle: given what is known of it, which step comes next.

    publish ─ look ─┬─ triage ─┬─ follow-up ─ (a task's whole cycle) ─ publish ─ reply ─ look
                    ├─ rerun ──┤
                    └──────────┘ what it stands on has moved

Every run looks once and publishes. Only one that follows does the rest. A follow-up is a task of its own, which
`decide.py` takes through the cycle like any other. Every loop here has a limit, and so has every wait.
"""

import math
from collections.abc import Container, Sequence
from typing import NamedTuple

from donegate.core import events as e
from donegate.core.pulls import FollowUp, Pull
from donegate.core.stacks import beneath, has_its_place, parents, pull_of
from donegate.core.state import Progress, State
from donegate.core.step import Step, Wait

FIXES = 3  # Follow-ups for red jobs.
REQUESTS = 10  # Follow-ups for reviews.
UPDATES = 10  # In one run.
FAILED_UPDATES = 2
CI_PATIENCE = 2 * 3600.0
RETRY_WAITS = (2.0, 15.0, 60.0, 300.0)  # For each time in a row that GitHub did not answer.
SOONEST_LOOK, LATEST_LOOK = 2.0, 120.0  # Seconds between two looks at CI.
IDLE_LOOK = 15.0  # Seconds for each pull request that waits for a person, which keeps well within GitHub's rate limit.
_TOLD_TO = 600  # Seconds. So the end of a wait is not announced anew for each push.


class Following(NamedTuple):
    steps: dict[str, Step]  # Those that are due, by key, the most pressing first.
    keys: list[str]  # Of the tasks with such a step, due or in flight, and of the follow-ups that may go on.
    unsettled: set[str]  # Of the tasks on whose pull requests nothing should be built just now.
    waiting: Wait | None

    def holds_up(self, step: Step) -> bool:
        return step.name == "find-base" and any(each.task.key in self.unsettled for each in step.members)


def follow(state: State, now: float) -> Following:
    run = state.run
    assert run is not None
    steps: dict[str, Step] = {}
    keys, unsettled, at_rest, waits = list[str](), set[str](), list[Progress](), list[Wait]()
    for progress in _followed(state, run):  # Each comes after those that it stands on.
        key, pull = progress.task.key, pull_of(progress)
        if _is_being_recorded(run, progress):
            unsettled.add(key)
        elif progress.running:
            keys.append(key)
            unsettled.add(key)
        elif _is_held_up(run, pull, now):
            waits += _wait_for_retry(run, pull)
        elif step := _next_step(state, run, progress, unsettled):
            steps[key] = step
            unsettled.add(key)
        elif pull.mending and run.follows:
            keys.append(pull.mending)
            unsettled.add(key)
        elif pull.number and pull.state == "open":
            at_rest.append(progress)
    if run.follows and (waiting := _wait_for_news(state, run, now)):
        waits.append(waiting)
    if run.follows and (waits or _has_work_in_hand(state, run)):
        for progress in sorted(at_rest, key=lambda each: pull_of(each).looked_at):
            if _is_time_to_look(run, pull_of(progress), len(at_rest), now):
                steps[progress.task.key] = Step("look", progress, members=beneath(state, progress))
    return Following(steps, [*steps, *keys], unsettled, min(waits, default=None))


def _followed(state: State, run: e.RunStarted) -> list[Progress]:
    """A decision on one task concerns only its own pull request, and those beneath it."""
    found = [state.tasks[key] for key in state.pulls if state.tasks[key].task.repo in run.policies]
    found = [progress for progress in found if run.policies[progress.task.repo].pull_target]
    if run.is_decision:
        decided = [progress for progress in found if progress.task.key in run.selected]
        keys = {key for progress in decided for key in (progress.task.key, *pull_of(progress).needs)}
        found = [progress for progress in found if progress.task.key in keys]
    return [progress for progress in found if not _is_stopped_by_fault(state, progress)]


def _is_stopped_by_fault(state: State, progress: Progress) -> bool:
    own = (progress.task.key, pull_of(progress).mending)
    for key, fault in state.faults.items():
        if fault.is_final and key in own:
            return True
        if fault.stops_repository and state.tasks[key].task.repo == progress.task.repo:
            return not progress.running and not (own[1] and state.tasks[own[1]].running)
    return False


def _is_being_recorded(run: e.RunStarted, progress: Progress) -> bool:
    return not progress.ticked and progress.task.key in run.selected


def _next_step(state: State, run: e.RunStarted, progress: Progress, unsettled: Container[str]) -> Step | None:
    pull, below = pull_of(progress), beneath(state, progress)
    if pull.number and pull.looked_at < run.at and pull.tried_at < run.at:
        return Step("look", progress, members=below)
    if pull.state != "open" or pull.mending:
        return None
    is_base_settled = not any(each.task.key in unsettled for each in below)
    if not pull.is_published and pull.tried_at < max(run.at, pull.moved_at):
        if not pull.number and not is_base_settled:
            return None
        if has_its_place(state, progress):
            return Step("publish", progress, members=tuple(parents(below)))
    if not run.follows:
        return None
    if _has_missed_news(run, pull, below):
        return Step("look", progress, members=below)
    if pull.number and not pull.is_published:
        return None  # Its push waits for the user.
    if any(pull.replies_owed()):
        return Step("reply", progress)
    if pull.unsorted:
        return Step("triage", progress)
    if is_base_settled and (update := _update(state, run, progress, below)):
        return Step("follow-up", progress, members=below, follow_up=update)
    return _after_review(progress) or _after_ci(progress)


def _has_missed_news(run: e.RunStarted, pull: Pull, below: Sequence[Progress]) -> bool:
    """What is beneath it may have moved because this very pull request was merged."""
    moves = [each.pull.moved_at for each in below if each.pull]
    if pull.red_jobs:  # The same job may have passed there since.
        moves += [each.pull.news_at for each in below if each.pull]
    return pull.looked_at < max(run.at, pull.tried_at, pull.moved_at, *moves)


def wanted_base(state: State, progress: Progress) -> str | None:
    """Return the commit that it should stand on, if that is another one, and there is just one."""
    pull, below = pull_of(progress), beneath(state, progress)
    match parents(below):
        case [] if pull.seen.target:
            stacked_on = [each.pull.branch for each in below if each.pull]
            is_in_place = pull.onto not in ("", *stacked_on)
            commit = pull.seen.target
        case [parent] if pull_of(parent).state == "open" and pull_of(parent).is_published:
            is_in_place = pull.onto == pull_of(parent).branch
            commit = pull_of(parent).head
        case _:
            return None
    return None if is_in_place and commit == pull.base else commit


def _update(state: State, run: e.RunStarted, progress: Progress, below: Sequence[Progress]) -> FollowUp | None:
    pull, commit = pull_of(progress), wanted_base(state, progress)
    if commit is None or is_aimed_elsewhere(pull, run.policies[progress.task.repo].pull_target, below):
        return None
    earlier = pull.rounds_of("update")
    failed = [each.follow_up for each in earlier if each.failure and each.follow_up.head == pull.head]
    if len(failed) >= FAILED_UPDATES or any(each.onto == commit for each in failed):
        return None
    if sum(each.at > run.at for each in earlier) >= UPDATES:
        return None
    was_unproven = progress.attempt.proof != "proven"
    return FollowUp(progress.task.key, "update", pull.head, commit, (), was_unproven, must_merge=pull.has_others)


def is_aimed_elsewhere(pull: Pull, target: str, below: Sequence[Progress]) -> bool:
    """Tell whether a person has given it a base of their own choice."""
    known = ("", target, pull.onto, *(each.pull.branch for each in below if each.pull))
    return pull.seen.onto not in known


def _after_review(progress: Progress) -> Step | None:
    pull = pull_of(progress)
    if not pull.requests or pull.tries("request") >= REQUESTS:
        return None
    ids = tuple(remark.id for remark in pull.requests)
    return Step("follow-up", progress, follow_up=FollowUp(progress.task.key, "request", pull.head, subjects=ids))


def _after_ci(progress: Progress) -> Step | None:
    """No agent is paid for a job that is red without the pull request too, or that has failed only once."""
    pull = pull_of(progress)
    if pull.has_jobs_running or not pull.own_red_jobs:
        return None
    if runs_to_repeat(pull):
        return Step("rerun", progress)
    if pull.tries("job") >= FIXES or any(each.follow_up.head == pull.head for each in pull.rounds_of("job")):
        return None
    names = tuple(job.name for job in pull.own_red_jobs)
    return Step("follow-up", progress, follow_up=FollowUp(progress.task.key, "job", pull.head, subjects=names))


def has_given_up(pull: Pull) -> bool:
    has_no_round = pull.tries("job") >= FIXES or pull.tries("request") >= REQUESTS
    return has_no_round or any(each.failure for each in pull.rounds)


def runs_to_repeat(pull: Pull) -> list[int]:
    first_tries = (job.run for job in pull.own_red_jobs if job.attempt == 1)
    return list(dict.fromkeys(run for run in first_tries if run is not None and run not in pull.reruns))


# Waiting


def _is_held_up(run: e.RunStarted, pull: Pull, now: float) -> bool:
    """Tell whether GitHub has not answered, and is not to be asked again yet."""
    if pull.failure is None or pull.failure.at < run.at:
        return False
    return not any(wait.until <= now for wait in _wait_for_retry(run, pull))


def _wait_for_retry(run: e.RunStarted, pull: Pull) -> list[Wait]:
    """Return none if this run has given up."""
    failure = pull.failure
    if failure is None or not run.follows or failure.count > len(RETRY_WAITS):
        return []
    return [Wait(max(failure.at + RETRY_WAITS[failure.count - 1], failure.until), failure.message)]


def _wait_for_news(state: State, run: e.RunStarted, now: float) -> Wait | None:
    pulls = [pull for pull in map(pull_of, _followed(state, run)) if _may_have_news(run, pull)]
    if pulls and now < run.at + run.watch_seconds:
        return Wait(run.at + run.watch_seconds, "for CI and reviews")
    deadline = max((_ci_deadline(run, pull) for pull in pulls), default=0.0)
    if now < deadline:
        return Wait(math.ceil(deadline / _TOLD_TO) * _TOLD_TO, "CI has that long to finish")
    return None


def _may_have_news(run: e.RunStarted, pull: Pull) -> bool:
    is_unanswered = pull.failure is not None and pull.failure.at >= run.at and not _wait_for_retry(run, pull)
    return pull.state == "open" and pull.is_published and not (pull.mending or is_unanswered)


def _ci_deadline(run: e.RunStarted, pull: Pull) -> float:
    """Return until when its CI is waited for."""
    if not pull.awaits_ci:
        return 0.0
    return max(pull.tried_at, pull.moved_at, run.at) + CI_PATIENCE


def _has_work_in_hand(state: State, run: e.RunStarted) -> bool:
    tasks = (state.tasks[key] for key in (*run.selected, *state.mending))
    return any(progress.running and not progress.outcome for progress in tasks)


def _is_time_to_look(run: e.RunStarted, pull: Pull, open_pulls: int, now: float) -> bool:
    """The longer nothing has happened, the less often GitHub is asked."""
    soonest = SOONEST_LOOK if now < _ci_deadline(run, pull) else IDLE_LOOK * open_pulls
    pause = max(min((pull.looked_at - pull.news_at) / 4, LATEST_LOOK), soonest)
    return now >= pull.looked_at + pause
