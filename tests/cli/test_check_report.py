import pytest

from tests.support.repos import donegate, write_files


@pytest.fixture
def folder(tmp_path):
    write_files(
        tmp_path,
        {
            "tasks.md": "- [x] T0 | Old\n- [ ] T1 | Add billing\n- [ ] T2 | Write the user guide\n",
            "all.txt": "COMPLETION_CHECKLIST:\n[x] T1\n[x] T2\nSTATUS: ready\n",
            "half.txt": "COMPLETION_CHECKLIST:\n[x] T2\nSTATUS: ready\n",
        },
    )
    return tmp_path


def check(folder, *args, stdin=""):
    return donegate("check-report", *args, "--tasks", "tasks.md", cwd=folder, stdin=stdin)


def test_the_block(folder):
    result = check(folder, "-", stdin="COMPLETION CHECKLIST\n[o] T1\n[x] Draft a user guide\nSTATUS: ready")
    assert result.returncode == 1
    assert result.stdout.splitlines() == [
        "COMPLETION_CHECK:",
        "Tasks assigned: 2",
        "Tasks in checklist: 2",
        "Tasks completed [x]: 1",
        "Tasks skipped [o]: 1",
        "Tasks MISSING from checklist: NONE",
        'UNSURE_MATCH: T2 <- "Draft a user guide"',
        "REASON: TOO_MANY_UNSURE. Over 30% of the matches are unsure: 1 of 2.",
        'FORMAT_WARNING: The header is "COMPLETION CHECKLIST", not "COMPLETION_CHECKLIST:".',
        "STATUS: SUSPICIOUS",
        "REMAINING_TASKS: [T1, T2]",
        "ACTION: RE_DISPATCH [T1, T2]",
    ]


def test_json(folder):
    result = check(folder, "all.txt", "--json")
    expected = {"assigned": 2, "in_checklist": 2, "completed": 2, "skipped": 0, "missing": [], "remaining": []}
    expected |= {"status": "COMPLETED", "action": "PROCEED", "reason": None, "warnings": []}
    assert result.returncode == 0
    assert expected.items() <= result.json.items()


def test_several_reports_are_judged_one_by_one(folder):
    result = check(folder, "half.txt", "all.txt", "--json")
    assert result.returncode == 1
    assert [(one["report"], one["missing"]) for one in result.json] == [("half.txt", ["T1"]), ("all.txt", [])]


def test_all_counts_ticked_tasks_too(folder):
    assert check(folder, "all.txt", "--all", "--json").json["missing"] == ["T0"]


def test_critical_words_come_from_the_config(folder):
    assert check(folder, "half.txt", "--json").json["action"] == "RE_DISPATCH"
    write_files(folder, {"donegate.toml": '[run]\ncritical_words = ["billing"]\n'})
    assert check(folder, "half.txt", "--json").json["action"] == "ESCALATE"


def test_a_missing_report_is_exit_2(folder):
    result = check(folder, "all.txt", "gone.txt")
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("gone.txt: there is no such file.")
