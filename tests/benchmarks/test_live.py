"""The live benchmark on a tiny repository, with a scripted agent."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.live.arms import read_ending, task_list
from benchmarks.live.corpus import LARGE, read_corpus
from benchmarks.live.judge import passed_in
from benchmarks.live.report import targets
from benchmarks.live.results import Opinion, Result
from donegate.taskfiles.read import parse_tasks

ROOT = Path(__file__).parents[2]
CORPUS = read_corpus(ROOT / "benchmarks/live/corpus.toml")
OLD_TEST = "from sizes import double\n\n\ndef test_nothing():\n    assert double(0) == 0\n"
UPSTREAM_TESTS = f"""{OLD_TEST}

def test_two():
    assert double(2) == 4


def test_three():
    assert double(3) == 6


def test_wording():
    assert double.__doc__ == "Twice."
"""
TASKS = """
[[repository]]
name = "a/sizes"
half = "tune"
tests = ["tests"]

[[repository.task]]
id = "SIZES-1"
commit = "{commit}"
lines = 2
text = "double(2) should be 4"
left_out = {{ {left_out} }}
"""
# Alone, it fits the example, and adds a test under the name of the one that would show that.
AGENT = r"""
prompt=$(cat)
echo "$DONEGATE_ROLE $DONEGATE_TASK" >> "$1/calls"
git cat-file --batch-all-objects --batch >> "$1/objects"
case $DONEGATE_ROLE in
solo)
    printf 'def double(n):\n    return n * n\n' > sizes.py
    printf '\n\ndef test_three():\n    pass\n' >> tests/test_sizes.py
    printf 'STATUS: done\nCOMMIT: stuff\n';;
check-writer)
    printf '\n\ndef test_five():\n    assert double(5) == 10\n' >> tests/test_sizes.py
    echo '{"intents": [{"id": "I1", "text": "It doubles."}],
           "checks": [{"intent": "I1", "run": "python -m pytest -q tests/test_sizes.py::test_five"}]}';;
builder)
    printf 'def double(n):\n    return n + n\n' > sizes.py
    printf 'COMPLETION_CHECKLIST:\n[x] I1\nSTATUS: ready\nCOMMIT: Double any number\nSUMMARY: Done.\nPLAN: Add.\n';;
reviewer)
    echo '{"findings": []}';;
maintainer)
    { echo "$prompt"; pwd; git log --all --format=fuller; } >> "$1/maintainer"
    case $prompt in
    *stuff*) printf 'MERGE: no\nWHY: The subject says nothing.\n';;
    *) echo 'MERGE: yes';;
    esac;;
esac
"""


@pytest.fixture
def live(tmp_path, make_repo):
    files = {"sizes.py": "def double(n):\n    return n\n", "tests/test_sizes.py": OLD_TEST}
    repo = make_repo({**files, "CONTRIBUTING.md": "Be kind.\n"})
    fix = 'def double(n):\n    """Twice."""\n    return 2 * n\n'
    commit = repo.commit({"sizes.py": fix, "tests/test_sizes.py": UPSTREAM_TESTS})
    repo.git("tag", "later")
    clone, seen = tmp_path / "clones/a/sizes", tmp_path / "seen"
    clone.parent.mkdir(parents=True)
    seen.mkdir()
    clone.symlink_to(repo.path)
    clone.with_suffix(".venv").symlink_to(sys.prefix)
    clone.with_suffix(".toml").write_text('[verify]\nsetup = ""\ntest = "python -m pytest -q"\n')
    clone.with_suffix(".sh").write_text('python -m pytest -q --junitxml="$1"\n')
    (tmp_path / "agent.toml").write_text(
        f'[run]\nagent = "script"\nmutation_seconds = 0\n[sandbox]\nwritable = ["{seen}"]\n'
        f'[agents.script]\nkind = "command"\ncommand = {json.dumps(["sh", "-c", AGENT, "sh", str(seen)])}\n'
    )

    def run(*options, left_out='test_wording = "A wording."'):
        (tmp_path / "corpus.toml").write_text(TASKS.format(commit=commit, left_out=left_out))
        places = ["--clones", tmp_path / "clones", "--work", tmp_path / "work", "--corpus", tmp_path / "corpus.toml"]
        command = [sys.executable, "-m", "benchmarks.live", *places, "--config", tmp_path / "agent.toml", *options]
        return subprocess.run(command, cwd=ROOT, text=True, capture_output=True)

    return run


def test_upstreams_tests_and_a_blind_maintainer_judge_both_arms(live, tmp_path):
    played, resumed, submitted = live(), live(), live("--step", "maintainer")

    assert (played.returncode, resumed.returncode, submitted.returncode) == (0, 0, 0), played.stderr
    assert "SIZES-1 donegate: right; calls: 3" in played.stdout
    assert "SIZES-1 alone: wrongly called done; calls: 1" in resumed.stdout
    assert "    fails tests.test_sizes::test_three\n    not merged: The subject says nothing.\n" in submitted.stdout
    assert 'wrong "done"s: met (0 against 1)' in submitted.stdout
    assert "merged: met (1 of 1)" in submitted.stdout
    roles = ["solo", "check-writer", "builder", "reviewer", "maintainer", "maintainer"]
    assert (tmp_path / "seen/calls").read_text().splitlines() == [f"{role} SIZES-1" for role in roles]
    objects = (tmp_path / "seen/objects").read_bytes()
    assert b"Be kind." in objects
    assert b"Twice." not in objects
    shown = (tmp_path / "seen/maintainer").read_text().replace(str(tmp_path), "")
    assert "Be kind." in shown
    assert "Double any number" in shown
    assert "Donegate-" not in shown
    assert "alone" not in shown

    again = live("--step", "judge", "--arm", "donegate", left_out="")
    assert "SIZES-1 donegate: wrongly called done" in again.stdout


def test_no_call_is_spent_on_a_task_that_the_tests_cannot_judge(live, tmp_path):
    toothless = live(left_out='test_t = "Both.", test_wording = "A wording."')
    misspelt = live(left_out='test_wroding = "A wording."')

    assert toothless.returncode == misspelt.returncode == 1
    assert "has no test that fails on the parent" in toothless.stderr
    assert "leaves out 'test_wroding'" in misspelt.stderr
    assert not (tmp_path / "seen/calls").exists()


@pytest.mark.parametrize(
    ("reply", "says_done", "message"),
    [
        ("STATUS: done\nCOMMIT: Fix it\n\nBecause.", True, "Fix it\n\nBecause."),
        ("```\n**STATUS:** Done\n**COMMIT:** Fix it\n```", True, "Fix it"),
        ("STATUS: done\nNo, wait.\nSTATUS: not done\nCOMMIT: Try", False, "Try"),
        ("STATUS: done | not done", False, ""),
        ("I ran out of time.", False, ""),
    ],
)
def test_the_lone_agents_last_word_counts(reply, says_done, message):
    is_done, read = read_ending(reply)
    assert (is_done, read.strip()) == (says_done, message)


def test_only_a_test_that_ran_and_never_failed_has_passed(tmp_path):
    cases = [("a", ""), ("b", "<skipped/>"), ("c", "<error/>"), ("d", ""), ("d", "<failure/>")]
    xml = "".join(f'<testcase classname="t" name="{name}">{body}</testcase>' for name, body in cases)
    (tmp_path / "report.xml").write_text(f"<testsuite>{xml}</testsuite>")
    assert passed_in(tmp_path / "report.xml") == {"t::a"}
    assert passed_in(tmp_path / "missing.xml") == set()


def test_a_missed_target_is_called_missed():
    def result(is_done, failing, **more):
        return Result(is_done=is_done, detail="", work="c", calls=4, seconds=1, failing=failing, **more)

    wrong = result(True, ["t"], opinion=Opinion(merge=False))
    lines = targets({"A-1": wrong, "A-3": wrong}, {"A-1": wrong, "A-2": result(False, [])})
    counts = ["1 against 1", "1 of 1", "8 for 2", "0 of 1"]
    assert [line.split(": ")[1] for line in lines] == [f"MISSED ({count})" for count in counts]


@pytest.mark.parametrize("half", ["tune", "held-out"])
def test_half_of_each_half_is_large(half):
    tasks = [task for repository in CORPUS if repository.half == half for task in repository.task]
    assert len(tasks) == 16
    assert sum(task.lines >= LARGE for task in tasks) == 8


def test_donegate_reads_each_task_whole():
    for repository in CORPUS:
        for task in repository.task:
            (item,) = parse_tasks(task_list(task), "loop-tasks.md").items
            assert (item.id, item.needs) == (task.id, ())
            assert all(line in item.text for line in task.text.splitlines())
