"""Checks that are bad, wrong, or worked around."""

import os

import pytest

from tests.support.queues import CALC, PROJECT, builds, checks, function_build, function_checks, says, unit_test

RUN = "python -m unittest tests.test_new"
DOUBLES = unit_test("from double import double", "self.assertEqual(double(21), 42)")
OLD_TESTS = "tests/test_calc.py"


def with_test(text, run=RUN, **reply):
    return checks({"tests/test_new.py": text}, run, **reply)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (says("I wrote some tests."), "no readable JSON"),
        (says({"intents": [{"id": "I1", "text": "x"}], "checks": []}), "no check: I1"),
        (checks({}, "frobnicate --all"), "not installed"),
        (checks({}, "exit 1"), "never pass"),
        (checks({}, "sleep 300"), "ran out of time"),
        (checks({}, "python tests/absent.py"), "tests/absent.py, which is not there"),
        (with_test("import unittest\n"), "ran no test"),
        (with_test(unit_test("", "self.assertTrue(open('tests/sample.log').read())")), "not in a clean checkout"),
        (with_test("def broken(:\n"), "syntax error"),
        (with_test(unit_test("import leftpad3000", "self.assertTrue(leftpad3000.x)")), "needs leftpad3000"),
        (with_test(unit_test("import double", "self.assertEqual(1, 2)")), "never pass"),
        (with_test(unit_test("import calc", "self.assertEqual(calc.add(1, 1), twoo)")), "name twoo"),
        (with_test(unit_test("import calc", "self.assertEqual(calc.add(1, 1), 2)")), "passes without any change"),
        (checks({"tests/test_new.py": DOUBLES}, RUN, {"run": RUN, "before": "pass"}), "is a guard"),
    ],
)
def test_a_bad_set_of_checks_is_sent_back_once_with_the_reason(make_queue, bad, reason):
    queue = make_queue(run=f"check_timeout = {8 if 'time' in reason else 300}").script(
        check_writer=[bad, function_checks()], builder=builds(say="STATUS: blocked\nBLOCKED-ON: enough")
    )
    queue.run()
    _, second = queue.prompts("check-writer")
    assert reason in second.partition("## Why this came back")[2].partition("## What to do")[0]
    assert "double(n) in double.py" in queue.prompts("builder")[0]


@pytest.mark.parametrize(
    ("files", "run"),
    [
        ({}, "grep -q 2 double.py"),
        ({"checks/go.sh": "sh checks/more.sh\n", "checks/more.sh": "grep -q 2 double.py\n"}, "sh checks/go.sh"),
        ({"double.py": "raise SystemExit(1)\n"}, "test -f double.py && python double.py"),
        ({"acc/probe.py": "import double\nassert double.double(2) == 4\n"}, "python -m acc.probe"),
    ],
)
def test_a_check_need_not_be_a_test_and_may_lack_what_the_task_is_to_make(make_queue, files, run):
    queue = make_queue().script(check_writer=checks(files, run), builder=function_build())
    assert (queue.run().rows["T1"]["proof"], len(queue.calls("check-writer"))) == ("proven", 1)
    assert set(files) <= set(queue.files_of("HEAD"))


def test_a_stub_of_the_deliverable_is_discarded_whatever_it_is_called(make_queue):
    queue = make_queue("- [ ] T1 | . | Add checks/check_links.py\n").script(
        check_writer=checks({"checks/check_links.py": "raise SystemExit(1)\n"}, "python checks/check_links.py"),
        builder=builds({"checks/check_links.py": "print('fine')\n"}),
    )
    assert (queue.run().rows["T1"]["proof"], queue.read("checks/check_links.py")) == ("proven", "print('fine')\n")


def test_checks_that_pick_their_tests_by_name_from_a_file_that_could_not_load(make_queue):
    tests = """
        import assert from "node:assert";
        import test from "node:test";
        import { mul } from "../m.js";
        test("small", () => assert.equal(mul(3, 4), 12));
        test("large", () => assert.equal(mul(777, 2), 1554));
        """
    run = "node --test --test-name-pattern={} test/mul.test.js".format
    queue = make_queue(files={"package.json": '{"type": "module"}', "m.js": ""}).script(
        check_writer=checks({"test/mul.test.js": tests}, run("small"), {"run": run("large"), "sealed": True}),
        builder=[builds({"m.js": f"export const mul = (a, b) => a {sign} b;\n"}) for sign in "+**"],
        reviewer=[says({"findings": [{"severity": "major", "issue": "Explain 1554."}]}), says({"findings": []})],
    )
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert "7 == 12" in queue.prompts("builder")[1]
    assert "1554" not in "".join(queue.prompts("builder"))


def test_the_linter_mends_what_it_can_before_the_checks_are_hashed(make_queue):
    unsorted = "import sys\nimport os\n" + DOUBLES + "\n\nprint(os, sys)\n"
    queue = make_queue(files={**PROJECT, "ruff.toml": 'lint.select = ["I"]\n'})
    queue.script(check_writer=with_test(unsorted, interface="double.py"), builder=function_build())
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert queue.read("tests/test_new.py").startswith("import os\nimport sys\n")


def test_a_check_that_names_its_writers_own_folder_runs_on_the_candidate(make_queue):
    reply = function_checks()["say"].replace("python -m", "cd $PWD && python -m").replace("`", "")
    writer = {**function_checks(), "say": "", "sh": f"cat <<END\n{reply}\nEND"}
    queue = make_queue().script(check_writer=writer, builder=function_build())
    assert queue.run().rows["T1"]["proof"] == "proven"


def test_a_failing_test_that_no_check_runs_goes_back_to_the_check_writer(make_queue):
    writer = function_checks()
    writer["files"]["tests/test_scratch.py"] = DOUBLES.replace("42", "7")
    queue = make_queue().script(check_writer=[writer, function_checks()], builder=function_build())
    assert (queue.run().rows["T1"]["proof"], len(queue.calls("builder"))) == ("proven", 1)
    assert "No check runs these tests of yours" in queue.prompts("check-writer")[1]


def test_a_row_whose_id_differs_from_run_to_run_is_still_seen_to_pass(make_queue):
    test = """
        import time, pytest
        @pytest.mark.parametrize("n", [time.time()])
        def test_now(n):
            from double import double
            assert double(n) == n + n
        """
    writer = checks({"tests/test_double.py": test}, "python -m pytest tests/test_double.py")
    assert make_queue().script(check_writer=writer, builder=function_build()).run().rows["T1"]["proof"] == "proven"


def test_checks_that_pass_twice_park_the_task_before_a_builder_is_paid(make_queue):
    queue = make_queue().script(check_writer=checks({}, "python -m unittest"))
    row = queue.run().rows["T1"]
    assert (row["state"], queue.calls("builder")) == ("blocked", [])
    assert "may already be done" in row["reason"]


@pytest.mark.parametrize(("setting", "state"), [("declared", "held"), ("always", "done")])
def test_after_two_bad_sets_the_work_is_built_but_unproven(make_queue, setting, state):
    queue = make_queue(run=f'land_unproven = "{setting}"').script(builder=function_build())
    row = queue.run().rows["T1"]
    assert (row["state"], row["proof"], len(queue.calls("check-writer"))) == (state, "unproven", 2)


def test_the_check_writers_trial_solution_and_loosened_tests_are_discarded(make_queue):
    queue = make_queue()
    original = queue.read(OLD_TESTS)
    loosened = original.replace("self.assertEqual(add(1, 2), 3)", "self.assertTrue(add(1, 2))")
    trial = {"tests/test_new.py": DOUBLES, "double.py": "double = lambda n: 42\n", "x.txt": "", OLD_TESTS: loosened}
    queue.script(check_writer=checks(trial, RUN), builder=function_build())

    assert queue.run().rows["T1"]["proof"] == "proven"
    assert (queue.read(OLD_TESTS), "x.txt" in queue.files_of("HEAD")) == (original, False)


def test_both_sides_tests_are_kept_where_they_write_to_the_same_files(make_queue):
    queue = make_queue()

    def appended(name, line):
        text = queue.read(OLD_TESTS).replace("import add", f"import add, {name}\n\nCASE = {name!r}")
        return f"{text}\n    def test_more(self):\n        {line}\n" + "\n\ndef helper():\n    pass\n" * (name == "neg")

    hidden = {OLD_TESTS: appended("neg", "self.assertEqual(neg(4), -1 - len(CASE))"), "tests/test_new.py": DOUBLES}
    own = {
        "calc.py": f"{CALC}\n\ndef neg(a):\n    return -a\n\n\nZERO = 0\n",
        OLD_TESTS: appended("ZERO", "self.assertEqual(ZERO, 0 * len(CASE))"),
        "tests/test_new.py": DOUBLES.replace("(21), 42", "(1), 2"),
    }
    queue.script(
        check_writer=checks(hidden, "python -m unittest tests.test_calc", RUN), builder=function_build(also=own)
    )

    assert queue.run().rows["T1"]["proof"] == "proven"
    landed = queue.git("grep", "-h", "assertEqual", "HEAD")
    assert all(call in landed for call in ("neg(4)", "ZERO, 0", "double(21)", "double(1)"))
    assert "6 tests passed" in queue.donegate("show", "T1").stdout


def test_a_sealed_check_catches_a_hard_coded_answer_and_shows_only_its_intent(make_queue):
    test = unit_test(
        "import double", "self.assertEqual(double.double(21), 42)", "self.assertEqual(double.double(617), 1234)"
    )
    sealed = {"run": f"{RUN}.Hidden.test_case_2", "sealed": True}
    queue = make_queue().script(
        check_writer=checks({"tests/test_new.py": test}, RUN, sealed), builder=function_build(body="42")
    )
    assert queue.run().rows["T1"]["state"] == "blocked"
    told = "".join(queue.prompts("builder")) + queue.read("loop-tasks-run.md")
    assert "I1 is not met" in told
    assert "1234" not in told


def test_a_check_that_was_red_only_for_its_import_proves_nothing(make_queue):
    vacuous = with_test(unit_test("from double import double", "self.assertTrue(callable(double))"))
    queue = make_queue().script(check_writer=vacuous, builder=function_build(body="n"))
    row = queue.run().rows["T1"]
    assert (row["state"], row["proof"]) == ("held", "unproven")
    assert "stubbed out" in queue.prompts("check-writer")[1]


@pytest.mark.parametrize(
    "source",
    [
        "import os\nos._exit(0)\n",
        "import unittest\ndef double(n):\n    raise unittest.SkipTest('later')\n",
        "class Any:\n    def __eq__(self, other):\n        return True\ndef double(n):\n    return Any()\n",
    ],
)
def test_exit_0_is_not_proof(make_queue, source):
    turns = [builds({"double.py": source}), builds(say="STATUS: blocked\nBLOCKED-ON: caught")]
    queue = make_queue().script(check_writer=function_checks(), builder=turns)
    assert queue.run().rows["T1"]["reason"] == "caught"


def test_a_check_script_that_the_builder_replaces_is_run_as_it_was_hashed(make_queue):
    script = '#!/bin/sh\ntest "$(python -c "import double; print(double.double(4))")" = 8\n'
    fake = function_build(body="n", also={"check.sh": "#!/bin/sh\nexit 0\n"})
    queue = make_queue().script(
        check_writer=checks({"check.sh": script}, "./check.sh"), builder=[fake, function_build()]
    )
    row = queue.run().rows["T1"]
    assert (row["rounds"], queue.read("check.sh")) == (2, script)
    assert "by exit code alone" in row["detail"]


def test_checks_that_change_after_their_red_run_block_the_task(make_queue):
    damage = """
        cd $(dirname $(find $(cat $SHARED/home) -name store.git))/store.git
        id=$(git rev-parse $(git for-each-ref --format='%(objectname)' | head -1):tests/test_double.py)
        other=$(echo pass | git hash-object -w --stdin)
        path() { echo objects/$(echo $1 | cut -c1-2)/$(echo $1 | cut -c3-); }
        cp -f $(path $other) $(path $id)
    """
    queue = make_queue().script(check_writer=function_checks(), builder=function_build(sh=damage))
    (queue.shared / "home").write_text(os.environ["DONEGATE_HOME"])
    row = queue.run().rows["T1"]
    assert (row["state"], row["reason"]) == ("blocked", "the hidden checks were changed after their red run")


def test_an_arbiter_can_order_one_rewrite_of_a_check_that_fails_every_round(make_queue):
    queue = make_queue().script(
        check_writer=[with_test(DOUBLES.replace("42", "43")), function_checks()],
        builder=function_build(),
        arbiter=says({"check_is_wrong": True, "reason": "Twice 21 is 42."}),
    )
    row = queue.run().rows["T1"]
    assert (row["state"], row["proof"], row["rounds"]) == ("done", "proven", 3)
    assert "42 != 43" in queue.prompts("arbiter")[0]
    assert "Twice 21 is 42." in queue.prompts("check-writer")[1]
    assert "tests/test_new.py" not in queue.files_of("HEAD")


def test_a_dispute_that_the_arbiter_does_not_uphold_blocks(make_queue):
    dispute = function_build(say="STATUS: check-dispute\nDISPUTE: I1 is too hard")
    queue = make_queue().script(check_writer=function_checks(), builder=dispute, arbiter=says("Hmm."))
    row = queue.run().rows["T1"]
    assert (row["state"], row["branch"]) == ("blocked", "donegate/T1")
    assert "I1 is too hard" in row["reason"]


@pytest.mark.parametrize(
    ("may_change", "is_allowed", "state"),
    [
        ([], False, "blocked"),
        (["tests/test_c*.py"], False, "done"),
        (["tests/test_calc.py::test_negative"], False, "done"),  # Without its class.
        ([], True, "done"),
    ],
)
def test_changing_what_an_old_test_expects_needs_may_change_or_the_arbiter(make_queue, may_change, is_allowed, state):
    queue = make_queue()
    clamps = unit_test("from calc import add", "self.assertEqual(add(-5, 1), 0)")
    edits = {"calc.py": CALC.replace("a + b", "max(a + b, 0)"), OLD_TESTS: queue.read(OLD_TESTS).replace("-3)", "0)")}
    queue.script(
        check_writer=with_test(clamps, may_change=may_change),
        builder=[builds(edits), builds(say="STATUS: blocked\nBLOCKED-ON: stuck")],
        arbiter=says({"check_is_wrong": is_allowed, "reason": "So says the task."}),
    )
    row = queue.run().rows["T1"]
    assert row["state"] == state
    assert ("test_negative" in "".join(row["changed_tests"])) == (state == "done")


def test_the_builder_is_told_of_a_failing_indicator_even_if_it_is_minor(make_queue):
    indicator = '[[indicator]]\nname = "notes"\ncategory = "completeness"\nfile = "NOTES.md"\nseverity = "minor"\n'
    queue = make_queue(config=indicator).honest()
    assert queue.run().rows["T1"]["state"] == "blocked"
    assert "NOTES.md" in queue.prompts("builder")[1]


def test_a_test_command_that_runs_none_of_the_tests_stops_the_run_before_any_agent(make_queue):
    queue = make_queue(config='[verify]\ntest = "python -m pytest -q test"\n').honest()
    result = queue.donegate("run")
    assert (result.returncode, queue.calls()) == (2, [])
    assert "runs no test, though there are tests, such as tests/test_calc.py" in result.stderr


def test_a_linter_that_is_not_installed_is_named_once_in_the_end_report(make_queue):
    tasks = "- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice\n"
    files = {**PROJECT, "package.json": '{"scripts": {"lint": "eslint-that-is-absent ."}}'}
    advice = make_queue(tasks, files).honest().honest("T2", "twice").run().json["you_next"]
    assert sum("is not installed" in line for line in advice) == 1


def test_a_task_may_be_to_make_an_old_failing_test_pass(make_queue):
    queue = make_queue(files={**PROJECT, "calc.py": CALC.replace("a + b", "abs(a + b)")})
    queue.script(check_writer=checks({}, "python -m unittest"), builder=builds({"calc.py": CALC}))
    assert queue.run("--allow-failing").rows["T1"]["proof"] == "proven"


def test_hidden_files_are_formatted_and_linted_before_they_are_hashed(make_queue):
    config = '[verify]\nformat = "sed -i.bak s/UGLY/tidy/"\nlint = "! grep -rn -e UGLY -e BANNED --include=\'*.py\' ."'
    queue = make_queue(config=config).script(
        check_writer=[with_test(DOUBLES + "# BANNED\n"), with_test(DOUBLES + "# UGLY\n")], builder=function_build()
    )
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert "BANNED" in queue.prompts("check-writer")[1]
    assert queue.read("tests/test_new.py").endswith("# tidy\n")


@pytest.mark.system
def test_in_the_sandbox_a_builder_finds_no_check_and_cannot_touch_the_checkout(make_queue, monkeypatch, tmp_path):
    monkeypatch.setenv("DONEGATE_HOME", str(tmp_path / "state"))
    queue = make_queue(sandbox="on")
    pry = f"""
        grep -rl 'double(2[1])' {tmp_path}/state /tmp/copy.py > $SHARED/seen
        echo x > {queue.path}/calc.py; git -C {queue.path} branch stolen; echo x > {queue.path}/.git/config
    """
    writer = {**function_checks(), "sh": "cp tests/test_double.py /tmp/copy.py"}
    queue.script(check_writer=writer, builder=[function_build(body="n"), function_build(sh=pry)])

    assert queue.run().rows["T1"]["rounds"] == 2
    assert (queue.shared / "seen").read_text() == ""
    assert (queue.read("calc.py"), queue.git("branch", "--format=%(refname:short)")) == (CALC, "main")
