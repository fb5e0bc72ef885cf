"""`run --preflight`: the evening's questions."""

import json

import msgspec
import pytest

from donegate.core.events import Task
from donegate.core.task import Item
from donegate.journal.accepted_needs import keep_needs, with_accepted_needs
from donegate.journal.database import read_state
from donegate.plans.planner import BadReply
from donegate.run.preflight.reply import Questions, questions_by_id
from donegate.system.home import state_folder
from tests.stories.test_decisions import on_terminal
from tests.support.queues import PROJECT, says

TASKS = "- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice\n"
NEEDS = {"task": "T1", "kind": "needs", "question": "It calls twice().", "needs": ["T2"]}
VAGUE = {"task": "T2", "kind": "ambiguity", "question": "Of numbers or of texts?"}
QUEUE = [
    Item(id="T1", title=""),
    Item(id="T2", title="", members=("2.1", "2.2")),
    Item(id="T3", title="", needs=("T2",)),
    Item(id="T4", title="", needs=("T3",)),
    Item(id="T5", title="", state="done"),
]


def questions(*asked):
    return questions_by_id(msgspec.convert({"questions": asked}, Questions), ["T1", "T2", "T4"], QUEUE)


def needs(task, *ids):
    return {**NEEDS, "task": task, "needs": ids}


def test_only_a_need_that_is_missing_and_closes_no_cycle_is_offered():
    assert questions(needs("T4", "T2", "T5", "T4"), {**VAGUE, "task": "T3"}) == {}
    found = questions(needs("T1", "2.2"), needs("2.1", "T1"), VAGUE)
    assert (found["T1"].needs, found["T2"].needs, found["T2"].kinds) == (("T2",), (), ("needs", "ambiguity"))
    assert "cannot wait for T1" in found["T2"].text


@pytest.mark.parametrize("asked", [needs("T9", "T1"), needs("T1", "T9"), needs("T1"), {**VAGUE, "question": " "}])
def test_a_question_that_fits_no_task_is_a_bad_reply(asked):
    with pytest.raises(BadReply):
        questions(asked)


def test_the_file_outranks_an_accepted_need(tmp_path):
    keep_needs(tmp_path, "T2", ["gone", "T4", "T1"])
    tasks = with_accepted_needs(tmp_path, [Task(item.id, "", item) for item in QUEUE], QUEUE)
    assert [task.item.needs for task in tasks] == [(), ("T1",), ("T2",), ("T3",), ()]


def test_without_a_terminal_the_questions_wait_in_a_file_that_cannot_show_them(make_queue):
    stories = [{"id": f"T{n}", "title": f"Add {name}", "passes": False} for n, name in ((1, "double"), (2, "twice"))]
    queue = make_queue(files={**PROJECT, "prd.json": json.dumps({"userStories": stories})})
    queue.honest().honest("T2", "twice")
    queue.script("preflight", planner=says({"questions": [NEEDS, VAGUE], "concerns": ["T2: The docs lag."]}))
    for _ in range(2):
        result = queue.run("prd.json", "--preflight")
        assert (result.returncode, [row["state"] for row in result.rows.values()]) == (1, ["blocked"] * 2)
        assert ("Of numbers or of texts?" in result.stderr, "donegate answer T2" in result.stderr) == (True, True)
        assert [call["role"] for call in queue.calls()] == ["planner"]

    assert "It waits for T2." in queue.donegate("answer", "T1", "Yes, of course.").stdout
    queue.donegate("answer", "T2", "Of numbers.")
    assert queue.run("prd.json", "--dry-run").json["order"] == ["T2", "T1"]
    assert queue.run("prd.json").rows["T2"]["concerns"] == ["T2: The docs lag."]
    assert queue.landed() == ["T2", "T1"]
    for role in ("check-writer", "builder", "reviewer"):
        assert all(words in queue.prompts(role, "T2")[0] for words in ("Of numbers or of texts?", "Of numbers."))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_on_a_terminal_an_interrupt_loses_no_answer_and_a_skipped_task_waits(make_queue):
    queue = make_queue(TASKS).honest().script("preflight", planner=says({"questions": [NEEDS, VAGUE]}))
    code, _ = on_terminal(queue, "run", "--preflight", replies={b"T2.\r\nType": b"No.", b"texts?\r\nType": b"\x03"})
    assert (code, queue.read("loop-tasks.md"), len(queue.calls())) == (130, TASKS, 1)

    code, shown = on_terminal(queue, "run", "--preflight", replies={b"texts?\r\nType": b"", b"T2: Type": b""})
    assert (code, queue.landed(), len(queue.calls("planner"))) == (1, ["T1"], 1)
    assert "It calls twice()" not in shown
    assert "- [~] T2" in queue.read("loop-tasks.md")


def test_the_planner_keeps_to_the_budget_and_reads_each_text_once(make_queue):
    queue = make_queue("- [ ] T1 | . | Name it (decision)\n")
    queue.script("preflight", planner=[says("Fine."), says("Fine."), says({"questions": []})])
    queue.run("--preflight", "--budget", "0", "--task", "T1")
    queue.write({"loop-tasks.md": "- [ ] T1 | . | Name the module (decision)\n"})
    assert queue.calls() == []

    assert "cannot be used" in queue.run("--preflight").json["error"]
    assert read_state(state_folder(queue.path)).spent.seconds > 0
    assert "donegate answer T1" in queue.run("--preflight").stderr
    queue.write({"loop-tasks.md": queue.read("loop-tasks.md") + "- [ ] T2 | . | Pick a colour (decision)\n"})
    queue.run("--preflight")
    assert [("Task T1" in prompt, "Task T2" in prompt) for prompt in queue.prompts("planner")[2:]] == [
        (True, False),
        (False, True),
    ]
