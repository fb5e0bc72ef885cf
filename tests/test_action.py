"""The GitHub Action: its own scripts, run by bash as a runner would, and its definition under actionlint."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.github_server import REPOSITORY, GitHub
from tests.support.queues import function_build, function_checks

pytestmark = pytest.mark.system

ROOT = Path(__file__).parent.parent
ACTION = YAML(typ="safe").load(ROOT / "action.yml")
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}
NO_COMMIT = "0" * 40

TESTS = """
    import unittest
    from price import total

    class Price(unittest.TestCase):
        def test_sum(self):
            self.assertEqual(total([1, 2]), 3)
"""
NEW_TEST = """
        def test_gift(self):
            self.assertEqual(total([1, None]), 1)
"""
START = {"price.py": "def total(items):\n    return sum(items)\n", "test_price.py": TESTS}
FIX = {"price.py": "def total(items):\n    return sum(filter(None, items))\n", "test_price.py": TESTS + NEW_TEST}
BREAK = {"price.py": "def total(items):\n    return max(items)\n"}
DOCS = {"README.md": "Adds up prices.\n"}


def run_step(name, context, cwd, **variables):
    """Each of the step's variables is `${{ a || b }}`, and `context` holds the values of such names."""
    for variable, expression in STEPS[name]["env"].items():
        names = re.fullmatch(r"\$\{\{ (.*) }}", expression)[1].split(" || ")
        variables[variable] = next(filter(None, map(context.get, names)), "")
    bash = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[name]["run"]]
    env = os.environ | {variable: str(value) for variable, value in variables.items()}
    return subprocess.run(bash, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


class Job:
    """A job on the commit that `origin` has checked out, fetched as actions/checkout does by default: alone."""

    def __init__(self, origin, checkout, temp):
        self.origin, self.checkout, self.temp = origin, checkout, temp
        self.workspace = checkout.path
        self.summary = temp / "summary.md"

    def check_out(self):
        self.checkout.git("remote", "add", "origin", self.origin.path.as_uri())
        self.checkout.git("fetch", "-q", "--depth=1", "origin", self.origin.git("rev-parse", "HEAD"))
        self.checkout.git("checkout", "-q", "--detach", "FETCH_HEAD")

    def run(self, event="push", payload=None, inputs=None):
        if not self.checkout.git("remote"):
            self.check_out()
        given = {name: spec["default"] for name, spec in ACTION["inputs"].items()} | (inputs or {})
        context = {f"inputs.{name}": value for name, value in given.items()}
        context |= {f"github.event.{name}": value for name, value in (payload or {}).items()}
        context["github.event.repository.default_branch"] = "main"
        context["github.sha"] = self.origin.git("rev-parse", "HEAD")
        assert STEPS["verify"]["working-directory"] == "${{ inputs.working-directory }}"
        return run_step(
            "verify",
            context,
            self.workspace / given["working-directory"],
            RUNNER_TEMP=self.temp,
            GITHUB_STEP_SUMMARY=self.summary,
            GITHUB_EVENT_NAME=event,
            GITHUB_REF=self.origin.git("symbolic-ref", "HEAD"),
        )


@pytest.fixture
def job(make_repo, tmp_path):
    (tmp_path / "donegate").symlink_to(sys.prefix)
    return Job(make_repo(START), make_repo(name="checkout"), tmp_path)


def test_actionlint_accepts_a_workflow_that_uses_it_and_its_own_steps(make_repo):
    def lint(on, steps):
        workflow = {"on": on, "jobs": {"verify": {"runs-on": "ubuntu-latest", "steps": steps}}}
        repo.write({".github/workflows/ci.yml": json.dumps(workflow, indent=2)})
        return subprocess.run(["actionlint"], cwd=repo.path, capture_output=True, text=True)

    repo = make_repo({"action.yml": (ROOT / "action.yml").read_bytes()})
    inputs = {"base": "main", "head": "HEAD", "test": "make test", "may-change": "tests/*", "require-proof": True}
    inputs |= {"task": "issue", "config": "ci.toml", "working-directory": "app"}
    used = lint(["push", "pull_request"], [{"uses": "actions/checkout@v5"}, {"uses": "./", "with": inputs}])
    assert used.returncode == 0, used.stdout
    assert "not defined in action" in lint("push", [{"uses": "./", "with": {"bass": "main"}}]).stdout
    # actionlint reads no action's steps, so they are shown to it as a workflow with the same inputs.
    inlined = lint({"workflow_call": {"inputs": {name: {"type": "string"} for name in inputs}}}, [*STEPS.values()])
    assert inlined.returncode == 0, inlined.stdout


def test_no_expression_is_pasted_into_a_script():
    assert not [name for name, step in STEPS.items() if "${{" in step.get("run", "")]


def test_it_installs_a_working_donegate_of_its_own(tmp_path):
    context = {"steps.python.outputs.python-path": sys.executable, "github.action_path": ROOT}
    done = run_step("install", context, tmp_path, RUNNER_TEMP=tmp_path)
    assert done.returncode == 0, done.stdout
    assert "--summary" in subprocess.check_output([tmp_path / "donegate/bin/donegate", "verify", "-h"], text=True)


def test_a_pull_request_is_proven_from_a_shallow_checkout_of_its_merge(job):
    job.origin.git("switch", "-qc", "gifts")
    head = job.origin.commit(FIX)
    job.origin.git("switch", "-q", "main")
    base = job.origin.commit(DOCS)
    job.origin.git("switch", "-qc", "merge")
    job.origin.git("merge", "-q", "--no-edit", "gifts")
    payload = {"pull_request.base.sha": base, "pull_request.head.sha": head}
    done = job.run("pull_request", payload, {"require-proof": "true"})
    assert done.returncode == 0, done.stdout
    assert "::notice title=donegate::PASS, proven" in done.stdout
    assert "test_gift" in job.summary.read_text()


def merged_by_github(origin, head):
    """The event's payload, with GitHub's trial merge checked out."""
    base = origin.git("rev-parse", "main")
    origin.git("switch", "-qc", "merge", "main")
    origin.git("merge", "-q", "--no-ff", "--no-edit", head)
    return {"pull_request.base.sha": base, "pull_request.head.sha": head}


def test_a_pull_request_that_breaks_only_together_with_its_moved_base_fails(job):
    job.origin.git("switch", "-qc", "gifts")
    head = job.origin.commit(FIX)
    job.origin.git("switch", "-q", "main")
    strict = TESTS.replace("assertEqual(total([1, 2]), 3)", "assertRaises(TypeError, total, [None])")
    job.origin.commit({"test_strict.py": strict})
    job.workspace = job.temp
    done = job.run("pull_request", merged_by_github(job.origin, head), {"working-directory": "checkout"})
    assert (done.returncode, "test_strict" in done.stdout) == (1, True), done.stdout


@pytest.mark.parametrize("has_base_moved", [False, True])
def test_a_receipt_is_fetched_and_followed(make_queue, make_repo, tmp_path, has_base_moved):
    (tmp_path / "donegate").symlink_to(sys.prefix)
    origin = make_queue().honest()
    origin.git("switch", "-qc", "feature")
    origin.run()
    origin.git("switch", "-q", "main")
    if has_base_moved:
        origin.commit(DOCS)
    job = Job(origin, make_repo(name="checkout"), tmp_path)
    done = job.run("pull_request", merged_by_github(origin, origin.git("rev-parse", "feature^")))
    assert done.returncode == 0, done.stdout
    assert "receipt" in job.summary.read_text()
    assert done.stdout.count("title=donegate::PASS") == 1 + has_base_moved


def test_a_push_fails_over_a_regression_in_any_of_its_commits(job):
    before = job.origin.git("rev-parse", "HEAD")
    job.origin.commit(BREAK)
    job.origin.commit(DOCS)
    done = job.run(payload={"before": before})
    assert done.returncode == 1, done.stdout
    assert re.search(r"::error file=test_price.py,line=\d+,title=donegate%3A regression::", done.stdout)
    assert "FAIL" in job.summary.read_text()


@pytest.mark.parametrize("first", [True, False])
def test_a_push_to_a_branch_is_judged_against_the_default_branch(job, first):
    job.origin.git("switch", "-qc", "topic")
    broken = job.origin.commit(BREAK)
    job.origin.commit(DOCS)
    done = job.run(payload={"before": NO_COMMIT if first else broken})
    assert done.returncode == 1, done.stdout


@pytest.mark.parametrize("before", [NO_COMMIT, "1" * 40], ids=["first push", "forced push"])
def test_without_an_earlier_state_the_last_commit_is_judged(job, before):
    job.origin.commit(FIX)
    done = job.run(payload={"before": before})
    assert "only its last commit" in done.stdout
    assert "PASS, proven" in done.stdout


@pytest.mark.parametrize(("required", "code"), [("false", 0), ("true", 1)])
def test_a_first_commit_proves_nothing(job, required, code):
    done = job.run(payload={"before": NO_COMMIT}, inputs={"require-proof": required})
    assert (done.returncode, "first commit" in done.stdout) == (code, True)


def test_inputs_reach_donegate_as_they_were_written(job):
    job.origin.git("tag", "v1")
    job.origin.commit(BREAK | {"test_price.py": TESTS.replace("total([1, 2]), 3", "total([1]), 1")})
    inputs = {"base": "v1", "head": "main", "test": 'python -m unittest "$(echo test_price)"\n'}
    assert job.run(inputs=inputs).returncode == 1
    done = job.run(inputs=inputs | {"may-change": "old tests/*\n\n  test_*.py\n"})
    assert done.returncode == 0, done.stdout
    assert '"$(echo test_price)"' in done.stdout


@pytest.mark.parametrize(
    ("event", "inputs", "said"),
    [
        ("push", {"base": "mian"}, "The base, mian, is not in this repository."),
        ("push", {"head": "--all"}, "The head, --all, is not in this repository."),
        ("push", {"require-proof": "yes"}, "require-proof is 'yes'."),
        ("pull_request_target", {}, "On pull_request_target"),
    ],
)
def test_bad_input_is_refused(job, event, inputs, said):
    done = job.run(event, inputs=inputs)
    assert done.returncode == 2
    assert f"::error title=donegate::{said}" in done.stdout


def test_a_shallow_checkout_that_cannot_be_deepened_names_the_fix(job):
    job.origin.commit(BREAK)
    job.check_out()
    job.checkout.git("remote", "set-url", "origin", str(job.temp / "gone"))
    done = job.run(payload={"before": NO_COMMIT})
    assert (done.returncode, "fetch-depth: 0" in done.stdout) == (2, True)


def test_a_job_without_a_checkout_names_the_fix(job):
    shutil.rmtree(job.checkout.path / ".git")
    done = run_step("verify", {}, job.checkout.path)
    assert (done.returncode, "Run actions/checkout first" in done.stdout) == (2, True)


HOSTILE = "$(touch ran) `touch ran`\n::error::made up"


@pytest.mark.parametrize(
    ("given", "linked", "expected"),
    [
        ("pull-request", [{"title": "Issue", "body": "Its text"}], f"Title\n\n{HOSTILE}"),
        ("issue", [{"title": "Issue", "body": "Its text"}], "Issue\n\nIts text"),
        ("issue", [], f"Title\n\n{HOSTILE}"),
        ("#3", [], "Third\n\n"),
        ("Add double", [], "Add double"),
    ],
)
def test_the_task_is_read_as_text(tmp_path, given, linked, expected):
    pull = {"number": 7, "title": "Title", "body": HOSTILE}
    context = {f"github.event.pull_request.{name}": value for name, value in pull.items()}
    context |= {"inputs.task": given, "github.token": "dummy", "github.repository": f"github.localhost/{REPOSITORY}"}
    with GitHub() as github:
        github.issue(3, "Third", body=None)
        answer = {"data": {"repository": {"pullRequest": {"closingIssuesReferences": {"nodes": linked}}}}}
        github.routes["POST /graphql"] = lambda _: answer
        done = run_step("task", context, tmp_path, RUNNER_TEMP=tmp_path, **github.environment())
    assert (done.returncode, done.stdout, (tmp_path / "ran").exists()) == (0, "", False)
    assert (tmp_path / "donegate-task.md").read_text() == expected.strip()


def test_a_pull_request_is_proven_against_its_task(make_queue, make_repo, tmp_path):
    (tmp_path / "donegate").symlink_to(sys.prefix)
    (tmp_path / "donegate-task.md").write_text("Add double")
    origin = make_queue().script("*", check_writer=function_checks())
    origin.git("switch", "-qc", "feature")
    origin.commit(function_build()["files"])
    job = Job(origin, make_repo(name="checkout"), tmp_path)
    done = job.run("pull_request", {"pull_request.base.sha": origin.start}, {"task": "pull-request"})
    assert done.returncode == 0, done.stdout
    assert "| `I1: Behaviour number 1 works.` | met |" in job.summary.read_text()
    assert "test_double.py" in (tmp_path / "donegate-checks.patch").read_text()
