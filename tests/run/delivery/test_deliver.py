"""Delivery on its own, for work that a plain commit stands in for."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from donegate.config import load_config
from donegate.core import events as e
from donegate.core.attempt import Attempt
from donegate.core.checks import Checks, Intent
from donegate.core.fold import apply
from donegate.core.state import Progress, State
from donegate.core.step import Step
from donegate.core.task import Item
from donegate.git.branches import TargetBranch
from donegate.git.command import Git
from donegate.reports.delivery import facts, summary, you_next
from donegate.rules import read_rules
from donegate.run.steps.deliver import deliver, wrap_up
from tests.support.github_remote import Remote
from tests.support.github_server import REPOSITORY

AUTO = '[run]\npush = "auto"\n'
TOUCH = '[rules]\ndeploy = "touch out"\n'


class Landings:
    def __init__(self, repo, branch):
        self.repo, self.state = repo, State()
        repo.git("init", "-q", "--bare", str(remote := repo.path.with_name("remote.git")))
        repo.git("remote", "add", "origin", str(remote))
        repo.git("push", "-q", "origin", "main")
        repo.git("switch", "-q", "-C", branch)

    @property
    def context(self):
        root, config = self.repo.path, load_config(self.repo.path)
        place = {"root": root, "state_folder": root.with_name("state"), "target": TargetBranch.current(Git(root))}
        return SimpleNamespace(
            **place, bookkeeping=(), config=config, rules=read_rules(root, config), in_repository=True
        )

    def deliver(self, key):
        return deliver(self.context, Step("deliver", self.state.tasks[key]))

    def land(self, key, title="Add export", files=None, report=None, unadded=()):
        commit = self.repo.commit(files or {key: key}, f"{title}\n\nDonegate-Key: {key}")
        built = e.Built(key, commit, True, "ready", {"SUMMARY": f"Built {key}.", **(report or {})}, unadded=unadded)
        progress = Progress(task=e.Task(key, "tasks.md", Item(id=key, title=title)), attempt=Attempt(builds=(built,)))
        self.state.tasks[key] = progress
        self.state = apply(self.state, e.Landed(key, commit, at=1e9))
        self.state = apply(self.state, self.deliver(key))
        return self.state.tasks[key].delivery

    def wrap_up(self, *, crashing=False):
        done = wrap_up(self.context, self.state)
        self.state = self.state if crashing else apply(self.state, e.WrappedUp(done))
        return done


@pytest.fixture
def landings(make_repo, monkeypatch):
    def make(files, branch="topic"):
        repo = make_repo({"README.md": "Hello\n", "donegate.toml": AUTO, **files})
        monkeypatch.chdir(repo.path)
        return Landings(repo, branch)

    return make


def test_a_delivery_that_is_repeated_does_nothing_twice(landings):
    run = landings({})
    first, second = run.land("T1"), run.land("T2")
    assert run.deliver("T1").delivery == first
    assert [first.note[-16:], second.note[-16:]] == ["01-add-export.md", "02-add-export.md"]


def test_a_note_without_the_builders_words_lists_the_intents(landings):
    run = landings({})
    run.land("T1")
    checks = Checks(intents=(Intent("I1", "Orders are exported as CSV."),), checks=())
    run.state.tasks["T1"] = replace(run.state.tasks["T1"], attempt=Attempt(checks=checks))
    assert Path(run.deliver("T1").delivery.note).read_text().endswith("\n\n- Orders are exported as CSV.\n")


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Orders export. See the new docs/export.md. It is fast.", "Orders export. It is fast."),
        ("Orders export. `README.md` explains how.", "Orders export."),
        ("Orders export, from export.py, to orders.csv in 1.5 s.", None),
        ("Orders export. See https://example.invalid/a/b.md, e.g. today.", None),
        ("New:\n- export\n- a sample,\n  in sample.csv\n- speed", "New:\n- export\n- speed"),
        ("There is a guide in EXPORT.md.", "Built T1."),
    ],
)
def test_a_note_announces_no_file_that_the_diff_lacks(landings, said, kept):
    report = {"CHANGE-NOTE": said, "HOW-TO-TEST": "1. Load data/sample.csv"}
    note = landings({}).land("T1", files={"app/export.py": ""}, report=report, unadded=("data/sample.csv",)).note
    assert Path(note).read_text().endswith(f"*\n\n{kept or said}\n")


def test_a_protected_branch_says_how_to_send_the_work(landings):
    run = landings({}, "main")
    Remote(run.repo.path.with_name("remote.git")).protect("main")
    run.land("T1")
    run.wrap_up()
    assert "origin/main is protected: Changes must be made through a pull request" in next(summary(run.state))
    (advice,) = you_next(run.state)
    assert "set `pull_request = true` under [deliver]" in advice


def test_a_tasks_record_does_not_say_that_its_push_still_waits(landings):
    run = landings({"donegate.toml": ""}, "main")
    run.land("T1")
    assert next(facts(run.state.tasks["T1"].delivery)) == "PUSH: not at landing: main is the default branch"


def test_a_refusing_hook_and_an_unwritable_folder_only_warn(landings):
    run = landings({"donegate.toml": AUTO + '[deliver]\nnotes = "README.md/notes"\n'})
    run.repo.write({".git/hooks/pre-push": "#!/bin/sh\necho 'Lint is red' >&2; false\n"})
    run.land("T1")
    assert run.wrap_up().left == ("T1",)
    pushed, warning = summary(run.state)
    assert pushed == "the push failed: Lint is red"
    assert warning.startswith("Warning: T1 has no change note")
    assert list(you_next(run.state)) == ["Mend what stopped the push, then: donegate push"]


def test_no_setting_of_gits_turns_a_push_into_a_forced_one(landings):
    run = landings({})
    run.land("T1")
    theirs = run.repo.git("rev-parse", "HEAD")
    run.repo.git("config", "remote.origin.push", "+refs/heads/*:refs/heads/*")
    run.repo.git("reset", "-q", "--hard", "main")
    assert run.land("T2").push.is_behind
    assert run.repo.git("ls-remote", "origin", "topic").startswith(theirs)


@pytest.mark.parametrize(
    ("files", "branch", "dirty", "advice"),
    [
        ({"CLAUDE.md": "## Deploy\nRun `touch out`."}, "main", False, "CLAUDE.md:2 suggests: touch out"),
        ({"CLAUDE.md": "Never push.", "donegate.toml": TOUCH}, "main", False, "since the work is not pushed"),
        ({"donegate.toml": TOUCH}, "topic", False, "donegate push (the deploy follows it: touch out)"),
        ({"donegate.toml": AUTO + TOUCH}, "topic", True, "your checkout has uncommitted changes"),
        (
            {"donegate.toml": AUTO + TOUCH, ".claude/settings.json": '{"permissions": {"deny": ["Bash(touch:*)"]}}'},
            "topic",
            False,
            "(deny Bash(touch:*) in .claude/settings.json): touch out",
        ),
        ({"Makefile": "deploy:\n\ttouch out\n"}, "dev", False, "Makefile suggests: make deploy"),
        (
            {"donegate.toml": AUTO + '[rules]\ndeploy = "echo Log in first; false"'},
            "topic",
            False,
            "failed (Log in first; see",
        ),
    ],
)
def test_a_deploy_that_does_not_happen_is_left_to_the_user_with_its_command(landings, files, branch, dirty, advice):
    run = landings(files, branch)
    run.land("T1")
    run.repo.write({"README.md": "Half a thought"} if dirty else {})
    run.wrap_up()
    (action,) = you_next(run.state)
    assert advice in action
    assert not (run.repo.path / "out").exists()


@pytest.mark.system
def test_a_branch_keeps_its_one_pull_request_across_crashes_and_runs(landings, github):
    run = landings({"donegate.toml": "[deliver]\npull_request = true\n"})
    for key in ("T1", "T2"):
        run.land(key)
        assert run.wrap_up(crashing=True).pull_request == run.wrap_up().pull_request != ""
    ((pull,), (comment,)) = github.pulls, github.comments[1]
    assert (pull["head"]["label"], pull["base"]["ref"]) == ("acme:topic", "main")
    assert ["T1" in pull["body"], "T1" in comment["body"], "T2" in comment["body"]] == [True, False, True]


def test_a_ban_on_the_pull_requests_branch_does_not_send_the_default_one_instead(landings):
    config = AUTO + "[deliver]\npull_request = true\n"
    run = landings({"donegate.toml": config, "CLAUDE.md": "Never push to `donegate/*`."}, "main")
    before = run.repo.git("ls-remote", "origin")
    run.land("T1")
    assert (run.wrap_up().push.state, run.repo.git("ls-remote", "origin")) == ("kept", before)


@pytest.mark.system
@pytest.mark.parametrize(
    ("files", "ticket", "labels"),
    [
        ({}, "#7", ["in review"]),
        ({}, f"{REPOSITORY}#7", ["in review"]),
        ({}, "other/library#7", []),
        ({"donegate.toml": ""}, "#7", []),
        ({"donegate.toml": '[run]\npush = "never"\n'}, "#7", []),
        ({"donegate.toml": '[run]\npush = "never"\n[deliver]\nreview_label = "look"\n'}, "#7", ["look"]),
        ({"donegate.toml": '[deliver]\nreview_label = "look"\n', "CLAUDE.md": "Never push."}, "#7", []),
    ],
)
def test_a_tasks_text_alone_labels_no_issue(landings, github, files, ticket, labels):
    github.issue(7)
    run = landings(files)
    warnings = run.land("T1", f"Add export ({ticket})").warnings
    run.wrap_up()
    assert github.labels(7) == labels
    assert ("in another repository" in str(warnings)) == ticket.startswith("other")
