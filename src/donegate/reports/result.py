"""One task's row of the end report, and the words for each state that it can be in."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.state import TaskState
from donegate.core.task import Item
from donegate.core.verdict import Proof
from donegate.core.wording import DROPPED
from donegate.reports.left_out import restore_command
from donegate.reports.pulls import PullRow
from donegate.reports.task_view import TaskView
from donegate.reports.trust import Trust, trust_in
from donegate.system.text import one_line
from donegate.taskfiles.clauses import blockers_of

_NOT_JUDGED = "ticked in the file; not judged"


class Result(Struct, frozen=True, kw_only=True):
    """One entry of `tasks` in the JSON of `run` and `report`: add fields, and rename none."""

    id: str
    title: str
    state: TaskState
    proof: Proof | None = None
    trust: Trust | None = None  # Only of a task that is done.
    commit: str | None = None
    reason: str | None = None
    detail: str = ""  # The state in words, with the proof or the reason.
    branch: str | None = None
    repository: str = ""
    unit: str | None = None  # The id under which it ran together with others.
    checks: int = 0
    rounds: int = 0
    first_pass: bool | None = None
    tier: e.Tier = "standard"
    model: str | None = None  # Of its last builder.
    interventions: tuple[str, ...] = ()
    cost: float | None = None
    calls_without_cost: int = 0
    changed_tests: tuple[str, ...] = ()  # Old tests that were allowed to change or to fail.
    urgent_steps: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()  # What its last gate found, if the user accepted it all the same.
    left_out: tuple[str, ...] = ()  # New files of its builders that its work lacks.
    restore: str | None = None  # The shell line that writes those into the checkout.
    concerns: tuple[str, ...] = ()  # In the agents' own words.
    open_findings: tuple[str, ...] = ()
    pull_request: PullRow | None = None  # Only where the task has one of its own.
    not_run: bool = False  # It is `open`, and no run takes it up while its file says what it does.

    @property
    def is_lost(self) -> bool:
        """Whether its box is ticked, though the branch lacks its work."""
        return self.trust == "missing"


def bare_result(task: e.Task, view: TaskView, state: TaskState) -> Result:
    """Return the facts that do not depend on the state. The functions below add the rest."""
    builder_calls = view.builder_calls
    result = Result(
        id=task.item.id,
        title=task.item.title,
        state=state,
        repository=task.repo,
        checks=view.checks,
        rounds=view.rounds,
        first_pass=view.first_pass,
        tier=view.tier,
        model=builder_calls[-1].model if builder_calls else None,
        interventions=view.interventions,
        cost=e.total_cost(view.calls),
        calls_without_cost=sum(call.cost is None for call in view.calls),
        urgent_steps=view.urgent_steps,
        concerns=tuple(concern.text for concern in view.concerns),
        open_findings=view.open_findings,
    )
    if view.omitted:
        return replace(result, left_out=tuple(view.omitted.files), restore=restore_command(view.omitted, task.repo))
    return result


def as_done(result: Result, view: TaskView, on_branch: e.Landed | None) -> Result:
    """`on_branch` is what the branch shows of the task."""
    if on_branch is None and isinstance(view.outcome, e.DoneByHand):
        return replace(result, trust="unjudged", detail="done by you")
    if on_branch is None:
        return replace(result, trust="unjudged", detail=_NOT_JUDGED)

    result = _with_commit(result, view, on_branch.commit)
    if view.landed is None:
        return by_receipt(result, on_branch.proof, on_branch.failing)
    detail = view.proof_text
    if on_branch.commit != view.landed.commit:
        detail += f"; that was {view.landed.commit[:7]}, which has since been rewritten"
    return replace(_with_proof(result, view.proof, view.failing), detail=detail)


def by_receipt(result: Result, proof: Proof | None, failing: tuple[str, ...]) -> Result:
    """For a task that has landed, and of which the journal knows nothing."""
    result = _with_proof(result, proof, failing)
    return replace(result, detail=f"{result.proof}, by its receipt")


def _with_proof(result: Result, proof: Proof | None, failing: tuple[str, ...]) -> Result:
    return replace(result, proof=proof or "unproven", trust=trust_in(proof, failing), failing=failing)


def as_lost(result: Result, why: str) -> Result:
    reason = f"{why}. To have it done again, open its box"
    return replace(result, trust="missing", reason=reason, detail=f"ticked, but {reason}")


def as_open(result: Result, view: TaskView, reason: str | None) -> Result:
    if reason:
        return replace(result, reason=reason, detail=f"open: {reason}")
    if view.work.built and not view.outcome:
        return replace(result, detail="open; its work so far is kept")
    return replace(result, detail="open")


def as_not_run(result: Result, item: Item, reason: str) -> Result:
    """An item's own reason is among the report's notes, so its row does not repeat that."""
    detail = "not run" if item.is_left_out else f"not run: {reason}"
    return replace(result, not_run=True, reason=f"it does not run: {reason}", detail=detail)


def as_dropped(result: Result, view: TaskView) -> Result:
    return replace(result, reason=DROPPED, detail="dropped", branch=view.kept_branch)


def as_parked(result: Result, view: TaskView, item: Item) -> Result:
    """The file's own words speak for a task that the journal has not parked, or had lost."""
    parked = view.parked
    if parked is None:
        reason = "; ".join(blockers_of(item)) or "marked as blocked in the file"
    elif parked.is_found:
        reason = "; ".join(blockers_of(item)) or parked.reason
    else:
        reason = parked.reason
    result = replace(result, reason=reason, detail=f"{result.state}: {one_line(reason, 300)}")
    if parked:
        result = replace(result, branch=parked.branch)
    if parked and result.state == "held":
        result = replace(_with_commit(result, view, parked.commit), proof=view.proof)
    return result


def as_member(item: Item, unit: Result, *, is_closing: bool) -> Result:
    """Return the row of an item that ran together with others. It is the unit's, unless its own box says otherwise."""
    is_ticked, is_unit_done = item.state == "done", unit.state == "done"
    if is_ticked and not is_unit_done:
        own = Result(id=item.id, title=item.title, state="done", trust="unjudged", detail=_NOT_JUDGED)
    elif is_closing and is_unit_done and not is_ticked:
        own = Result(id=item.id, title=item.title, state="open", detail="open until all before it is done")
    else:
        own = replace(unit, id=item.id, title=item.title)
    return replace(own, unit=unit.id, repository=unit.repository)


def needs_text(unmet: Sequence[str], lost: Sequence[str]) -> str:
    """`lost` are the needs whose work has left the branch."""
    others = [need for need in unmet if need not in lost]
    text = f"needs {', '.join([*others, *lost])}"
    if lost:
        text += f"; the work of {', '.join(lost)} is not on the branch"
    return text


def _with_commit(result: Result, view: TaskView, commit: str | None) -> Result:
    if not commit:
        return result
    allowed = [finding for finding in view.findings if finding.is_allowed]
    changed_tests = tuple(f"{f.kind}, allowed: {subject}" for f in allowed for subject in f.tests or (f.location,))
    return replace(result, commit=commit, changed_tests=changed_tests)
