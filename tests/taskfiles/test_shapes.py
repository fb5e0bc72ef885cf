"""BMAD stories, GSD plans, plans of steps, Conductor plans and CSV exports."""

from pathlib import Path

import pytest

from donegate.errors import UserError
from tests.support import task_files as plans


def units(queue):
    return [task.item for task in queue.tasks(Path.cwd())]


def test_a_bmad_story_is_one_task_that_is_built_against_its_criteria(plan):
    queue = plan(plans.BMAD)
    story, by_hand = units(queue)
    assert (story.id, story.title) == ("2.3", "Double the café's prices")
    assert story.criteria == ("Given 21, When it is doubled, Then the result is 42", "A word is refused")
    assert ("Use only integers" in story.grounding, "ready-for-dev" in story.grounding) == (True, False)
    assert (by_hand.title, by_hand.tags, by_hand.needs) == ("1.2 Manually test the till", ("manual",), ("2.3",))
    assert [line[:24] for line in queue.not_run] == ['Not run: "Code reviewed"']


def test_a_bmad_story_goes_to_review_in_its_file_and_in_the_sprint(plan):
    sprint = Path("sprint-status.yaml")
    sprint.write_bytes(b"development_status:\r\n  2-3-double: ready-for-dev # next\r\n  2-4-twice: backlog\r\n")
    before = sprint.read_bytes()
    queue = plan(plans.BMAD, "2-3-double.md")
    assert queue.tick(queue.runnable[0], "blocked")
    assert queue.path.read_text() == plans.BMAD
    assert queue.tick(queue.runnable[0], "done")
    assert queue.path.read_text() == plans.BMAD.replace("ready-for-dev", "review").replace("[ ]", "[x]", 2)
    assert sprint.read_bytes() == before.replace(b"ready-for-dev", b"review")
    assert queue.reread().runnable[0].state == "done"


@pytest.mark.parametrize("form", ["## Status\n\n{}", "## Status: {}", "**Status:** {}", "## Status\n**{}**"])
def test_the_statuses_of_older_stories(plan, form):
    def story(status):
        return plans.BMAD.replace("Status: ready-for-dev", form.format(status))

    (draft,) = plan(story("Draft")).runnable
    assert (draft.state, "set it to Approved" in draft.reason) == ("other", True)
    queue = plan(story("Approved"))
    assert queue.tick(queue.runnable[0], "done")
    assert queue.path.read_text() == story("Ready for Review").replace("[ ]", "[x]", 2)
    assert queue.standing(queue.runnable[0]) == "same"


def test_criteria_with_headings_of_their_own(plan):
    text = "# Story 1.1: A\nStatus: ready-for-dev\n## Acceptance Criteria\n### AC1: Even\n- 2 gives 4\n- 4 gives 8\n"
    assert plan(text).runnable[0].criteria == ("AC1: Even: 2 gives 4 4 gives 8",)


def test_criteria_in_a_table(plan):
    table = "| Id | Criterion |\n|---|---|\n| AC1 | 2 gives 4 |\n| AC2 | 4 gives 8 |\n"
    queue = plan(f"# Story 1.1: A\nStatus: ready-for-dev\n## Acceptance Criteria\n\n{table}")
    assert queue.runnable[0].criteria == ("AC1 | 2 gives 4", "AC2 | 4 gives 8")


def test_the_tasks_of_a_gsd_plan_run_in_order_and_the_last_has_its_verification(plan):
    queue = plan(plans.GSD)
    first, last = units(queue)
    assert (first.title, first.criteria, first.checks) == ("Add double", ("21 gives 42",), ("make a && make b",))
    assert (first.checks_cover, "a number < 0" in first.grounding, "Sums for" in first.spec) == (False, True, True)
    assert (last.criteria, last.checks, last.needs) == (("2 gives 4", "Both can be imported"), (), ("1",))
    assert ("prints its usage" in last.grounding, queue.warnings) == (True, ())
    assert queue.tick(first, "done")
    assert queue.tick(last, "done")
    assert queue.path.read_text() == plans.GSD.replace("[ ]", "[x]")
    assert [unit.state for unit in queue.reread().runnable] == ["done", "done"]


def test_gsd_checkpoints_wait_for_the_user(plan):
    second = '<task type="auto">\n  <name>Task 2'
    decision = '<task type="checkpoint:decision">\n<decision>Which name?</decision>\n</task>\n'
    look = '<task type="checkpoint:human-verify">\n<what-built>The till</what-built>\n</task>\n'
    example = '```xml\n<task type="auto">\n</task>\n```\n'
    queue = plan(plans.GSD.replace(second, example + decision + second).replace("</tasks>", look + "</tasks>"))
    assert [(unit.title, unit.tags, unit.needs) for unit in queue.runnable] == [
        ("Add double", (), ()),
        ("Add twice", ("decision",), ("1",)),
        ("The till", ("manual",), ("3",)),
    ]
    assert "Which name?" in queue.runnable[1].grounding


def test_a_gsd_plan_with_a_summary_is_done_and_one_that_it_needs_is_named(plan):
    text = plans.GSD.replace("[]", '["01-01"]')
    assert "depends on the plan 01-01" in plan(text, "a/01-02-PLAN.md").warnings[0]
    assert not plan(text, "a/01-02-PLAN.md", **{"01-01-SUMMARY": "Built."}).warnings
    assert {unit.state for unit in plan(plans.GSD, "a/01-01-PLAN.md").runnable} == {"done"}


def test_a_gsd_task_that_is_never_closed_is_refused(plan):
    with pytest.raises(UserError, match=r"plan\.md:12: this <task> is never closed"):
        plan(plans.GSD.replace("</task>", "", 1))


def test_steps_are_the_work_and_the_checklist_judges_it(plan):
    queue = plan(plans.STEP_HEADINGS)
    work, deploy = units(queue)
    assert (work.title, work.members, work.criteria) == ("Doubling", ("1", "2"), ("21 gives 42",))
    assert ("It wraps an integer" in work.text, "The café needs" in work.spec) == (True, True)
    assert (deploy.tags, len(queue.not_run)) == (("manual",), 1)
    assert queue.tick(work, "done")
    assert queue.path.read_text() == plans.STEP_HEADINGS.replace("[ ] 21", "[x] 21")
    assert [unit.state for unit in queue.reread().runnable] == ["done", "open"]


def test_steps_without_any_box_are_marked_in_their_headings(plan):
    text = "## Reading\n### Step 1: Add a\n### Step 2: Add b\n## Writing\n### Step 3: Add c\n"
    text += "## Verification\n1. Gives c\n"
    queue = plan(text)
    reading, writing = queue.runnable
    assert (reading.members, writing.needs, writing.criteria) == (("1", "2"), ("reading",), ("Gives c",))
    assert queue.tick(reading, "done")
    assert queue.path.read_text() == text.replace("Add a", "Add a (done)").replace("Add b", "Add b (done)")
    assert [unit.state for unit in queue.reread().runnable] == ["done", "open"]
    assert queue.tick(reading, "open")
    assert queue.path.read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        "## Step 1\n- [ ] Add a\n## Step 2\n- [ ] Add b\n",
        "## Step 1: Log in\n## Step 2: Pay\n## Tasks\n- [ ] Add a\n- [ ] Add b\n",
    ],
)
def test_where_boxes_are_the_work_step_headings_change_nothing(plan, text):
    assert [unit.title for unit in plan(text).runnable] == ["Add a", "Add b"]


def test_a_conductor_phase_is_one_unit_and_its_manual_verification_is_parked(plan):
    queue = plan(plans.CONDUCTOR, spec="Integers only.")
    doubling, by_hand, names = units(queue)
    assert (doubling.id, doubling.title, len(doubling.members)) == ("phase-1", "Doubling", 2)
    assert ("Pin down" in doubling.grounding, "Integers only" in doubling.spec) == (True, True)
    assert (by_hand.tags, by_hand.needs) == (("manual",), ("phase-1",))
    assert (len(names.members), names.needs) == (2, ("phase-1",))
    assert queue.tick(doubling, "done")
    assert queue.path.read_text() == plans.CONDUCTOR.replace("[ ]", "[x]", 3)


def test_a_phase_that_only_reproduces_a_fault_runs_with_its_fix(plan):
    text = "## Phase 1\n- [ ] Task: Create a reproduction test\n## Phase 2\n- [ ] Task: Fix the crash\n"
    assert [len(unit.members) for unit in plan(text, "conductor/tracks/crash/plan.md").runnable] == [2]


@pytest.mark.parametrize("top", ["", "sep=,\n", "Tickets of January,,\n\n"])
def test_the_open_rows_of_a_linear_export_are_the_tasks(plan, top):
    queue = plan(top + plans.LINEAR, "export.csv")
    double, twice = (unit for unit in queue.runnable if unit.state == "open")
    assert (double.id, twice.needs, twice.criteria) == ("AR-3", ("AR-3",), ("2 gives 4",))
    assert ('with "twice" as' in twice.grounding, twice.line) == (True, 6 + top.count("\n"))
    assert queue.not_run == ['Not run: "Add dual": the column "Canceled" is filled in.']
    assert queue.tick(twice, "done")
    assert queue.path.read_text() == top + plans.LINEAR.replace('"Todo"', '"Done"')


JIRA = """\
Summary,Issue key,Issue id,Issue Type,Status,Resolution,Labels,Labels,Parent,Status Category
Sums,AR-1,101,Epic,To Do,,,,,To Do
Add double,AR-2,102,Story,Selected,,,,101,To Do
Sign the form,AR-3,103,Task,To Do,,legal,manual,,To Do
Add dual,AR-4,104,Task,Closed,Won't Do,,,,Done
Export dual,AR-5,105,Sub-task,To Do,,,,104,To Do
Add duplex,AR-6,106,Task,Shipped,Done,,,,Done
Products,AR-7,107,Epic,To Do,,,,,To Do
Add twice,AR-8,108,Task,In Progress,,,,,In Progress
"""


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_jira_export(plan, delimiter):
    text = JIRA.replace(",", delimiter)
    queue = plan(text, "Jira.csv")
    assert [(unit.id, unit.tags) for unit in queue.runnable if unit.state == "open"] == [
        ("AR-2", ()),
        ("AR-3", ("manual",)),
    ]
    assert [item.id for item in queue.items if item.is_left_out] == ["AR-5", "AR-7", "AR-8"]
    assert queue.tick(queue.runnable[0], "done")
    assert queue.path.read_text() == text.replace("Selected", "Done").replace("To Do", "Done", 1)


@pytest.mark.parametrize(
    ("row", "problem"),
    [('A-1,"Add a,Todo', "not closed"), ("A-1,Add a, b,Todo", "more cells"), ("A-1,Add a", "lacks its id or")],
)
def test_a_row_that_cannot_be_read_is_named(plan, row, problem):
    with pytest.raises(UserError, match=rf"x\.csv:2: .*{problem}"):
        plan(f"ID,Title,Status\n{row}\n", "x.csv")
