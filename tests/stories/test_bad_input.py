"""Exit 2 names the cause and the fix, and changes nothing."""

import os

import pytest

from tests.support.queues import PROJECT, unit_test


@pytest.mark.parametrize(
    ("files", "args", "said"),
    [
        ({"loop-tasks.md": "- [ ] T1 | . | A\n- [ ] T1 | . | B\n"}, [], ["loop-tasks.md:2", "T1"]),
        ({"loop-tasks.md": "- [ ] T1 | . | A - needs T2\n- [ ] T2 | . | B - needs T1\n"}, [], ["loop-tasks.md:", "T2"]),
        ({"loop-tasks.md": "- [ ] T1 | . | A\n- [ ] T2 | . | B - needs T11\n"}, [], ["loop-tasks.md:2", "mean T1?"]),
        ({}, ["--task", "T11"], ["loop-tasks.md", "no task T11", "mean T1?"]),
        ({}, ["T11"], ["no task T11"]),
        ({"loop-tasks.md": None}, [], ["loop-tasks.md", "Create it"]),
        ({}, ["other.md"], ["other.md", "no such file"]),
        ({"loop-tasks.md": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0"}, [], ["loop-tasks.md:", "binary"]),
        ({"loop-tasks.md": "- [ ] T1 | ../nowhere | A\n"}, [], ["loop-tasks.md:1", "no folder"]),
        ({"donegate.toml": "[run]\n\nagnet = 'x'\n"}, [], ["donegate.toml:3", "agent"]),
        ({"donegate.toml": "[[indicator]]\nname = 'x'\nrnu = 'true'\n"}, [], ["donegate.toml", "run"]),
        ({"donegate.toml": ""}, [], ["No agent found", "npm install"]),
    ],
)
def test_bad_input(make_queue, files, args, said):
    queue = make_queue()
    queue.write(files)
    before = queue.git("status", "--porcelain")
    result = queue.run(*args)
    assert result.returncode == 2
    assert all(words in result.stderr for words in said), result.stderr
    assert (queue.git("status", "--porcelain"), queue.calls()) == (before, [])


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ('test = "no-such-runner"', "cannot run"),
        ('test = "python -m no_such_runner"', "No module named"),
        ('lint = "no-such-linter"', "[verify] lint"),
        ('setup = "echo no network; exit 1"', "no network"),
    ],
)
def test_a_broken_set_up_is_found_before_any_agent_is_paid(make_queue, config, said):
    queue = make_queue(config=f"[verify]\n{config}").honest()
    result = queue.run()
    assert (result.returncode, queue.calls(), queue.git("status", "--porcelain")) == (2, [], "")
    assert said in result.stderr


def test_tests_that_need_an_ignored_file_get_it_or_stop_the_run(make_queue):
    needs = unit_test("from pathlib import Path", "self.assertIn('KEY', Path('.env').read_text())")
    queue = make_queue(files={**PROJECT, ".gitignore": ".env\n", "tests/test_env.py": needs}).honest()
    queue.write({".env": "KEY=1\n"})
    result = queue.run()
    assert (result.returncode, queue.calls()) == (2, [])
    assert ".worktreeinclude" in result.stderr

    queue.write({".worktreeinclude": ".env\n"})
    assert queue.run().rows["T1"]["state"] == "done"
    assert ".env" not in queue.files_of("HEAD")


def test_in_a_repository_with_no_commit(make_repo):
    repo = make_repo()
    repo.write({"loop-tasks.md": "- [ ] A task\n"})
    assert "no commit yet" in repo.donegate("run").stderr


def test_a_dry_run_shows_the_order_and_changes_nothing(make_queue):
    queue = make_queue("- [ ] T1 | . | A - needs T2\n- [ ] T2 | . | B\n- [~] T3 | . | C\n- [ ] T4 | . | D - needs T3\n")
    result = queue.run("--dry-run")
    assert (result.returncode, result.json["order"]) == (0, ["T2", "T1"])
    assert "T4 would wait: it needs T3." in queue.donegate("run", "--dry-run").stdout
    assert (os.listdir(os.environ["DONEGATE_HOME"]), queue.git("status", "--porcelain")) == ([], "")


@pytest.mark.parametrize(
    ("args", "said"), [(["run", "--jbos", "2"], "--jobs"), (["verfy"], "Did you mean verify?"), (["show"], "ID")]
)
def test_a_slip_on_the_command_line_is_json_too(make_repo, args, said):
    result = make_repo().donegate(*args, "--json")
    assert (result.returncode, said in result.json["error"], said in result.stderr) == (2, True, True)


def test_a_decision_on_a_branch_without_the_task_file_says_so(make_queue):
    queue = make_queue("- [ ] T1 | . | Name it (decision)\n")
    queue.run()
    assert "Parked, until you decide" in queue.donegate("run", "--dry-run").stdout
    queue.git("switch", "-q", "--orphan", "other")
    assert "the task file of the last run, is not there" in queue.donegate("drop", "T1").stderr


def test_with_no_git_identity_the_run_says_whose_name_it_uses(make_queue):
    queue = make_queue().honest()
    queue.git("config", "--remove-section", "user")
    queue.git("config", "user.useConfigOnly", "true")
    assert "commits are made as donegate" in queue.run().stderr
    assert queue.git("log", "-1", "--format=%an") == "donegate"


def test_a_dry_run_foresees_the_blocked_lines_that_a_run_reopens(make_queue):
    queue = make_queue(
        "- [x] T0 | . | Old\n- [~] T3 | . | Add thrice (blocked: needs T1)\n- [ ] T1 | . | Add double\n"
        "- [~] T2 | . | Add twice (blocked: needs T0)\n- [~] T4 | . | Ask (blocked: ruling, Dana: which?)\n"
    )
    queue.honest().honest("T2", "twice").honest("T3", "thrice")
    order = queue.run("--dry-run").json["order"]
    assert queue.git("status", "--porcelain") == ""
    queue.run()
    assert order == queue.landed() == ["T1", "T2", "T3"]


@pytest.mark.parametrize("command", ["run", "run --dry-run", "run --json", "tasks --json", "report", "drop T1 --file"])
def test_a_file_in_which_no_task_is_found_does_not_pass_for_a_finished_one(make_queue, command):
    queue = make_queue()
    queue.write({"PLAN.md": "# Plan\n\n### First, add a\n\nText.\n\n### Then add b\n"})
    result = queue.donegate(*command.split(), "PLAN.md")
    assert (result.returncode, queue.calls()) == (2, [])
    assert "PLAN.md has no tasks" in result.stderr
    assert "run --plan" in result.stderr
    assert "donegate tasks PLAN.md --import" in result.stderr
