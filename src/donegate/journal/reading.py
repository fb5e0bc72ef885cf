"""Reading a SQLite file in WAL mode and leaving its folder as it was. `mode=ro` alone creates and writes files."""

import contextlib
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
_TRIES = 20


def stamp(path: Path) -> tuple[tuple[int, int] | None, ...]:
    """It changes with every write."""

    def of(file: Path) -> tuple[int, int] | None:
        with contextlib.suppress(FileNotFoundError):
            return (found := file.stat()).st_size, found.st_mtime_ns
        return None

    return of(path), of(Path(f"{path}-wal"))


def read(path: Path, ask: Callable[[sqlite3.Connection], T]) -> T:
    """What `ask` finds in one consistent view. It is asked again if a writer came or went meanwhile."""
    for tries_left in reversed(range(_TRIES)):
        before = stamp(path)
        has_log = before[1] is not None and before[1][0] > 0
        try:
            if has_log and Path(f"{path}-shm").exists():
                return _ask(path, "mode=ro&readonly_shm=1", ask)
            found = _ask_copy(path, ask) if has_log else _ask(path, "immutable=1", ask)
            if stamp(path) == before:
                return found
        except Exception as error:
            is_passing = stamp(path) != before or isinstance(error, sqlite3.OperationalError)
            if not (is_passing and tries_left):
                raise
        time.sleep(0.02)
    raise sqlite3.OperationalError("it changes faster than it can be read")


def _ask(path: Path, options: str, ask: Callable[[sqlite3.Connection], T]) -> T:
    with contextlib.closing(sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True, timeout=30)) as db:
        db.execute("BEGIN")
        return ask(db)


def _ask_copy(path: Path, ask: Callable[[sqlite3.Connection], T]) -> T:
    """A log whose index is gone, as after a restore, cannot be read without making one."""
    with tempfile.TemporaryDirectory() as folder:
        for suffix in ("", "-wal"):
            shutil.copyfile(f"{path}{suffix}", f"{folder}/copy{suffix}")
        return _ask(Path(folder, "copy"), "mode=rw", ask)
