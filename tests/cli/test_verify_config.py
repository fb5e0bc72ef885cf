"""Which settings `verify` goes by, and what it says while it works."""

import pytest

from tests.support.queues import CALC, PROJECT, unit_test

LINTS = '[verify]\nlint = "! grep -n TODO calc.py"\n'


@pytest.fixture
def repo(make_repo):
    repo = make_repo(PROJECT)
    repo.git("switch", "-qc", "feature")
    test = unit_test("import calc", "assert calc.ONE == 1")
    repo.commit({"calc.py": CALC + "ONE = 1  # TODO\n", "tests/test_one.py": test})
    return repo


def test_an_uncommitted_file_is_ignored_aloud_and_used_on_request(repo):
    repo.write({"donegate.toml": LINTS})
    ignored = repo.donegate("verify", "--json")
    assert (ignored.returncode, "uncommitted donegate.toml was ignored" in ignored.stderr) == (0, True)
    used = repo.donegate("verify", "--json", "--config", "donegate.toml")
    assert ([finding["kind"] for finding in used.json["findings"]], "ignored" in used.stderr) == (
        ["lint-failed"],
        False,
    )


def test_progress_names_each_tree_on_stderr(repo):
    result = repo.donegate("verify", "--json")
    assert result.json["proof"] == "proven"
    for tree in ("the base", "the change", "new tests, old code (they should fail)"):
        assert f"] {tree}: python -m unittest" in result.stderr
    assert "ignored" not in result.stderr


def test_a_bad_file_is_named(repo):
    repo.write({"ci.toml": "[verify]\ntset = 1\n"})
    for name, said in (("ci.toml", "ci.toml:2:"), ("absent.toml", "absent.toml"), ("tests", "tests")):
        result = repo.donegate("verify", "--config", name)
        assert (result.returncode, said in result.stderr, "Traceback" in result.stderr) == (2, True, False)
