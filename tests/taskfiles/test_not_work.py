"""Words may only hold a task back, and the user is told when they do."""

import msgspec
import pytest

from donegate.errors import UserError
from donegate.github.records import Issue
from donegate.taskfiles.follow_ups import add_follow_up
from donegate.taskfiles.github import item_of


def titles(queue):
    return [unit.title for unit in queue.runnable]


@pytest.mark.parametrize("name", ["TODO.md", "loop-tasks.md"])
@pytest.mark.parametrize(
    "above",
    [
        "## Out of scope",
        "## 7. Non-goals",
        "## 🔮 Future work",
        "## Ideas for v2 (do not implement yet)",
        "## Open questions",
        "## Status legend",
        "## Phase 4: Caching (deferred)",
        "## Out of Scope for v1\n### Storage",
        "**Out of scope:**",
        "## More\nDo not build these yet.",
    ],
)
def test_boxes_that_are_no_work_are_listed_with_the_reason(plan, name, above):
    queue = plan(f"# Shop\n- [ ] Add export\n\n{above}\n\n- [ ] Drop the orders table\n  - [ ] And its index\n", name)
    assert titles(queue) == ["Add export"]
    (line,) = queue.not_run
    assert line.startswith('Not run: "Drop the orders table", "And its index": it stands under "')
    assert line.endswith("move it from there to run it.")


@pytest.mark.parametrize(
    "above",
    [
        "# Future work",
        "## Legend for the chart",
        "## Future payments",
        "## Deferred loading",
        "## Questions page",
        "## Out-of-scope variables",
        "## Email verification",
        "## Phase 4: Verification",
        "Do not build a cache for this.",
        "Out of scope:\n- Import\n\n## Export",
    ],
)
def test_the_same_words_may_head_work(plan, above):
    assert titles(plan(f"{above}\n\n- [ ] Add export\n")) == ["Add export"]


def test_a_legend_needs_no_heading(plan):
    assert titles(plan("- [ ] Not started\n- [~] In progress\n- [x] Done\n\n---\n- [ ] Add export\n")) == ["Add export"]


def test_what_is_out_of_scope_is_not_built_whatever_its_form(plan):
    assert titles(plan("## 1. Core\n- [ ] 1.1 Add a\n## 2. Out of scope\n- [ ] 2.1 Add b\n")) == ["Add a"]
    queue = plan("## Now\n### Task 1: Add a\n## Out of scope\n### Task 2: Add b\n### Task 3: Add c\n- [ ] Do it\n")
    assert [unit.state for unit in queue.runnable] == ["open", "other", "other"]


@pytest.mark.parametrize("label", ["#### Out of scope", "**Non-goals:**"])
def test_what_a_ticket_rules_out_is_no_criterion(plan, label):
    text = f"Acceptance criteria:\n- [ ] It counts posts\n- [ ] Pending\n\n{label}\n- [ ] A cache\n  - [ ] In Redis\n"
    issue = item_of(msgspec.convert({"number": 1, "title": "Add stats", "state": "open", "body": text}, Issue))
    (row,) = plan(f'ID,Title,Description,Status\nA-1,Add stats,"{text}",Todo\n', "linear.csv").runnable
    (section,) = plan(f"### Task 1: Add stats\n{text}".replace("Pending", "It is quick")).runnable
    assert issue.criteria == row.criteria == ("It counts posts", "Pending")
    assert section.criteria == ("It counts posts", "It is quick")
    assert "A cache" in row.grounding


BACKLOG = "---\nid: task-1\ntitle: Stats\nstatus: To Do\ndependencies: []\n---\n"
STORY = "# Story 1.1: Stats\n\nStatus: ready-for-dev\n\n## Tasks / Subtasks\n- [ ] Add it\n\n"


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("- [ ] T1 | Stats\n  - [ ] Counts\n\n  **Out of scope:**\n  - [ ] A cache\n- [ ] T2 | More\n", "loop"),
        ("- [ ] T1 | Stats\n\n  Non-goals:\n  - [ ] A cache\n\n  Done when:\n  - [ ] Counts\n", "loop"),
        ("- [ ] T1 | Stats\n  ```\n  # future\n  ```\n  - [ ] Counts\n", "loop"),
        ("- [ ] Stats\n  - Out of scope:\n    - [ ] A cache\n  - [ ] Counts\n", "plain"),
        ("### Step 1: Stats\n## Verification\n- Counts\n### Out of scope\nFor later:\n- A cache\n", "steps"),
        (f"{BACKLOG}## Acceptance Criteria\n- [ ] Counts\n### Out of scope\n- [ ] A cache\n", "backlog-md"),
        (f"{STORY}## Acceptance Criteria\n1. Counts\n### Out of scope\n- A cache\n", "bmad"),
        (
            '{"id": "a-1", "title": "Stats", "status": "open", "acceptance_criteria": "Counts\\nNon-goals:\\n- A"}',
            "beads",
        ),
    ],
)
def test_what_a_task_rules_out_is_no_criterion_in_any_format(plan, text, format):
    first, *others = plan(text, format=format).runnable
    assert first.criteria == ("Counts",)
    assert len(others) == text.count("T2")


def test_a_closing_checklist_is_told_to_the_agents_and_is_no_task(plan, tmp_path):
    queue = plan("- [ ] Add export\n## Definition of Done\n- [ ] Amounts have two decimals\n")
    (task,) = queue.tasks(tmp_path)
    assert ("two decimals" in task.item.spec, len(queue.not_run)) == (True, 1)


def test_a_follow_up_does_not_end_up_out_of_scope(plan):
    queue = plan("- [x] T1 | Add a\n## Out of scope\n- [ ] Add b\n", "loop-tasks.md")
    add_follow_up(queue.path, queue.items[0], "Zero is not handled", ".")
    assert [unit.id for unit in queue.reread().runnable] == ["T1", "T1-f1"]


def test_a_guess_from_wording_is_told_with_the_way_round_it(plan):
    text = "- [ ] Ask the customer for a rating after checkout\n- [ ] Deploy to production\n- [ ] Sign it (manual)\n"
    rating, deploy, sign, folder, export = plan(f"{text}- [ ] Create the folder\n- [ ] Add export\n").as_they_run
    assert (rating.tags, rating.reason, sign.reason) == ((), "", "")
    assert (deploy.tags, "donegate retry" in deploy.reason) == (("manual",), True)
    assert '"Create the folder" reads as preparation; give that a `> check:`' in folder.reason
    assert export.reason == f"it runs with {folder.id}"
    assert len(plan("- [ ] Create the folder\n  > check: test -d a\n- [ ] Add export\n").runnable) == 2


def test_words_in_a_title_neither_finish_a_task_nor_lift_the_order(plan):
    text = "### Task 1: Add a DONE column\n### Task 2: Show ✅ when paid\n### Task 3: Add a priority queue\n"
    queue = plan(f"{text}### Task 4: Add b - DONE\n")
    assert [(unit.state, unit.needs) for unit in queue.runnable][:3] == [
        ("open", ()),
        ("open", ("1",)),
        ("open", ("2",)),
    ]
    assert (queue.items[3].state, queue.items[3].reason) == ("done", 'it is marked "DONE"; remove that to run it')


TABLE = "| Task | Status |\n|---|---|\n| Add a | pending |\n| Add b | pending |\n\n"
PHASES = "## Schritt 1\nExport bauen.\n## Schritt 2\nImport bauen.\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plan.md", TABLE),
        ("plan.md", TABLE + "## Before release\n- [ ] All works\n"),
        ("plan.md", PHASES + "## Prüfung\n- [ ] Alles läuft\n"),
        ("plan.md", "## 1. Add a\n## 2. Add b\n## Verification\n- [ ] All works\n"),
        ("cards.csv", 'Card,Text\nA,"Old.\n\n- [ ] Drop the table\n"\n'),
        ("plan.yaml", "notes: |\n  - [ ] Drop the table\n"),
        ("plan.json", '{"steps": []}'),
        (".planning/phases/01-a/01-01-PLAN.md", "---\nphase: 01-a\n---\nAdd a.\n\n- [ ] All works\n"),
    ],
)
def test_a_file_that_cannot_be_read_with_confidence_names_the_import(plan, name, text):
    with pytest.raises(UserError, match=f"donegate tasks {name} --import"):
        plan(text, name).require_tasks()


@pytest.mark.parametrize(
    "text",
    [
        TABLE + "- [ ] Add a\n- [ ] Add b\n- [ ] Add c\n",
        PHASES + "## Tasks\n- [ ] Add a\n",
        PHASES + "## Liste\n- [x] Add a\n- [ ] Add b\n",
        "## Phase 1\n- [ ] Add a\n## Phase 2\nTo be planned.\n",
    ],
)
def test_an_honest_list_is_not_doubted(plan, text):
    assert "Add a" in [item.title for item in plan(text).items]


def test_naming_the_format_settles_a_doubt(plan):
    assert titles(plan(PHASES + "## Liste\n- [ ] Add a\n", format="plain")) == ["Add a"]
