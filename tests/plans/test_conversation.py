import shutil
from pathlib import Path

import pytest

from donegate.errors import UserError
from donegate.plans import stages
from donegate.plans.answers import Answers, Unanswered
from donegate.plans.conversation import PlanningConversation, plan_file
from donegate.plans.document import SubtaskDocument
from donegate.plans.folder import SubtaskFolder
from donegate.plans.markdown import PlanMarkdown
from donegate.system.home import state_folder
from tests.support.plans import PLAN, SECTIONS
from tests.support.queues import says

GOAL = "Double a number"
DRAFTS = [says(SECTIONS[stage.name]) for stage in stages.STAGES]


@pytest.fixture
def queue(make_queue, monkeypatch):
    queue = make_queue()
    monkeypatch.chdir(queue.path)
    return queue


def talk(queue, answers):
    queue.write({"answers.txt": answers})
    folder = SubtaskFolder(queue.path)
    user = Answers.read(Path("answers.txt"), None)
    PlanningConversation(folder, plan_file(folder, GOAL), user, lambda _: None).lead(GOAL)
    return SubtaskDocument(PlanMarkdown.read(plan_file(folder, GOAL)))


def test_gates_send_drafts_back_and_a_parked_question_resumes(queue):
    vague = says(SECTIONS["acceptance"].replace("`python double.py 21`", "`grep double double.py`"))
    chooser = says(f"```markdown\n{SECTIONS['solution']}\n\n{SECTIONS['decisions']}\n```")
    meddler = {**says("## Questions\n- Who doubles?"), "files": {"calc.py": "broken"}}
    queue.script("plan", planner=[meddler, *DRAFTS[:2], chooser, vague, DRAFTS[3], *DRAFTS[3:]])
    first = "It is tedious\nClerks\nyes\nyes\nyes\n7\n"
    with pytest.raises(Unanswered, match="Which one"):
        talk(queue, first)
    assert "## Core Assumptions" in queue.read("plan_double-a-number.md")
    assert "Decisions" not in queue.read("plan_double-a-number.md")

    plan = talk(queue, first + "2\nclerks like pages\nalso negative numbers\nyes\nyes\n")
    assert "| Solution | A web page | A script | clerks like pages |" in plan.markdown.text
    assert (stages.first_open(plan), "status: ready" in plan.markdown.text) == (None, True)
    prompts = queue.prompts("planner")
    assert len(prompts) == 8
    assert "The user: Clerks" in prompts[1]
    assert "runs nothing that can fail" in prompts[5]
    assert "The user: also negative numbers" in prompts[6]
    assert queue.git("status", "--porcelain", "calc.py") == ""


def test_the_planners_concerns_are_passed_on(queue):
    queue.script("plan", planner=says("## Concerns\n- calc.py doubles already.\n\n## Questions\n- Who doubles?"))
    queue.write({"answers.txt": "It is tedious\n"})
    result = queue.donegate("plan", GOAL, "--answers", "answers.txt", "--json")
    assert (result.json["concerns"], result.json["question"]) == (["calc.py doubles already."], "Who doubles?")
    assert "calc.py doubles already." in result.stderr


def test_answers_by_phase_need_nobody_but_the_choice_stays_the_users(queue):
    queue.script("plan", planner=[says("## Questions\n1. Why?"), *DRAFTS])
    with pytest.raises(Unanswered, match="Which one"):
        talk(queue, "## Motivation\nIt is tedious.\n")
    plan = talk(queue, "## Motivation\nIt is tedious.\n## Solution\nA script, since it needs no server\n")
    assert "| A script | A web page | since it needs no server |" in plan.markdown.text


def test_a_planner_that_never_passes_the_gate_is_the_users_to_help(queue):
    queue.script("plan", planner=says("I would rather not."))
    queue.write({"answers.txt": "It is tedious\n"})
    result = queue.donegate("plan", GOAL, "--answers", "answers.txt", "--json")
    assert (result.returncode, result.json["phase"], len(queue.calls())) == (1, "motivation", 3)
    assert "does not pass" in result.json["question"]


def test_a_plan_splits_into_tasks_below_those_that_are_there(queue):
    more = (
        "### Phase 2: Its docs (needs nothing)\n- Say so\n\n### Phase 3: More (needs 1)\n- a\n\n### Phase 4: The script"
    )
    queue.write({"p.md": PLAN.replace("### Phase 2: The script", more)})
    assert [queue.donegate("plan", "p.md", "--split", "--json").json["tasks"] for _ in "12"] == [
        ["T2", "T3", "T4", "T5"]
    ] * 2
    listed = queue.donegate("tasks", "--json").json
    assert [(item["title"], item["needs"]) for item in listed["items"] if item["role"] == "task"] == [
        ("Add double", []),
        ("The function", []),
        ("Its docs", []),
        ("More", ["T2"]),
        ("The script", ["T2", "T3", "T4"]),
    ]
    assert [item["parent"] for item in listed["items"] if item["role"] == "criterion"] == ["T5"] * 3
    assert [item["checks"] for item in listed["items"] if item["checks"]] == [
        [
            "python -m py_compile double.py",
            'python -c "from double import double; print(double(4))"',
            "python double.py -3",
            "python double.py 21",
        ]
    ]
    assert (listed["warnings"], queue.calls()) == ([], [])


def test_a_check_that_must_fail_is_a_criterion_and_no_command_of_the_task(queue):
    queue.write(
        {"p.md": PLAN.replace("skipped, because there is one module", "`python double.py x` → Expected: exit 1")}
    )
    queue.donegate("plan", "p.md", "--split")
    assert "  - [ ] L3.1: `python double.py x` → Expected: exit 1\n" in queue.read("loop-tasks.md")
    assert "check: `python double.py x`" not in queue.read("loop-tasks.md")


def test_a_false_assumption_makes_no_task(queue):
    queue.write({"p.md": PLAN.replace("== 2", "== 3")})
    result = queue.donegate("plan", "p.md", "--split", "--json")
    assert (result.returncode, result.json["phase"], result.json["tasks"]) == (1, "assumptions", [])
    assert "Adding works" in result.json["problems"][0]
    assert queue.git("status", "--porcelain") == "?? p.md"


def test_it_plans_outside_git_and_keeps_what_a_draft_replaces(queue):
    mine = PLAN.replace("They get it wrong.", "One. Two. Three. My fourth sentence.")
    queue.write({"plan_double-a-number.md": mine})
    queue.script("plan", planner={**DRAFTS[0], "files": {"calc.py": "broken"}})
    shutil.rmtree(queue.path / ".git")
    (queue.path.parent / ".git").mkdir()
    assert talk(queue, "It is tedious\nyes\n").markdown.text == PLAN
    assert queue.read("claude_docs/reference/plan_double-a-number.before-1.md") == mine
    assert (queue.read("calc.py") == "broken", (queue.path / ".git").exists()) == (False, False)


def test_a_draft_that_never_settles_ends_an_unattended_conversation(queue):
    queue.script("plan", planner=[*DRAFTS[:2], says(SECTIONS["solution"] + "\n\n```python\nleft open")])
    with pytest.raises(UserError, match="solution was settled, and no longer passes"):
        talk(queue, "## Motivation\nIt is tedious.\n## Solution\nA script, since it needs no server\n")


def test_a_conversation_of_a_newer_version_is_refused(queue):
    queue.script("plan", planner=DRAFTS)
    with pytest.raises(Unanswered):
        talk(queue, "")
    (path,) = state_folder(queue.path).glob("plans/*.json")
    path.write_text('{"version": 2}')
    with pytest.raises(UserError, match="newer donegate"):
        talk(queue, "")


def test_phases_that_share_a_number_become_tasks_of_their_own(queue):
    queue.write({"p.md": "# P\n## Plan\n### Back\n- 1.1 a\n### Front\n- 1.2 b\n### Docs\n- 2.1 c\n"})
    assert queue.donegate("plan", "p.md", "--split", "--json").json["tasks"] == ["T2", "T3", "T4"]
    assert [item["needs"] for item in queue.donegate("tasks", "--json").json["items"]] == [[], [], ["T2"], ["T2", "T3"]]
