"""What the roles can say besides their verdict, and the calls that this saves."""

import json
import textwrap

from tests.support.queues import (
    CALC,
    PROJECT,
    builds,
    checks,
    function_build,
    function_checks,
    says,
    unit_test,
)

NOTHING = says({"findings": []})
RUN = "python -m unittest tests.test_double"


def finding(issue, severity="major", **more):
    return {"severity": severity, "location": "double.py:1", "issue": issue, "remediation": "Mend it.", **more}


def roles(queue):
    return [call["role"] for call in queue.calls()]


def double_test(*bodies):
    return {"tests/test_double.py": unit_test("from double import double", *bodies)}


def test_concerns_reach_the_user_and_become_tasks(make_queue):
    queue = make_queue()
    premise = "The task's 21 was never wrong. Check: `touch ran` (manual) - needs T1 | <b>x</b>"
    report = "STATUS: ready\nCONCERNS:\n- Floats are left as they are.\n- I chose a new module.\nSUMMARY: Built."
    review = {"findings": [finding("It has no docstring.", "minor")], "concerns": "Nothing calls it."}
    queue.script(
        check_writer=function_checks(concerns=[premise]), builder=function_build(say=report), reviewer=says(review)
    )
    result = queue.run()
    concerns = [premise, "Floats are left as they are.", "I chose a new module.", "Nothing calls it."]
    assert result.rows["T1"]["concerns"] == concerns
    assert result.rows["T1"]["open_findings"] == ["double.py:1: It has no docstring. Mend it."]
    assert "never wrong" not in queue.prompts("builder")[0] + (queue.path / "loop-tasks-run.md").read_text()
    assert "4 concerns · 1 open finding" in queue.donegate("report").stdout
    for command in (["report"], ["show", "T1"], ["status"]):
        assert "Nothing calls it." in queue.donegate(*command).stdout

    assert "T1-f1 is added" in queue.donegate("tasks", "--add", "T1:1").stdout
    added = queue.donegate("tasks", "--json").json["items"][-1]
    assert premise in added["grounding"]
    assert (added["state"], added["checks"], added["needs"], added["tags"]) == ("open", [], [], [])
    assert "a task already" in queue.donegate("tasks", "--add", "T1:1").stderr
    assert "It has T1:1" in queue.donegate("tasks", "--add", "T1:9").stderr
    report = queue.donegate("report", "--json").json
    assert [point["label"] for point in report["open_points"]] == ["T1:2", "T1:3", "T1:4", "T1:5"]
    assert "donegate tasks --add T1:2" in report["you_next"][-1]

    assert "It has no docstring." in queue.donegate("accept", "T1").stdout
    assert queue.donegate("report", "--json").json["you_next"] == ["donegate run"]


def test_a_follow_up_leaves_another_tools_file_alone(make_queue):
    stories = {"userStories": [{"id": "US-1", "title": "Add double", "passes": False}]}
    queue = make_queue(files={**PROJECT, "prd.json": json.dumps(stories)})
    queue.script("US-1", check_writer=function_checks(concerns=["Triple is missing too."]), builder=function_build())
    queue.run("prd.json")
    before = (queue.path / "prd.json").read_text()
    assert "donegate run follow-ups.md" in queue.donegate("tasks", "--add", "US-1:1").stdout
    assert (queue.path / "prd.json").read_text() == before
    assert "Triple" in queue.donegate("tasks", "follow-ups.md", "--json").json["items"][0]["title"]
    assert queue.donegate("report", "--json").json["open_points"] == []


def test_the_builder_writes_the_message_and_a_repair_keeps_it(make_queue):
    queue = make_queue()
    report = (
        "STATUS: ready\nCOMMIT: `Double numbers`\n  Callers did it by hand.\n  Signed-off-by: A <a@b.c>\nPLAN: Add."
    )
    repair = function_build(say="STATUS: ready\nCOMMIT: 1a2b3c4 (not pushed)")
    queue.script(check_writer=function_checks(), builder=[function_build(body="n", say=report), repair])
    message = queue.git("log", "-1", "--format=%B", queue.run().rows["T1"]["commit"])
    assert message.startswith("Double numbers\n\nCallers did it by hand.\n\nDonegate-Task: T1")
    assert "Its plan: Add." in queue.prompts("builder")[1]


def test_narrow_intents_go_back_to_their_writer(make_queue):
    queue = make_queue()
    wider = checks(
        double_test("self.assertEqual(double(21), 42)", "self.assertEqual(double(-4), -8)"), RUN, interface="double"
    )
    queue.script(
        check_writer=[function_checks(), wider],
        builder=[function_build(body="2 * abs(n)"), function_build()],
        reviewer=[says({"findings": [finding("Negative numbers are not covered.", about="intents")]}), NOTHING],
    )
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert roles(queue) == ["check-writer", "builder", "reviewer"] * 2
    assert "Negative numbers are not covered." in queue.prompts("check-writer")[1]


def test_a_finding_about_a_check_costs_no_builder(make_queue):
    queue = make_queue()
    mended = checks({}, RUN, interface="double", sh="sed -i.old s/Hidden/Double/ tests/test_double.py; rm tests/*.old")
    misnamed = finding("The class is misnamed.", location="tests/test_double.py:6")
    compare = '{ sh "$TMPDIR/on-base" ls; echo now; ls; } > $SHARED/seen'
    queue.script(
        check_writer=[function_checks(), mended],
        builder=function_build(),
        reviewer=[says({"findings": [misnamed]}), {**NOTHING, "sh": compare}],
    )
    row = queue.run().rows["T1"]
    assert (row["proof"], row["rounds"]) == ("proven", 1)
    assert roles(queue) == ["check-writer", "builder", "reviewer", "check-writer", "reviewer"]
    assert "class Double" in queue.git("show", "HEAD:tests/test_double.py")
    before, now = (queue.shared / "seen").read_text().split("now")
    assert ("calc.py" in before, "double.py" in before, "double.py" in now) == (True, False, True)


def test_a_review_reaches_the_builder_whole_but_for_hidden_inputs(make_queue):
    queue = make_queue(files={**PROJECT, "README.md": "It needs Python 3.10.\n"})
    files = double_test("self.assertEqual(double(7351), 14702, 'since 3.10')  # Not on 3.9")
    issue = "It breaks on Python 3.9 and Python 3.10, as for 7351 in tests/test_double.py. " + "More. " * 500 + "End."
    queue.script(
        check_writer=checks(files, {"run": RUN, "sealed": True}, interface="double"),
        builder=function_build(),
        reviewer=[says({"findings": [finding(issue)]}), NOTHING],
    )
    queue.run()
    assert issue.replace("7351", "<check>").replace("tests/test_double.py", "<check>") in queue.prompts("builder")[1]


def test_evidence_is_kept_with_the_receipt_and_can_be_run_again(make_queue):
    queue = make_queue()
    files = double_test("self.assertEqual(double(21), 42)")
    files["tests/test_docs.py"] = unit_test("import glob", "self.assertEqual(glob.glob('*.rst'), ['double.rst'])")
    apart = {"intent": "I2", "run": "python -m unittest tests.test_docs", "evidence_only": True}
    queue.script(
        check_writer=checks(files, RUN, apart, interface="double"),
        builder=[function_build(), function_build(also={"double.rst": "Twice.\n"})],
    )
    row = queue.run().rows["T1"]
    assert (row["proof"], row["rounds"]) == ("proven", 2)
    assert {"tests/test_docs.py", "tests/test_double.py"} & {*queue.files_of("HEAD")} == {"tests/test_double.py"}
    verified = queue.donegate("verify", f"{queue.start}..{row['commit']}", "--json").json
    assert any("test_docs" in test for test in verified["proving_tests"])


def test_a_speed_task_is_timed_against_its_base(make_queue):
    slow = "import time\n\n\ndef add(a, b):\n    time.sleep(0.4)\n    return a + b\n"
    queue = make_queue("- [ ] T1 | . | Make add fast\n", files={**PROJECT, "calc.py": slow})
    # Its name is a word of the task, which a module that the builder is to write could be too.
    bench = {"fast.py": "from calc import add\n\nassert add(1, 2) == 3\n"}
    queue.script(
        check_writer=checks(bench, {"run": "python -S fast.py", "faster": 1.5}),
        builder=[builds({"calc.py": slow.replace("a + b", "b + a")}), builds({"calc.py": CALC})],
    )
    row = queue.run().rows["T1"]
    assert "It has to be 1.5 times as fast." in queue.prompts("builder")[1]
    assert row["checks"] == 1
    assert "fast.py" not in queue.files_of(row["commit"])


def test_a_refactor_has_guards_with_no_intent(make_queue):
    queue = make_queue("- [ ] T1 | . | Tidy add\n")
    guard = {"tests/test_text.py": unit_test("from calc import add", "self.assertEqual(add('a', 'b'), 'ab')")}
    listed = {"intent": None, "run": "python -m unittest tests.test_text", "before": "pass"}
    reply = {"intents": [{"id": "I1", "text": "It is tidy."}], "checks": [listed], "no_proof": "A refactor."}
    report = "COMPLETION_CHECKLIST:\n[x] I1 tidy\nSTATUS: ready"
    queue.script(
        check_writer={"files": guard, **says(reply)},
        builder=[builds({"calc.py": CALC.replace("a + b", body)}, report) for body in ("b + a", "(a + b)")],
    )
    row = queue.run().rows["T1"]
    assert (row["state"], row["proof"], row["rounds"], len(queue.calls("builder"))) == ("done", "unproven", 2, 2)


def test_entries_at_one_place_in_a_changelog_merge_without_a_call(make_queue):
    log = "# Changes\n\n{}\n\n## 1.0\n\n- First.\n"
    queue = make_queue(files={**PROJECT, "CHANGELOG.md": log.format("Nothing yet.")})
    (queue.shared / "users").write_text(log.format("- The user's."))
    meanwhile = f"cd {queue.path} && cp $SHARED/users CHANGELOG.md && git commit -qm Note CHANGELOG.md"
    queue.script(
        check_writer=function_checks(),
        builder=function_build(also={"CHANGELOG.md": log.format("- Double.")}),
        reviewer={**NOTHING, "sh": meanwhile},
    )
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert roles(queue) == ["check-writer", "builder", "reviewer"]
    assert (queue.path / "CHANGELOG.md").read_text() == log.format("- The user's.\n- Double.")


def test_the_linter_leaves_old_lines_of_a_test_file_alone(make_queue):
    old = "import sys\nimport os\n" + textwrap.dedent(PROJECT["tests/test_calc.py"])
    new = old + "\n    def test_double(self):\n        self.assertEqual(__import__('double').double(21), 42)\n"
    queue = make_queue(files={**PROJECT, "tests/test_calc.py": old, "ruff.toml": 'lint.select = ["I"]\n'})
    writer = checks({"tests/test_calc.py": new}, "python -m unittest tests.test_calc", interface="double")
    row = queue.script(check_writer=writer, builder=function_build()).run().rows["T1"]
    assert queue.git("show", f"{row['commit']}:tests/test_calc.py").startswith("import sys\nimport os\n")
