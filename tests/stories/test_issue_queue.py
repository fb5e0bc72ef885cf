"""An issue closes when its work reaches the default branch, and is not built again meanwhile."""

import pytest

from tests.support.github_remote import Remote

pytestmark = pytest.mark.system


@pytest.fixture
def issues(make_queue, github):
    def make(config=""):
        queue = make_queue(config=config).honest("1").honest("2", "twice")
        queue.git("clone", "-q", "--bare", ".", str(bare := queue.path.with_name("remote.git")))
        queue.git("remote", "add", "origin", str(bare))
        queue.git("fetch", "-q", "origin")
        github.remote = Remote(bare)
        github.issue(1, "Add double", body="As in maths.\r\n\r\n- [ ] It doubles", labels=["ready"])
        return queue

    return make


def states(result):
    return {id: row["state"] for id, row in result.rows.items()}


def test_an_issue_stays_open_until_its_work_is_pushed(issues, github):
    queue = issues()
    assert states(queue.run("github:ready")) == {"1": "done"}
    github.issue(2, "Add twice", labels=["ready"])
    github.blocked_by = {2: [1]}
    assert states(queue.run("github:ready")) == {"1": "done", "2": "done"}
    assert (len(queue.calls("builder")), github.issues[1]["state"]) == (2, "open")

    github.issues[2]["body"] = "Of floats too."
    assert queue.donegate("push").returncode == 0
    assert [issue["state"] for issue in github.issues.values()] == ["closed", "open"]


def test_the_next_run_closes_an_issue_that_the_user_has_pushed(issues, github):
    queue = issues()
    queue.run("github:ready")
    queue.git("push", "-q", "origin", "main")
    assert queue.run("github:ready").returncode == 0
    assert (len(queue.calls("builder")), github.issues[1]["state"]) == (1, "closed")


def test_a_pull_request_closes_its_issues_and_no_other_branch_builds_them_meanwhile(issues, github):
    queue = issues("[deliver]\npull_request = true")
    queue.git("switch", "-qc", "topic")
    queue.run("github:ready")
    github.issue(3, "Add twice", labels=["ready"])
    assert states(queue.honest("3", "twice").run("github:ready")) == {"1": "done", "3": "done"}

    queue.git("switch", "-q", "main")
    assert "Issue 1 is not built again" in queue.run("github:ready").stderr
    assert (len(queue.calls("builder")), github.issues[1]["state"]) == (2, "open")
    github.merge(2)
    assert [github.issues[number]["state"] for number in (1, 3)] == ["closed", "closed"]
