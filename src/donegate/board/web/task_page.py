"""What a task's page tells: the request, the verdict, the concerns and the change, and then how it came about."""

from dataclasses import dataclass
from pathlib import Path

from donegate.board.queues import BoardTask
from donegate.board.web.history import HistoryEntry, history_of
from donegate.board.web.rounds import RoundDiff, round_diffs
from donegate.board.web.timeline import Timeline, spans
from donegate.core import events as e
from donegate.gate.receipts import Receipt, read_receipt
from donegate.git.command import Git
from donegate.reports.diff import FileDiff, diff_of
from donegate.reports.evidence import FailingCheck, failing_checks, kept_work
from donegate.reports.log_paths import log_folder
from donegate.reports.task_text import request_of
from donegate.reports.task_view import OpenPoint


@dataclass(frozen=True)
class TaskPage:
    task: BoardTask
    request: str
    receipt: Receipt
    is_withheld: bool  # The page shows nothing of the hidden checks.
    points: list[OpenPoint]
    failing_checks: list[FailingCheck]
    diff: tuple[FileDiff, ...]
    history: list[HistoryEntry]
    rounds: dict[float, RoundDiff]
    timeline: Timeline | None
    seconds: float

    @classmethod
    def of(cls, task: BoardTask, events: list[e.Event], *, builders_may_read: bool) -> "TaskPage":
        """A builder can reach loopback and read a file in the checkout, and a parked task may get one again."""
        row, view = task.row, task.view
        store = Git.bare(task.folder / "store.git", only_looks=True)
        checkout = Git(Path(row.repository), only_looks=True)
        is_withheld = row.trust is None and (builders_may_read or not view.may_show_checks)
        steps = list(spans(events, is_working=row.state == "working"))

        receipt = None
        if row.commit and row.trust and not view.builds:  # It was built elsewhere.
            receipt = read_receipt(checkout, row.commit)
        receipt = receipt or view.receipt(store)
        logs = log_folder(task.folder, view.task)
        return cls(
            task=task,
            request=request_of(view.task.item, view.answers),
            receipt=receipt,
            is_withheld=is_withheld,
            points=[point for point in view.open_points if point.is_builders or not is_withheld],
            failing_checks=[] if is_withheld else failing_checks(view, receipt, store),
            diff=_change(task, store, checkout, is_withheld=is_withheld),
            history=history_of(events, steps, logs, is_withheld=is_withheld),
            rounds=round_diffs(events, store),
            timeline=Timeline.of({"": steps}),
            seconds=sum(span.seconds for span in steps),
        )

    def diff_of(self, entry: HistoryEntry) -> RoundDiff | None:
        if entry.span and isinstance(entry.span.result, e.Built):
            return self.rounds.get(entry.span.result.at)
        return None

    @property
    def in_flight(self) -> HistoryEntry | None:
        return next((entry for entry in self.history if entry.span and entry.span.in_flight), None)


def _change(task: BoardTask, store: Git, checkout: Git, *, is_withheld: bool) -> tuple[FileDiff, ...]:
    row, view = task.row, task.view
    if row.commit and row.trust:
        return diff_of(checkout, f"{row.commit}^", row.commit)
    if view.landed:  # It has left the branch.
        return diff_of(store, f"{view.landed.commit}^", view.landed.commit)
    if view.kept and not (is_withheld and view.kept.state == "held"):  # A held commit has the checks.
        return kept_work(view, store, checkout)
    if view.work.built:
        return diff_of(store, view.work.base, view.work.built)
    return ()
