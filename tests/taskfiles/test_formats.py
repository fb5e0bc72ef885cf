import json
from pathlib import Path

import pytest

from donegate.errors import UserError
from donegate.taskfiles.contents import MAX_BYTES
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.queue import Queue
from tests.support import task_files as plans
from tests.support.repos import write_files
from tests.support.task_files import PLANS, backlog_task


def by_id(queue):
    return {item.id: item for item in queue.items}


def units(queue):
    return {task.item.id: task.item for task in queue.tasks(Path.cwd())}


@pytest.mark.parametrize("place", PLANS)
def test_a_format_is_told_from_its_content_and_found_in_its_place(plan, tmp_path, place):
    format, text = PLANS[place]
    assert plan(text, "elsewhere/copy.txt").format == plan(text, place).format == format
    if format == "csv":
        return  # It has no usual place.
    found = Queue.find(None, tmp_path)
    assert (found.format, found.path) == (format, tmp_path / place.removesuffix("/task-1 - Add-double.md"))


def test_the_place_decides_what_the_content_leaves_open_and_the_option_decides_all(plan):
    assert plan(plans.OPENSPEC, ".kiro/specs/x/tasks.md").format == "kiro"
    assert plan(plans.KIRO, "openspec/changes/x/tasks.md").format == "openspec"
    assert plan(plans.KIRO, "specs/x/tasks.md").format == "kiro"
    assert plan("- [ ] Add double\n", "specs/x/tasks.md").format == "spec-kit"
    assert plan("- [ ] T001 | . | Add double\n", "specs/x/tasks.md").format == "loop"
    assert plan(plans.KIRO, "loop-tasks.md").format == "loop"
    assert plan(plans.KIRO, format="plain").reread().format == "plain"


def test_several_plans_are_listed_and_archives_are_not(plan, tmp_path):
    plan(plans.OPENSPEC, "openspec/changes/archive/2026-01-01-old/tasks.md")
    plan("Nothing to do.\n", "TODO.md")
    with pytest.raises(UserError, match="no such file here"):
        Queue.find(None, tmp_path)
    plan(plans.SPEC_KIT.replace("[ ]", "[x]"), "specs/001-done/tasks.md")
    plan(plans.PRD, "prd.json")
    with pytest.raises(UserError) as raised:
        Queue.find(None, tmp_path)
    assert str(raised.value).splitlines()[1:] == [
        "  prd.json  ralph-prd, 3 of 3 tasks open",
        "  specs/001-done/tasks.md  spec-kit, 0 of 9 tasks open",
    ]
    assert Queue.find(None, tmp_path, "ralph-prd").name == "prd.json"
    assert Queue.find("specs/001-done", tmp_path).name == "specs/001-done/tasks.md"
    plan("- [ ] Add double\n", "loop-tasks.md")
    assert Queue.find(None, tmp_path).name == "loop-tasks.md"


def test_spec_kit(plan):
    queue = plan(plans.SPEC_KIT, "specs/001/tasks.md", spec=plans.SPEC)
    items = by_id(queue)
    assert (items["T004"].title, items["T004"].tags) == (
        "Contract test for double in tests/test_double.py",
        ("parallel", "story: US1"),
    )
    assert items["T005"].needs == ("T003", "T004")
    assert queue.items[-1].role == "note"
    assert "checklist beside the tasks" in queue.items[-1].reason
    story = units(queue)["US1"]
    assert story.criteria == ("Given 21, When it is doubled, Then the result is 42",)
    assert "FR-001" in story.spec
    assert "A second name" not in story.spec


def test_kiro(plan):
    queue = plan(plans.KIRO, "tasks.md", requirements=plans.REQUIREMENTS)
    assert [(i.id, i.role, i.parent, i.needs, i.tags) for i in queue.items if i.id[0] in "24"] == [
        ("2", "group", None, (), ()),
        ("2.1", "task", "2", (), ()),
        ("2.2", "task", "2", (), ()),
        ("2.3", "task", "2", (), ("optional",)),
        ("4", "group", None, (), ()),
        ("4.1", "task", "4", (), ("parallel",)),
        ("4.2", "task", "4", ("2.2",), ("parallel",)),
    ]
    doubling, twice = units(queue)["2"], units(queue)["4.1"]
    assert "Keep it pure" in doubling.grounding
    assert [word in doubling.spec for word in ("clerk", "one module", "return 42", "refuse")] == [True] * 3 + [False]
    assert [word in twice.spec for word in ("offer twice", "clerk")] == [True, False]


@pytest.mark.parametrize("box", ["[ ]* 2.3", "[ ]\\* 2.3", "[ ] 2.3*", "[ ] 2.3 (Optional)"])
def test_optional_marks(plan, box):
    assert by_id(plan(plans.KIRO.replace("[ ]* 2.3", box)))["2.3"].tags == ("optional",)


def test_a_number_is_an_id_unless_it_is_part_of_the_sentence(plan):
    queue = plan("- [ ] 1. Add a\n- [ ] 2 Add b\n- [ ] **3. Add c**\n- [ ] 10 retries are the default\n")
    assert [item.id[:2] for item in queue.items] == ["1", "2", "3", "t-"]


def test_a_change_to_the_spec_keeps_the_keys(plan, tmp_path):
    before = plan(plans.SPEC_KIT, "tasks.md", spec=plans.SPEC).tasks(tmp_path)
    after = plan(plans.SPEC_KIT, "tasks.md", spec=plans.SPEC.replace("42", "43")).tasks(tmp_path)
    assert before != after
    assert [task.key for task in before] == [task.key for task in after]


def test_openspec_counts_every_box_as_a_task(plan):
    queue = plan(plans.OPENSPEC, "tasks.md", proposal="Why: the till needs it.")
    assert [item.role for item in queue.items].count("task") == 5
    assert "the till needs it" in units(queue)["1"].spec
    assert [unit.id for unit in queue.select("2.2")] == ["2.2.1"]


def test_a_stray_fence_is_warned_about_with_each_box_that_it_swallows(plan):
    queue = plan(plans.OPENSPEC.replace("## 2.", "```\n## 2."))
    assert [warning.split(":")[1] for warning in queue.warnings] == ["7", "9", "10", "11"]


def test_priorities_order_a_fix_plan(plan):
    queue = plan(plans.FIX_PLAN)
    assert [(unit.title, unit.needs, unit.checks) for unit in queue.runnable if unit.state == "open"] == [
        ("Fix the crash on empty input", (), ('python -m calc ""',)),
        ("Add a café banner", (), ()),
    ]


def test_a_task_heading_runs_with_its_steps_but_the_manual_one(plan):
    queue = plan(plans.STEPS)
    first, manual, second = units(queue).values()
    assert (first.id, first.title, first.criteria, "an example" in first.grounding) == ("1", "Double", (), True)
    assert "Double numbers" in first.spec
    assert (manual.tags, second.needs, second.criteria) == (("manual",), ("1",), ("twice(2) is 4",))
    assert queue.tick(first, "blocked")
    assert [item.state for item in queue.reread().items[:5]] == ["blocked", "blocked", "done", "open", "blocked"]
    assert queue.tick(first, "done")
    assert queue.reread().runnable[0].state == "done"


def test_a_plan_without_boxes_runs_and_is_left_as_it_is(plan):
    text = "# Plan\n\n### Task 1: Double ✅\n\nDo it.\n\n### Task 2: Twice\n\n**Step 1:** Do it.\n"
    queue = plan(text)
    assert [(unit.id, unit.state) for unit in queue.runnable] == [("1", "done"), ("2", "open")]
    assert (queue.marks_blocked, queue.tick(queue.runnable[1], "done")) == (False, True)
    assert queue.path.read_text() == text


@pytest.mark.parametrize("key", ["userStories", "stories"])
def test_prd(plan, key):
    queue = plan(plans.PRD.replace("userStories", key))
    assert [(unit.id, unit.needs) for unit in queue.runnable] == [
        ("US-002", ()),
        ("US-003", ()),
        ("US-001", ("US-003",)),
    ]
    assert len(queue.runnable[0].criteria) == 3
    assert '"US-002"' in plans.PRD.splitlines()[by_id(queue)["US-002"].line - 1]
    assert not queue.marks_blocked
    assert queue.tick(queue.runnable[1], "done")
    assert '{\n      "passes": true,\n      "id": "US-003",' in queue.path.read_text()


@pytest.mark.parametrize("text", [plans.TASKMASTER, json.dumps({"tasks": plans.TASKS})])
def test_taskmaster(plan, text):
    queue = plan(text)
    assert [(i.id, i.role, i.state, i.needs) for i in queue.items] == [
        ("1", "task", "open", ()),
        ("2", "group", "other", ("1",)),
        ("2.1", "task", "done", ()),
        ("2.2", "task", "open", ("2.1",)),
        ("2.3", "task", "open", ()),
        ("3", "task", "done", ()),
        ("3.1", "note", "open", ()),
        ("4", "task", "other", ()),
    ]
    assert "3.1 does not run, since 3 is done" in queue.warnings[0]
    low, high = (unit for unit in queue.runnable if unit.state == "open")
    assert ("Try 21." in low.grounding, high.members, high.needs) == (True, ("2.1", "2.2", "2.3"), ("1",))
    assert queue.tick(high, "done")
    assert {item.state for item in queue.reread().items if item.id[0] == "2"} == {"done"}


def test_only_the_current_tag_runs(plan, tmp_path):
    text = json.dumps({"master": {"tasks": plans.TASKS[:1]}, "next": {"tasks": [{**plans.TASKS[0], "title": "Next"}]}})
    write_files(tmp_path, {".taskmaster/state.json": '{"currentTag": "next"}'})
    queue = plan(text, ".taskmaster/tasks/tasks.json")
    assert [(item.id, item.role) for item in queue.items] == [("master/1", "note"), ("1", "task")]
    assert "use-tag master" in queue.warnings[0]
    assert queue.tick(queue.runnable[0], "done")
    assert [item.state for item in queue.reread().items] == ["open", "done"]


def test_beads(plan):
    queue = plan(plans.BEADS)
    assert [(unit.id, unit.needs) for unit in queue.runnable] == [("ar-4", ()), ("ar-2", ()), ("ar-3", ("ar-2",))]
    assert queue.runnable[1].criteria == ("21 gives 42", "0 gives 0")
    assert queue.tick(queue.runnable[1], "done")
    assert queue.path.read_text() == plans.BEADS.replace('"open"', '"closed"', 2)


def test_reopening_a_backlog_subtask_opens_its_blocked_parent_too(tmp_path):
    parent = "---\nid: task-1\ntitle: All\nstatus: Blocked\n---\n"
    child = backlog_task("1.1", "Part", "To Do", "parent_task_id: task-1")
    write_files(tmp_path / "backlog/tasks", {"task-1 - All.md": parent, "task-1.1 - Part.md": child})
    queue = Queue.find(tmp_path / "backlog", tmp_path)
    (unit,) = queue.runnable
    assert unit.state == "blocked"
    assert queue.tick(unit, "open")
    assert queue.reread().runnable[0].state == "open"


@pytest.mark.parametrize("repo", ["~nobody-of-this-name/app", "x" * 300])
def test_a_folder_that_cannot_exist_is_named_with_its_line(plan, tmp_path, repo):
    queue = plan(f"- [ ] T1 | {repo} | Fix it\n")
    with pytest.raises(UserError, match=r"plan\.md:1: T1 is for"):
        queue.folder_of(queue.items[0], tmp_path)


def test_a_backlog_is_a_folder_with_its_own_statuses_and_drifting_prefixes(plan, tmp_path):
    files = {
        "config.yml": 'statuses: ["Inbox", "Doing", "Shipped"]\n',
        "tasks/back-10 - Ten.md": backlog_task(
            10, "Ten", "Inbox", "dependencies:\n  - back-2\n  - task-01\npriority: high"
        ),
        "tasks/task-2 - Two.md": backlog_task(2, "It''s: two", '"Inbox"', "reporter: @nobody\ndependencies: []"),
        "tasks/task-3 - Three.md": backlog_task(3, "Three", "Shipped"),
        "tasks/task-4 - Notes.md": "Only notes.\n",
        "completed/task-1 - One.md": backlog_task(1, "One", "Shipped"),
    }
    write_files(tmp_path / "backlog", files)
    queue = Queue.find("backlog", tmp_path)
    assert [(unit.id, unit.title, unit.state, unit.needs) for unit in queue.runnable] == [
        ("TASK-2", "It's: two", "open", ()),
        ("TASK-10", "Ten", "open", ("TASK-2",)),
        ("TASK-3", "Three", "done", ()),
    ]
    (warning,) = queue.warnings
    assert warning.startswith("backlog/tasks/task-4 - Notes.md:1:")
    assert (queue.runnable[0].criteria, queue.marks_blocked) == (("21 gives 42",), False)
    two = (tmp_path / "backlog/tasks/task-2 - Two.md").rename(tmp_path / "backlog/tasks/task-2 - Renamed.md")
    assert queue.tick(queue.runnable[0], "done")
    assert two.read_text() == files["tasks/task-2 - Two.md"].replace("Inbox", "Shipped")
    alone = Queue.find("backlog/tasks/back-10 - Ten.md", tmp_path)
    assert (alone.runnable[0].needs, alone.log) == ((), tmp_path / "backlog/tasks-run.md")


def test_a_duplicate_or_an_absent_need_is_a_warning_and_that_task_waits(plan):
    queue = plan("- [ ] 1. Add a\n- [ ] 1. Add b\n- [ ] 2. Add c\n  - _Depends: 9_\n")
    assert [item.id for item in queue.items] == ["1", "1-2", "2"]
    assert [warning.split(", ")[0] for warning in queue.warnings] == [
        "plan.md:2: duplicate id 1",
        "plan.md:3: 2 needs 9",
    ]
    assert "9" in queue.runnable[2].needs
    assert queue.tick(queue.runnable[1], "done")
    assert [item.state for item in queue.reread().items] == ["open", "done", "open"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tasks": [\n{"title": "a"},\n]}', "comma stands before"),
        ('{"tasks": [\n<<<<<<< HEAD\n]}', "x.json:2: this is not valid JSON: it has a merge conflict"),
        ('# Plan\n{"tasks": []}', "no comments, titles"),
        ('{"tasks": [{"title": "a', "ends in the middle"),
        ('{"name": "a package"}', "holds no Task Master"),
        ("[" * 100_000, "nest over 40 deep"),
    ],
    ids=range(6),
)
def test_json_that_cannot_be_read_says_why(plan, text, message):
    with pytest.raises(UserError, match=message):
        plan(text, "x.json")


def test_limits(plan):
    with pytest.raises(UserError, match="limit of 4 MB"):
        plan("x" * (MAX_BYTES + 1))
    phase = "## Phase {}\n" + "".join(f"- [ ] Add thing {n}\n" for n in range(1100))
    with pytest.raises(UserError, match="too many needs"):
        plan(phase.format(1) + phase.format(2)).tasks(Path.cwd())


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("  > check: test -f a && echo `date`", ["test -f a && echo `date`"]),
        ("  > **Check:** `make x`", ["make x"]),
        ("  - **Evidence:** `pytest -k a` and `./b.sh` pass", ["pytest -k a", "./b.sh"]),
        ("Add it. Evidence: `go test ./...`.", ["go test ./..."]),
        ("  > Check: that the page loads", []),
        ("  Evidence: `src/calc.py:12`", []),
        ("  Evidence: `grep TODO calc.py` finds nothing", []),
        ("  ```\n  > check: true\n  ```", []),
    ],
)
def test_evidence(line, commands):
    assert list(commands_in(line)) == commands
