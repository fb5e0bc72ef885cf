"""A `github:` queue, through the real `gh`."""

import pytest

from donegate.errors import UserError
from donegate.taskfiles import github as source
from donegate.taskfiles.queue import Queue
from tests.support.github_server import MEMBER, OUTSIDER

pytestmark = pytest.mark.system

READY = ["ready"]


def needs(queue):
    return {unit.id: unit.needs for unit in queue.runnable if unit.state == "open"}


def test_issues_by_label(github, tmp_path):
    github.issue(1, "Parse", state="closed")
    github.issue(2, "Add double", body="- [x] I searched first\r\n- [ ] 21 gives 42", labels=READY)
    github.issue(3, "Add twice", body="Depends on #2 and #1", labels=READY)
    github.issue(4, "Add dual", labels=[*READY, "priority: high"])
    github.pull(5, labels=READY)
    queue = Queue.find("github:ready", tmp_path)
    assert list(needs(queue).items()) == [("4", ()), ("2", ()), ("3", ("2",))]
    assert (queue.runnable[1].criteria, queue.name_in(tmp_path)) == (("21 gives 42",), "github:ready")
    github.issues[4]["body"] = "Of floats too."
    assert [queue.standing(unit) for unit in queue.runnable] == ["changed", "same", "same"]
    assert queue.tick(*queue.select("#2"), "done")
    assert queue.tick(*queue.select("3"), "blocked")
    assert [item.state for item in queue.reread().items] == ["done", "open", "open"]
    github.failure = 401
    with pytest.raises(UserError, match=r"github:ready cannot be read: .*401.*gh auth login"):
        queue.reread()


def test_an_issue_waits_for_its_blockers_its_parents_blockers_and_its_sub_issues(github, tmp_path):
    for number in range(1, 7):
        github.issue(number, f"Add part {number}", labels=READY)
    github.issue(7, "Choose a vendor")
    github.issue(8, "Old", state="closed")
    github.issue(9, "Given up", state="closed", state_reason="not_planned", labels=READY)
    elsewhere = github.issues[2] | {"html_url": "http://github.localhost/acme/library/issues/2"}
    github.blocked_by = {1: [2, 8, 9], 3: [7, 5], 6: [elsewhere]}
    github.sub_issues = {3: [4, 5]}
    queue = Queue.find("github:ready", tmp_path)
    assert needs(queue) == {
        "1": ("2",),
        "2": (),
        "3": ("7", "5", "4"),
        "4": ("7",),
        "5": ("7",),
        "6": ("acme/library#2",),
    }
    assert [unit.id for unit in queue.runnable if unit.state == "other"] == ["9", "7", "acme/library#2"]
    assert queue.warnings == ()


def test_an_issue_that_the_teams_pull_request_closes_is_not_built(github, tmp_path):
    for number in range(1, 5):
        github.issue(number, f"Add part {number}", labels=READY)
    github.pull(5, body="Fixes #1, and not `closes #2`\n<!-- Closes #2 -->", user={"login": MEMBER})
    github.pull(6, body="Closes #3", user={"login": OUTSIDER})
    github.pull(7, body="Closes #4", state="closed")
    queue = Queue.find("github:ready", tmp_path)
    assert list(needs(queue)) == ["2", "3", "4"]
    assert queue.warnings == (f"Issue 1 is not built again: pull request {github.issues[5]['html_url']} closes it.",)


def test_every_page_is_read_and_the_limit_is_said(github, tmp_path, monkeypatch):
    for number in range(1, 202):
        github.issue(number, f"Add part {number}", labels=READY)
    assert len(Queue.find("github:ready", tmp_path).items) == 201
    monkeypatch.setattr(source, "MAX_ISSUES", 200)
    with pytest.raises(UserError, match="over 200 issues"):
        Queue.find("github:ready", tmp_path)
