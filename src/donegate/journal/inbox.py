"""The user's decisions on their way to the journal, which only the holder of the lock may write."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from donegate.core import events as e
from donegate.core.state import Progress
from donegate.journal.database import Journal
from donegate.system import state_file

VERSION = 1
DecisionEvent = e.Reopened | e.Accepted | e.Dropped | e.DoneByHand | e.Acknowledged | e.Pursued


class UserDecision(msgspec.Struct, frozen=True):
    task: e.Task
    event: DecisionEvent
    version: int = VERSION

    def applies_to(self, progress: Progress | None) -> bool:
        """It may have been overtaken since it was written, or be read again after a crash."""
        if isinstance(self.event, e.Acknowledged | e.Pursued):
            return progress is not None
        if isinstance(self.event, e.Accepted) and not self.event.anyway and progress and progress.attempt.red_gate:
            return False
        if progress is None or progress.state in ("held", "blocked"):
            return True
        if isinstance(self.event, e.DoneByHand) and isinstance(progress.outcome, e.Landed):
            return True  # The user vouches for work whose commit has left the branch.
        if progress.state == "open":
            is_correction = isinstance(self.event, e.Reopened) and bool(self.event.answer)
            return is_correction or isinstance(self.event, e.Dropped | e.DoneByHand) or progress.attempt.last is None
        return progress.state == "dropped" and not isinstance(self.event, e.Dropped)


def post(folder: Path, decision: UserDecision) -> Path:
    path = folder / "inbox" / f"{time.time_ns()}-{os.getpid()}.json"
    state_file.save(path, decision)
    return path


def take(journal: Journal, is_busy: Callable[[Progress], bool] = lambda _: False) -> Iterator[UserDecision]:
    """Those that still apply, oldest first. Each leaves the inbox once the caller has recorded it."""
    for path in sorted((journal.folder / "inbox").glob("*.json")):
        if (decision := state_file.load(path, UserDecision, version=VERSION)) is None:
            continue
        progress = journal.state.tasks.get(decision.task.key)
        if progress and is_busy(progress):
            continue
        if decision.applies_to(progress):
            yield decision
        path.unlink()
