import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "replay.py"
CHECK = 'test "$(cat greeting.cfg)" = {}\n'


def test_it_counts_only_rejections_of_commits_whose_own_tests_pass_and_redoes_just_those(make_repo, tmp_path):
    def replay(*options):
        command = [
            sys.executable,
            SCRIPT,
            repo.path,
            "--last",
            "9",
            "--test",
            "sh tests/check.sh",
            "--results",
            results,
        ]
        return subprocess.check_output([*command, *options], text=True)

    def files():
        return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}

    repo = make_repo({"greeting.cfg": "helo\n", "tests/check.sh": "test -s greeting.cfg\n"})
    fixed = repo.commit({"greeting.cfg": "hello\n", "tests/check.sh": CHECK.format("hello")})
    conflict = repo.commit({"notes.cfg": b"<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"})
    broken = repo.commit({"greeting.cfg": "bye\n"})
    results, before = tmp_path / "results.json", files()

    printed = replay()

    kept = json.loads(results.read_text())
    assert {commit: (row["outcome"], row["own_tests"]) for commit, row in kept.items()} == {
        fixed: ("proven", "pass"),
        conflict: ("FAIL", "pass"),
        broken: ("FAIL", "fail"),
    }
    assert "conflict-marker notes.cfg:1" in printed
    assert "FAIL though their own tests pass: 1 of 2 (50.0%)" in printed
    assert files() == before

    results.write_text(json.dumps({commit: row | {"subject": "From the file"} for commit, row in kept.items()}))
    assert [line[:10] for line in replay("--redo").splitlines() if "From the file" in line] == [fixed[:10]]
