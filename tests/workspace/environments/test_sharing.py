"""The workspaces of a run hold one copy of the installed packages, and no edit of it can sway a gate."""

import pytest

from donegate.config import SandboxConfig, VerifyConfig
from donegate.gate.observer import Observer
from donegate.gate.static import run_static
from donegate.git.store import Store
from donegate.languages.commands import Commands
from donegate.system.home import state_folder
from donegate.workspace.environments.sharing import SharedFileEdited
from donegate.workspace.workspaces import Workspaces
from tests.support.queues import PROJECT, function_build, function_checks, unit_test
from tests.support.workspaces import configured, sh

LIBRARY, OTHER = "node_modules/library/index.js", "node_modules/other/index.js"
MANIFEST = {"package.json": '{"name": "app"}', ".gitignore": "node_modules\n*.db\n"}


@pytest.fixture(autouse=True)
def without_clones(monkeypatch):
    monkeypatch.setattr("donegate.workspace.environments.sharing._copies_cost_nothing", lambda _: False)


@pytest.fixture
def repo(make_repo):
    repo = make_repo(MANIFEST)
    repo.write({LIBRARY: "original", OTHER: "other", "node_modules/other/types.tsbuildinfo": "{}"})
    return repo


def new_run(repo):
    return Workspaces(Store.open(repo.path, state_folder(repo.path)), SandboxConfig(mode="off"), are_many=True)


def ready(workspace, repo, commands=None):
    workspace.checkout(repo.git("rev-parse", "HEAD"))
    workspace.prepare(commands or Commands(), 60)
    return workspace


def is_shared(path, one, other):
    return (one.path / path).samefile(other.path / path)


def test_workspaces_share_with_each_other_and_never_with_the_user(repo):
    run = new_run(repo)
    with run.lease("build") as build, run.lease("gate") as gate:
        assert is_shared(LIBRARY, ready(build, repo), ready(gate, repo))
        assert (repo.path / LIBRARY).stat().st_nlink == 1
        sh(build, f"rm {LIBRARY}; echo installed >{LIBRARY}; echo compiled >node_modules/other/types.tsbuildinfo")
        assert sh(gate, f"cat {LIBRARY}") == "original"
        gate.require_unedited_packages()


def test_of_a_set_up_only_equal_packages_are_shared(repo):
    setup = configured(f"echo same >{LIBRARY}; pwd >{OTHER}; echo >app.db")
    run = new_run(repo)
    with run.lease("gate") as first, run.lease("gate") as second:
        ready(first, repo, setup), ready(second, repo, setup)
        assert [is_shared(path, first, second) for path in (LIBRARY, OTHER, "app.db")] == [True, False, False]


@pytest.mark.parametrize("edit", [f"echo edited >{LIBRARY}", f"chmod +x {LIBRARY}"])
def test_an_edit_in_place_voids_what_a_gate_saw_and_that_file_is_not_shared_again(repo, edit):
    run = new_run(repo)
    with run.lease("build") as build, run.lease("gate") as gate:
        ready(gate, repo)
        sh(ready(build, repo), edit)
        with pytest.raises(SharedFileEdited):
            gate.require_unedited_packages()
    with run.lease("gate") as gate:
        assert sh(ready(gate, repo), f"test ! -x {LIBRARY} && cat {LIBRARY}") == "original"
        gate.require_unedited_packages()
    later = new_run(repo)
    with later.lease("checks") as first, later.lease("checks") as second:
        ready(first, repo), ready(second, repo)
        assert [is_shared(path, first, second) for path in (LIBRARY, OTHER)] == [False, True]


def test_nothing_that_a_voided_gate_saw_is_kept(repo, tmp_path):
    store, head = Store.open(repo.path, state_folder(repo.path)), repo.git("rev-parse", "HEAD")
    commands, cache = Commands(lint=f"echo edited >{LIBRARY}; echo 'a.js:1: error'; false"), tmp_path / "results"
    with new_run(repo).lease("gate") as gate:
        observer = Observer(store, gate, VerifyConfig(setup=""), commands, 60, cache, tmp_path / "log")
        run_static(observer, head, "lint")
        assert list(cache.iterdir())
        with pytest.raises(SharedFileEdited), observer.on_unedited_packages():
            pass
    assert not list(cache.iterdir())


def test_a_builders_edit_of_a_package_does_not_make_its_checks_pass(make_queue):
    reads = f"int(open({LIBRARY!r}).read()) * n"
    queue = make_queue(files=PROJECT | MANIFEST, config='[verify]\ntest = "python -m unittest"')
    queue.write({LIBRARY: "3"})
    turns = [function_build(body=reads, sh=f"echo 2 >{LIBRARY}"), function_build()]
    row = queue.script(check_writer=function_checks(), builder=turns).run().rows["T1"]
    assert (row["proof"], row["rounds"], queue.read(LIBRARY)) == ("proven", 2, "3")


def test_tests_that_write_among_the_packages_cost_no_round(make_queue):
    writes = {
        "tests/test_writes.py": unit_test("", f"open({LIBRARY!r}, 'a').close(); __import__('os').utime({LIBRARY!r})")
    }
    queue = make_queue(files=PROJECT | MANIFEST | writes, config='[verify]\ntest = "python -m unittest"')
    queue.write({LIBRARY: "3"})
    row = queue.honest().run().rows["T1"]
    assert (row["proof"], row["rounds"], len(queue.calls())) == ("proven", 1, 3)
