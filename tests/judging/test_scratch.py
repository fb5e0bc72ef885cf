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
    ],
)
def test_what_is_left_out(make_repo, tmp_path, files, asked, scratch):
    repo = make_repo(BASE)
    base = repo.git("rev-parse", "HEAD")
    work = repo.commit(files if isinstance(files, dict) else dict.fromkeys(files, "x\n"))
    found = scratch_files(Store.open(repo.path, tmp_path / "state"), base, work, asked)
    assert sorted(found) == (sorted(files) if scratch == "all" else [])
