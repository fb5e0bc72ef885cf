import json

import pytest

from donegate.taskfiles.step_kinds import kind_of
from tests.support import task_files as plans


def shape(queue):
    return [(unit.id, " ".join(unit.members), " ".join(unit.needs)) for unit in queue.runnable]


def test_a_spec_kit_plan_runs_by_story_after_its_foundation(plan):
    queue = plan(plans.SPEC_KIT)
    assert shape(queue) == [
        ("phase-2", "T001 T002 T003", ""),
        ("US1", "T004 T005", "phase-2"),
        ("T006", "", "US1"),
        ("US2", "T007 T008 T009", "phase-2"),
    ]
    assert "manual" in queue.runnable[2].tags
    assert queue.select("t004") == queue.select("US1") == [queue.runnable[1]]
    assert (queue.runnable[1].implied, queue.runnable[3].implied) == ((), ("phase-2",))


@pytest.mark.parametrize(
    ("line", "needs"),
    [
        ("- **User Story 2 (P2)**: Depends on US1 AND the parser", "US1 phase-2"),
        ("- **User Story 2 (P2)**: Can start after Foundational (Phase 2) - May integrate with US1", "phase-2"),
        ("- **User Story 2**: does not depend on User Story 1", "phase-2"),
    ],
)
def test_stories_wait_for_each_other_only_where_the_prose_says_so(plan, line, needs):
    assert shape(plan(f"{plans.SPEC_KIT}\n## Dependencies\n\n{line}\n"))[-1][2] == needs


def test_a_phase_of_failing_tests_joins_the_phase_that_passes_them(plan):
    text = (
        "## Phase 3.2: Tests First (TDD)\n- [ ] T001 [P] Contract test POST /users\n- [ ] T002 Integration test login\n"
        "## Phase 3.3: Core\n- [ ] T003 Add the user model\n- [ ] T004 Add POST /users\n"
        "## Phase 3.4: More\n- [ ] T005 [P] Add logging\n- [ ] T006 [P] Add CORS\n- [ ] T007 Add limits\n"
    )
    assert shape(plan(text)) == [
        ("phase-3.3", "T001 T002 T003 T004", ""),
        ("T005", "", "phase-3.3"),
        ("T006", "", "phase-3.3"),
        ("T007", "", "T005 T006"),
    ]


def test_a_kiro_plan_joins_only_what_cannot_be_proven_alone_and_leaves_optional_steps_to_the_end(plan):
    assert shape(plan(plans.KIRO)) == [("2", "1 2.1 2.2 3", ""), ("4.1", "", "2"), ("4.2", "", "2"), ("2.3", "", "2")]


def test_what_verifies_a_deployment_is_not_ticked_with_the_code_before_it(plan):
    steps = ["Add a health route", "Deploy to production", "Post-deployment verification"]
    queue = plan("- [ ] 1. Ship\n" + "".join(f"  - [ ] 1.{n} {step}\n" for n, step in enumerate(steps, 1)))
    assert {unit.id: "manual" in unit.tags for unit in queue.runnable} == {"1.1": False, "1.2": True, "1.3": True}


def test_a_unit_under_a_numbered_subheading_has_that_number(plan):
    part = "### 2.{0} {1}\n- [ ] 2.{0}.1 Add the {1}\n- [ ] 2.{0}.2 Write tests for the {1}\n"
    queue = plan("## 2. Formats\n" + part.format(1, "reader") + part.format(2, "writer"))
    assert [(unit.id, unit.title) for unit in queue.runnable] == [("2.1", "reader"), ("2.2", "writer")]


@pytest.mark.parametrize(
    "dropped", ["~~T002~~ Out since May", "~~T002 [P] Add b~~", "T002 [P] ~~Add b~~ (not needed)", "T002 ~~Add b~~"]
)
def test_a_step_that_is_struck_out_is_not_built(plan, dropped):
    queue = plan(f"## Phase 1\n- [ ] T001 Add a\n- [ ] {dropped}\n- [ ] T003 ~~Add c~~ Add d\n")
    assert shape(queue) == [("T001", "", ""), ("T003", "", "T001")]
    assert (queue.items[1].state, queue.items[1].role) == ("open", "note")
    assert [line.rpartition('"')[2] for line in queue.not_run] == [": it is struck out."]


def test_what_stands_under_a_struck_out_box_goes_with_it(plan):
    queue = plan("### Task 1: Add a\n- [ ] Add b\n- [ ] ~~Add c~~\n  - [ ] Add d\n- [x] ~~Add e~~\n")
    assert [item.role for item in queue.items] == ["task", "criterion", "note", "note", "criterion"]


def test_a_heading_without_boxes_can_be_finished_or_struck_out(plan):
    text = "### Task 1: a\n**Status:** Complete\n### ~~Task 2: b~~\n### Task 3: c\nStatus: done by Friday\n"
    assert [item.state for item in plan(text).items] == ["done", "other", "open"]


def test_a_group_in_another_language_runs_whole(plan):
    assert shape(plan("- [ ] 1. 倍数\n  - [ ] 1.1 フォルダを作る\n  - [ ] 1.2 実装する\n")) == [("1", "1.1 1.2", "")]


def test_a_failing_test_finds_its_implementation_in_a_loose_list(plan):
    assert [(unit.title, len(unit.members), unit.needs, unit.tags) for unit in plan(plans.TODO).runnable] == [
        ("Add a manual override flag for the café", 0, (), ()),
        ("Implement the CSV export", 2, (), ()),
        ("Verify the export by hand", 0, (), ("manual",)),
    ]


def test_the_loop_format_joins_nothing(plan):
    queue = plan(plans.TODO + "- [ ] Sign the form (manual)\n", "loop-tasks.md")
    assert [(unit.members, unit.tags) for unit in queue.runnable] == [((), ())] * 4 + [((), ("manual",))]


def test_a_checkpoint_of_work_that_was_done_before_is_the_users_and_holds_nothing_up(plan):
    queue = plan("- [x] 1. Add a\n- [ ] 2. Checkpoint - Ensure all tests pass\n- [ ] 3. Add b\n")
    assert [(unit.tags, unit.needs) for unit in queue.runnable[1:]] == [(("manual",), ()), ((), ())]


STORIES = (
    "## Phase 1: User Story 1\n- [ ] T001 [US1] Add export\n## Phase 2: User Story 2\n- [ ] T002 [US2] Add import\n"
    "## Phase 3: Polish\n- [ ] T003 Run quickstart.md validation\n"
)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_a_closing_step_is_ticked_with_the_last_unit_before_it(plan, order):
    queue = plan(STORIES)
    first, last = (queue.runnable[index] for index in order)
    queue.tick(first, "done")
    queue.tick(last, "blocked")
    assert queue.reread().items[2].state == "open"
    assert [unit.id for unit in queue.reread().runnable][:2] == [unit.id for unit in queue.runnable]
    queue.tick(last, "done")
    assert queue.path.read_text() == STORIES.replace("[ ]", "[x]")


def test_a_feature_that_starts_with_verify_is_not_ticked_on_a_neighbours_check(plan):
    features = ["Confirm before deleting a file", "Verify the email address at signup"]
    text = "- [ ] {}Add export\n  > check: ./export\n- [ ] {}" + features[0] + "\n"
    loose = plan(text.format("", "") + f"- [ ] {features[1]}\n- [ ] Verify that the tests pass\n", "TODO.md")
    assert [(unit.title, len(unit.members)) for unit in loose.runnable][1:] == [(features[0], 0), (features[1], 2)]
    (unit,) = plan("## 1. Files\n" + text.format("1.1 ", "1.2 ")).runnable
    assert not unit.checks_cover


def test_a_cancelled_subtask_holds_up_neither_its_task_nor_what_needs_that(plan):
    subtasks = [{"id": 1, "title": "Add a", "status": "pending"}, {"id": 2, "title": "Add b", "status": "cancelled"}]
    tasks = [
        {"id": 1, "title": "One", "status": "pending", "subtasks": subtasks},
        {"id": 2, "title": "Two", "status": "pending", "dependencies": [1], "subtasks": subtasks[1:]},
    ]
    queue = plan(json.dumps({"tasks": tasks}), "tasks.json")
    assert shape(queue) == [("1.1", "", ""), ("2", "", "1.1")]
    queue.tick(queue.runnable[0], "done")
    assert [item.state for item in queue.reread().items] == ["done", "done", "other", "open", "other"]


def test_a_parked_task_of_a_plain_list_gets_no_words(plan):
    queue = plan("- [~] Add export\n", "TODO.md")
    assert not queue.set_clause(queue.items[0], "blocked: ruling, you: which format?")
    assert queue.path.read_text() == "- [~] Add export\n"


def test_a_checkpoint_of_preparation_goes_where_the_preparation_goes(plan):
    queue = plan("- [ ] 1. Set up the project\n- [ ] 2. Checkpoint\n- [ ] 3. Add export\n")
    assert shape(queue) == [("3", "1 2 3", "")]


def test_a_unit_that_would_need_itself_through_a_manual_step_is_taken_apart(plan):
    text = "- [ ] 1. Pay\n- [ ] 1.1 Add tests for it\n- [ ] 1.2 Get approval\n  - _Depends: 1.1_\n"
    queue = plan(f"{text}- [ ] 1.3 Add it\n  - _Depends: 1.2_\n- [ ] 2. Add b\n")
    assert shape(queue) == [("1.1", "", ""), ("1.2", "", "1.1"), ("1.3", "", "1.2 1.1"), ("2", "", "1.1")]


def test_ticking_a_unit_spares_what_is_done_and_closes_its_groups(plan, tmp_path):
    text = plans.KIRO.replace("[ ] 2.1", "[x] 2.1").replace("- [ ]* 2.3 Write property tests for double\n", "")
    queue = plan(text)
    (unit,) = queue.select("2.2")
    assert "Done already:\n- Write a failing test" in unit.grounding
    assert queue.tick(unit, "blocked")
    parked = queue.reread()
    assert [item.id for item in parked.items if item.state == "blocked"] == ["1", "2.2"]
    assert [task.key for task in parked.tasks(tmp_path)] == [task.key for task in queue.tasks(tmp_path)]
    assert parked.tick(parked.runnable[0], "open")
    assert queue.path.read_text() == text
    assert queue.tick(unit, "done")
    assert [item.id for item in queue.reread().items if item.state == "done"] == ["1", "2", "2.1", "2.2", "3"]


def test_a_step_that_was_not_built_with_its_unit_is_new_work_when_it_is_opened(plan, tmp_path):
    def key(text):
        return plan(text).tasks(tmp_path)[1].key

    assert key(plans.SPEC_KIT.replace("[ ] T004", "[x] T004")) != key(plans.SPEC_KIT)
    assert key(plans.SPEC_KIT.replace("[ ] T004", "[-] T004")) != key(plans.SPEC_KIT)


def test_a_parked_group_parks_its_steps_until_it_is_reopened(plan):
    queue = plan(plans.KIRO.replace("[ ] 4. ", "[~] 4. "))
    assert [unit.state for unit in queue.select("4")] == ["blocked", "blocked"]
    assert queue.tick(queue.select("4.1")[0], "open")
    assert queue.path.read_text() == plans.KIRO


@pytest.mark.parametrize(
    ("text", "covers"),
    [
        ("- [ ] T1 | a\n  > check: x y\n", True),
        ("- [ ] T1 | a\n  - [ ] b\n    > check: x y\n", True),
        ("- [ ] T1 | a\n  > check: x y\n  - [ ] b\n", False),
        ("- [ ] T001 [US1] Add a\n  > check: x y\n- [ ] T002 [US1] Create the folder\n", False),
        ("- [ ] T001 [US1] Add a\n  > check: x y\n- [ ] T002 [US1] Add b\n", False),
        ("- [ ] 1. Add a\n  > check: x y\n  - [ ] 1.1 Add b\n  - [ ] 1.2 Add c\n", True),
    ],
)
def test_the_users_checks_cover_a_unit_if_no_step_or_criterion_is_left_out(plan, text, covers):
    (unit,) = plan(f"## Phase 1\n{text}").runnable
    assert (unit.checks, unit.checks_cover) == (("x y",), covers)


@pytest.mark.parametrize(
    ("kind", "titles"),
    [
        ("manual", "Manual QA on staging;Verify the output by hand;Test it manually;Deploy to production;Open a PR"),
        ("manual", "Post-deployment verification;Verify the deployment;Run the production database migration"),
        ("manual", "Test on a Pixel 8 emulator (dark mode);Deploy and verify DNS;Go live (manual action required)"),
        ("build", "Post-deploy check script;Production deployment;Test on device rotation;Add post-release checks"),
        ("verify", "Verify the production build;Verify deployment manifests"),
        ("verify", "Checkpoint;Run `make test`;Step 5: Commit;Ensure all tests pass;Confirm that it builds"),
        ("test", "Write a failing test for X;Add unit tests for X;Contract test: X;Tests for X"),
        (
            "scaffold",
            "Create the folder;Create src/models/ directory;Install the dependencies;Initialize the Go project",
        ),
        ("build", "Add a manual override;Update the user manual;Allow users to sort manually;Get approval status"),
        ("build", "Create directory listing endpoint;Add test mode;Verify JWT signatures;Write tests and implement X"),
        ("build", "Check for manually edited files;Create PR template;Checkpoint the model;Add dependency injection"),
        ("build", "Manually added tags survive a sync"),
    ],
)
def test_kinds_of_steps(kind, titles):
    assert {title: kind_of(title) for title in titles.split(";")} == dict.fromkeys(titles.split(";"), kind)
