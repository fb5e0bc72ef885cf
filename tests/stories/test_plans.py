"""Other tools' plans, run as they are."""

import json
import os

import pytest

from donegate.core.task import Item
from donegate.gate.hidden.intents import to_cover
from donegate.gate.hidden.reply import read_checks
from tests.support import task_files as plans
from tests.support.queues import PROJECT, builds, checks, function_build, function_checks, unit_test
from tests.support.repos import write_files

DOUBLES = 'python -c "from double import double; assert double(21) == 42"'


@pytest.fixture
def with_plan(make_queue):
    def make(files):
        queue = make_queue(files={**PROJECT, **files})
        queue.git("rm", "--quiet", "loop-tasks.md")
        queue.git("commit", "--quiet", "--message", "Keep only the plan")
        return queue

    return make


def covering(*labels):
    return function_checks(intents=[{"id": "I1", "text": "It doubles.", "covers": list(labels)}])


def test_a_spec_kit_plan_runs_to_its_end_with_the_manual_step_left_to_the_user(with_plan):
    tasks = "specs/001-arithmetic/tasks.md"
    queue = with_plan({tasks: plans.SPEC_KIT, "specs/001-arithmetic/spec.md": plans.SPEC})
    queue.honest("phase-2", "parse").honest("US2", "twice").honest("US1").script("US1", check_writer=covering("C1"))
    assert "T004, T005" in queue.donegate("run", "--dry-run").stdout

    result = queue.run()
    states = {id: row["state"] for id, row in result.rows.items()}
    assert states == {f"T00{n}": "blocked" if n == 6 else "done" for n in range(1, 10)}
    assert (result.returncode, queue.landed()) == (1, ["phase-2", "US1", "US2"])
    (prompt,) = queue.prompts("check-writer", "US1")
    assert "- C1: Given 21" in prompt
    assert "FR-001" in prompt
    assert not queue.calls(task="T006")
    assert queue.git("status", "--porcelain") == ""

    assert queue.donegate("accept", "T006").returncode == 0
    assert queue.read(tasks) == plans.SPEC_KIT.replace("[ ] T", "[x] T")
    again = queue.run()
    assert (again.returncode, again.rows["T005"]["proof"]) == (0, "proven")


def test_a_kiro_plan_runs_to_its_end(with_plan):
    tasks = ".kiro/specs/arithmetic/tasks.md"
    queue = with_plan({tasks: plans.KIRO, ".kiro/specs/arithmetic/requirements.md": plans.REQUIREMENTS})
    queue.honest("2").honest("4.1", "twice").honest("4.2", "dual")
    more = unit_test("from double import double", "self.assertEqual(double(0), 0)")
    queue.script(
        "2.3", check_writer=checks({}, no_proof="It only adds tests."), builder=builds({"tests/test_more.py": more})
    )
    result = queue.run()
    assert (result.returncode, queue.landed()) == (0, ["2", "4.1", "4.2", "2.3"])
    assert "SHALL return 42" in queue.prompts("check-writer", "2")[0]
    assert queue.git("show", f"HEAD:{tasks}") == plans.KIRO.replace("[ ]", "[x]").strip()


@pytest.mark.parametrize(
    ("file", "units", "told", "status"),
    [
        ("docs/stories/2.3.double.md", {"2.3": "double"}, "Use only integers", "Status: review"),
        ("PLAN.md", {"doubling": "double"}, "The café needs doubles", "[x] 21 gives 42"),
        ("tickets.csv", {"AR-3": "double", "AR-2": "twice"}, "Add double", "Add double,,Done"),
    ],
)
def test_a_plan_of_another_shape_lands_once_and_says_what_did_not_run(with_plan, file, units, told, status):
    queue = with_plan({file: plans.PLANS[file][1]})
    for id, name in units.items():
        intents = [{"id": "I1", "text": "It doubles.", "covers": ["C1", "C2"]}]
        queue.honest(id, name).script(id, check_writer=function_checks(name, intents=intents))
    assert "Not run: " in queue.donegate("run", file, "--dry-run").stdout
    queue.run(file)
    assert (queue.landed(), told in queue.prompts("builder")[0]) == (list(units), True)
    assert status in queue.git("show", f"HEAD:{file}")
    calls = len(queue.calls())
    assert any(note.startswith("Not run: ") for note in queue.run(file).json["notes"])
    assert len(queue.calls()) == calls


def test_a_story_whose_criteria_stay_uncovered_is_held_and_stays_parked_without_a_status_for_that(with_plan):
    queue = with_plan({"prd.json": plans.PRD})
    queue.script("US-002", check_writer=covering("C1"), builder=function_build())
    assert queue.run("--task", "US-002").rows["US-002"]["state"] == "held"
    assert "- C2: Negative numbers stay negative\n\n" in queue.prompts("check-writer")[1].split("came back")[1]
    calls = len(queue.calls())
    assert (queue.run("--task", "US-002").rows["US-002"]["state"], len(queue.calls())) == ("held", calls)
    assert queue.read("prd.json") == plans.PRD.removeprefix("\n")
    assert queue.donegate("accept", "US-002").returncode == 0
    assert json.loads(queue.git("show", "HEAD:prd.json"))["userStories"][1]["passes"] is True


def test_beads_without_an_export_are_built_closed_and_reported(with_plan, tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/bd": plans.BD})
    (tmp_path / "bin/bd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    queue = with_plan({".beads/.gitignore": "database\n"})
    write_files(queue.path, {".beads/database": plans.BEADS.splitlines()[-1] + "\n"})
    queue.honest("ar-4", "dual")
    assert (queue.run().returncode, '"closed"' in queue.read(".beads/database")) == (0, True)
    assert "Add dual" in queue.donegate("report").stdout
    assert "ar-4" in queue.donegate("status", "--json").stdout


def test_a_backlog_folder_is_ticked_and_committed(with_plan):
    one, two = "backlog/tasks/task-1 - One.md", "backlog/tasks/task-2 - Two.md"
    queue = with_plan({one: plans.backlog_task(1, "Add double"), two: plans.backlog_task(2, "Later", "In Progress")})
    queue.script("TASK-1", check_writer=covering("C1"), builder=function_build())
    assert queue.run().returncode == 0
    assert queue.git("show", "--name-only", "--format=").splitlines() == ["backlog/tasks-run.md", one]
    assert queue.read(one) == plans.backlog_task(1, "Add double", "Done")


def test_the_users_check_is_enough_and_its_script_is_not_the_builders_to_change(make_queue):
    script = f"#!/bin/sh\n{DOUBLES}\n"
    queue = make_queue("- [ ] T1 | Add double\n  > check: sh check.sh\n", {**PROJECT, "check.sh": script})
    queue.script(builder=[builds({"check.sh": "exit 0\n"}), function_build(also={"check.sh": script})])
    row = queue.run().rows["T1"]
    assert (row["proof"], row["rounds"], queue.calls("check-writer")) == ("proven", 2, [])
    assert "check.sh stays as it is" in queue.prompts("builder")[1].split("came back")[1]


def test_a_check_of_a_test_that_is_yet_to_be_written_is_not_left_to_the_builder(make_queue):
    queue = make_queue("- [ ] T1 | Add double\n  Evidence: `python -m unittest tests.test_double`\n")
    hollow = {"tests/test_double.py": unit_test("", "self.assertIsNotNone(self)")}
    queue.script(check_writer=function_checks(), builder=[function_build(body="n + 1", also=hollow), function_build()])
    row = queue.run().rows["T1"]
    assert (row["proof"], row["rounds"]) == ("proven", 2)
    assert "They rest on tests.test_double" in queue.prompts("check-writer")[0]


def test_a_check_that_passes_already_only_guards(make_queue):
    queue = make_queue("- [ ] T1 | Add double\n  > check: test ! -e junk.txt\n")
    queue.script(
        check_writer=function_checks(), builder=[function_build(also={"junk.txt": "x"}), builds({"junk.txt": None})]
    )
    assert (queue.run().rows["T1"]["rounds"], len(queue.calls("check-writer"))) == (2, 1)


@pytest.mark.parametrize(
    ("intents", "first", "second"),
    [
        ([{"text": "It works.", "covers": ["C1", "c2"]}], True, True),
        ([{"text": "21 gives 42, and negative numbers stay negative."}], True, True),
        ([{"text": "Doubling works."}, {"text": "The sign is kept."}], True, True),
        ([{"text": "Doubling works."}], False, True),
        ([{"text": "21 gives 42."}], False, False),
        ([{"text": "Doubling works.", "covers": "C1"}, {"text": "It is fast."}], False, False),
    ],
)
def test_which_replies_cover_the_criteria(intents, first, second):
    exempt = ("Typecheck passes", "All existing tests still pass.", "Verify in browser using the dev tools")
    criteria = to_cover(Item(id="T1", title="", criteria=("21 gives 42", "Negative numbers stay negative", *exempt)))
    listed = [{"id": f"I{n}", **intent} for n, intent in enumerate(intents)]
    reply = json.dumps({"intents": listed, "checks": [{"intent": intent["id"], "run": "x"} for intent in listed]})
    assert [not isinstance(read_checks(reply, criteria, is_first=f), str) for f in (True, False)] == [first, second]
