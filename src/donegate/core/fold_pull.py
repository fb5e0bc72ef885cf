"""How events change a pull request: those of its own steps, and those of its follow-ups."""

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.attempt import Attempt
from donegate.core.batches import checks_of
from donegate.core.budget import Amounts
from donegate.core.claims import manual_steps, stated, urgent_steps
from donegate.core.concerns import Concern, joined
from donegate.core.fold_task import cost_of
from donegate.core.pulls import Failure, FollowUp, Footing, Pull, Round, Sighting
from donegate.core.stacks import pull_of
from donegate.core.state import Progress, State


def with_pulls(state: State, event: e.TaskFact) -> State:
    """The event's own task has already been brought up to date."""
    progress = state.tasks[event.key]
    if progress.task.follow_up:
        _after_follow_ups_step(state, progress, progress.task.follow_up, event)
        return state
    if isinstance(event, e.Landed) and event.pull_branch:
        _set(state, event.key, _new_pull(progress, event))
    elif isinstance(event, e.PullFact) and progress.pull:
        _after_own_step(state, progress.pull, event)

    # One that is closed may be opened again.
    pull = state.tasks[event.key].pull
    is_followed = pull is not None and pull.state != "merged"
    if is_followed == (event.key in state.pulls):
        return state
    others = tuple(key for key in state.pulls if key != event.key)
    return replace(state, pulls=(*others, event.key) if is_followed else others)


def _set(state: State, key: str, pull: Pull) -> None:
    state.tasks[key] = replace(state.tasks[key], pull=pull)


def _new_pull(progress: Progress, event: e.Landed) -> Pull:
    attempt = progress.attempt
    assert attempt.footing is not None
    return Pull(
        branch=event.pull_branch,
        onto=attempt.footing.onto,
        base=attempt.base,
        head=event.commit,
        needs=attempt.footing.needs,
        own_heads=(event.commit,),
        moved_at=event.at,
        checks=checks_of([progress]),
    )


def _after_own_step(state: State, pull: Pull, event: e.PullFact) -> None:
    if isinstance(event, e.Unanswered):
        _set(state, event.key, replace(pull, failure=_failure(state, pull.failure, event)))
        return
    if pull.failure and _is_over(state, pull.failure, event):
        pull = replace(pull, failure=None)
    match event:
        case e.Published():
            pull = _published(pull, event)
            _note_ticket(state, event)
        case e.Looked():
            pull = _looked(state, pull, event)
        case e.Reran():
            pull = _reran(pull, event)
        case e.Triaged():
            pull = replace(pull, kinds=pull.kinds | event.kinds, spent=pull.spent + cost_of(event))
        case e.FollowedUp():
            pull = _followed_up(state, pull, event)
        case e.Replied():
            pull = replace(pull, replied=pull.replied + event.remarks)
        case e.Pursued():
            pull = _pursued(pull, event)
    _set(state, event.key, pull)


def _failure(state: State, last: Failure | None, event: e.Unanswered) -> Failure:
    count = 1
    if last and state.run and last.at >= state.run.at:
        count = last.count + 1
    return Failure(event.step, event.message, event.at, count, event.until)


def _is_over(state: State, failure: Failure, event: e.PullFact) -> bool:
    """A look that works between two replies that do not must not start the count again."""
    is_of_this_run = state.run is not None and failure.at >= state.run.at
    return not (is_of_this_run and isinstance(event, e.Looked) and failure.step != "look")


def _published(pull: Pull, event: e.Published) -> Pull:
    pull = replace(pull, push=event.push, tried_at=event.at, news_at=event.at, warnings=event.warnings)
    if event.push.state != "pushed":
        return pull
    return replace(pull, pushed=pull.head, unpushed="", number=event.number, url=event.url, aimed_at=pull.onto)


def _note_ticket(state: State, event: e.Published) -> None:
    progress = state.tasks[event.key]
    if event.ticket and progress.delivery:
        state.tasks[event.key] = replace(progress, delivery=replace(progress.delivery, ticket=event.ticket))


def _reran(pull: Pull, event: e.Reran) -> Pull:
    reruns = pull.reruns | dict.fromkeys(event.refused, False) | dict.fromkeys(event.runs, True)
    names = tuple(job.name for job in pull.red_jobs if job.run in event.runs)
    if event.refused:  # It may be running again already, so a new look comes before any builder.
        pull = replace(pull, looked_at=0.0)
    return replace(pull, reruns=reruns, rerun_jobs=pull.rerun_jobs + names, news_at=event.at)


def _looked(state: State, pull: Pull, event: e.Looked) -> Pull:
    pull, seen = replace(pull, looked_at=event.at), event.seen
    if seen is None:
        return pull
    pull = replace(pull, seen=seen, news_at=event.at)
    if seen.state != pull.state:
        pull = replace(pull, state=seen.state, moved_at=event.at)
    if seen.state != "open":
        return replace(pull, mending="", rounds=tuple(each for each in pull.rounds if each.key != pull.mending))
    if not seen.head:
        return pull
    if seen.has_ours:  # A crash may have hidden the push.
        pull = replace(pull, pushed=pull.head, unpushed="")
    if seen.head != pull.pushed:
        pull = _with_others_commits(state, pull, seen, event.at)
    passed = [job.name for job in pull.jobs if job.state == "passed" and job.name in pull.rerun_jobs]
    return replace(pull, flaky=tuple(dict.fromkeys([*pull.flaky, *passed])))


def _with_others_commits(state: State, pull: Pull, seen: Sighting, at: float) -> Pull:
    """The branch is what the remote says. A follow-up that is not there yet goes on top of it, and an update anew."""
    key = pull.mending or pull.unpushed
    pull = replace(pull, head=seen.head, pushed=seen.head, base=seen.base, onto=pull.aimed_at, has_others=True)
    pull = replace(pull, moved_at=at, mending="", unpushed="", push=None, rerun_jobs=())
    if not key:
        return pull
    overtaken = state.tasks[key]
    assert overtaken.task.follow_up is not None
    if overtaken.task.follow_up.kind == "update":
        return pull
    footing, attempt = Footing(seen.head, pull.branch, seen.target), overtaken.attempt
    if attempt.work:
        attempt = replace(attempt, footing=footing, last=e.BranchMoved(key), gated=None)
    else:
        attempt = Attempt(footing=footing)
    state.tasks[key] = replace(overtaken, outcome=None, attempt=attempt)
    return replace(_with_round(pull, key, commit=""), mending=key)


def _followed_up(state: State, pull: Pull, event: e.FollowedUp) -> Pull:
    task = event.task
    assert task.follow_up is not None
    pull = replace(pull, rounds=(*pull.rounds, Round(task.key, task.follow_up, event.at, event.refusal)))
    if event.refusal:
        return pull
    attempt = Attempt(footing=event.footing)
    if task.follow_up.kind == "update":
        attempt = _to_gate_again(state.tasks[event.key], event)
    state.tasks[task.key] = Progress(task=task, attempt=attempt, spent=pull.spent, answers=pull.answers)
    return replace(pull, mending=task.key)


def _to_gate_again(progress: Progress, event: e.FollowedUp) -> Attempt:
    """Return the attempt of reviewed work whose branch has moved: it is rebased, and its checks must turn again."""
    key, landed, pull = event.task.key, progress.attempt, pull_of(progress)
    fields = {name: stated(landed.builds, name) for name in ("COMMIT", "SUMMARY")}
    return Attempt(
        last=e.BranchMoved(key),
        footing=event.footing,
        base=pull.base,
        has_runner=landed.has_runner,
        checks=landed.checks,
        hidden=event.hidden,
        reds=landed.reds,
        work=event.work,
        builds=(e.Built(key, event.work, has_diff=True, status="ready", fields=fields),),
        allowed_test_edits=landed.allowed_test_edits + pull.may_change,
        review=e.Reviewed(key, ()),
    )


def _pursued(pull: Pull, event: e.Pursued) -> Pull:
    """What was given up is tried again, with new rounds and a new budget."""
    failures = [each.failure for each in pull.rounds if each.failure]
    answers = pull.answers
    if event.answer:
        answers = (*answers, (failures[-1] if failures else "", event.answer))
    kept = tuple(each for each in pull.rounds if not each.failure)
    return replace(pull, rounds=kept, pursued_at=event.at, spent=Amounts(), answers=answers)


def _after_follow_ups_step(state: State, progress: Progress, follow_up: FollowUp, event: e.TaskFact) -> None:
    owner = state.tasks[follow_up.of]
    if owner.pull is None or owner.pull.mending != event.key:
        return
    pull = replace(owner.pull, spent=owner.pull.spent + cost_of(event))
    if isinstance(event, e.Paid):
        owner = replace(owner, calls=owner.calls + event.calls)
    if isinstance(event, e.Parked):
        pull = replace(_with_round(pull, event.key, failure=event.reason, branch=event.branch), mending="")
    if isinstance(event, e.Landed):
        pull = _mended(pull, progress, follow_up, event)
        owner = _with_follow_ups_work(owner, progress, follow_up, event)
    state.tasks[follow_up.of] = replace(owner, pull=pull)


def _with_round(pull: Pull, key: str, **fields: object) -> Pull:
    return replace(pull, rounds=tuple(replace(each, **fields) if each.key == key else each for each in pull.rounds))


def _mended(pull: Pull, progress: Progress, follow_up: FollowUp, event: e.Landed) -> Pull:
    attempt = progress.attempt
    assert attempt.footing is not None
    pull = replace(
        _with_round(pull, event.key, commit=event.commit, proof=attempt.proof),
        head=event.commit,
        own_heads=(*pull.own_heads, event.commit),
        moved_at=event.at,
        mending="",
        unpushed=event.key,
        push=None,
        rerun_jobs=(),
        checks=tuple(dict.fromkeys(pull.checks + checks_of([progress]))),
        may_change=tuple(dict.fromkeys(pull.may_change + attempt.may_change + attempt.allowed_test_edits)),
    )
    if follow_up.kind == "update":
        return replace(pull, base=attempt.base, onto=attempt.footing.onto)
    return pull


def _with_follow_ups_work(owner: Progress, progress: Progress, follow_up: FollowUp, event: e.Landed) -> Progress:
    """The task speaks for its follow-ups: it takes over what they have for the user, and an update's proof."""
    new = progress.attempt
    steps = [Concern("builder", step) for step in (*urgent_steps(new.builds), *manual_steps(new.builds))]
    attempt = replace(owner.attempt, concerns=joined(owner.attempt.concerns, [*new.concerns, *steps]))
    if follow_up.kind != "update":
        return replace(owner, attempt=attempt)
    attempt = replace(attempt, base=new.base, work=new.work, candidate=event.commit, gated=new.gated, proof=new.proof)
    attempt = replace(attempt, checks=new.checks, hidden=new.hidden, reds=new.reds)
    assert owner.landed is not None
    landed = replace(owner.landed, commit=event.commit)
    return replace(owner, attempt=attempt, outcome=landed, landed=landed)
