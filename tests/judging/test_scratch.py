import pytest

from donegate.judging.scratch import scratch_files
from donegate.repo.store import Store

BASE = {"calc.py": "", "samples/one.log": "", "tmp/.keep": ""}


@pytest.mark.parametrize(
    ("files", "asked", "scratch"),
    [
        (["scratch.py", "debug_calc.js", "test_repro.py", "quick-check.sh", "tmp1.txt"], "", "all"),
        (["calc.py.orig", "src/a.py.bak", "tests/test_a.py.rej", "run.log", "nohup.out", "test_output.txt"], "", "all"),
        (["scratch/notes.md", ".tmp/a/b.json"], "", "all"),
        (["temperature.py", "template.html", "retry.py", "entry.js", "notes.txt"], "", "none"),
        (["commands/debug.py", "tests/test_debug.py", "tests/data/app.log", "samples/two.log", "tmp/a"], "", "none"),
        (["debug.py", "debug_flags.py"], "Add a debug mode", "none"),
        (["example.log"], "Ship example.log", "none"),
        ({"debug.py": "", "calc.py": "import debug"}, "", "none"),
        ({"seed.tmp": "", "calc.py": "open('seed.tmp')"}, "", "none"),
        ({"debug.js": "", "calc.js": "const log = require('./debug');"}, "", "none"),
        ({"debug.go": "package m\n\nfunc trace() {}\n", "calc.go": "func f() { trace() }"}, "", "none"),
        (["bench_clear.py"], "Make clear() faster", "all"),
        (["bench_clear.py", "bench_test.go"], "Add a benchmark", "none"),
    ],
)
def test_what_is_left_out(make_repo, tmp_path, files, asked, scratch):
    repo = make_repo(BASE)
    base = repo.git("rev-parse", "HEAD")
    work = repo.commit(files if isinstance(files, dict) else dict.fromkeys(files, "x\n"))
    found = scratch_files(Store.open(repo.path, tmp_path / "state"), base, work, asked)
    assert sorted(found) == (sorted(files) if scratch == "all" else [])


def test_a_word_of_prose_is_no_use_of_a_file(make_repo, tmp_path):
    repo = make_repo({"calc.py": "# First in, first out.\n"})
    base = repo.git("rev-parse", "HEAD")
    work = repo.commit({"calc.py": "# First in, first out.\n# A quick way out.\n", "out.txt": "x", "quick.py": "x"})
    assert scratch_files(Store.open(repo.path, tmp_path / "state"), base, work, "") == ("out.txt", "quick.py")


TESTED = {"calc.py": "", "tests/test_calc.py": ""}
A_TEST = "def test_it():\n    assert 1\n"


@pytest.mark.parametrize(
    ("base", "files", "asked", "is_scratch"),
    [
        (TESTED, ["test_fix.py", "verify_fix.py", "check-changes.js", "manual_test.sh", "test_calc2.py"], "", True),
        (TESTED, ["IMPLEMENTATION_SUMMARY.md", "fix-report.txt", "CHANGES_MADE.md", "TASK_COMPLETE.md"], "", True),
        (TESTED, {"test_edge_cases.py": A_TEST}, "Fix the sum", True),
        (TESTED, {"test_fix.py": A_TEST}, "Add a regression test", False),
        (TESTED, {"test_sums.py": A_TEST}, "", False),
        (TESTED, ["verify_signature.py", "check_links.sh", "fix_test.go", "scripts/verify_fix.py"], "", False),
        (TESTED, ["SUMMARY.md", "RELEASE_NOTES.md", "CHANGES.md", "docs/IMPLEMENTATION_NOTES.md"], "", False),
        (TESTED, ["verify_fix.py"], "Add a script that shows it", False),
        (TESTED, ["IMPLEMENTATION_NOTES.md"], "Document how it works", False),
        (
            TESTED,
            {"README.md": "See FIX_NOTES.md", "FIX_NOTES.md": "Run verify_fix.py", "verify_fix.py": ""},
            "",
            False,
        ),
        ({**TESTED, "Makefile": "check:\n\tpython verify_fix.py\n"}, ["verify_fix.py"], "", False),
        ({**TESTED, "solution.py": ""}, ["test_solution.py", "check_solution.py"], "", False),
        ({**TESTED, "FIX_SUMMARY.md": ""}, ["TASK_SUMMARY.md"], "", False),
        ({**TESTED, "test_old.py": ""}, ["test_fix.py"], "", False),
        ({"calc.py": ""}, ["test_fix.py"], "", False),
    ],
)
def test_trials_and_write_ups_beside_the_work(make_repo, tmp_path, base, files, asked, is_scratch):
    repo = make_repo(base)
    start = repo.git("rev-parse", "HEAD")
    work = repo.commit({"calc.py": "A = 1\n", **(files if isinstance(files, dict) else dict.fromkeys(files, "x\n"))})
    found = scratch_files(Store.open(repo.path, tmp_path / "state"), start, work, asked)
    assert sorted(found) == (sorted(files) if is_scratch else [])


def test_a_write_up_that_is_all_there_is_is_the_work(make_repo, tmp_path):
    repo = make_repo(TESTED)
    base, work = repo.git("rev-parse", "HEAD"), repo.commit({"FIX_SUMMARY.md": "x\n"})
    assert scratch_files(Store.open(repo.path, tmp_path / "state"), base, work, "Explain the crash") == ()
