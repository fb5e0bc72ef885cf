"""What follows a landing: pushes to real bare remotes, the real `gh` on loopback, notes, deploys and memory fixes."""

import os
import shlex
import subprocess
import sys

import pexpect
import pytest

from tests.support.github_server import GitHub
from tests.support.queues import PROJECT, function_build, function_checks

TWO = "- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice\n"
DEPLOY = "## Deploy\n\nRun `./deploy.sh`.\n"
DEPLOYS = '[rules]\ndeploy = "./deploy.sh"\n'
SCRIPT = "#!/bin/sh\necho ran >> ../deploys\necho Live at https://shop.invalid/v2\n"


def with_remote(queue, branch="main"):
    remote = queue.path.with_name("remote.git")
    queue.git("init", "-q", "--bare", "-b", "main", str(remote))
    queue.git("remote", "add", "origin", str(remote))
    queue.git("push", "-q", "origin", "main")
    queue.git("remote", "set-head", "origin", "main")
    queue.git("switch", "-q", "-C", branch)
    return queue


def on_remote(queue):
    rows = (row.split() for row in queue.git("ls-remote", "--refs", "origin").splitlines())
    return {ref.removeprefix("refs/heads/"): commit for commit, ref in rows}


def head(queue):
    return queue.git("rev-parse", "HEAD")


def deploys(queue):
    path = queue.path.with_name("deploys")
    return path.read_text().count("ran") if path.exists() else 0


def reporting(fields, name="double"):
    return {"check_writer": function_checks(name), "builder": function_build(name, say=f"STATUS: ready\n{fields}")}


def test_the_repositorys_rules_decide_the_push_the_commits_the_notes_and_the_deploy(make_queue):
    rules = "Push dev, a gate promotes main. Use Conventional Commits. Change notes are in French.\n\n" + DEPLOY
    files = {**PROJECT, "CLAUDE.md": rules, "deploy.sh": SCRIPT}
    config = DEPLOYS + 'push_branch = "dev"\n[deliver]\nnotes = "../notes"'
    queue = with_remote(make_queue(TWO, files, config=config), "dev")
    queue.git("config", "push.followTags", "true")
    queue.git("tag", "-a", "-m", "Private", "v0")
    queue.script("T1", **reporting("CHANGE-NOTE: On peut doubler.\nHOW-TO-TEST: 1. Saisir 21.\n  2. Lire 42."))
    queue.script("T2", **reporting("SUMMARY: Numbers can be taken twice.", "twice"))

    result = queue.donegate("run")

    assert result.returncode == 0
    assert "push dev to origin (donegate.toml)" in result.stderr
    assert on_remote(queue) == {"main": queue.start, "dev": head(queue)}
    assert queue.git("log", "--format=%s", "-2", "HEAD^").splitlines() == ["chore: add twice", "chore: add double"]
    first, second = sorted(queue.path.with_name("notes").iterdir())
    assert (first.name, second.name) == ("01-add-double.md", "02-add-twice.md")
    assert first.read_text().endswith("*\n\nOn peut doubler.\n\n---\n\n1. Saisir 21.\n2. Lire 42.\n")
    assert second.read_text().startswith("*Update delivered on ")
    assert "Numbers can be taken twice." in second.read_text()
    assert "French" in queue.prompts("builder", "T1")[0]
    assert "PUSH: pushed dev to origin" in queue.read("loop-tasks-run.md")
    assert "https://shop.invalid/v2" in result.stdout
    assert queue.donegate("run").returncode == 0
    assert deploys(queue) == 1
    assert "never push: main (CLAUDE.md:1)" in queue.donegate("doctor").stdout


def test_the_default_branch_waits_for_consent_and_a_rejected_push_is_never_forced(make_queue):
    files = {**PROJECT, "deploy.sh": SCRIPT}
    queue = with_remote(make_queue(TWO, files, config=DEPLOYS)).honest().honest("T2", "twice")

    result = queue.run("--task", "T1")
    assert (result.returncode, on_remote(queue), deploys(queue)) == (0, {"main": queue.start}, 0)
    assert "donegate push (the deploy follows it: ./deploy.sh)" in result.json["you_next"]

    theirs = queue.git("commit-tree", "-p", queue.start, "-m", "A colleague's", f"{queue.start}^{{tree}}")
    queue.git("push", "-q", str(queue.path.with_name("remote.git")), f"{theirs}:main")
    rejected = queue.donegate("push")
    assert (rejected.returncode, on_remote(queue), deploys(queue)) == (1, {"main": theirs}, 0)
    assert "origin/main has commits that yours lacks" in rejected.stdout
    assert "git pull --rebase" in rejected.stdout

    queue.git("pull", "-q", "--rebase", "origin", "main")
    done = {"pushed": True, "reason": None, "pull_request": None, "deployed": True, "warnings": [], "you_next": []}
    assert queue.donegate("push", "--json").json == done
    pushed = head(queue)
    assert (on_remote(queue), deploys(queue)) == ({"main": pushed}, 1)

    # That consent is used up. On a terminal the run asks for another, and a key pressed beforehand is none.
    terminal = pexpect.spawn(sys.executable, ["-m", "donegate", "run"], cwd=queue.path, timeout=300, encoding="utf-8")
    terminal.sendline("n")
    terminal.expect_exact("Push 2 commits of main to origin, and deploy with `./deploy.sh`? [y/N] ")
    assert on_remote(queue) == {"main": pushed}
    terminal.sendline("y")
    terminal.expect(pexpect.EOF)
    assert (terminal.wait(), on_remote(queue), deploys(queue)) == (0, {"main": head(queue)}, 2)
    assert "push with consent" in queue.donegate("doctor").stdout


def test_prose_permits_neither_a_push_nor_a_deploy(make_queue):
    files = {**PROJECT, "CLAUDE.md": f"Always push to `dev`.\n\n{DEPLOY}", "deploy.sh": SCRIPT}
    queue = with_remote(make_queue(TWO, files), "dev").honest().honest("T2", "twice")

    result = queue.run("--task", "T1")
    assert (result.returncode, on_remote(queue)) == (0, {"main": queue.start})
    assert "donegate push" in result.json["you_next"]
    assert result.json["you_next"][-1].endswith("CLAUDE.md:5 suggests: ./deploy.sh")

    assert queue.donegate("push").returncode == 0
    pushed = head(queue)
    queue.run()
    assert (on_remote(queue), deploys(queue)) == ({"main": queue.start, "dev": pushed}, 0)


def test_a_yes_lasts_for_one_branch_and_one_remote_and_a_ban_outranks_it(make_queue):
    queue = with_remote(make_queue(TWO), "topic").honest().honest("T2", "twice")

    def verdict():
        rows = queue.donegate("doctor", "--json").json["requirements"]
        return next(row["detail"] for row in rows if row["name"] == "push")

    arguments = ["-m", "donegate", "run", "--task", "T1"]
    terminal = pexpect.spawn(sys.executable, arguments, cwd=queue.path, timeout=300, encoding="utf-8")
    terminal.expect_exact("A yes also covers later runs on this branch. Push 2 commits of topic to origin? [y/N] ")
    terminal.sendline("y")
    terminal.expect_exact("git config --unset branch.topic.donegatePush")
    terminal.expect(pexpect.EOF)
    assert queue.run().returncode == 0
    assert (queue.landed(), on_remote(queue)["topic"]) == (["T1", "T2"], head(queue))

    changes = {
        "branch -m other": "branch -m topic",
        "switch -c other": "switch topic",
        "config remote.origin.pushurl ../elsewhere.git": "config --unset remote.origin.pushurl",
    }
    for change, undo in changes.items():
        queue.git(*change.split())
        assert verdict().startswith("push with consent")
        queue.git(*undo.split())
        assert verdict().startswith("push topic to origin (your yes")
    queue.write({"CLAUDE.md": "Never push."})
    assert verdict().startswith("no push")


def test_a_run_in_the_background_of_a_terminal_is_not_stopped_by_the_question(make_queue):
    queue = with_remote(make_queue(), "topic").honest()
    line = f"set -m; {shlex.quote(sys.executable)} -m donegate run & wait $!; echo ended with $?"
    terminal = pexpect.spawn("bash", ["-c", line], cwd=queue.path, timeout=300, encoding="utf-8")
    terminal.expect(r"ended with (\d+)")
    assert (terminal.match[1], queue.landed(), on_remote(queue)) == ("0", ["T1"], {"main": queue.start})


def test_a_detached_head_is_not_pushed_until_it_has_a_branch_and_a_ban_outranks_consent(make_queue):
    queue = with_remote(make_queue(files={**PROJECT, "CLAUDE.md": "Never push main.\n"}, run='push = "auto"')).honest()
    queue.git("switch", "-q", "--detach")

    result = queue.run()
    assert (result.returncode, on_remote(queue)) == (0, {"main": queue.start})
    assert "git switch -c BRANCH, then: donegate push" in result.json["you_next"]

    queue.git("switch", "-q", "-C", "main")
    refused = queue.donegate("push")
    assert (refused.returncode, on_remote(queue)) == (1, {"main": queue.start})
    assert "main is never pushed (CLAUDE.md:1)" in refused.stdout

    queue.git("switch", "-q", "-c", "topic")
    assert queue.donegate("push").returncode == 0
    assert on_remote(queue) == {"main": queue.start, "topic": head(queue)}


@pytest.mark.system
def test_a_run_opens_one_pull_request_with_its_receipts_and_moves_its_issues_to_review(make_queue):
    tasks = "- [ ] T1 | . | Add double (#7)\n- [ ] T2 | . | Add twice for @everyone - fixes #404\n"
    queue = with_remote(make_queue(tasks, config="[deliver]\npull_request = true")).honest().honest("T2", "twice")
    with GitHub() as github:
        github.issue(7)
        github.failure = 503
        down = queue.donegate("run", env=github.environment())
        assert down.returncode == 0
        assert "No pull request was opened: gh: Service Unavailable" in down.stdout

        github.failure = None
        result = queue.donegate("push", env=github.environment())
        assert queue.donegate("push", env=github.environment()).returncode == 0

    (pull,) = github.pulls
    first = queue.git("rev-parse", "HEAD~2")
    branch = f"donegate/run-{first[:7]}"
    assert on_remote(queue) == {"main": queue.start, branch: head(queue)}
    assert (pull["head"]["label"], pull["base"]["ref"]) == (f"acme:{branch}", "main")
    assert pull["title"] == "Add double (#7), and 1 more task"
    assert first in pull["body"]
    assert pull["body"].count("red → green  python -m unittest") == 2
    assert "```text\nT2  Add twice for @everyone\n" in pull["body"]
    assert github.labels(7) == ["in review"]
    assert pull["html_url"] in result.stdout
    assert "Warning: #404 was not moved to review: gh: Not Found" in result.stdout


def test_a_deploy_that_a_crash_cut_off_is_not_run_again_and_memory_is_fixed_only_on_request(make_queue):
    config = """
        [rules]
        deploy = "echo ran >> ../deploys; kill -9 $(cat ../pid)"
        [deliver]
        tracker = "echo >> ../tickets"
        """
    fixes = """MEMORY-FIX:
        - CLAUDE.md | only adds | adds and doubles
        - ~/notes.md | `a \\| b` | `a`
        - CLAUDE.md | Only Adds | triples
        - CLAUDE.md | calc | sums
        - calc.py | a + b | a - b
        - loop-tasks.md | Add double | Add nothing
        - the notes are stale"""
    memory = "calc only adds. Test calc.\r\n"
    queue = make_queue("- [ ] OPS-7 | . | Add double\n", {**PROJECT, "CLAUDE.md": memory.encode()}, config=config)
    queue.script("OPS-7", **reporting(fixes))
    notes = queue.path.joinpath(os.environ["HOME"], "notes.md")
    notes.write_text("Use a | b.\n")

    crashing = ["sh", "-c", 'echo $$ > ../pid; exec "$0" -m donegate run', sys.executable]
    assert subprocess.run(crashing, cwd=queue.path, capture_output=True).returncode == -9
    result = queue.run()
    assert (result.returncode, deploys(queue)) == (0, 1)
    assert any(action.startswith("The deploy was cut off") for action in result.json["you_next"])
    assert queue.path.with_name("tickets").read_text() == "review OPS-7\n"

    assert "1. CLAUDE.md (OPS-7): ready\n   - only adds\n   + adds and doubles" in queue.donegate("memory").stdout
    assert (queue.path / "CLAUDE.md").read_bytes() == memory.encode()
    applied = queue.donegate("memory", "--apply", "--json")
    assert applied.returncode == 1
    assert [fix["reason"] or fix["state"] for fix in applied.json["fixes"]] == [
        "applied",
        "applied",
        "the old text is not found",
        "the old text is there 2 times",
        *["that is no instruction or memory file"] * 2,
        "it is not written as file | old text | new text",
    ]
    assert (queue.path / "CLAUDE.md").read_bytes() == b"calc adds and doubles. Test calc.\r\n"
    assert (notes.read_text(), queue.git("diff", "--name-only")) == ("Use a.\n", "CLAUDE.md")


def test_blocked_lines_are_tested_again_before_the_queue_is_called_empty(make_queue):
    ruling = "- [~] T3 | . | Add thrice (blocked: needs T1; ruling, Dana: is it wanted?)\n"
    asks = {
        "check_writer": function_checks("half"),
        "builder": {"say": "STATUS: blocked\nBLOCKED-ON: Round (up | down)?"},
    }
    queue = make_queue(
        f"- [~] T2 | . | Add twice (blocked: needs T1)\n- [ ] T1 | . | Add double\n{ruling}- [ ] Add half\n"
    )
    queue.honest().honest("T2", "twice").script(queue.donegate("tasks", "--json").json["items"][-1]["id"], **asks)

    queue.run()

    reopened, _, kept, parked = queue.read("loop-tasks.md").splitlines(keepends=True)
    assert queue.landed() == ["T1", "T2"]
    assert reopened.startswith("- [x] T2 | . | Add twice (unblocked ")
    assert reopened.endswith(": T1 is done)\n")
    assert (kept, parked) == (ruling, "- [~] Add half (blocked: ruling, you: Round (up down)?)\n")
    assert queue.git("status", "--porcelain") == ""
