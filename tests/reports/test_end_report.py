"""What the end report must not call done."""

from donegate.core import events as e
from donegate.core.fold import fold
from donegate.core.task import Item
from donegate.reports.end_report import report_on
from donegate.reports.end_text import EndReport
from donegate.reports.pulls import PullRow
from donegate.reports.result import Result
from donegate.reports.results import Results


def report_on_landed(item, items=()):
    task, landed = e.Task("key", "f", item), e.Landed("key", "commit")
    state = fold([e.RunStarted("f", (task,), ("key",)), landed])
    return report_on(Results([task], "f", [state], {"key": landed}), items)


def test_a_criterion_that_only_a_person_can_try_is_a_manual_step():
    report = report_on_landed(Item(id="S1", title="Badge", criteria=("It is red", "Verify in browser")))
    assert report.manual_steps == ("S1: Verify in browser (the task asks for it)",)


def test_a_closing_step_is_open_until_its_own_box_is_ticked():
    unit = Item(id="U1", title="Story", members=("T1", "T2"), closing=("T2",))
    report = report_on_landed(unit, [Item(id="T1", title="Build", state="done"), Item(id="T2", title="Checkpoint")])
    assert [(row.id, row.state) for row in report.tasks] == [("T1", "done"), ("T2", "open")]


def test_a_report_that_is_cut_down_keeps_an_earlier_task_whose_pull_request_is_open():
    rows = []
    for number, stage in enumerate(["waiting for review", *["merged"] * 30], 1):
        pull = PullRow(state=stage, number=number, url=None, branch="b", base="main")
        rows.append(Result(id=f"T{number}", title="Add it", state="done", trust="proven", pull_request=pull))
    report = EndReport(tasks=tuple(rows), manual_steps=(), you_next=(), earlier=tuple(row.id for row in rows))
    brief = report.brief("", ())
    assert ("#1 waiting for review" in brief, "merged" in brief) == (True, False)
