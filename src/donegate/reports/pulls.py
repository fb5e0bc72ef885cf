"""A task's own pull request, in words: where it stands, and what it needs of the user."""

import shlex
from collections.abc import Iterator, Sequence

from msgspec import Struct

from donegate.core import events as e
from donegate.core.follow import FIXES, REQUESTS, is_aimed_elsewhere, wanted_base
from donegate.core.pulls import FollowUpKind, Job, Pull, Round, Stage
from donegate.core.stacks import beneath, parents, pull_of
from donegate.core.state import Progress, State
from donegate.system.text import counted, one_line

_GIVEN_UP: dict[FollowUpKind, str] = {
    "job": "its red CI is not mended",
    "request": "what its review asks for is not done",
    "update": "it is not up to date",
}
_NOUNS: dict[FollowUpKind, str] = {"job": "A fix for CI", "request": "A change for the review", "update": "An update"}
_BEGUN: dict[FollowUpKind, str] = {
    "job": "its red CI goes to a builder",
    "request": "its review goes to a builder",
    "update": "what it stands on has moved, so it is gated again",
}


class PullRow(Struct, frozen=True, kw_only=True):
    """`pull_request` of a task in the JSON of `run`, `follow` and `report`: add fields, and rename none."""

    state: Stage
    number: int | None
    url: str | None
    branch: str
    base: str | None  # The branch that it is for. None while it waits for several others.
    remarks: tuple[str, ...] = ()  # What is good to know of it.
    needs: tuple[str, ...] = ()  # What only the user can do for it.
    is_due: bool = False  # `donegate follow` has something to do for it, or to wait for.

    def __str__(self) -> str:
        name = f"#{self.number}" if self.number else "pull request"
        return "; ".join([f"{name} {self.state}", *self.remarks])


def pull_row(state: State, progress: Progress) -> PullRow | None:
    """`state` is that of the task's repository."""
    pull = progress.pull
    if pull is None:
        return None
    is_open = pull.state == "open"
    needs = tuple(_needs(state, progress)) if is_open else ()
    return PullRow(
        state=pull.stage,
        number=pull.number or None,
        url=pull.url or None,
        branch=pull.branch,
        base=pull.onto or None,
        remarks=tuple(_remarks(state, progress) if is_open else _left_behind(pull)),
        needs=needs,
        is_due=is_open and not needs and _is_due(state, progress),
    )


def _is_due(state: State, progress: Progress) -> bool:
    pull = pull_of(progress)
    if pull.stage == "not opened":
        return len(parents(beneath(state, progress))) < 2
    has_work = bool(pull.unsorted or pull.requests or wanted_base(state, progress))
    return has_work or pull.stage != "waiting for review"


def _remarks(state: State, progress: Progress) -> Iterator[str]:
    pull, under = pull_of(progress), parents(beneath(state, progress))
    if len(under) > 1:
        yield f"it opens once all but one of {_names(under)} are merged"
    elif under:
        yield f"stacked on {_names(under)}"
    if not pull.is_gated:
        yield "someone else's commits on it are not gated"
    if unproven := [each for each in pull.rounds if each.commit and _adds_unproven_work(each)]:
        yield f"{counted(len(unproven), 'follow-up')} unproven"
    if pull.flaky:
        yield f"passed only when run again: {one_line(', '.join(pull.flaky), 80)}"
    yield from (one_line(str(warning), 200) for warning in pull.warnings)


def _adds_unproven_work(done: Round) -> bool:
    return done.follow_up.kind != "update" and done.proof != "proven"


def _names(tasks: Sequence[Progress]) -> str:
    return ", ".join(f"#{pull_of(each).number}" if pull_of(each).number else each.task.item.id for each in tasks)


def _needs(state: State, progress: Progress) -> Iterator[str]:
    pull, task_id = pull_of(progress), progress.task.item.id
    name = f"{task_id}'s pull request #{pull.number}" if pull.number else f"{task_id}'s pull request"
    if pull.failure:
        yield f"{name} is held up: {one_line(pull.failure.message, 300)}. Mend that, then: donegate follow"
    if pull.push and pull.push.state == "waiting" and not pull.is_published:
        yield f"donegate push, for {name} ({pull.push.detail})"
    elif pull.push and pull.push.state != "pushed" and not pull.is_published:
        yield f"{name} is not pushed: {pull.push.detail}. Mend that, then: donegate push"
    yield from _on_its_base(state, progress, name)
    for remark in pull.questions:
        yield f"Answer {remark.author} at {remark.url}, who asks of {task_id}: {one_line(remark.text, 300)}"

    again = f"donegate retry {shlex.quote(task_id)} (or answer), then: donegate follow"
    for each in _given_up(state, progress):
        kept = f" The work is on {each.branch}." if each.branch else ""
        yield f"{name}: {_GIVEN_UP[each.follow_up.kind]}: {each.failure}.{kept} Do it yourself, or: {again}"
    if pull.stage == "failing CI" and pull.own_red_jobs and pull.tries("job") >= FIXES:
        yield f"{name} still fails {_jobs(pull.own_red_jobs)} after {FIXES} tries. Mend it yourself, or: {again}"
    if pull.requests and pull.tries("request") >= REQUESTS:
        yield f"{name} has had {REQUESTS} rounds of review. Make the further changes yourself, or: {again}"
    if not_its_own := [job for job in pull.red_jobs if job not in pull.own_red_jobs]:
        yield f"{name} fails {_jobs(not_its_own)}, which is red on {pull.onto} too. Mend it there."
    if stopped := [job for job in pull.jobs if job.state in ("cancelled", "needs a person")]:
        yield f"{name}: {_jobs(stopped)} was cancelled or waits for an approval. Start it on GitHub."


def _on_its_base(state: State, progress: Progress, name: str) -> Iterator[str]:
    pull, below = pull_of(progress), beneath(state, progress)
    if closed := [each for each in parents(below) if pull_of(each).state == "closed"]:
        yield f"{name} rests on {_names(closed)}, which was closed. Reopen that one, or close this one too."
    policy = state.run.policies.get(progress.task.repo) if state.run else None
    if policy and is_aimed_elsewhere(pull, policy.pull_target, below):
        yield f"{name} is now for {one_line(pull.seen.onto)}, so keeping it up to date is yours to do."


def _given_up(state: State, progress: Progress) -> Iterator[Round]:
    """Yield the follow-ups that failed, as long as what they were for is still so."""
    pull = pull_of(progress)
    remarks = {remark.id for remark in pull.seen.remarks if remark.thread is not None or not remark.is_answered}
    for each in pull.rounds_of("request"):
        if each.failure and remarks.intersection(each.follow_up.subjects):
            yield each
    latest = pull.rounds_of("job")[-1:] if pull.own_red_jobs else []
    latest += pull.rounds_of("update")[-1:] if wanted_base(state, progress) else []
    yield from (each for each in latest if each.failure and each.follow_up.head == pull.head)


def _left_behind(pull: Pull) -> Iterator[str]:
    for each in pull.rounds:
        if each.key == pull.unpushed and each.follow_up.kind != "update":
            yield f"without its last follow-up, which is commit {each.commit[:10]}"


def _jobs(jobs: Sequence[Job]) -> str:
    return one_line(", ".join(job.name for job in jobs), 120)


def course_of(pull: Pull) -> Iterator[tuple[Round, str]]:
    """Yield each follow-up with what became of it."""
    for each in pull.rounds:
        result = "under way" if each.key == pull.mending else "not finished"
        if each.commit:
            result = f"{each.commit[:7]}, {each.proof or 'unproven'}"
        yield each, f"{_NOUNS[each.follow_up.kind]}: {one_line(each.failure, 300) or result}"


def push_news(pull: Pull) -> str:
    if pull.is_published:
        return f"pushed {pull.head[:7]} to {pull.url}"
    if pull.failure:
        return pull.failure.message
    return f"not pushed: {pull.push.detail}" if pull.push else "not pushed"


def pull_news(event: e.PullFact, pull: Pull) -> str | None:
    """Return what a run says of a step's result. `pull` is as the event has left it."""
    if isinstance(event, e.Looked) and event.seen and pull.number:
        return f"#{pull.number} {pull.stage}"
    return step_news(event)


def step_news(event: e.PullFact) -> str | None:
    match event:
        case e.Published() if event.url:
            return f"pushed to {event.url}"
        case e.Published():
            return f"not pushed: {event.push.detail}"
        case e.Reran() if event.runs:
            return "its red CI may be flaky, and is run again"
        case e.Triaged():
            kinds = list(event.kinds.values())
            found = f"{counted(kinds.count('change'), 'request')} and {counted(kinds.count('question'), 'question')}"
            return f"{counted(len(kinds), 'new comment')}, with {found}"
        case e.FollowedUp() if event.task.follow_up:
            return event.refusal or _BEGUN[event.task.follow_up.kind]
        case e.Replied():
            return f"replied to {counted(len(event.remarks), 'comment')}"
        case e.Unanswered():
            return event.message
    return None
