"""A queue's task as a row of the board."""

import time
from collections.abc import Sequence
from pathlib import Path

from donegate.board.rows import RowState, TaskRow
from donegate.core.state import State
from donegate.reports.log_paths import log_folder
from donegate.reports.result import Result
from donegate.reports.results import TaskResult
from donegate.reports.task_view import OpenPoint, TaskView
from donegate.reports.wording import step_text
from donegate.system.text import one_line


def task_row(
    unit: TaskResult, state: State, folder: Path, points: Sequence[OpenPoint], next_command: str, *, is_running: bool
) -> TaskRow:
    """`state`, `folder` and `is_running` are of the task's repository."""
    task, view, result = unit
    row_state: RowState
    if view.pull and view.pull.mending and is_running and state.run and state.run.follows:
        row_state, reason = "working", _doing(TaskView(state.tasks[view.pull.mending]))
    elif result.state != "open":
        row_state, reason = _settled(result, view)
    elif view.is_under_way:
        row_state, reason = _under_way(view, state, is_running=is_running)
    else:
        row_state, reason = "waiting", result.reason or ""
    left = tuple(intent.text for intent in view.unmet_intents)
    return TaskRow(
        title=task.item.title,
        state=row_state,
        done=len(view.intents) - len(left),
        total=len(view.intents),
        reason=reason or None,
        left=left,
        updated=_clock(view.updated_at),
        id=task.item.id,
        key=view.task.key,
        repository=task.repo,
        file=task.file,
        proof=result.proof,
        commit=result.commit,
        branch=result.branch,
        worker=_worker(view, folder) or None,
        cost=result.cost,
        trust=result.trust,
        pull_request=result.pull_request,
        next_command=next_command or None,
        open_points=tuple(_point_text(point, view) for point in points),
        seconds=round(view.seconds, 1),
        step_started=view.running.at if view.running and row_state == "working" else None,
        not_run=row_state == "waiting" and result.not_run,
    )


def _point_text(point: OpenPoint, view: TaskView) -> str:
    """Until the task has landed, the text may give a hidden check away."""
    if view.landed:
        return f"{point.label}, {point.source}: {point.text}"
    return f"{point.label}, {point.source}"


def _settled(result: Result, view: TaskView) -> tuple[RowState, str]:
    failing = "".join(f". Failing: {fault.rstrip('.')}" for fault in result.failing)
    if result.state == "dropped":
        return "closed", ""
    if result.urgent_steps:
        steps = "; ".join(result.urgent_steps)
        return (
            "blocked on operator",
            f"landed, with an urgent manual step [!], by the builder's report: {steps}{failing}",
        )
    if result.is_lost:
        return "blocked on operator", result.detail
    if result.pull_request and result.pull_request.needs:
        return "blocked on operator", f"{result.detail}{failing}"
    if result.state == "done":
        return "done", result.detail + failing
    reason = f"{result.state}: {result.reason}"
    if result.state == "blocked" and view.is_red:
        return "failed", reason  # The builder said "ready" and the gate disagreed to the end, so no question is open.
    return "blocked on operator", reason


def _doing(view: TaskView) -> str:
    if view.running is None:
        return "between steps"
    return step_text(view.running.step, view.round_of(view.running.step))


def _under_way(view: TaskView, state: State, *, is_running: bool) -> tuple[RowState, str]:
    doing = _doing(view)
    is_selected = state.run is not None and view.task.key in state.run.selected

    if is_selected and is_running:
        setbacks = list(state.setbacks.values())
        if setbacks and not view.running:
            return "working", f"paused: {one_line(setbacks[0].event.message, 300)}"
        return "working", doing
    if is_selected and state.ended is None:
        return "stalled", f"its runner is gone ({doing})"
    if is_selected and state.ended and state.ended.stop:
        return "stalled", f"the run stopped: {one_line(state.ended.stop.message, 300)}"
    return "stalled", "its run ended half-way"


def _worker(view: TaskView, folder: Path) -> str:
    """Return the machine that has the step in flight, which only a file beside its log names; or that had the last."""
    if view.running is None:
        return view.last_worker
    try:
        log = log_folder(folder, view.task) / view.running.log
        return one_line(log.with_suffix(".worker").read_text(errors="replace"))
    except OSError:
        return ""


def _clock(at: float | None) -> str | None:
    if not at:
        return None
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))
