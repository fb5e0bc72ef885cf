import os
import pty
import subprocess
import sys

import pytest

from tests.support.repos import donegate, write_files

CRITERIA = r"""
    [[indicator]]
    name = "line coverage"
    category = "quality"
    run = "printf 'TOTAL 10 \\033[31m75%%\\n'"
    extract = 'TOTAL.* (\d+)%'
    expect = ">= 80"

    [[indicator]]
    name = "wording"
    category = "completeness"
    manual = true
"""


@pytest.fixture
def folder(tmp_path):
    write_files(tmp_path, {"c.toml": CRITERIA, "empty.toml": ""})
    return tmp_path


def test_the_whole_result_is_json_in_a_pipe(folder):
    done = donegate("evaluate", "c.toml", "--attest", "wording", "--by", "someone", cwd=folder)
    result = done.json["evaluation_result"]
    assert (done.returncode, result["overall_verdict"]) == (1, "FAIL")
    assert list(result) == ["overall_verdict", "indicator_results", "summary", "feedback", "next_action", "iteration"]
    (coverage,) = result["indicator_results"]["quality"]
    assert list(coverage) == ["indicator", "status", "evidence", "target", "actual"]
    assert (coverage["target"], coverage["actual"]) == (">= 80", "75%")
    assert "\x1b" not in coverage["evidence"]
    assert result["summary"] == {"passed_count": 1, "failed_count": 1, "pass_rate": "50%"}
    assert list(result["feedback"]) == ["critical", "major", "minor"]
    assert list(result["feedback"]["major"][0]) == ["issue", "location", "remediation", "assign_to"]
    assert list(result["next_action"]) == ["action", "reason", "assigned_agent", "specific_tasks"]
    assert result["iteration"] == {"current": 1, "max": 3, "escalate_if_exceeded": True, "focus": "Critical issues"}
    assert donegate("evaluate", "c.toml", "--format", "yaml", cwd=folder).stdout.startswith("evaluation_result:")
    assert (
        len(donegate("evaluate", "c.toml", "--json", cwd=folder).json["evaluation_result"]["next_action"]["options"])
        == 3
    )


def test_a_terminal_gets_text(folder):
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-m", "donegate", "evaluate", "c.toml"], cwd=folder, stdout=terminal, timeout=300)
    assert os.read(screen, 4096).startswith(b"FAIL: 0 of 2 passed")
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    "args", [[], ["empty.toml"], ["c.toml", "--by", "a"], ["c.toml", "--format", "yaml"], ["c.toml", "--review"]]
)
def test_bad_input_is_exit_2(folder, args):
    done = donegate("evaluate", *args, "--json", cwd=folder)
    assert (done.returncode, list(done.json)) == (2, ["error"])


def test_without_criteria_the_detected_commands_are_judged(make_repo):
    repo = make_repo({"Makefile": "test:\n\ttest -f done\n", "donegate.toml": '[verify]\nlint = "true"\n'})
    assert repo.donegate("evaluate").returncode == 1
    repo.write({"done": ""})
    done = repo.donegate("evaluate")
    assert (done.returncode, done.json["evaluation_result"]["summary"]["passed_count"]) == (0, 2)


def test_commands_get_check_timeout(folder):
    write_files(folder, {"donegate.toml": '[run]\ncheck_timeout = 0.2\n[[indicator]]\nname = "a"\nrun = "sleep 99"\n'})
    assert "timed out after 0.2 s" in donegate("evaluate", "--format", "text", cwd=folder).stdout
