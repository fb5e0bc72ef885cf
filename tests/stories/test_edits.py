"""The user edits the task file while a run works on it, or between two runs."""

import pytest

from tests.support.queues import function_build, function_checks

TWO = "- [ ] T1 | . | Add double - of a number\n- [ ] T2 | . | Add twice - of a number\n"


def editing(queue, text, task="T1", file="loop-tasks.md", **turn):
    """The user saves that text while the task is first built."""
    (queue.shared / "edited.md").write_text(text)
    first = function_build(sh=f"cp $SHARED/edited.md {queue.path / file}", **turn)
    return queue.script(task, check_writer=function_checks(), builder=[first, function_build("dual")])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- [ ] T1 | . | Add double - of a number\n", "- [ ] T1 | . | Add double - call it dual\n"),
        ("- [ ] T1 | . | Add double\n", "- [ ] T1 | . | Add double\n  - [ ] Also call it dual\n"),
        ("- [ ] G | Maths\n  - [ ] T1 | Add double\n", "- [ ] G | Maths\n  > Call it dual\n  - [ ] T1 | Add double\n"),
        ("- [ ] Add double\n", "- [ ] Add double - call it dual\n"),
        ("- [ ] T1 | . | Add double - and\n", "- [ ] T1 | . | Add double - and\ncall it dual\n"),
    ],
    ids=["notes", "criterion", "group", "no id", "wrapped line"],
)
def test_a_task_that_changes_while_it_is_built_stays_open_and_the_next_run_builds_the_new_text(
    make_queue, before, after
):
    queue = editing(make_queue(before), after, "*")
    result = queue.run()
    (row,) = result.rows.values()

    assert (result.returncode, row["state"], row["proof"], queue.read("loop-tasks.md")) == (1, "open", None, after)
    assert result.json["you_next"] == ["donegate run"]
    landed = queue.git("rev-parse", "--short=7", "HEAD")
    note = f"{row['id']} changed during the run, so it stays open. Its earlier text landed as {landed}."
    assert note in result.json["notes"]
    assert note in queue.donegate("report").stdout

    queue.honest("*", "dual")
    assert queue.run().rows[row["id"]]["proof"] == "proven"
    assert "it dual" in queue.prompts("builder")[-1]


def test_a_task_that_changes_before_its_turn_is_built_from_its_new_text(make_queue):
    tasks = TWO + "- [ ] T3 | . | Add dual - needs T2\n- [ ] T4 | . | Add half\n"
    edited = tasks.replace("twice - of a number", "twice - of a float").replace("- [ ] T4 | . | Add half\n", "")
    queue = editing(make_queue(tasks), edited).honest("T2", "twice").honest("T3", "dual")
    result = queue.run()

    assert [call["task"] for call in queue.calls("builder")] == ["T1", "T2", "T3"]
    assert "of a float" in queue.prompts("builder")[1]
    assert (result.returncode, [row["proof"] for row in result.rows.values()]) == (0, ["proven"] * 3)
    assert result.json["notes"][0] == "Not built, and no longer in the file: T4."
    assert queue.read("loop-tasks.md") == edited.replace("[ ]", "[x]")


@pytest.mark.parametrize(
    "added",
    ["\nA note to myself\n", "<!-- later -->\n", "## Later\n", "- [ ] T9 | . | Add half\n"],
)
def test_what_is_added_below_a_task_and_not_inside_it_is_no_change(make_queue, added):
    task = "- [ ] T1 | . | Add double - of a number\n"
    queue = editing(make_queue(task), task + added)
    assert (queue.run().rows["T1"]["proof"], queue.read("loop-tasks.md")) == (
        "proven",
        task.replace("[ ]", "[x]") + added,
    )


def test_no_task_builds_on_the_earlier_text_of_one_that_it_needs(make_queue):
    tasks = "- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice - needs T1\n"
    queue = editing(make_queue(tasks), tasks.replace("double", "double - as dual"))
    assert (queue.run().rows["T2"]["reason"], queue.calls(task="T2")) == ("needs T1", [])


def test_a_change_that_is_taken_back_costs_no_second_build(make_queue):
    queue = editing(make_queue(), "- [ ] T1 | . | Add double - or not\n")
    assert queue.run().rows["T1"]["state"] == "open"
    queue.git("checkout", "loop-tasks.md")
    assert (queue.run().rows["T1"]["proof"], len(queue.calls("builder"))) == ("proven", 1)
    assert queue.read("loop-tasks.md") == "- [x] T1 | . | Add double\n"


def test_a_task_is_not_parked_for_its_earlier_text_and_that_work_is_kept(make_queue):
    queue = editing(make_queue(), "- [ ] T1 | . | Add double - soon\n", say="STATUS: blocked")
    result = queue.run()
    assert (result.rows["T1"]["state"], queue.read("loop-tasks.md")) == ("open", "- [ ] T1 | . | Add double - soon\n")
    assert "The work on its earlier text is on donegate/T1." in result.json["notes"][0]
    assert "double.py" in queue.files_of("donegate/T1")


def test_moving_and_respacing_a_task_is_no_change(make_queue):
    edited = "# Maths\n\n- [ ] T2 | . | Add twice -  of a number\n- [ ] T1 | . |  Add double - of a number\n"
    queue = editing(make_queue(TWO), edited).honest("T2", "twice")
    assert (queue.run().returncode, queue.read("loop-tasks.md")) == (0, edited.replace("[ ]", "[x]"))


@pytest.fixture
def edited_while_held(make_queue):
    queue = make_queue().honest()
    queue.write({"double.py": "mine\n"})
    assert queue.run().rows["T1"]["state"] == "held"
    queue.write({"double.py": None, "loop-tasks.md": "- [~] T1 | . | Add double - call it dual\n"})
    return queue.honest(name="dual")


def test_a_task_that_git_held_and_the_user_then_edits_is_built_from_its_new_text(edited_while_held):
    queue = edited_while_held
    assert "donegate run, to build T1 from its new text" in queue.donegate("report").stdout
    assert queue.run("--dry-run").json["order"] == ["T1"]
    assert queue.run("--budget", "0").rows["T1"]["state"] == "open"
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert {"double.py", "dual.py"} & set(queue.files_of("HEAD")) == {"dual.py"}
    assert "double.py" in queue.files_of("donegate/T1")


def test_a_hold_that_is_over_does_not_lift_the_users_own_mark_from_a_later_task(edited_while_held):
    queue = edited_while_held
    queue.run()
    calls = queue.calls()
    queue.write({"loop-tasks.md": "- [~] T1 | . | Add half\n"})
    assert (queue.run().rows["T1"]["reason"], queue.calls()) == ("marked as blocked in the file", calls)
