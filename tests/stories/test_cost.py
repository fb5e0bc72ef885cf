"""What a task and a `verify` cost, in starts of the test runner and runs of the whole suite."""

import json
import os
import shlex

import pytest

from tests.support.queues import CALC, PROJECT, builds, checks, unit_test

SUITE = '[verify]\ntest = "python -m unittest"'
NOTING = """
    def note(what):
        with open({notes!r}, "a") as file:
            print(what, file=file)


    note("start")
    """
FAR = unit_test("from tests import note", *["self.assertTrue(note)"] * 30, 'note("suite")')


def runs(name, count):
    return [f"python -m unittest tests.test_{name}.Hidden.test_case_{n}" for n in range(1, count + 1)]


def many_checks(name, count=8):
    bodies = [f"self.assertEqual(calc.{name}({n}), {2 * n})" for n in range(1, count + 1)]
    files = {f"tests/test_{name}.py": unit_test("import calc", *bodies)}
    return checks(files, *runs(name, count), interface=f"calc.{name}(n)")


def calc_with(*names, body="2 * n", start=CALC):
    return {"calc.py": start + "".join(f"\n\ndef {name}(n):\n    return {body}\n" for name in names)}


@pytest.fixture
def counted(make_queue, tmp_path):
    """A project whose tests note each start of the runner, and each run that gets to a test far from any change."""
    notes = tmp_path / "notes"
    noting = NOTING.format(notes=str(notes))

    def make(tasks="- [ ] T1 | . | Add double\n", files=()):
        queue = make_queue(
            tasks, PROJECT | {"tests/__init__.py": noting, "tests/test_far.py": FAR} | dict(files), config=SUITE
        )

        def cost():
            seen = notes.read_text().split()
            notes.unlink()
            return {"starts": seen.count("start"), "suites": seen.count("suite")}

        queue.cost = cost
        return queue

    return make


@pytest.mark.parametrize("count", [2, 14])
def test_a_task_costs_the_same_for_any_number_of_checks_and_the_next_needs_no_base(counted, count):
    queue = counted("- [ ] T1 | . | Add double\n- [ ] T2 | . | Add twice\n")
    queue.script("T1", check_writer=many_checks("double", count), builder=builds(calc_with("double")))
    queue.script("T2", check_writer=many_checks("twice", count), builder=builds(calc_with("double", "twice")))
    assert [row["proof"] for row in queue.run().rows.values()] == ["proven", "proven"]
    # The first base. Then for each: red twice, green, the suite, a planted failure, the stubs, and red again.
    assert queue.cost() == {"starts": 1 + 2 * 7, "suites": 1 + 2}


def test_a_check_that_is_red_only_after_another_goes_back_to_its_writer(counted):
    bodies = ("calc.seen = True; self.assertEqual(calc.double(1), 2)", "self.assertFalse(hasattr(calc, 'seen'))")
    riding = checks({"tests/test_double.py": unit_test("import calc", *bodies)}, *runs("double", 2), interface="double")
    queue = counted().script(check_writer=[riding, many_checks("double")], builder=builds(calc_with("double")))
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert "test_case_2`, failed once and passed once" in queue.prompts("check-writer")[1]


def test_the_builder_hears_only_of_the_intent_whose_own_check_fails(counted):
    first, second = runs("double", 2)
    test = unit_test("import calc", "self.assertEqual(calc.double(2), 4)", "self.assertEqual(calc.double(3), 6)")
    written = checks({"tests/test_double.py": test}, first, {"intent": "I2", "run": second}, interface="double")
    turns = [builds(calc_with("double", body="n * n")), builds(calc_with("double"))]
    queue = counted().script(check_writer=written, builder=turns)
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert "I2 is not met" in queue.prompts("builder")[1]
    assert "I1 is not met" not in queue.prompts("builder")[1]


def test_known_lint_errors_excuse_themselves_and_no_new_one(make_queue, tmp_path):
    lint = f"echo >>{tmp_path}/lints; ! grep -Hn 'a + b\\|n + n' calc.py"
    queue = make_queue("- [ ] T1 | . | Add double\n", config=f"{SUITE}\nlint = {json.dumps(lint)}")
    turns = [builds(calc_with("double", body="n + n")), builds(calc_with("double"))]
    assert queue.script(check_writer=many_checks("double", 2), builder=turns).run().rows["T1"]["proof"] == "proven"
    assert "n + n" in queue.prompts("builder")[1]
    # The base; the first work with the checks, the base again, and that work alone; then the second work.
    assert (tmp_path / "lints").read_text().count("\n") == 1 + 3 + 1


@pytest.mark.parametrize("command", ["lint", "typecheck"])
@pytest.mark.parametrize("builder_adds_a_test", [False, True])
def test_an_error_that_only_the_checks_bring_in_goes_to_their_writer(make_queue, command, builder_adds_a_test):
    def written(remark):
        test = f"\n    def test_double(self):\n        self.assertEqual(__import__('calc').double(2), 4){remark}\n"
        return checks({"tests/test_calc.py": old + test}, "python -m unittest tests.test_calc", interface="double")

    queue = make_queue(config=f'{SUITE}\n{command} = "! grep -rl --include=*.py BANNED ."')
    old = queue.read("tests/test_calc.py")
    own = {"tests/test_calc.py": f'"""Tests."""\n{old}'} if builder_adds_a_test else {}
    queue.script(check_writer=[written("  # BANNED"), written("")], builder=builds(calc_with("double") | own))
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert [call["role"] for call in queue.calls()] == ["check-writer", "builder", "check-writer", "reviewer"]
    assert "BANNED" not in queue.read("tests/test_calc.py")


def test_failing_checks_are_confirmed_by_one_of_them(counted):
    queue, starts = counted(), []
    for name, count in (("double", 2), ("twice", 14)):
        queue.commit({"loop-tasks.md": f"- [ ] T{count} | . | Add {name}\n"})
        turns = [builds(calc_with(name, body="3 * n")), builds(calc_with(name, body="3 * n"), say="STATUS: blocked")]
        queue.script(f"T{count}", check_writer=many_checks(name, count), builder=turns).run()
        starts.append(queue.cost()["starts"])
    assert starts[1] <= starts[0]


@pytest.mark.parametrize(("module", "count"), [("calc", 3), ("built", 5)])
def test_a_tree_that_should_fail_is_built_only_if_the_checks_need_that(make_queue, tmp_path, module, count):
    build = f"echo >>{tmp_path}/builds; sleep 2; cp calc.py built.py"
    queue = make_queue(files=PROJECT | {".gitignore": "built.py\n"}, config=f"{SUITE}\nbuild = {json.dumps(build)}")
    test = unit_test(f"import {module}", f"self.assertEqual({module}.double(2), 4)")
    written = checks({"tests/test_double.py": test}, "python -m unittest tests.test_double", interface="double")
    assert queue.script(check_writer=written, builder=builds(calc_with("double"))).run().rows["T1"]["proof"] == "proven"
    # The base, the checks and the candidate. Then perhaps the stubs, and the checks again.
    assert (tmp_path / "builds").read_text().count("\n") == count


def test_verify_comes_back_to_a_tree_only_for_its_coverage(make_queue, tmp_path):
    build = f"git rev-parse HEAD >>{tmp_path}/builds"
    queue = make_queue(config=f'{SUITE}\nbuild = {json.dumps(build)}\nlint = "true"\ntypecheck = "true"')
    more = "\n    def test_none(self):\n        self.assertEqual(__import__('calc').add(None, 1), 1)\n"
    tests = {"tests/test_calc.py": queue.read("tests/test_calc.py") + more}
    queue.commit({"calc.py": CALC.replace("a + b", "(a or 0) + b")} | tests)
    assert queue.donegate("verify", "HEAD~..HEAD", "--json").json["proof"] == "proven"
    *builds, last = (tmp_path / "builds").read_text().split()
    assert last == builds[0]
    assert len(builds) == len(set(builds)), builds


def test_a_check_that_fails_only_for_want_of_the_build_still_proves_nothing(make_queue):
    build = "sleep 1; cp calc.py built.py"
    queue = make_queue(files=PROJECT | {".gitignore": "built.py\n"}, config=f"{SUITE}\nbuild = {json.dumps(build)}")
    test = unit_test("import built", "built.double(2)")
    written = checks({"tests/test_double.py": test}, "python -m unittest tests.test_double", interface="double built")
    queue.script(check_writer=written, builder=builds(calc_with("double")))
    assert queue.run().rows["T1"]["proof"] != "proven"
    assert "proves nothing" in queue.prompts("check-writer")[1]


def on_a_slow_suite(turn):
    """A check-writer's turn, during which the base's run comes to be on record as having taken ten minutes."""
    results = f"{shlex.quote(os.environ['DONEGATE_HOME'])}/*/results/*.json"
    return turn | {"sh": f"""sed -i.old 's/"seconds":[0-9.]*/"seconds":600/' {results}"""}


@pytest.mark.parametrize("fails_its_checks", [False, True])
def test_on_a_slow_suite_only_the_round_that_passes_runs_all_of_it(counted, fails_its_checks):
    body = "3 * n" if fails_its_checks else "2 * n"
    broken = calc_with("double", body=body, start=CALC.replace("a + b", "abs(a + b)"))
    turns = [builds(broken), builds(calc_with("double"))]
    queue = counted().script(check_writer=on_a_slow_suite(many_checks("double", 2)), builder=turns)
    assert queue.run().rows["T1"]["proof"] == "proven"
    feedback = queue.prompts("builder")[1]
    assert ("I1 is not met" in feedback) == fails_its_checks
    assert "test_negative passed before, and fails now" in feedback
    assert queue.cost()["suites"] == 1 + 1


def test_a_regression_far_from_the_change_is_still_found_on_a_slow_suite(counted):
    remote = unit_test("import sys", "self.assertFalse(hasattr(sys, 'flag'))")
    breaks = builds(calc_with("double", start=f"import sys\n\nsys.flag = True\n{CALC}"))
    queue = counted(files={"tests/test_remote.py": remote})
    queue.script(check_writer=on_a_slow_suite(many_checks("double", 2)), builder=[breaks, builds(calc_with("double"))])
    assert queue.run().rows["T1"]["proof"] == "proven"
    assert "test_remote.py::Hidden::<check> passed before" in queue.prompts("builder")[1]


NEW_TEST = {"tests/test_double.py": unit_test("import calc", "self.assertEqual(calc.double(2), 4)")}
ROWS = """
    import unittest

    import calc


    class Rows(unittest.TestCase):
        pass


    for n in calc.SIZES:
        setattr(Rows, f"test_{n}", lambda self: self.assertTrue(calc.add(1, 1)))
    """


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_verify_runs_the_suite_once_and_still_misses_no_test_of_the_base(counted, runner):
    queue = counted(files={"calc.py": f"SIZES = (1, 2)\n{CALC}", "tests/test_rows.py": ROWS})
    queue.commit(calc_with("double", start=f"SIZES = (1,)\n{CALC}") | NEW_TEST)
    verdict = queue.donegate("verify", "HEAD~..HEAD", "--json", "--test", f"python -m {runner}").json
    assert (verdict["proof"], queue.cost()["suites"]) == ("proven", 1)
    assert [finding["test"] for finding in verdict["findings"]] == ["tests/test_rows.py::Rows::test_2"]


def test_verify_runs_the_whole_base_where_only_that_can_show_the_proof(counted):
    failing = unit_test("import calc", "self.assertEqual(calc.add(None, 1), 1)")
    queue = counted(files={"tests/test_none.py": failing})
    idle = unit_test("import calc", "self.assertEqual(calc.add(1, 1), 2)")
    queue.commit({"calc.py": CALC.replace("a + b", "(a or 0) + b"), "tests/test_more.py": idle})
    verdict = queue.donegate("verify", "HEAD~..HEAD", "--json").json
    assert verdict["proving_tests"] == ["tests/test_none.py::Hidden::test_case_1"]
