"""What a task with a pull request of its own is built on, and where it lands. The user's branch has no part in it."""

import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.pulls import Footing
from donegate.core.stacks import parents, pull_of, uncovered
from donegate.core.state import Progress
from donegate.core.step import Step
from donegate.errors import ServiceError
from donegate.gate.cannot_see import EnvironmentFault
from donegate.gate.receipts import attach, read_receipt
from donegate.git.branches import TargetBranch, branch_stem
from donegate.git.history import landed_keys, users_commit
from donegate.git.presence import Presence
from donegate.run.pulls.remote import Remote, work_ref
from donegate.run.steps import land
from donegate.run.steps.commit_message import with_sign_off
from donegate.run.steps.context import StepContext


@dataclasses.dataclass(frozen=True)
class _Apart(TargetBranch):
    """Stands in for the user's branch. Its tip is the task's footing, and a landing moves only a ref of the task's."""

    commit: str

    @property
    def branch(self) -> None:
        return None

    @property
    def tip(self) -> str:
        return self.commit

    def advance(self, commit: str) -> None:
        self.git("update-ref", self.ref, commit)


def on_footing(context: StepContext, step: Step) -> StepContext:
    """Return the context in which the steps of the cycle see the task's footing as their branch."""
    progress, footing = step.progress, step.progress.attempt.footing
    if footing is None or progress.outcome or not context.pull_target:
        return context
    commit = footing.target if step.name == "survey" else footing.commit
    owner = progress.task.follow_up.of if progress.task.follow_up else step.key
    return dataclasses.replace(context, target=_Apart(context.target.git, work_ref(owner), commit))


def find_base(context: StepContext, step: Step) -> e.BaseFound:
    """A remote that is out of reach for a while does not end the night: `follow` brings the work up to date."""
    remote = Remote.of(context)
    try:
        target = remote.existing_tip(context.pull_target)
    except ServiceError as error:
        if (fetched := remote.last_fetched(context.pull_target)) is None:
            raise EnvironmentFault(f"With `per_task`, work starts from the remote's branch, but {error}.") from None
        target = fetched
    return e.BaseFound(step.key, footing_on(context, target, step.members))


def footing_on(context: StepContext, target: str, below: Sequence[Progress]) -> Footing:
    """`below` are the tasks that it needs. Where no one branch has all their work, it stands on a merge of several."""
    remote, under = Remote.of(context), parents(below)
    footing = Footing(target, context.pull_target, target, tuple(each.task.key for each in below if each.pull))
    if closed := [each for each in under if pull_of(each).state == "closed"]:
        return replace(footing, refusal=f"it needs {_ids(closed)}, whose pull request was closed without a merge")

    tips = [pull_of(each).head for each in under]
    merges = [pull_of(each).seen.merge_commit for each in uncovered(below) if each not in under]
    if not tips or not all(any(remote.has(tip, merge) for tip in tips) for merge in merges):
        tips.append(target)
    if len(tips) > 1:
        commit = _joined(context, tips)
        if commit is None:
            refusal = f"it needs {_ids(uncovered(below))}, whose pull requests conflict. Retry it once they are merged"
            return replace(footing, refusal=refusal)
        footing = replace(footing, commit=commit, onto="")
    elif under:
        footing = replace(footing, commit=tips[0], onto=pull_of(under[0]).branch)

    if absent := [each for each in below if not each.pull and _is_only_here(context, each, footing.commit)]:
        where = f"{remote.name}/{context.pull_target}"
        return replace(footing, refusal=f"it needs {_ids(absent)}, whose work is not on {where}. Retry it once it is")
    return footing


def _ids(tasks: Sequence[Progress]) -> str:
    return " and ".join(progress.task.item.id for progress in tasks)


def _joined(context: StepContext, tips: Sequence[str]) -> str | None:
    """Return a merge of them all, which is never pushed. None if they conflict."""
    store, commit = context.store, tips[0]
    for tip in tips[1:]:
        tree = store.git.maybe("merge-tree", "--write-tree", "--no-messages", commit, tip)
        if tree is None:
            return None
        commit = store.objects.commit(tree, [commit, tip], "Join the work that a task needs")
    store.send(commit)
    return commit


def _is_only_here(context: StepContext, need: Progress, base: str) -> bool:
    """Tell whether a task has landed on the user's branch, or for a journal that is lost, and `base` lacks its work."""
    git, key = context.target.git, need.task.key
    if isinstance(need.outcome, e.DoneByHand):
        return False
    places = filter(git.commit_id, (work_ref(key), "HEAD"))
    commits = [commit for place in places if (commit := landed_keys(git, f"{base}..{place}").get(key))]
    if not commits or key in landed_keys(git, base):
        return False
    return not Presence(git, base, context.store.git.path / "objects").copies(commits, ())


def land_apart(context: StepContext, step: Step) -> e.Landed | e.BranchMoved | e.LandRefused:
    """Land as ever. Where the task has a footing, that makes the commit its pull request's."""
    progress, landed = step.progress, land.land(context, step)
    if not isinstance(context.target, _Apart) or not isinstance(landed, e.Landed):
        return landed
    follow_up = progress.task.follow_up
    if follow_up is None:
        return replace(landed, pull_branch=_branch_of(progress))
    if follow_up.must_merge:
        return replace(landed, commit=_merged(context, progress, follow_up.head), proof=progress.attempt.proof)
    return landed


def _branch_of(progress: Progress) -> str:
    """Ids get reused, and a task may be done again after its first pull request was closed."""
    name = f"donegate/{branch_stem(progress.task.item.id)}-{progress.task.key[:6]}"
    if progress.earlier_pulls:
        return f"{name}-{progress.earlier_pulls + 1}"
    return name


def _merged(context: StepContext, progress: Progress, head: str) -> str:
    """Return the tree that was gated, as a merge of the new base into the branch. So no commit there is rewritten."""
    attempt, git = progress.attempt, context.target.git
    assert attempt.candidate is not None
    assert attempt.footing is not None
    message = with_sign_off(context, f"Merge branch '{attempt.footing.onto}'\n")
    commit = users_commit(context.store, attempt.candidate, head, message, merged=attempt.base)
    context.store.send(commit)
    if receipt := read_receipt(git, attempt.candidate):
        attach(git, commit, receipt)
    context.target.advance(commit)
    return commit
