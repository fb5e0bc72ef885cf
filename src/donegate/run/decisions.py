"""Carrying out the user's decision on a task: at once, or through the run that holds the repository."""

import time
from pathlib import Path

from donegate.core import events as e
from donegate.errors import UserError
from donegate.journal import inbox
from donegate.journal.lock import Busy
from donegate.reports.display import Display
from donegate.run.locked_project import locked
from donegate.run.project import Project
from donegate.run.runner import Run
from donegate.run.steps.record import has_to_wait

_HAND_OVER_SECONDS = 3.0


def carry_out(project: Project, decision: inbox.UserDecision) -> bool:
    """False: a run is in progress, and the decision is handed to it."""
    posted = None
    # That run may end between the two tries. What it leaves in the inbox, the next one finds.
    for _ in range(2):
        try:
            _carry_out_here(project, decision, posted)
            return True
        except Busy:
            if not project.state_folder.exists():  # That run keeps its state elsewhere.
                raise
            if posted is None:
                posted = inbox.post(project.state_folder, decision)
                _open_box(project, decision)
            if _is_taken(posted):
                break
    return False


def _carry_out_here(project: Project, decision: inbox.UserDecision, posted: Path | None) -> None:
    with locked(project) as part:
        part.begin([decision.task])
        if (posted is None or posted.exists()) and decision.applies_to(part.journal.state.tasks[decision.task.key]):
            part.journal.record(decision.event)
        if posted:
            posted.unlink(missing_ok=True)
        _open_box(project, decision)
        if isinstance(decision.event, e.Reopened | e.Acknowledged | e.Pursued):
            part.journal.record(e.RunEnded())
        elif (stop := Run([part], Display()).work()) and stop.kind in ("error", "tests"):
            raise UserError(stop.message)


def _open_box(project: Project, decision: inbox.UserDecision) -> None:
    """Where that has to wait, the journal alone says that the task is open."""
    if isinstance(decision.event, e.Reopened) and not has_to_wait(project.queue):
        project.queue.tick(decision.task.item, "open")
        project.queue.set_clause(decision.task.item, None)


def _is_taken(posted: Path) -> bool:
    deadline = time.monotonic() + _HAND_OVER_SECONDS
    while posted.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    return not posted.exists()
