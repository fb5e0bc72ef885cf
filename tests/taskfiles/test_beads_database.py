import os
from pathlib import Path

import pytest

from donegate.errors import UserError
from donegate.taskfiles.queue import Queue
from tests.support import task_files as plans
from tests.support.repos import write_files

EXPORT = Path(".beads/issues.jsonl")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/bd": plans.BD, ".beads/database": plans.BEADS})
    (tmp_path / "bin/bd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)


def states(queue):
    return [item.state for item in queue.reread().items]


@pytest.mark.parametrize("name", [None, ".beads", EXPORT])
def test_a_project_without_an_export_is_read_and_ticked_through_bd(tmp_path, name):
    queue = Queue.find(name, tmp_path)
    assert (queue.format, queue.name_in(tmp_path)) == ("beads", str(EXPORT))
    assert queue.tick(*queue.select("ar-2"), "done")
    assert queue.tick(*queue.select("ar-4"), "blocked")
    assert (states(queue), EXPORT.exists()) == (["done", "done", "open", "blocked"], False)
    assert {queue.standing(unit) for unit in queue.runnable} == {"same"}


def test_a_stale_export_does_not_count_and_is_ticked_too(tmp_path):
    stale = "".join(plans.BEADS.splitlines(keepends=True)[2:])
    EXPORT.write_text(stale)
    Path(".beads/database").write_text(plans.BEADS.replace('"open"', '"closed"', 3))
    queue = Queue.find(None, tmp_path)
    assert states(queue) == ["done", "done", "done", "open"]
    assert queue.tick(*queue.select("ar-4"), "done")
    assert [line.count("closed") for line in EXPORT.read_text().splitlines()] == [0, 1]


def test_if_bd_fails_no_export_is_trusted(tmp_path):
    EXPORT.write_text(plans.BEADS)
    Path(".beads/database").unlink()
    with pytest.raises(UserError, match="since `bd export` fails: no database"):
        Queue.find(None, tmp_path)


def test_without_bd_the_export_is_read_with_a_warning(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="`bd` is not on PATH"):
        Queue.find(".beads", tmp_path)
    EXPORT.write_text(plans.BEADS)
    assert "may be older" in Queue.find(None, tmp_path).warnings[0]
