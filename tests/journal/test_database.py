import sqlite3

import pytest

from donegate.core import events as e
from donegate.core.task import Item
from donegate.errors import UserError
from donegate.journal.database import FILE_NAME, Journal, read_state

STARTED = e.RunStarted("tasks.md", (e.Task("key", "tasks.md", Item(id="T1", title="A task")),), ("key",))


def test_a_reader_sees_what_the_writer_has(tmp_path):
    journal = Journal(tmp_path)
    journal.record(STARTED)
    journal.record(e.Parked("key", "blocked", "a name that is not Unicode: \udcff"))
    assert read_state(tmp_path) == journal.state
    assert journal.state.tasks["key"].state == "blocked"


def test_reading_makes_no_journal(tmp_path):
    assert read_state(tmp_path).tasks == {}
    assert list(tmp_path.iterdir()) == []


def test_a_newer_journal_is_refused_and_left_alone(tmp_path):
    Journal(tmp_path).close()
    with sqlite3.connect(tmp_path / FILE_NAME) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match=r"format 99.*Upgrade"):
        Journal(tmp_path)
    assert db.execute("PRAGMA user_version").fetchone() == (99,)


def test_a_damaged_journal_says_what_to_do(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match=r"damaged.*Move it away"):
        read_state(tmp_path)
