import os

import pytest

from donegate.taskfiles import clauses
from donegate.taskfiles.clauses import set_clause
from donegate.taskfiles.queue import Queue

CLEARED = "unblocked 04-Mar: T1 is done"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "loop-tasks.md"


def last(path):
    return Queue.read(path).items[-1]


@pytest.mark.parametrize(
    ("before", "clause", "after"),
    [
        ("Export (blocked: needs T1) - as CSV", CLEARED, f"Export ({CLEARED}) - as CSV"),
        ("Export - blocked: needs T1", CLEARED, f"Export ({CLEARED})"),
        ("Export (blocked on T1)", CLEARED, f"Export ({CLEARED})"),
        (f"Export ({CLEARED})", "blocked: ruling, you: CSV?", "Export (blocked: ruling, you: CSV?)"),
        ("Fix it (blocked by CORS)", "blocked: needs T1", "Fix it (blocked by CORS) (blocked: needs T1)"),
        ("Print `(blocked: x)`", None, "Print `(blocked: x)`"),
        ("Export", "blocked: needs T77", "Export (blocked: ruling, you: it waits for T77)"),
    ],
)
def test_only_the_clause_changes(path, before, clause, after):
    path.write_text(f"- [x] T1 | . | First\n- [~] T2 | . | {before}\n  > (blocked: a note)\n")
    assert set_clause(path, last(path), clause)
    assert path.read_text() == f"- [x] T1 | . | First\n- [~] T2 | . | {after}\n  > (blocked: a note)\n"


def test_a_need_that_would_close_a_circle_becomes_a_ruling(path):
    path.write_text("- [ ] T1 | . | First - needs T2\n- [~] T2 | . | Second\n")
    assert set_clause(path, last(path), "blocked: needs T1")
    assert (last(path).needs, clauses.blockers_of(last(path))) == ((), ["ruling, you: it waits for T1"])


@pytest.mark.parametrize(("encoding", "arrow"), [("utf-8-sig", "→"), ("utf-16", "→"), ("cp1252", "?")])
def test_encoding_line_ends_mode_and_links_stay(path, encoding, arrow):
    real = path.with_name("real.md")
    real.write_bytes("# Café\r\n- [~] T1 | . | Crème  \r\n".encode(encoding))
    real.chmod(0o640)
    path.symlink_to(real)
    assert set_clause(path, last(path), "blocked: a → b")
    assert real.read_bytes() == f"# Café\r\n- [~] T1 | . | Crème (blocked: a {arrow} b)  \r\n".encode(encoding)
    assert (path.is_symlink(), real.stat().st_mode & 0o777, len(list(path.parent.iterdir()))) == (True, 0o640, 2)


@pytest.mark.parametrize("moment", ["fsync", "replace"])
def test_an_edit_that_is_saved_meanwhile_is_kept(path, monkeypatch, moment):
    path.write_text("- [~] T1 | . | Export\n")
    real = getattr(os, moment)

    def after_an_edit(*args):
        monkeypatch.setattr(os, moment, real)
        with path.open("a") as file:
            file.write("- [ ] T2 | . | New\n")
        real(*args)

    item = last(path)
    monkeypatch.setattr(os, moment, after_an_edit)
    assert set_clause(path, item, "blocked: x")
    assert path.read_text() == "- [~] T1 | . | Export (blocked: x)\n- [ ] T2 | . | New\n"


def test_a_task_that_is_gone_changes_nothing(path):
    path.write_text("- [~] T1 | . | Export\n")
    item = last(path)
    path.write_text("- [~] T1 | . | Something else entirely\n")
    assert not set_clause(path, item, "blocked: x")
    path.unlink()
    assert not set_clause(path, item, "blocked: x")
