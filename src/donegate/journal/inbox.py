"""The user's decisions on their way to the journal, which only the holder of the lock may write."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from donegate.core import events as e
from donegate.core.state import Progress

Ruling = e.Reopened | e.Accepted | e.Dropped | e.DoneByHand | e.Acknowledged


class Letter(msgspec.Struct, frozen=True):
    task: e.Task
    event: Ruling
    version: int = 1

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


def post(folder: Path, letter: Letter) -> Path:
    path = folder / "inbox" / f"{time.time_ns()}-{os.getpid()}.json"
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".part").write_bytes(msgspec.json.encode(letter))
    return path.with_suffix(".part").replace(path)


def letters(folder: Path) -> Iterator[tuple[Path, Letter]]:
    """Oldest first. Whoever records one removes its file."""
    try:
        names = sorted(name for name in os.listdir(folder / "inbox") if name.endswith(".json"))
    except FileNotFoundError:
        return
    for path in (folder / "inbox" / name for name in names):
        try:
            yield path, msgspec.json.decode(path.read_bytes(), type=Letter)
        except (OSError, msgspec.DecodeError):
            continue
