"""A night of thirty tasks, as the report and the board tell it."""

import pytest
from click import unstyle

from donegate.board.read import read_board
from donegate.board.terminal import screen_of
from donegate.core import events as e
from donegate.core.concerns import Concern
from donegate.reports.end_report import ending_of
from donegate.run.project import Project
from tests.support.journals import built, checked, gated, run_in

PROVEN, ASKING = range(6, 18), range(18, 29)


@pytest.fixture
def night(make_repo, monkeypatch):
    """T1 is unproven, T2 accepted while failing, T3 reverted, T4 dropped and T5 ticked. Two tasks wait for T28."""
    needs = {29: " - needs T28", 30: " - needs T29"}
    boxes = {n: "x" if n in (3, 5) else " " for n in range(1, 31)}
    repo = make_repo(
        {"loop-tasks.md": "".join(f"- [{boxes[n]}] T{n} | . | Task {n}{needs.get(n, '')}\n" for n in boxes)}
    )
    monkeypatch.chdir(repo.path)
    with run_in(repo.path) as (record, keys):

        def land(number, proof):
            key = keys[f"T{number}"]
            commit = repo.commit({f"file{number}": f"{number}\n"}, f"Land\n\nDonegate-Key: {key}")
            record(e.Landed(key, commit, proof))

        land(1, "unproven")
        record(*checked(keys["T2"]), built(keys["T2"]), gated(keys["T2"], green=False), e.Accepted(keys["T2"]))
        land(2, "unproven")
        land(3, "proven")
        record(e.Ticked(keys["T3"]))
        repo.git("revert", "--no-edit", "HEAD")
        repo.git("branch", "donegate/T4")
        record(e.Parked(keys["T4"], "blocked", "Why?", "donegate/T4"), e.Dropped(keys["T4"]))
        for number in PROVEN:
            key = keys[f"T{number}"]
            concerns = (Concern("builder", "Nothing is migrated."), Concern("builder", f"Doubt number {number}."))
            record(*checked(key), built(key, concerns=concerns), gated(key, green=True))
            land(number, "proven")
        record(*(e.Parked(keys[f"T{number}"], "blocked", "Which unit?") for number in ASKING), e.RunEnded())
    return repo


def ending():
    project = Project.latest(None)
    return ending_of(project.results(), project.queue.items)


def test_the_kinds_of_done_are_marked_and_counted_apart(night):
    report, board = ending().report, read_board()
    kinds = {"T1": "unproven", "T2": "failing", "T3": "missing", "T4": None, "T5": "unjudged", "T6": "proven"}
    assert {row.id: row.trust for row in report.tasks[:6]} == kinds
    assert {row.id: row.trust for row in (*board.children, *board.dropped) if row.id in kinds} == kinds

    _, tally, _, *rows = report.text().splitlines()
    assert tally == (
        "✓ 12 proven  ○ 1 unproven  ✗ 1 accepted while failing  ↶ 1 reverted or missing  x 1 ticked but not judged"
    )
    assert [row[:4] for row in rows if row[:1] != " "][:6] == ["○ T1", "✗ T2", "↶ T3", "- T4", "x T5", "✓ T6"]
    assert unstyle(screen_of(board).lines[0]) == (
        "30 tasks: 11 blocked on operator, 1 reverted or missing, 1 accepted while failing, 1 unproven, 2 waiting, "
        "12 proven, 1 ticked but not judged, 1 dropped"
    )


def test_you_next_is_short_and_ranked_and_loses_nothing(night):
    end = ending()
    assert len(end.report.you_next) == len(ASKING) + 2  # The reverted task, and one for all the concerns.
    for text in (end.brief(""), unstyle("\n".join(screen_of(read_board()).lines))):
        *shown, more = text.partition("\nYou next\n")[2].splitlines()
        assert (len(shown), "donegate answer T28" in shown[0], "It holds up 2 tasks" in shown[0]) == (7, True, True)
        assert more.startswith("and 6 more, less urgent: donegate report")
    in_full = end.report.text()
    assert all(action in in_full for action in end.report.you_next)
    assert all(f"Doubt number {number}." in in_full for number in PROVEN)
    assert (in_full.count("Nothing is migrated."), len(end.report.open_points)) == (1, 24)


def test_each_parked_task_has_its_command_and_a_dropped_one_its_name_and_branch(night):
    board = read_board()
    shown = unstyle("\n".join(screen_of(board).lines))
    assert all(f'\n    $ donegate answer T{number} "…"\n' in shown for number in ASKING)
    assert [(row.title, row.branch, row.next_command) for row in board.dropped] == [
        ("Task 4", "donegate/T4", "donegate retry T4")
    ]
    assert "dropped · its work is on donegate/T4" in ending().report.text()
    pasted = night.donegate("answer", "T18", "…")
    assert (pasted.returncode, "The answer is empty" in pasted.stderr) == (2, True)


def test_a_queue_whose_only_task_is_dropped_has_no_child(make_repo):
    repo = make_repo({"loop-tasks.md": "- [ ] T1 | . | One\n"})
    with run_in(repo.path) as (record, keys):
        record(e.Dropped(keys["T1"]))
    assert unstyle(screen_of(read_board(folder=repo.path)).lines[0]) == "1 task: 1 dropped"


def test_work_that_the_reviewer_sent_back_is_not_called_a_first_pass(make_repo):
    repo = make_repo({"loop-tasks.md": "- [ ] T1 | . | One\n"})
    with run_in(repo.path) as (record, keys):
        record(*checked(keys["T1"]), *[built(keys["T1"]), gated(keys["T1"], green=True)] * 5)
        record(e.Parked(keys["T1"], "held", "the reviewer objects"))
    text = repo.donegate("report").stdout
    assert ("5 rounds" in text, "first pass" in text) == (True, False)


def test_a_request_has_each_criterion_once_and_the_users_answer_without_its_question(make_repo):
    repo = make_repo({"t.csv": 'ID,Title,Description,Status\nA-1,Lock old posts,"- [ ] It gives 403",Todo\n'})
    with run_in(repo.path, "t.csv") as (record, keys):
        record(e.Parked(keys["A-1"], "blocked", "how old?"), e.Reopened(keys["A-1"], "A day."))
    shown = repo.donegate("show", "A-1").stdout
    assert "\n  Lock old posts\n  - [ ] It gives 403\n  Your answer: A day.\n" in shown
    assert "how old?" not in shown
