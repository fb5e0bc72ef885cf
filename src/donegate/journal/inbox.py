"""The user's decisions on their way to the journal, which only the holder of the lock may write."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from donegate.core import events as e
from donegate.core.state import Progress
from donegate.errors import UserError
from donegate.journal.database import Journal

VERSION = 1
DecisionEvent = e.Reopened | e.Accepted | e.Dropped | e.DoneByHand | e.Acknowledged


class _Versioned(msgspec.Struct, frozen=True, kw_only=True):
    version: int = VERSION


class UserDecision(_Versioned, frozen=True):
    task: e.Task
    event: DecisionEvent

    def applies_to(self, progress: Progress | None) -> bool:
        """It may have been overtaken since it was written, or be read again after a crash."""
        if isinstance(self.event, e.Acknowledged):
            return progress is not None
        if progress is None or progress.state in ("held", "blocked"):
            return True
        if progress.state == "open":
            is_correction = isinstance(self.event, e.Reopened) and bool(self.event.answer)
            return is_correction or isinstance(self.event, e.Dropped | e.DoneByHand) or progress.attempt.last is None
        return progress.state == "dropped" and not isinstance(self.event, e.Dropped)


def post(folder: Path, decision: UserDecision) -> Path:
    path = folder / "inbox" / f"{time.time_ns()}-{os.getpid()}.json"
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".part").write_bytes(msgspec.json.encode(decision))
    return path.with_suffix(".part").replace(path)


def take(journal: Journal, is_busy: Callable[[Progress], bool] = lambda _: False) -> Iterator[UserDecision]:
    """Those that still apply, oldest first. Each leaves the inbox once the caller has recorded it."""
    for path in sorted((journal.folder / "inbox").glob("*.json")):
        if (decision := _read(path)) is None:
            continue
        progress = journal.state.tasks.get(decision.task.key)
        if progress and is_busy(progress):
            continue
        if decision.applies_to(progress):
            yield decision
        path.unlink()


def _read(path: Path) -> UserDecision | None:
    try:
        stored = path.read_bytes()
        if (version := msgspec.json.decode(stored, type=_Versioned).version) > VERSION:
            raise UserError(f"{path}: a newer donegate wrote this decision (format {version}). Upgrade donegate.")
        return msgspec.json.decode(stored, type=UserDecision)
    except (OSError, msgspec.DecodeError):
        return None
