"""The journal: events in SQLite, appended and never changed."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from functools import reduce
from pathlib import Path

import msgspec
from msgspec.structs import replace

from donegate.core.events import Event
from donegate.core.state import State, apply
from donegate.errors import UserError

VERSION = 1
FILE_NAME = "journal.sqlite"
_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


class Journal:
    """The writer's view. Only the holder of the repository's lock opens one."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        with _explained(self._path):
            self._db = sqlite3.connect(self._path, isolation_level=None, timeout=30)
            self.state = _fold(self._db, self._path)
            self._db.executescript(
                f"""
                PRAGMA journal_mode = WAL;
                BEGIN;
                CREATE TABLE IF NOT EXISTS events (seq INTEGER PRIMARY KEY, version INTEGER NOT NULL, event TEXT NOT NULL);
                PRAGMA user_version = {VERSION};
                COMMIT;
                """  # noqa: E501
            )

    def record(self, event: Event) -> Event:
        stored = _encode(replace(event, at=time.time()))
        # The state is built from what a later run will read, so resuming cannot change it.
        event = _DECODER.decode(stored)
        state = apply(self.state, event)
        with _explained(self._path):
            self._db.execute("INSERT INTO events (version, event) VALUES (?, ?)", (VERSION, stored))
        self.state = state
        return event

    def close(self) -> None:
        self._db.close()


def read_state(folder: Path) -> State:
    """The state so far, for commands that change nothing."""
    path = folder / FILE_NAME
    if not path.exists():
        return State()
    with _explained(path), contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as db:
        return _fold(db, path)


def _fold(db: sqlite3.Connection, path: Path) -> State:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > VERSION:
        raise UserError(f"{path}: a newer donegate wrote this journal (format {version}). Upgrade donegate.")
    rows = db.execute("SELECT event FROM events ORDER BY seq") if version else ()
    return reduce(apply, (_DECODER.decode(stored) for (stored,) in rows), State())


def _encode(event: Event) -> str:
    try:
        return msgspec.json.encode(event).decode()
    except UnicodeEncodeError:  # A file name or an agent's text that is not Unicode.
        import json

        return json.dumps(msgspec.to_builtins(event), ensure_ascii=False).encode(errors="replace").decode()


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise UserError(f"{path}: {error}. Check the disk's space and the folder's permissions.") from None
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        raise UserError(
            f"{path}: the journal is damaged ({error}). Move it away and run again: landed tasks are known from git."
        ) from None
