"""A look at a pull request: its branch, its CI, and what people with write access have said."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from donegate.core.events import Looked
from donegate.core.pulls import Job, JobState, Remark, Sighting
from donegate.core.stacks import beneath_heads, pull_of
from donegate.core.step import Step
from donegate.gate.secrets.scanner import masked
from donegate.git.refs import delete_refs
from donegate.github import records
from donegate.github.client import GitHub
from donegate.run.pulls.posts import is_own_post
from donegate.run.pulls.remote import Remote, work_ref
from donegate.run.steps.context import StepContext
from donegate.system.text import clipped, one_line, plain

_LONGEST = 8000  # Of a comment, in characters.


def look(context: StepContext, step: Step) -> Looked:
    """The journal gets only what has changed."""
    seen = _sighting(context, step)
    return Looked(step.key, None if seen == pull_of(step.progress).seen else seen)


def _sighting(context: StepContext, step: Step) -> Sighting:
    pull, remote = pull_of(step.progress), Remote.of(context)
    # The target first. If the pull request is open after that, its own merge is not what has moved the target.
    target = remote.existing_tip(context.pull_target)
    if not pull.number:
        return Sighting(target=target)
    head = remote.tip(pull.branch)
    github = GitHub.of(context.root)
    shown = github.pull(pull.number)
    if shown.state != "open":
        remote.forget(pull.branch)
        if shown.is_merged and not pull.unpushed:
            delete_refs(remote.git, [work_ref(step.key)])
        return Sighting(state="merged" if shown.is_merged else "closed", merge_commit=shown.merge_commit or "")
    if head is None:  # GitHub is about to close it.
        return Sighting(state="closed")
    base = _base_of(remote, head, [pull.base, target, *beneath_heads(step.members)])
    return Sighting(
        target=target,
        onto=shown.base.ref,
        head=head,
        base=base,
        has_ours=remote.has(head, pull.head),
        jobs=_jobs(github, head, base, target),
        remarks=tuple(_remarks(github, pull.number, shown.author)),
    )


def _base_of(remote: Remote, head: str, beneath: Sequence[str]) -> str:
    """A person may have merged the target into the branch, or rebased it."""
    return remote.git.maybe("merge-base", head, *filter(remote.git.resolve, beneath)) or beneath[0]


def _jobs(github: GitHub, head: str, base: str, target: str) -> tuple[Job, ...]:
    checks = github.checks(head)
    without: list[records.Check] = []
    if any(check.state == "failed" for check in checks):
        # The base of a stacked one is the pull request below, which has its own fix to wait for.
        for commit in dict.fromkeys([target, base]):
            without += github.checks(commit)
    jobs = []
    for check in checks:
        below = _worst([other.state for other in without if other.name == check.name and check.state == "failed"])
        jobs.append(Job(one_line(check.name, 200), check.state, check.url, check.run_id, check.attempt, below))
    return tuple(jobs)


def _worst(states: Sequence[JobState]) -> JobState | None:
    order: tuple[JobState, ...] = ("failed", "pending", "passed")
    return next((state for state in order if state in states), None)


def _remarks(github: GitHub, number: int, user: str) -> Iterator[Remark]:
    """Nothing that anyone else wrote gets any further than this, not even as the context of another comment."""
    for thread in github.threads(number):
        if not thread.is_resolved:
            yield from _in_thread([each for each in thread.comments if github.may_write(each.author)], thread.id)

    posts: list[tuple[str, str, records.Authored]] = []
    for review in github.reviews(number):
        if review.state != "DISMISSED":
            posts.append((review.submitted_at or "", f"review-{review.id}", review))
    posts += [(comment.created_at, f"comment-{comment.id}", comment) for comment in github.comments(number)]
    posts = [(at, id, post) for at, id, post in posts if _is_a_persons(post) and github.may_write(post.author)]
    posts.sort(key=lambda entry: entry[0])
    for position, (_, id, post) in enumerate(posts):
        earlier, later = [each for _, _, each in posts[:position]], [each for _, _, each in posts[position + 1 :]]
        # Outside a thread, what another reviewer says next is seldom the answer.
        answers = [each for each in later if user in (each.author, post.author)]
        yield replace(_remark(id, post, answers), context=_conversation(earlier[-3:]))


def _in_thread(comments: Sequence[records.ReviewComment], thread: int) -> Iterator[Remark]:
    for position, comment in enumerate(comments):
        if not _is_a_persons(comment):
            continue
        line = comment.line or comment.original_line
        place = one_line(f"{comment.path}:{line}" if line else comment.path, 300)
        context = f"{_as_data(comment.diff_hunk[-2000:])}\n\n{_conversation(comments[:position])}".strip()
        remark = _remark(f"line-{comment.id}", comment, comments[position + 1 :])
        yield replace(remark, thread=thread, place=place, context=context)


def _is_a_persons(post: records.Authored) -> bool:
    return bool(post.text.strip()) and not is_own_post(post.text)


def _remark(id: str, post: records.Authored, later: Sequence[records.Authored]) -> Remark:
    is_answered = any(other.author != post.author and _is_a_persons(other) for other in later)
    return Remark(id, one_line(post.author), _as_data(post.text), post.html_url, is_answered=is_answered)


def _conversation(posts: Sequence[records.Authored]) -> str:
    return _as_data("\n\n".join(f"{post.author}: {post.text}" for post in posts))


def _as_data(text: str) -> str:
    return clipped(plain(masked(text)).strip(), _LONGEST)
