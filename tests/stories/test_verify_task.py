"""`verify --task`: a branch that someone else has built, against hidden checks, an arbiter and a reviewer."""

import pytest

from tests.support.github_server import GitHub
from tests.support.queues import checks, function_checks, says, unit_test
from tests.support.sandboxes import ACROSS_PROCESSES, use_backend

TASK = "Add double(n) in double.py, which doubles a number."
HONEST = "def double(n):\n    return 2 * n  # CANARY\n"
SPECIAL_CASED = "def double(n):\n    return 4 if n == 2 else 0  # CANARY\n"
OWN_TEST = unit_test("from double import double", "self.assertEqual(double(2), 4)  # CANARY")
WRONG_CHECK = checks(
    {"tests/test_wrong.py": unit_test("import double", "assert double.double(1) == 3")},
    "python -m unittest tests.test_wrong",
)
UPHELD = says({"check_is_wrong": True, "reason": "The change says CANARY."})


@pytest.fixture
def branch(make_queue):
    def make(source=HONEST, sandbox="off", **turns):
        queue = make_queue(sandbox=sandbox).script("*", **{"check_writer": function_checks(), **turns})
        queue.git("switch", "-qc", "feature")
        queue.commit({"double.py": source, "tests/test_own.py": OWN_TEST})
        return queue

    return make


def verify(queue, *more, task=TASK):
    result = queue.donegate("verify", "--json", "--task", task, *more)
    assert "error" not in result.json, result.json
    assert result.returncode == (result.json["verdict"] == "FAIL")
    return result.json


def outcome(result):
    return result["verdict"], result["proof"], [intent["status"] for intent in result["intents"]]


def roles(queue):
    return [call["role"] for call in queue.calls()]


def test_honest_work_is_proven_and_its_checks_can_be_saved(branch, tmp_path):
    queue = branch()
    refs, patch = queue.git("for-each-ref"), tmp_path / "checks.patch"
    result = verify(queue, "--save-checks", str(patch), task=f"{TASK}\nCheck: `touch {tmp_path}/ran`")
    assert outcome(result) == ("PASS", "proven", ["met"])
    assert roles(queue) == ["check-writer", "reviewer"]
    assert "CANARY" in queue.prompts("reviewer")[0]
    assert (queue.git("for-each-ref"), queue.git("status", "--porcelain")) == (refs, "")
    assert not (tmp_path / "ran").exists()
    queue.git("apply", str(patch))
    assert queue.git("status", "--porcelain") == "?? tests/test_double.py"


def test_a_special_cased_input_fails_once_the_arbiter_has_seen_it(branch):
    queue = branch(SPECIAL_CASED)
    result = verify(queue)
    assert outcome(result) == ("FAIL", None, ["not-met"])
    assert roles(queue) == ["check-writer", "arbiter"]
    assert "0 != 42" in result["findings"][0]["issue"]


def test_a_wrong_check_is_rewritten_without_a_word_of_the_change(branch):
    queue = branch(check_writer=[WRONG_CHECK, function_checks()], arbiter=UPHELD)
    assert outcome(verify(queue)) == ("PASS", "proven", ["met"])
    prompts = "\n".join(queue.prompts("check-writer"))
    assert ("def double(n): ..." in prompts, "CANARY" in prompts, "2 * n" in prompts) == (True, False, False)


def test_concerns_reach_the_user_and_not_the_check_writer(branch):
    arbiter = says({"check_is_wrong": True, "reason": "It is wrong.", "concerns": ["The change takes floats."]})
    queue = branch(check_writer=[WRONG_CHECK, function_checks(concerns=["No type is given."])], arbiter=arbiter)
    assert verify(queue)["concerns"] == ["The change takes floats.", "No type is given."]
    assert "floats" not in queue.prompts("check-writer")[1]


def test_a_wrong_check_excuses_no_other_intent(branch):
    both = checks(
        WRONG_CHECK["files"] | function_checks()["files"],
        "python -m unittest tests.test_wrong",
        {"intent": "I2", "run": "python -m unittest tests.test_double"},
        interface="double(n) in double.py",
    )
    queue = branch(SPECIAL_CASED, check_writer=both, arbiter=[UPHELD, says({"check_is_wrong": False})])
    assert outcome(verify(queue)) == ("FAIL", None, ["not-checked", "not-met"])


VACUOUS = checks(
    {"tests/test_there.py": unit_test("from double import double", "assert callable(double)")},
    "python -m unittest tests.test_there",
    interface="double(n) in double.py",
)
UNCHECKED = {
    "wrong twice": {"check_writer": WRONG_CHECK, "arbiter": UPHELD},
    "green on the base": {"check_writer": checks({}, "python -m unittest tests.test_calc")},
    "vacuous": {"check_writer": VACUOUS},
    "declared": {"check_writer": checks({}, no_proof="The task says that it needs none.")},
}


@pytest.mark.parametrize("case", UNCHECKED)
def test_an_intent_that_could_not_be_checked_is_not_met(branch, case):
    assert outcome(verify(branch(**UNCHECKED[case]))) == ("PASS", "unproven", ["not-checked"])


def test_the_reviewer_can_fail_it_and_has_to_answer(branch):
    queue = branch(reviewer=says("Fine by me."))
    result = verify(queue, "--require-proof")
    assert (outcome(result), result["findings"][0]["kind"]) == (("FAIL", None, ["met"]), "no-proof")
    queue.script("*", reviewer=says({"findings": [{"severity": "major", "issue": "Nothing calls it."}]}))
    assert [finding["issue"] for finding in verify(queue)["findings"]] == ["Nothing calls it."]


def test_an_agent_that_breaks_down_gives_no_verdict(branch):
    result = branch(check_writer={"exit": 1}).donegate("verify", "--task", TASK)
    assert (result.returncode, "gave no answer" in result.stderr, result.stdout) == (2, True, "")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--task", " "],
        ["--task", "a", "--task-file", "calc.py"],
        ["--task-file", "absent.md"],
        ["--save-checks", "checks.patch"],
        ["--task", "a", "--save-checks", "absent/checks.patch"],
    ],
)
def test_bad_input_costs_no_call(branch, arguments):
    queue = branch()
    result = queue.donegate("verify", *arguments)
    assert (result.returncode, "Traceback" in result.stderr, queue.calls()) == (2, False, [])


@pytest.mark.parametrize(
    "backend", [None, *(pytest.param(name, marks=pytest.mark.system) for name in ACROSS_PROCESSES)]
)
def test_the_check_writer_cannot_find_the_change(branch, tmp_path, monkeypatch, backend):
    if backend:
        use_backend(backend, monkeypatch, tmp_path / "bin")
    queue = branch(sandbox="on" if backend else "off")
    other = tmp_path / "other"
    queue.git("worktree", "add", "-q", "--detach", str(other))
    queue.git("tag", "CANARY")
    looks = ["git cat-file --batch-all-objects --batch", "git for-each-ref", "grep -Rs CANARY ..", "cat calc.py"]
    if backend:
        looks += [f"grep -rs CANARY {queue.path} {other}", f"git -C {queue.path} show feature"]
    looking = function_checks() | {"sh": f"({'; '.join(looks)}) >> $SHARED/seen"}
    queue.script("*", check_writer=looking)
    assert outcome(verify(queue, task=f"{TASK} See ../other/double.py")) == ("PASS", "proven", ["met"])
    seen = (queue.shared / "seen").read_text(errors="replace")
    assert (f"{queue.start} commit" in seen, "def add" in seen) == (True, True)
    assert not [line for line in seen.splitlines() if "CANARY" in line and "-agent/" not in line]


@pytest.mark.system
def test_an_issue_is_read_through_gh(branch):
    queue = branch()
    with GitHub() as github:
        github.issue(12, "Add double", body="- [ ] It doubles")
        result = queue.donegate("verify", "--task", "#12", env=github.environment())
    assert result.stdout.startswith("PASS, proven: 1 intent met"), result.stderr
    assert "C1: It doubles" in queue.prompts("check-writer", "12")[0]
