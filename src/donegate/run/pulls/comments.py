"""What people say on a pull request: the reviewer sorts it, and a request that is done gets its reply."""

from typing import get_args

from msgspec.structs import replace

from donegate.core.events import Replied, Triaged
from donegate.core.pulls import Remark, RemarkKind, Round
from donegate.core.stacks import pull_of
from donegate.core.step import Step
from donegate.github.api import GitHubError
from donegate.github.client import GitHub
from donegate.run.pulls.posts import reply_mark, reply_to
from donegate.run.steps.consult import ask_about
from donegate.run.steps.context import StepContext

_AT_ONCE = 30


def triage(context: StepContext, step: Step) -> Triaged:
    """Whatever the reviewer does not sort, even when asked again, goes to the user as a question."""
    pull = pull_of(step.progress)
    remarks = pull.unsorted[:_AT_ONCE]
    kinds: dict[str, RemarkKind] = {}
    for _ in range(2):
        if left := [remark for remark in remarks if remark.id not in kinds]:
            kinds |= _sorted(context, step, left)
    return Triaged(step.key, {remark.id: kinds.get(remark.id, "question") for remark in remarks})


def _sorted(context: StepContext, step: Step, remarks: list[Remark]) -> dict[str, RemarkKind]:
    pull = pull_of(step.progress)
    by_label = {f"C{number}": remark for number, remark in enumerate(remarks, 1)}
    on_its_base = replace(step, progress=replace(step.progress, attempt=replace(step.progress.attempt, base=pull.base)))
    reply = ask_about(context, on_its_base, "reviewer", pull.head, template="triage", remarks=by_label)
    listed, kinds = reply.get("comments"), {}
    for entry in listed if isinstance(listed, list) else ():
        if isinstance(entry, dict) and str(entry.get("id")) in by_label and entry.get("kind") in get_args(RemarkKind):
            kinds[by_label[entry["id"]].id] = entry["kind"]
    return kinds


def reply(context: StepContext, step: Step) -> Replied:
    """A reply that was posted just before a crash is found by its mark."""
    pull, github = pull_of(step.progress), GitHub.of(context.root)
    posts = [
        *github.comments(pull.number),
        *(each for thread in github.threads(pull.number) for each in thread.comments),
    ]
    owed = list(pull.replies_owed())
    for remark, done in owed:
        if any(post.text.startswith(reply_mark(remark)) and github.may_write(post.author) for post in posts):
            continue
        _post(github, pull.number, remark, done)
    return Replied(step.key, tuple(remark.id for remark, _ in owed))


def _post(github: GitHub, number: int, remark: Remark, done: Round) -> None:
    if remark.thread is not None:
        try:
            github.reply(number, remark.thread, reply_to(remark, done))
            return
        except GitHubError as error:
            if not (error.is_missing or error.status == 422):  # Those say that the thread takes no reply any more.
                raise
    github.comment(number, reply_to(replace(remark, thread=None), done))
