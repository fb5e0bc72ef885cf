import json
import os
import subprocess
import sys

import pexpect
import pytest
from click import unstyle

from donegate.board.read import read_board
from donegate.board.terminal import screen_of
from donegate.core import events as e
from donegate.journal.database import FILE_NAME
from donegate.system.home import state_folder
from donegate.taskfiles.queue import Queue
from tests.support.journals import built, checked, gated, run_in
from tests.support.repos import write_files
from tests.support.swarms import fingerprint


def tasks(count):
    return {"loop-tasks.md": "".join(f"- [ ] T{n} | . | Task {n}\n" for n in range(1, count + 1))}


@pytest.fixture
def repo(make_repo, monkeypatch):
    repo = make_repo(tasks(7))
    monkeypatch.chdir(repo.path)
    return repo


def rows(**options):
    return [(row.id, row.state, row.reason) for row in read_board(**options).children]


def test_a_queue_is_on_the_board_before_its_first_run(repo):
    repo.write({"loop-tasks.md": "- [x] T1 | . | Old\n- [ ] T2 | . | New\n- [ ] T3 | . | Later (needs T2)\n"})
    board = repo.donegate("status", "--json").json
    assert [(row["title"], row["state"], row["reason"]) for row in board["children"]] == [
        ("New", "waiting", None),
        ("Later", "waiting", "needs T2"),
        ("Old", "done", "ticked in the file; not judged"),
    ]
    assert (board["closed"], board["you_next"]) == (0, ["donegate run"])
    assert os.listdir(os.environ["DONEGATE_HOME"]) == []


def test_what_is_ruled_out_is_not_counted_as_waiting_and_says_why(make_repo, monkeypatch):
    plan = "### Task 1: Add a\n## Out of scope\n### Task 2: Add b\n"
    repo = make_repo({"PLAN.md": plan}, name="planned")
    monkeypatch.chdir(repo.path)
    report = repo.donegate("report").stdout
    assert (report.splitlines()[0], report.count("Out of scope")) == ("0 done, 1 open, 1 not run", 1)
    lines = [unstyle(line) for line in screen_of(read_board()).lines]
    assert lines[0] == "2 tasks: 1 waiting, 1 not to be run"
    assert 'it stands under "Out of scope"' in lines[lines.index("Not to be run") + 1]
    repo.write({"PLAN.md": plan.replace("Add a", "Add a (done)")})
    assert read_board().you_next == ()


def test_every_state_of_a_task_in_the_boards_order(repo):
    with run_in(repo.path) as (record, key):
        for task, fields in (("T1", {}), ("T2", {"MANUAL-STEPS": "- [!] Rotate the key"})):
            commit = repo.commit({task: ""}, f"Land\n\nDonegate-Key: {key[task]}")
            record(*checked(key[task]), built(key[task], fields=fields), gated(key[task], green=True))
            record(e.Landed(key[task], commit, "proven"))
        record(*checked(key["T3"]), built(key["T3"]), gated(key["T3"], green=False))
        record(e.Parked(key["T3"], "blocked", "still failing"), e.Parked(key["T4"], "blocked", "Which \x1b[2Junit?"))
        record(e.Dropped(key["T5"]))
        record(*checked(key["T7"]), built(key["T7"]), gated(key["T7"], green=False, worker="box-1"))
        assert read_board().children[3].worker == "box-1"
        record(e.StepStarted(key["T7"], "build", "05-build.log"))
        assert read_board().children[3].worker is None
        write_files(state_folder(repo.path), {f"logs/T7-{key['T7'][:6]}/05-build.worker": "box-2\n"})
        before = fingerprint(repo.path, state_folder(repo.path))
        shown = repo.donegate("status").stdout
        assert fingerprint(repo.path, state_folder(repo.path)) == before
        board = read_board()

    assert [(row.id, row.state) for row in board.children] == [
        ("T2", "blocked on operator"),
        ("T4", "blocked on operator"),
        ("T3", "failed"),
        ("T7", "working"),
        ("T6", "waiting"),
        ("T1", "done"),
    ]
    assert shown.startswith("7 tasks: 2 blocked on operator, 1 failed, 1 working, 1 waiting, 1 proven, 1 dropped\n")
    for words in (
        "by the builder's report: Rotate the key",
        "Which unit?",
        "round 2 · for ",
        "1/2 intents green · on box-2",
    ):
        assert words in shown
    assert shown.endswith(f"\nYou next\n1. {board.you_next[0]}\n2. {board.you_next[1]}\n3. {board.you_next[2]}\n")
    assert board.you_next[0].endswith("donegate accept T2")
    assert [action.partition(' "')[0] for action in board.you_next[1:]] == [
        "T4: Which unit? → donegate answer T4",
        "T3: still failing → donegate answer T3",
    ]


def test_a_task_is_stalled_once_its_runner_is_gone(repo):
    with run_in(repo.path) as (record, key):
        record(*checked(key["T2"]), e.StepStarted(key["T2"], "build"))
        assert (rows()[0], read_board().you_next) == (("T2", "working", "building, round 1"), ())
        record(e.AgentUnavailable(key["T2"], "limit", "claude has reached a usage limit", agent="claude"))
        assert rows()[0] == ("T2", "working", "paused: claude has reached a usage limit")
        record(e.RunEnded())
        assert rows()[0] == ("T2", "stalled", "its run ended half-way")

    with subprocess.Popen(["true"]) as dead:
        dead.wait()
    for pid in (dead.pid, 1):  # No such process, and one that began at another time.
        with run_in(repo.path, pid=pid) as (record, key):
            record(e.StepStarted(key["T2"], "build"))
        assert rows()[0] == ("T2", "stalled", "its runner is gone (building, round 1)")
    assert read_board().you_next == ("donegate run (it goes on with T2; nothing is lost)",)


def test_a_task_in_hand_stays_on_the_board_when_its_line_is_deleted(repo):
    with run_in(repo.path) as (record, key):
        record(e.StepStarted(key["T2"], "prepare"))
        repo.write(tasks(1))
        assert rows() == [("T2", "working", "preparing"), ("T1", "waiting", None)]


def test_all_files_of_this_repository_and_with_all_every_repository(repo, make_repo):
    repo.write(
        {"loop-tasks.md": "- [ ] A1 | . | Here\n", "more.md": "- [ ] B1 | . | Also here\n", "gone.md": "- [ ] x\n"}
    )
    other, broken = make_repo(tasks(1), "other"), make_repo(tasks(1), "broken")
    for root, file in ((repo.path, "more.md"), (repo.path, "gone.md"), (other.path, "loop-tasks.md")):
        with run_in(root, file) as (record, key):
            record(*(e.Parked(k, "blocked", "Why?") for k in key.values()), e.RunEnded())
    (repo.path / "gone.md").unlink()
    state_folder(broken.path).mkdir()
    (state_folder(broken.path) / FILE_NAME).write_bytes(b"not a database" * 100)

    assert [row[:2] for row in rows()] == [("B1", "blocked on operator"), ("A1", "waiting")]
    assert read_board().you_next[0] == 'B1: Why? → donegate answer B1 "…" --file more.md (or retry, or drop)'
    board = read_board(everywhere=True)
    assert [row.state for row in board.children] == ["blocked on operator"] * 2 + ["unknown", "waiting"]
    assert board.you_next[1].startswith(f"In {other.path}: T1: Why? → donegate answer T1")
    assert "? other loop-tasks.md T1" in unstyle("\n".join(screen_of(board).lines))


def test_every_decision_on_an_earlier_runs_file_names_that_file(repo):
    repo.write({"more.md": "- [ ] T1 | . | Sign it (manual)\n- [ ] T2 | . | Dear\n"})
    with run_in(repo.path, "more.md") as (record, key):
        record(e.Parked(key["T1"], "blocked", "manual"), e.Parked(key["T2"], "blocked", "spent", by_budget=True))
    with run_in(repo.path) as (record, key):
        record(e.Parked(key["T1"], "blocked", "still failing"), e.RunEnded())
    expected = [
        "Do T1 yourself, then: donegate accept T1 --file more.md",
        "donegate retry T2 --file more.md, to go on with more budget (or drop)",
    ]
    assert list(read_board().you_next[1:3]) == expected
    *own, of_other_queue = repo.donegate("report", "more.md", "--json").json["you_next"]
    assert own == expected
    assert of_other_queue.startswith("T1: still failing")


def test_a_unit_is_not_done_because_its_last_step_is(repo):
    steps = [{"id": n, "title": "Add it", "status": s} for n, s in enumerate(["pending", "in-progress", "done"], 1)]
    repo.write({"loop-tasks.md": "", "t.json": json.dumps({"tasks": [{"id": 1, "title": "All", "subtasks": steps}]})})
    with run_in(repo.path, "t.json") as (record, _):
        record(e.RunEnded())
    assert [row[:2] for row in rows()] == [("1", "waiting"), ("1.2", "waiting")]


def test_a_queue_over_two_repositories_shows_both_once(repo, make_repo):
    other = make_repo({"a": ""}, "other")
    repo.write({"loop-tasks.md": "- [ ] T1 | . | Here\n- [ ] T2 | ../other | There\n"})
    with run_in(repo.path), run_in(other.path, str(repo.path / "loop-tasks.md"), here=repo.path) as (record, key):
        record(e.StepStarted(key["T2"], "prepare"))
        expected = [("T2", "working", "preparing"), ("T1", "waiting", None)]
        assert rows() == rows(everywhere=True) == rows(folder=other.path) == expected


def test_a_task_file_above_its_repositories_is_on_the_board_of_its_folder(repo):
    file = repo.path.parent / "night.md"
    file.write_text(f"- [ ] N1 | {repo.path.name} | Below\n")
    with run_in(repo.path, str(file), here=file.parent) as (record, key):
        record(e.StepStarted(key["N1"], "prepare"))
        assert rows(folder=file.parent) == [("N1", "working", "preparing")]


@pytest.mark.parametrize("format", ["document", "deep-plan"])
def test_a_plan_is_shown_as_its_run_read_it(repo, format):
    repo.write({"plan.md": "- [ ] P1 | . | Plan\n"})
    with run_in(repo.path, "plan.md", format=format) as (record, key):
        record(e.StepStarted(key["P1"], "prepare"))
        assert rows()[0] == ("P1", "working", "preparing")


def test_a_task_file_with_a_fault_is_a_row_and_no_queue_is_a_line(repo, tmp_path):
    repo.write({"loop-tasks.md": "- [ ] T1 | . | One (needs T9)\n"})
    (row,) = read_board().children
    assert (row.title, row.state, "T9" in row.reason) == ("loop-tasks.md", "unknown", True)
    assert screen_of(read_board(folder=tmp_path)).lines == [
        f"Nothing to show: {tmp_path} has no task in a loop-tasks.md."
    ]


def test_a_repository_without_a_commit_still_has_its_queue(make_repo):
    repo = make_repo()
    repo.write(tasks(1))
    assert rows(folder=repo.path) == [("T1", "waiting", None)]


def test_a_long_board_keeps_you_next_on_the_screen(repo):
    repo.write(tasks(40))
    lines = [unstyle(line) for line in screen_of(read_board()).fitted(10)]
    assert (len(lines), lines[0], lines[-2:]) == (10, "40 tasks: 40 waiting", ["You next", "1. donegate run"])


def test_watch_follows_the_board_on_a_terminal_until_ctrl_c(repo):
    environment = {**os.environ, "TERM": "xterm"}
    watch = pexpect.spawn(sys.executable, ["-m", "donegate", "status", "--watch"], env=environment, timeout=60)
    watch.expect("7 waiting")
    queue = Queue.read(repo.path / "loop-tasks.md")
    queue.tick(queue.items[0], "done")
    watch.expect("6 waiting, 1 ticked but not judged")
    watch.sendintr()
    watch.expect(pexpect.EOF)
    assert watch.wait() == 0
