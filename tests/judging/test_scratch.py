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
