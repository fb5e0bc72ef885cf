"""Getting a commit to the user: onto their branch, or onto one of its own."""

import threading

from msgspec.structs import replace

from donegate.core.attempt import Attempt
from donegate.core.checks import Hidden
from donegate.core.events import BranchMoved, Dropped, Landed, LandRefused, Parked, Rebased
from donegate.core.fold_batch import as_batched
from donegate.core.parking import parked_event
from donegate.core.state import Progress
from donegate.core.step import Step
from donegate.gate.change import Change
from donegate.gate.hidden.evidence import for_receipt
from donegate.gate.hidden.extraction import hashed
from donegate.gate.hidden.merging import overlay
from donegate.gate.receipts import attach, found_landed, receipt_of
from donegate.gate.secrets.scanner import masked
from donegate.git.branches import keep_on_branch, remove_branch
from donegate.git.history import landed_keys, users_commit
from donegate.git.store import Store
from donegate.run.steps.commit_message import with_sign_off
from donegate.run.steps.context import StepContext
from donegate.run.steps.replaying import replayed
from donegate.run.steps.secrets import masked_receipt, without_secrets
from donegate.system.text import one_line

_NOTES = threading.Lock()  # All receipts hang on one ref, and one task may be parked while another lands.


def land(context: StepContext, step: Step) -> Landed | BranchMoved | LandRefused:
    """One task of a batch moves the branch for them all. The others then find their commits there."""
    key, a, git = step.key, step.progress.attempt, context.target.git
    members = step.members if a.batch else (step.progress,)
    base, top = (a.batch.base, a.batch.top) if a.batch else (a.base, a.candidate)
    assert top is not None
    tip = context.target.tip
    if tip != base or not members:
        commit = landed_keys(git, f"{a.base}..{tip}").get(key)
        return replace(found_landed(git, key, commit), branch=context.target.branch) if commit else BranchMoved(key)
    for member in map(as_batched, members):
        _hand_over(context, member, _candidate_of(member))
    if refusal := context.target.advance(top):
        return LandRefused(key, f"git refused to land it: {refusal}") if context.target.tip == tip else BranchMoved(key)
    for member in members:
        _remove_own_branch(context, member)
    return Landed(key, _candidate_of(as_batched(step.progress)), branch=context.target.branch)


def _candidate_of(progress: Progress) -> str:
    assert progress.attempt.candidate is not None
    return progress.attempt.candidate


def _remove_own_branch(context: StepContext, progress: Progress) -> None:
    """The branch of an attempt that was given up holds other work, and stays."""
    parked, a = progress.parked, progress.attempt
    is_taken_up = a.accepted or (a.continues_parked_work and a.picked != 2)  # A fork's second builder starts clean.
    if parked and parked.branch and parked.commit and (is_taken_up or parked.by_git or parked.commit == a.candidate):
        remove_branch(context.target.git, parked.branch, parked.commit)


def rebase(context: StepContext, step: Step) -> Rebased:
    key, a, store = step.key, step.progress.attempt, context.store
    tip = context.target.tip
    work, hidden, conflicts = rebased_files(store, a, tip)
    store.keep(step.work_name, work)
    if hidden:
        store.keep(f"{key}/{step.progress.results}/checks", hidden.commit)
    return Rebased(key, tip, work, hidden, conflicts, tuple(landed_keys(context.target.git, f"{a.base}..{tip}")))


def rebased_files(store: Store, a: Attempt, onto: str) -> tuple[str, Hidden | None, tuple[str, ...]]:
    """The work and the checks on another base, and the files that conflict."""
    work, conflicts = replayed(store, a.base, a.work or a.base, onto)
    hidden = hashed(store, onto, overlay(store, a.base, a.hidden.commit, onto, onto)) if a.hidden else None
    return work, hidden, conflicts


def park(context: StepContext, step: Step) -> Parked | Dropped:
    assert step.parking is not None
    parked = parked_event(step.progress, *step.parking)
    reason, cause, brief = map(masked, (parked.reason, parked.cause, parked.brief))
    parked = replace(parked, reason=one_line(reason, 700), cause=one_line(cause, 300), brief=brief)
    branch, commit = _put_on_branch(context, step.progress, parked)
    parked = replace(parked, branch=branch, commit=commit)
    return Dropped(step.key, parked) if step.progress.state == "dropped" else parked


def _put_on_branch(context: StepContext, progress: Progress, parked: Parked) -> tuple[str | None, str | None]:
    """The branch that holds the task's work, and its tip."""
    item, a, before = progress.task.item, progress.attempt, progress.parked
    own = (before.branch, before.commit) if before else (None, None)
    if before and before.is_found and not a.accepted:
        own = (None, None)  # The store has no copy of what is on that branch.
    if parked.state == "held" and a.candidate:
        commit = a.candidate
        _hand_over(context, progress, commit)
    elif a.accepted:
        return own
    elif a.work:
        # No hidden check, and no trailer by which a merge of this branch would count as the task landed.
        message = f"WIP {item.id}: {one_line(masked(item.title), 60)}\n\nBlocked: {parked.reason}\n"
        files = without_secrets(context, a.base, a.work)
        commit = users_commit(context.store, files, a.base, with_sign_off(context, message))
        context.store.send(commit)
    else:
        return None, None
    return keep_on_branch(context.target.git, item.id, commit, own)


def _hand_over(context: StepContext, progress: Progress, candidate: str) -> None:
    """The receipt goes first, so that no crash leaves a commit without one."""
    context.store.send(candidate)
    a = progress.attempt
    evidence = for_receipt(Change(context.store, a.base, a.work or a.base), a.checks, a.hidden)
    receipt = replace(receipt_of(progress, context.store.git), evidence_files=evidence)
    receipt = masked_receipt(context, receipt, candidate)
    with _NOTES:
        attach(context.target.git, candidate, receipt)
