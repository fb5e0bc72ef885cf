"""What a running `donegate run` says of each step's result."""

from donegate.core import events as e
from donegate.reports.pulls import pull_news
from donegate.reports.task_view import TaskView
from donegate.reports.trust import LOOKS, trust_in
from donegate.reports.wording import POSTPONED
from donegate.system.text import counted


def news_of(event: e.Event, view: TaskView, *, in_repository: bool) -> str | None:
    """`view` is of the task after the event."""
    if isinstance(event, e.PullFact) and view.pull:
        return pull_news(event, view.pull)
    match event:
        case e.Prepared():
            return f"{event.tier} tier: {event.tier_reason}"
        case e.AgentUnavailable():
            return event.message
        case e.ChecksRejected():
            return f"checks sent back: {event.reason}"
        case e.RedSeen() if event.reds:
            return f"{counted(sum(red.cause != 'guard' for red in event.reds), 'check')} seen red"
        case e.Built():
            return _of_build(event)
        case e.Gated():
            return _of_gate(event, view)
        case e.Batched():
            return batch_news(event)
        case e.Picked() if view.has_lost_fork:
            return "the fork has no winner"
        case e.Picked():
            return f"the gate picks builder {event.rival}"
        case e.Arbitrated():
            side = "sides with the builder" if event.upheld else "lets the check stand"
            return f"the arbiter {side}: {event.reason}"
        case e.Reviewed() if event.objections:
            return f"the reviewer found: {event.objections[0]}"
        case e.Reviewed() if event.omitted:
            return f"the reviewer leaves out {', '.join(event.omitted.paths('reviewer'))}"
    return _of_outcome(event, view, in_repository=in_repository)


def _of_build(built: e.Built) -> str:
    builder = "the builder"
    if built.calls:
        call = built.calls[-1]
        if call.failure:
            return call.failure
        if call.model:
            builder += f" ({call.model})"
    text = f"{builder} says: {built.status or 'nothing readable'}"
    if built.unadded:
        text += f"; its change lacks {', '.join(built.unadded)}, which git ignores"
    return text


def _of_gate(gated: e.Gated, view: TaskView) -> str:
    if not view.has_verdict and not gated.rival:
        return "the work needs what the reviewer named, so that is put back"
    if gated.feedback:
        return f"gate red: {gated.feedback[0]}"
    if gated.is_partial:
        return "gate green so far; the whole suite runs before it lands"
    return "gate green"


def batch_news(batched: e.Batched) -> str:
    parts = []
    if batched.stack:
        colour = "green" if batched.is_green else "red"
        parts.append(f"the batch of {counted(len(batched.stack), 'task')} is {colour}")
    if batched.left_out:
        parts.append(f"{counted(len(batched.left_out), 'task')} did not fit into the batch, and will be gated alone")
    return "; ".join(parts)


def _mark(view: TaskView) -> str:
    return LOOKS[trust_in(view.proof, view.failing)].mark


def _of_outcome(event: e.Event, view: TaskView, *, in_repository: bool) -> str | None:
    match event:
        case e.Landed() if event.pull_branch or view.task.follow_up:
            return f"{_mark(view)} committed as {event.commit[:7]} for its pull request, {view.proof_text}"
        case e.Landed() if in_repository:
            return f"{_mark(view)} landed as {event.commit[:7]}, {view.proof_text}"
        case e.Landed():
            return f"{_mark(view)} landed, {view.proof_text}"
        case e.BranchMoved():
            return "the branch has moved"
        case e.Rebased() if event.conflicts:
            return f"it conflicts with the branch in {', '.join(event.conflicts)}"
        case e.Parked():
            return f"? {event.state}: {event.reason}"
        case e.Ticked(found=False):
            return "not ticked: the task is no longer in the file"
        case e.Postponed() if view.outcome:
            return f"not ticked: {POSTPONED[event.why]}"
        case e.Postponed():
            return f"not built: {POSTPONED[event.why]}"
    return None
