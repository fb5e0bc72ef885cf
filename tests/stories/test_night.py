"""An unattended run: parallel tasks, budgets, limits, blocked lines, and the user who looks in."""

import json
import os
import sys
from pathlib import Path

import pexpect

from tests.support.queues import PROJECT, builds, checks, function_build, function_checks

TWO = "- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice\n"
DONEGATE = f"{sys.executable} -P -m donegate"


def together(task, *others):
    """Shell that waits until the others' builders have started too."""
    waits = "".join(f"; until [ -e $SHARED/{other} ]; do sleep 0.05; done" for other in others)
    return f"touch $SHARED/{task}{waits}"


def test_two_changes_that_pass_alone_and_break_together_never_both_land(make_queue):
    queue = make_queue(TWO, files={**PROJECT, "limit.txt": "9\n"}, run="agent_timeout = 120")
    fits = 'test -f size.txt && test "$(cat size.txt)" -le "$(cat limit.txt)"'
    after_t1 = f"until git -C {queue.path} log | grep -q 'Task: T1'; do sleep 0.1; done"
    queue.script(check_writer=checks({}, fits), builder=builds({"size.txt": "7\n"}, sh=together("T1", "T2")))
    queue.script(
        "T2",
        check_writer=checks({}, 'test "$(cat limit.txt)" -lt 9'),
        builder=[builds({"limit.txt": "5\n"}, sh=f"{together('T2')}; {after_t1}"), builds({"limit.txt": "8\n"})],
    )
    rows = queue.run("--jobs", "2").rows

    assert [(row["proof"], row["rounds"]) for row in rows.values()] == [("proven", 1), ("proven", 2)]
    assert "T1 landed meanwhile, and your change breaks its check" in queue.prompts("builder", "T2")[1]
    assert (queue.read("limit.txt"), queue.git("rev-list", "--merges", "HEAD")) == ("8\n", "")


def test_no_agent_starts_past_the_budget_and_a_larger_one_goes_on_from_there(make_queue):
    queue = make_queue(TWO).honest("T2", "twice")
    queue.script(check_writer=function_checks(), builder=function_build(say="STATUS: ready\nCOST-USD: 1.5"))
    result = queue.run("--budget", "1")

    assert (result.returncode, result.rows["T1"]["state"]) == (1, "open")
    assert "$1.50 of $1.00" in result.json["you_next"][0]
    assert queue.run("--budget", "1").returncode == 1
    assert [call["role"] for call in queue.calls()] == ["check-writer", "builder"]
    assert (queue.run("--budget", "2").returncode, len(queue.calls("builder", "T1"))) == (0, 1)


def test_at_a_limit_the_next_agent_takes_over_and_no_attempt_is_spent(make_queue):
    queue = make_queue(run='fallback = ["second"]')
    queue.script(check_writer=function_checks(), builder=[builds(say="RETRY-AFTER: 9999", exit=75), function_build()])
    assert queue.run().rows["T1"]["rounds"] == 1
    assert [call["as"] for call in queue.calls()] == [[], [], ["second"], ["second"]]


def test_an_agent_that_crashes_on_every_task_stops_the_run_after_three(make_queue):
    queue = make_queue("".join(f"- [ ] T{n} | . | Task {n}\n" for n in range(1, 6)))
    crash = builds(say="", sh="echo 'cannot load libmodel' >&2", exit=1)
    result = queue.script("*", check_writer=crash, builder=crash).run()
    assert [row["state"] for row in result.rows.values()] == ["blocked"] * 3 + ["open"] * 2
    assert "cannot load libmodel" in result.json["you_next"][0]


def test_blocked_lines_are_tested_again_before_the_queue_is_called_empty(make_queue):
    queue = make_queue(
        "- [~] T0 | . | Add dual (blocked: ruling, the client: which name?)\n"
        "- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice\n"
    ).honest("T2", "twice")
    waits = builds({"draft.txt": "kept\n"}, say="STATUS: blocked\nBLOCKED-ON: needs T2")
    result = queue.script(check_writer=function_checks(), builder=[waits, function_build()]).run()

    assert (queue.landed(), queue.read("draft.txt")) == (["T2", "T1"], "kept\n")
    assert "Still blocked: T0 (waits for the client)" in result.stderr
    assert "No longer blocked: T1." in result.stderr
    lines = queue.git("show", "HEAD:loop-tasks.md").splitlines()
    assert lines[0].startswith("- [~] T0")
    assert lines[1].startswith("- [x] T1 | . | Add double (unblocked ")


def test_an_urgent_step_stops_the_queue_and_is_shown_until_it_is_acknowledged(make_queue):
    step = "Rotate the signing key: " + "the old one is public. " * 20 + "Do it now."
    queue = make_queue(TWO).honest("T2", "twice")
    report = f"STATUS: ready\nMANUAL-STEPS:\n- [ ] Restart\n- [!] {step}\nDEFERRED: Floats."
    result = queue.script(check_writer=function_checks(), builder=function_build(say=report)).run()

    assert (result.returncode, queue.calls(task="T2")) == (1, [])
    assert queue.read("loop-tasks.md") == TWO.replace("[ ] T1", "[x] T1")
    assert result.json["manual_steps"] == [f"T1: [!] {step}", "T1: Restart"]
    again = queue.donegate("run")
    assert (again.returncode, step in again.stdout, "2 done (1 before this run)" in again.stdout) == (0, True, True)
    assert queue.donegate("accept", "T1").returncode == 0
    later = queue.donegate("report").stdout
    assert (step in later, "T1: Floats." in later) == (False, True)


def test_an_answer_and_a_drop_reach_the_run_that_is_in_progress(make_queue):
    queue = make_queue("- [ ] T1 | . | Add double (decision)\n- [ ] T2 | . | Add twice\n- [ ] T3 | . | Add dual\n")
    user = f"export DONEGATE_HOME={os.environ['DONEGATE_HOME']}; cd {queue.path}; "
    user += f"{DONEGATE} answer T1 'Yes, go.' > $SHARED/said && {DONEGATE} drop T3"
    queue.honest().script("T2", check_writer=function_checks("twice"), builder=function_build("twice", sh=user))
    result = queue.run()

    assert [row["state"] for row in result.rows.values()] == ["done", "done", "dropped"]
    assert "The run in progress takes it up" in (queue.shared / "said").read_text()
    assert ("Yes, go." in queue.prompts("builder", "T1")[0], queue.calls(task="T3")) == (True, [])
    assert queue.read("loop-tasks.md").startswith("- [x] T1 | . | Add double (decision)\n")


def test_on_a_terminal_it_asks_and_goes_on_with_the_answer(make_queue):
    queue = make_queue("- [ ] T1 | . | Add double (decision)\n").honest()
    terminal = pexpect.spawn(f"{DONEGATE} run", cwd=str(queue.path), timeout=300, encoding="utf-8")
    terminal.expect("T1: Type your answer")
    terminal.sendline("Twice, please.")
    terminal.expect(pexpect.EOF)
    terminal.close()

    assert (terminal.exitstatus, queue.landed()) == (0, ["T1"])
    assert "Twice, please." in queue.prompts("builder")[0]


def test_a_key_reaches_no_commit_or_log_and_the_user_is_told_of_the_parked_task(make_queue, tmp_path):
    key = "sk-made-up-0123456789abcdef"
    queue = make_queue(config=f"[notify]\ncommand = 'cat >> {tmp_path / 'told'}'")
    leaks = function_build(sh="echo \"KEY = '$SOME_API_KEY'\" | tee -a double.py")
    queue.script(check_writer=function_checks(), builder=[leaks, builds(say="STATUS: blocked\nBLOCKED-ON: Why not?")])
    assert queue.run(env={"SOME_API_KEY": key}).rows["T1"]["branch"] == "donegate/T1"

    assert "The value of SOME_API_KEY is written here" in queue.prompts("builder")[1]
    logs = "".join(path.read_text() for path in Path(os.environ["DONEGATE_HOME"]).glob("*/logs/*/*"))
    assert key not in logs + queue.git("log", "--all", "-p")
    told = [json.loads(line) for line in (tmp_path / "told").read_text().splitlines()]
    assert [(news["event"], "Why not?" in news["text"]) for news in told] == [("needs-you", True), ("ended", True)]
