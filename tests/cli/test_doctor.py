import os
from pathlib import Path

import pytest

from tests.support.detection import PYTEST_FILE
from tests.support.pulls import PER_TASK, on_github
from tests.support.queues import PROJECT
from tests.support.repos import donegate, write_files

AGENT = '[run]\nagent = "mine"\n[agents.mine]\nkind = "command"\ncommand = ["sh", "-c", "true"]\n'


def missing(result):
    return {row["name"]: row["detail"] for row in result.json["requirements"] if row["state"] == "missing"}


def test_a_ready_repository_passes_and_is_left_as_it_was(make_repo):
    package = '{"devDependencies": {"jest": "1"}}'
    repo = make_repo({"donegate.toml": AGENT, "test_a.py": PYTEST_FILE, "package.json": package})
    repo.commit({"loop-tasks.md": "- [ ] Add a flag\n"})
    result = repo.donegate("doctor")
    assert result.returncode == 0
    assert "1 open task" in result.stdout
    assert repo.git("status", "--porcelain", "--ignored") == ""
    assert not any(Path(os.environ["DONEGATE_HOME"]).iterdir())


def test_everything_that_is_missing_is_named_with_its_fix(make_repo):
    repo = make_repo()
    repo.git("config", "--unset", "user.email")
    repo.git("config", "user.useConfigOnly", "true")
    tasks = "- [ ] T1 | . | One\n- [ ] T1 | . | Two\n"
    repo.write({"donegate.toml": '[verify]\ntest = "absent -q"\n', "ruff.toml": "", "loop-tasks.md": tasks})
    result = repo.donegate("doctor", "--json")
    found = missing(result)
    assert (result.returncode, set(found)) == (1, {"repository", "agent", "test", "tasks"})
    assert "commits are made as donegate" in result.stdout
    assert "npm install -g" in found["agent"]
    assert "needs absent" in found["test"]
    assert found["tasks"].startswith("loop-tasks.md:2:")


def test_with_a_pull_request_for_each_task_a_ban_on_pushes_is_missing(make_repo):
    repo = make_repo({"donegate.toml": AGENT + PER_TASK})
    assert "needs a push, but there is no remote" in missing(repo.donegate("doctor", "--json"))["push"]


@pytest.mark.system
@pytest.mark.parametrize(
    ("status", "state", "words"),
    [(None, "ok", "for main of acme/shop"), (401, "missing", "No pull request"), (500, "warning", "would start")],
)
def test_with_a_pull_request_for_each_task_github_is_asked_as_by_a_run(make_repo, github, status, state, words):
    repo = on_github(make_repo({"donegate.toml": AGENT + PER_TASK}), github)
    github.failure = status
    rows = {row["name"]: row for row in repo.donegate("doctor", "--json").json["requirements"]}
    assert (rows["gh"]["state"], words in rows["gh"]["detail"]) == (state, True)
    assert rows["push"]["detail"].startswith("a branch for each task, without asking")


def test_each_roles_agent_is_checked(make_repo):
    repo = make_repo({"donegate.toml": AGENT + '[roles]\nreviewer = "codex"\n'})
    assert "codex is not on PATH" in missing(repo.donegate("doctor", "--json"))["agent"]


def test_a_fallback_agent_is_checked(make_repo):
    repo = make_repo({"donegate.toml": AGENT.replace("[run]", '[run]\nfallback = ["gemini"]')})
    assert "gemini is not on PATH" in missing(repo.donegate("doctor", "--json"))["agent"]


def test_a_bad_config_outside_a_repository(tmp_path):
    write_files(tmp_path, {"donegate.toml": "[run]\njbos = 1\n"})
    result = donegate("doctor", "--json", cwd=tmp_path)
    found = missing(result)
    assert ("repository" in found, "nothing is committed" in result.stdout) == (False, True)
    assert found["config"].startswith("donegate.toml:2:")


def test_an_old_git(tmp_path):
    write_files(tmp_path, {"bin/git": '#!/bin/sh\n[ "$3" = --version ] && echo git version 2.9.5\n'})
    found = missing(donegate("doctor", "--json", cwd=tmp_path, env={"PATH": str(tmp_path / "bin")}))
    assert "2.9.5 is too old" in found["git"]


def test_it_finds_the_task_file_that_a_run_would(make_repo):
    result = make_repo({"donegate.toml": AGENT, "TODO.md": "- [ ] Add a flag\n"}).donegate("doctor")
    assert (result.returncode, "TODO.md: 1 open task" in result.stdout) == (0, True)


def test_what_a_run_would_refuse_is_missing(make_repo):
    repo = make_repo({"donegate.toml": AGENT + '[[indicator]]\nname = "nothing to measure"\n'})
    repo.git("bisect", "start")
    assert set(missing(repo.donegate("doctor", "--json"))) == {"config", "repository"}


def test_commands_are_checked_outside_a_repository_too(tmp_path):
    write_files(tmp_path, {"donegate.toml": AGENT + '[verify]\ntest = "absent -q"\n'})
    assert set(missing(donegate("doctor", "--json", cwd=tmp_path))) == {"test"}


def rows(result, name):
    return [(row["state"], row["detail"]) for row in result.json["requirements"] if row["name"] == name]


def with_commands(make_repo, commands, files=PROJECT):
    return make_repo({**files, "donegate.toml": f"{AGENT}[verify]\n{commands}\n"})


def test_a_command_is_ticked_only_once_it_has_been_seen_to_work(make_repo):
    repo = with_commands(make_repo, 'lint = "touch linted"')
    assert [state for state, _ in rows(repo.donegate("doctor", "--json"), "test")] == ["warning"]
    tried = repo.donegate("doctor", "--try", "--json")
    assert (tried.returncode, rows(tried, "test")[0][1].startswith("2 tests passed in ")) == (0, True)
    assert repo.git("status", "--porcelain", "--ignored") == ""
    repo.write({"donegate.toml": f'{AGENT}[verify]\nlint = "true"\n'})
    plain = repo.donegate("doctor", "--json")
    assert (rows(plain, "test")[0][0], rows(plain, "lint")[0][0]) == ("ok", "warning")


def test_try_names_every_command_that_fails_with_the_lines_that_mend_it(make_repo):
    broken = {**PROJECT, "calc.py": "def add(a, b):\n    return abs(a + b)\n"}
    repo = with_commands(make_repo, 'lint = "absent ."\ntypecheck = "echo calc.py:1: error: no; false"', broken)
    repo.write({"calc.py": PROJECT["calc.py"]})
    result = repo.donegate("doctor", "--try", "--json")
    found = missing(result)
    assert (result.returncode, list(found)) == (1, ["lint", "typecheck", "test"])
    assert 'setup = "' in found["lint"]
    assert "calc.py:1: error: no" in found["typecheck"]
    assert "without your changes to calc.py" in rows(result, "checkout")[0][1]
    repo.write({"donegate.toml": AGENT + found["test"].partition("In donegate.toml:")[2]})
    assert repo.donegate("doctor", "--try").returncode == 0


@pytest.mark.parametrize(
    ("commands", "name"),
    [('setup = "false"', "setup"), ('test = "true"', "test"), ('test = ""', "test"), ('test = "absent"', "test")],
)
def test_try_fails_where_no_test_runs(make_repo, commands, name):
    result = with_commands(make_repo, commands).donegate("doctor", "--try", "--json")
    assert (result.returncode, list(missing(result))) == (1, [name])


def test_try_in_a_folder_that_is_no_repository(tmp_path):
    write_files(tmp_path, {**PROJECT, "donegate.toml": AGENT})
    result = donegate("doctor", "--try", cwd=tmp_path)
    assert (result.returncode, "2 tests passed" in result.stdout, (tmp_path / ".git").exists()) == (0, True, False)


def test_prompts_call_working_only_what_was_seen_to_work(make_queue):
    files = {**PROJECT, "Makefile": "lint:\n\tabsent .\n"}
    queue = make_queue(files=files, config='[verify]\ntypecheck = "false"').honest()
    assert queue.run().returncode == 0
    for role in ("check-writer", "builder"):
        others, _, working = queue.prompts(role)[0].partition("work here as they stand:\n")
        assert working.startswith("- test: ")
        assert ("- typecheck: " in others, "- lint: " in others + working) == (True, False)


def test_try_starts_and_stops_the_services(make_repo, tmp_path):
    lines = "".join(f'{name} = "echo {name} >> {tmp_path}/seen"\n' for name in ("up", "down"))
    repo = with_commands(make_repo, f"[services]\n{lines}")
    assert repo.donegate("doctor", "--try").returncode == 0
    assert (tmp_path / "seen").read_text().split() == ["up", "down"]
    repo.write({"donegate.toml": f'{AGENT}[services]\nup = "echo no database; false"\n'})
    assert "no database" in "".join(missing(repo.donegate("doctor", "--try", "--json")).values())
