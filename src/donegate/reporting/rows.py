"""Where one task stands, by its box, its record and what the branch shows."""

from collections.abc import Mapping
from pathlib import PurePath

from msgspec import Struct

from donegate.core import events as e
from donegate.core.state import Progress, TaskState
from donegate.core.verdict import Proof
from donegate.judging.gate import ALLOWED
from donegate.reporting.wording import course_text, proof_text, turns_of
from donegate.taskfiles.clauses import blockers_of
from donegate.text import one_line


class Row(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    state: TaskState
    proof: Proof | None = None
    commit: str | None = None
    reason: str | None = None
    rounds: int = 0
    tier: str = "standard"
    branch: str | None = None
    cost: float | None = None
    repo: str = ""
    unit: str | None = None  # The id under which it ran together with others.
    detail: str = ""
    course: str = ""
    turns: tuple[str, ...] = ()  # Such as "escalated".
    changed_tests: tuple[str, ...] = ()  # Old tests that were allowed to change or to fail.
    urgent_steps: tuple[str, ...] = ()


def state_of(task: e.Task, progress: Progress | None, landed: Mapping[str, e.Landed]) -> TaskState:
    if task.key in landed or task.item.state == "done":
        return "done"
    is_reopened = progress is not None and progress.marked and task.item.state == "open"
    if progress and progress.state != "done" and not is_reopened and (progress.outcome or progress.entries):
        return progress.state
    return "blocked" if task.item.state == "blocked" else "open"


def row_of(task: e.Task, progress: Progress | None, landed: Mapping[str, e.Landed], done: set[str]) -> Row:
    item, state = task.item, state_of(task, progress, landed)
    progress = progress or Progress(task=task)
    a, outcome, found = progress.attempt, progress.outcome, landed.get(task.key)
    proof: Proof | None = None
    commit = reason = branch = None
    if state == "done" and isinstance(outcome, e.Landed):
        proof, commit, detail = a.proof, found.commit if found else outcome.commit, proof_text(a)
    elif found:
        proof, commit, detail = found.proof or "unproven", found.commit, f"{found.proof or 'unproven'}, by its receipt"
    elif state == "done":
        detail = "done by you" if isinstance(outcome, e.DoneByHand) else "ticked in the file; not judged"
    elif state == "open":
        waits = [need for need in item.needs if need not in done]
        reason = (
            f"needs {', '.join(waits)}"
            if waits
            else "neither open nor done in the file"
            if item.state == "other"
            else None
        )
        detail = f"open: {reason}" if reason else "open; its work so far is kept" if a.work and not outcome else "open"
    else:
        parked = outcome if isinstance(outcome, e.Parked) else progress.parked if state == "dropped" else None
        stated = "; ".join(blockers_of(item)) or "marked [~] in the file"
        reason = "dropped by you" if state == "dropped" else parked.reason if parked else stated
        branch = parked.branch if parked else None
        proof, commit = (a.proof, parked.commit) if parked and state == "held" else (None, None)
        detail = "dropped" if state == "dropped" else f"{state}: {one_line(reason, 300)}"
    allowed = [f for f in a.gated.evaluation.findings if f.remediation == ALLOWED] if a.gated and commit else []
    return Row(
        id=item.id,
        title=item.title,
        state=state,
        proof=proof,
        commit=commit,
        reason=reason,
        rounds=len(a.rounds),
        tier=a.tier,
        branch=branch,
        cost=e.total_cost(progress.calls),
        repo=PurePath(task.repo).name,
        detail=detail,
        course=course_text(progress) if a.builds else "",
        turns=turns_of(a),
        changed_tests=tuple(f"{finding.kind}, allowed: {finding.test or finding.location}" for finding in allowed),
        urgent_steps=progress.urgent,
    )
