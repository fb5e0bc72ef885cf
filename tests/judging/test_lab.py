import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from donegate.config import VerifyConfig
from donegate.judging.baseline import observe_base
from donegate.judging.lab import Lab
from donegate.repo.commands import Commands
from tests.support.workspaces import open_pool


class Labs:
    """Labs on one repository whose suite counts its runs."""

    def __init__(self, repo, folder):
        self.repo, self.folder, self.head = repo, folder, repo.git("rev-parse", "HEAD")
        self.store, self.pool = open_pool(repo.path)
        self.suite = f"echo >> {folder}/runs; pwd; test ! -e broken"

    @contextlib.contextmanager
    def one(self):
        with self.pool.lease("gate") as workspace:
            places = (self.folder / "results", self.folder / "log")
            yield Lab(self.store, workspace, VerifyConfig(), Commands(test=self.suite), 60, *places, ["tasks.md"])

    def tests(self, *args, **options):
        with self.one() as lab:
            return lab.tests(*args, **options)

    @property
    def runs(self):
        return (self.folder / "runs").read_text().count("\n")


@pytest.fixture
def labs(make_repo, tmp_path):
    return Labs(make_repo({"a": "1", "tasks.md": "- [ ] one", ".worktreeinclude": ".env"}), tmp_path)


def test_a_tree_that_passed_is_not_run_again_whatever_its_commit_and_its_ticks(labs):
    labs.tests(labs.head)
    ticked = labs.store.edit(labs.head, {"tasks.md": "- [x] one"})
    labs.tests(ticked)
    with labs.one(), labs.one() as other:
        run = observe_base(other, ticked)
        assert (run.output.strip(), labs.runs) == (str(other.workspace.path), 1)
    labs.tests(labs.store.edit(labs.head, {"a": "2"}))
    assert labs.runs == 2


def test_reruns_failures_and_checks_are_always_real(labs):
    broken = labs.store.edit(labs.head, {"broken": ""})
    labs.tests(labs.head)
    labs.tests(labs.head, again=True)
    labs.tests(labs.head, labs.suite)
    assert labs.tests(broken).exit_code == labs.tests(broken).exit_code == 1
    assert labs.runs == 5


def test_a_pass_does_not_stand_once_the_conditions_change(labs, monkeypatch):
    labs.tests(labs.head)
    monkeypatch.setenv("FEATURE", "on")
    labs.tests(labs.head)
    labs.repo.write({".env": "FEATURE=off"})
    labs.tests(labs.head)
    labs.repo.write({"node_modules/new/index.js": ""})
    labs.tests(labs.head)
    assert labs.runs == 4


@pytest.mark.parametrize("files", [{}, {"broken": ""}])
def test_threads_that_want_the_same_base_run_it_once(labs, files):
    base = labs.store.edit(labs.head, files)

    def observe(_):
        with labs.one() as lab:
            return observe_base(lab, base).exit_code

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(observe, range(4))) == {len(files)}
    assert labs.runs == 1
