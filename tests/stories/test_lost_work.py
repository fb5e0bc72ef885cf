"""The user resets, reverts or rewrites a task's commit, before a run or in the middle of one."""

import pytest

from tests.support.queues import CALC, PROJECT, builds, function_build, function_checks
from tests.support.repos import Repo

CHAIN = "- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice - needs T1\n- [ ] T3 | . | Add dual - needs T2\n"
T1 = "$(git log --format=%H -1 --grep='Donegate-Task: T1')"
FILES = "double.py tests/test_double.py"


@pytest.fixture
def chain(make_queue):
    return make_queue(CHAIN).honest().honest("T2", "twice").honest("T3", "dual")


def sh(queue, line):
    queue.git("-c", f"alias.sh=!{line}", "sh")


def tick(queue, *ids):
    text = CHAIN
    for id in ids:
        text = text.replace(f"[ ] {id}", f"[x] {id}")
    queue.write({"loop-tasks.md": text})


@pytest.mark.parametrize(
    ("undo", "has_journal"),
    [
        (f"git revert --no-edit {T1}", True),
        (f"git revert --no-edit {T1}", False),
        (f"git rebase -q --onto {T1}^ {T1}", True),
        (f"git rebase -q --onto {T1}^ {T1}", False),
        (f"git revert -n {T1} && git commit -qm 'Not this'", True),
        (f"git revert --no-edit {T1} && git rebase -q --root --force-rebase --signoff", True),
    ],
)
def test_no_task_starts_above_work_that_is_gone_though_its_box_is_ticked(
    chain, tmp_path, monkeypatch, undo, has_journal
):
    chain.run("--task", "T1", "--task", "T2")
    sh(chain, undo)
    if not has_journal:
        monkeypatch.setenv("DONEGATE_HOME", str(tmp_path / "empty"))

    assert chain.run("--dry-run").json["order"] == []
    result = chain.run()
    assert (result.returncode, chain.calls(task="T3")) == (1, [])
    assert result.rows["T3"]["reason"] == "needs T1; the work of T1 is not on the branch"
    (advice,) = result.json["you_next"]
    assert advice.startswith("T3 cannot go on, since the work of T1 is not on the branch. Open the box of T1")
    assert chain.donegate("status", "--json").json["you_next"] == [advice]

    tick(chain, "T2")
    assert chain.run("--jobs", "2").returncode == 0
    assert [call["task"] for call in chain.calls("builder")][2:] == ["T1", "T3"]
    assert chain.landed()[-2:] == ["T1", "T3"]


@pytest.mark.parametrize(
    "rewrite",
    [
        "git reset -q --soft $START && git commit -qm Squashed",
        "git rebase -q --root --force-rebase --signoff",
        "git reset -q --hard HEAD~1 && sed -i.bak 's/2 . n/n + n/' double.py && git commit -qa --amend -m Mine",
        f"C={T1} && git revert --no-edit $C && git revert --no-edit HEAD",
        f"C={T1} && git revert --no-edit $C && git checkout $C -- {FILES} && git commit -qm Back",
        "mkdir lib && git mv double.py lib/ && git mv tests/test_double.py lib/ && git commit -qm Move",
        "git reset -q --soft $START && git commit -qm Squashed && git reflog expire --expire=now --all"
        " && git notes --ref=donegate prune && git gc -q --prune=now",
    ],
)
def test_honest_rewriting_holds_nothing_up(chain, rewrite):
    chain.run("T1")
    sh(chain, rewrite.replace("$START", chain.start))
    tick(chain, "T1")
    rows = chain.run("T2").rows
    assert (rows["T1"]["reason"], rows["T2"]["proof"], len(chain.calls("builder", "T1"))) == (None, "proven", 1)


def test_a_squash_counts_for_a_task_whose_lines_a_later_one_replaced(chain):
    chain.script(builder=function_build(also={"calc.py": CALC + "ONE = 1\nTWO = 2\n"}))
    chain.script("T2", builder=function_build("twice", also={"calc.py": CALC + "ONE = 1\nTWO = 1 + 1\n"}))
    chain.run("--task", "T1", "--task", "T2")
    sh(chain, f"git reset -q --soft {chain.start} && git commit -qm Squashed --date=2020-01-01")
    assert chain.run().rows["T3"]["proof"] == "proven"

    squash = chain.git("log", "-1", "--format=%H", "--grep=Squashed")
    sh(chain, f"git revert -n {squash}; git checkout HEAD -- 'loop-tasks*' && git commit -q --no-edit")
    assert [row["commit"] for row in chain.donegate("report", "--json").json["tasks"][:2]] == [None, None]


def test_a_later_task_may_take_away_what_an_earlier_one_added(make_queue):
    queue = make_queue(CHAIN).honest("T3", "dual")
    for task, text in (("T1", "A draft\n"), ("T2", None)):
        queue.script(task, check_writer=function_checks() | {"files": {}, "say": '{"no_proof": "Only docs."}'})
        queue.script(task, builder=builds({"docs/draft.md": text}))
    assert queue.run("--task", "T1", "--task", "T2").returncode == 0
    assert queue.run().rows["T3"]["proof"] == "proven"


def test_the_users_own_work_counts_by_their_tick_or_by_accept(chain):
    tick(chain, "T1")
    commit = chain.run("T2").rows["T2"]["commit"]
    chain.git("revert", "--no-edit", commit)
    chain.commit({"twice.py": "twice = (2).__mul__\n"})
    assert chain.run().rows["T3"]["state"] == "open"
    assert chain.donegate("accept", "T2", "--json").json["detail"] == "done by you"
    assert chain.run().rows["T3"]["proof"] == "proven"


@pytest.mark.parametrize("undo", [f"git revert --no-edit {T1}", f"git reset -q --keep {T1}^"])
def test_a_task_does_not_land_once_what_it_needs_is_gone_and_the_tick_is_taken_back(chain, undo):
    chain.script("T2", builder=[function_build("twice", sh=f"cd {chain.path} && {undo}")])
    result = chain.run()

    assert [row["state"] for row in result.rows.values()] == ["open"] * 3
    assert "twice.py" not in chain.files_of("HEAD")
    assert chain.read("loop-tasks.md") == chain.git("show", "HEAD:loop-tasks.md") + "\n" == CHAIN
    assert "loop-tasks-run.md" not in chain.files_of("HEAD")

    assert chain.run().returncode == 0
    assert [call["task"] for call in chain.calls("builder")] == ["T1", "T2", "T1", "T3"]
    assert chain.git("status", "--porcelain") == ""


def test_parked_work_is_not_accepted_onto_a_branch_that_lacks_what_it_needs(chain):
    chain.script("T2", builder=function_build("twice", say="STATUS: blocked\nBLOCKED-ON: Floats?")).run()
    sh(chain, f"git revert --no-edit {T1}")
    result = chain.donegate("accept", "T2")
    assert (result.returncode, "the work of T1 is not on the branch" in result.stderr) == (2, True)
    assert chain.donegate("report", "--json").json["tasks"][1]["state"] == "blocked"


def test_a_reset_between_landing_and_ticking_leaves_no_tick_and_no_entry(chain):
    chain.write({".git/hooks/post-merge": "#!/bin/sh\ngit reset -q --hard HEAD~1\n"})
    result = chain.run()
    assert (result.returncode, chain.calls(task="T2"), chain.git("status", "--porcelain")) == (1, [], "")
    assert chain.git("rev-parse", "HEAD") == chain.start


def test_a_branch_without_the_work_gets_no_tick_and_the_next_run_catches_up(chain):
    chain.script(builder=function_build(sh=f"cd {chain.path} && git switch -qc other"))
    result = chain.run()
    assert (chain.git("status", "--porcelain"), chain.git("rev-parse", "HEAD")) == ("", chain.start)
    assert result.json["you_next"] == ["git switch main, then: donegate run (it marks T1, T2, T3 in the task file)"]

    chain.git("switch", "-q", "main")
    calls = chain.calls()
    assert (chain.run().returncode, chain.calls(), chain.git("status", "--porcelain")) == (0, calls, "")
    assert chain.read("loop-tasks.md") == CHAIN.replace("[ ]", "[x]")


def test_a_group_is_opened_with_its_task(make_queue):
    tasks = "- [ ] G | . | Maths\n  - [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice - needs G\n"
    queue = make_queue(tasks).honest().honest("T2", "twice")
    queue.script("T2", builder=function_build("twice", sh=f"cd {queue.path} && git revert --no-edit {T1}")).run()
    assert queue.read("loop-tasks.md") == tasks


def test_it_holds_across_repositories(make_queue, tmp_path):
    queue = make_queue("- [ ] T1 | ../lib | Add double\n- [ ] T2 | . | Add twice - needs T1\n")
    library = Repo(tmp_path / "lib", PROJECT)
    queue.honest().honest("T2", "twice").run("T1")
    library.git("reset", "-q", "--hard", "HEAD~1")
    result = queue.run()
    assert (result.rows["T2"]["state"], queue.calls(task="T2")) == ("open", [])
    advised = result.json["you_next"][0].partition(f"git -C {library.path} cherry-pick ")[2][:10]
    library.git("cherry-pick", advised)
    assert queue.run().rows["T2"]["proof"] == "proven"


def test_a_plans_later_step_rests_on_the_earlier_ones(make_queue):
    queue = make_queue().honest("1", "double").honest("2", "twice")
    file = ".kiro/specs/maths/tasks.md"
    queue.commit({file: "# Implementation Plan\n\n- [ ] 1. Implement double\n- [ ] 2. Implement twice\n"})
    queue.git("revert", "--no-edit", queue.run(file, "--task", "1").rows["1"]["commit"])
    assert (queue.run(file).rows["2"]["state"], queue.calls(task="2")) == ("open", [])


REVERT, RESET = f"git revert --no-edit {T1}", f"git rebase -q --onto {T1}^ {T1}"
RENAME = "git mv loop-tasks.md todo.md && git commit -qm Rename"


@pytest.mark.parametrize(
    ("change", "has_journal"),
    [
        (f"{REVERT} && {RENAME}", True),
        (f"{RESET} && {RENAME}", False),
        (f"{REVERT} && mv loop-tasks.md todo.md", False),
        (f"{RESET} && sed 's/Add double/Add double now/' loop-tasks.md > todo.md && rm loop-tasks.md", True),
    ],
)
def test_renaming_the_task_file_hides_no_loss(chain, tmp_path, monkeypatch, change, has_journal):
    chain.run("T1")
    sh(chain, change)
    if not has_journal:
        monkeypatch.setenv("DONEGATE_HOME", str(tmp_path / "empty"))
    assert chain.run("todo.md").rows["T2"]["reason"] == "needs T1; the work of T1 is not on the branch"
    assert chain.donegate("accept", "T1", "--file", "todo.md").returncode == 0
    assert chain.run("todo.md", "--task", "T2").rows["T2"]["proof"] == "proven"


def test_nor_does_it_hold_up_what_rests_on_work_that_is_there(chain):
    commit = chain.run("T1").rows["T1"]["commit"]
    sh(chain, RENAME)
    rows = chain.run("todo.md", "--task", "T2").rows
    assert (rows["T1"]["commit"], rows["T2"]["proof"]) == (commit, "proven")


@pytest.mark.parametrize("undo", [REVERT, f"git rm -q {FILES} && git commit -qm 'Not this'"])
def test_lost_work_needs_the_user_even_if_nothing_rests_on_it(make_queue, undo):
    queue = make_queue().honest()
    queue.run()
    sh(queue, undo)
    report, board = queue.donegate("report").stdout, queue.donegate("status", "--json").json
    assert report.startswith("0 done, 1 needs you\n↶ 1 reverted or missing\n\n↶ T1")
    assert "T1 is ticked, but its work is not on the branch" in board["you_next"][0]
    assert (board["children"][0]["state"], queue.run().json["you_next"]) == ("blocked on operator", board["you_next"])

    queue.donegate("accept", "T1")
    assert "Nothing needs you" in queue.donegate("report").stdout


def test_the_advice_names_no_commit_that_git_has_pruned(chain):
    chain.run("T1")
    sh(chain, f"git reset -q --hard {chain.start} && git reflog expire --expire=now --all && git gc -q --prune=now")
    tick(chain, "T1")
    (advice,) = chain.run().json["you_next"]
    assert ("Open the box of T1" in advice, "cherry-pick" in advice) == (True, False)
