"""The state as of some event, stored beside the events so that opening a journal need not fold them all.

It is derived, and no stored format: one that other code wrote is ignored, and the next writer replaces it.
"""

import functools
import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from importlib.resources import files

import msgspec
from msgspec.structs import replace

from donegate.core.state import Progress, State

_decode = functools.lru_cache(8192)(msgspec.json.Decoder(Progress).decode)  # A live board reads the same ones again.
_TABLES = (
    "DROP TABLE IF EXISTS cache",
    "DROP TABLE IF EXISTS cache_tasks",
    "CREATE TABLE cache (made_by TEXT, seq INTEGER, state BLOB)",
    "CREATE TABLE cache_tasks (key TEXT PRIMARY KEY, progress BLOB)",
    # donegate only appends, but a person who mends a journal does not.
    "DROP TRIGGER IF EXISTS edited",
    "DROP TRIGGER IF EXISTS cut",
    "CREATE TRIGGER edited AFTER UPDATE ON events BEGIN DELETE FROM cache; END",
    "CREATE TRIGGER cut AFTER DELETE ON events BEGIN DELETE FROM cache; END",
)
Rows = dict[str, Progress | bytes]


class Tasks(MutableMapping[str, Progress]):
    """Each task is decoded when it is asked for, and those of earlier runs are not even read until one is."""

    def __init__(self, rows: Rows, earlier: Callable[[], Rows] | None = None, changed: Iterable[str] = ()) -> None:
        self._rows, self._earlier = rows, earlier
        self.changed = dict.fromkeys(changed)  # Since the cache, in order.

    @property
    def rows(self) -> Rows:
        if self._earlier:
            self._rows, self._earlier = self._earlier() | self._rows, None
        return self._rows

    def __getitem__(self, key: str) -> Progress:
        row = self._rows[key] if key in self._rows else self.rows[key]
        if isinstance(row, bytes):
            row = self._rows[key] = _decode(row)
        return row

    def __setitem__(self, key: str, progress: Progress) -> None:
        self._rows[key], self.changed[key] = progress, None

    def __delitem__(self, key: str) -> None:
        raise TypeError("the journal forgets no task")

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __copy__(self) -> "Tasks":
        return Tasks(dict(self._rows), self._earlier, self.changed)


def load(db: sqlite3.Connection, last: int | None, earlier: Callable[[], Rows] | None) -> tuple[int, State]:
    """The cache's last event, and the state after it. `last` is the journal's; `earlier` reads every task."""
    try:
        seq, stored = db.execute("SELECT seq, state FROM cache WHERE made_by = ?", (_code(),)).fetchone()
        state = msgspec.json.decode(stored, type=State)
    except (sqlite3.OperationalError, TypeError, msgspec.DecodeError):
        return 0, State(tasks=Tasks({}))
    query = "SELECT key, progress FROM cache_tasks"
    # What is read later may be newer than the cache, so no event may be folded into it.
    if earlier is None or seq != last:
        return seq, replace(state, tasks=Tasks(dict(db.execute(f"{query} ORDER BY rowid"))))
    keys = [*(task.key for task in state.run.tasks), *state.run.selected] if state.run else []
    rows = db.execute(f"{query} WHERE key IN (SELECT value FROM json_each(?))", (msgspec.json.encode(keys).decode(),))
    return seq, replace(state, tasks=Tasks(dict(rows), earlier))


def save(db: sqlite3.Connection, state: State, seq: int, *, afresh: bool) -> None:
    """Only the tasks that have changed are written."""
    assert isinstance(state.tasks, Tasks)
    with db:
        db.execute("BEGIN IMMEDIATE")
        for statement in _TABLES if afresh else ["DELETE FROM cache"]:
            db.execute(statement)
        db.executemany(
            "INSERT INTO cache_tasks VALUES (?, ?) ON CONFLICT DO UPDATE SET progress = excluded.progress",
            ((key, msgspec.json.encode(state.tasks[key])) for key in state.tasks.changed),
        )
        rest = msgspec.json.encode(replace(state, tasks={}))
        db.execute("INSERT INTO cache VALUES (?, ?, ?)", (_code(), seq, rest))
    state.tasks.changed.clear()


@functools.cache
def _code() -> str:
    """Stands for all the code that a state depends on, so that no one has to remember to raise a version."""
    sources = [file for file in files("donegate.core").iterdir() if file.name.endswith(".py")]
    sources = [*sorted(sources, key=lambda file: file.name), files("donegate.journal") / "cache.py"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
