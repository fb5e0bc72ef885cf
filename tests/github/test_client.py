"""The client, through the real `gh`."""

import threading
from pathlib import Path

import pytest

from donegate.github.api import Api, GitHubError, RateLimitError
from donegate.github.client import GitHub
from donegate.github.records import User
from donegate.system import process
from tests.support.github_http import Refused, Reply
from tests.support.github_remote import Remote
from tests.support.github_server import MEMBER, OUTSIDER, READER, REPOSITORY, USER

pytestmark = pytest.mark.system

COMMIT = "a" * 40


@pytest.fixture
def client(github, tmp_path):
    return GitHub(Api(tmp_path, "github.localhost"), REPOSITORY)


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(process, "pause", waited.append)
    return waited


@pytest.fixture
def stack(make_repo, github):
    """The branch `two` stands on `one`, and main has moved on."""
    repo = make_repo({"README.md": "Hello\n"})
    for branch in ("one", "two"):
        repo.git("switch", "-qc", branch)
        repo.commit({branch: branch})
    repo.git("switch", "-q", "main")
    repo.commit({"other": "other"})
    repo.git("clone", "-q", "--bare", ".", str(bare := repo.path.with_name("remote.git")))
    github.remote = Remote(bare)
    return repo


def test_calls_go_to_the_remotes_host_and_not_to_the_default_one(github, make_repo, monkeypatch, tmp_path):
    repo = make_repo({"README.md": "Hello\n"})
    repo.git("remote", "add", "origin", f"git@github.localhost:{REPOSITORY}.git")
    logins = "".join(f"{host}:\n  user: dev\n  oauth_token: dummy\n" for host in ("github.com", "github.localhost"))
    (tmp_path / "hosts.yml").write_text(logins)
    (tmp_path / "config.yml").write_text('version: "1"\n')
    monkeypatch.setenv("GH_CONFIG_DIR", str(tmp_path))
    for name in ("GH_HOST", "GH_REPO", "GH_TOKEN"):
        monkeypatch.delenv(name)
    github.issue(7, "Seven")
    assert GitHub.of(repo.path).repository.default_branch == "main"
    for root, reference in [
        (repo.path, "#7"),
        (repo.path, f"{REPOSITORY}#7"),
        (Path("/"), f"http://github.localhost/{REPOSITORY}/issues/7"),
    ]:
        there, number = GitHub.locate(root, reference)
        assert there.issue(number).title == "Seven"
    assert github.other_hosts == []


def test_an_address_in_a_task_takes_no_token_to_a_strange_host(github, tmp_path, monkeypatch):
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "dummy")
    with pytest.raises(GitHubError, match=r"gh auth login --hostname strange\.localhost"):
        GitHub.locate(tmp_path, "https://strange.localhost/acme/shop/issues/7")


def test_every_page_is_read_however_long(github, client):
    github.pull(1)
    for number in range(130):
        github.say(1, f"{number} " + "x" * 30_000)
        github.resolved = {github.review_comment(1, "a.py", 1, "Why?")["id"]}
    assert [int(comment.text.split()[0]) for comment in client.comments(1)] == list(range(130))
    assert [thread.is_resolved for thread in client.threads(1)] == [False] * 129 + [True]


@pytest.mark.parametrize(
    ("limit", "least", "most"),
    [(("primary", 100), 50, 101), (("secondary", 7), 7, 7), (("secondary", None), 60, 60)],
)
def test_a_short_rate_limit_is_waited_for(github, client, waits, capsys, limit, least, most):
    github.issue(1)
    assert client.repository
    github.limit(*limit)
    client.comment(1, "Once")
    github.limit(*limit)
    assert client.pull_template() == ""
    assert [least <= wait <= most for wait in waits] == [True, True]
    assert len(github.comments[1]) == 1
    assert "rate limit is used up. Waiting until" in capsys.readouterr().err


@pytest.mark.parametrize(("limit", "waited"), [(("primary", 3000), []), (("secondary", None, 9), [60])])
def test_a_long_rate_limit_stops_and_says_until_when(github, client, waits, limit, waited):
    github.limit(*limit)
    with pytest.raises(RateLimitError, match=r"used up until \d\d:\d\d"):
        client.issue(1)
    assert waits == waited


def test_a_refusal_says_why_and_only_a_read_is_repeated(github, client, waits):
    assert client.repository
    github.failure, github.requests = 502, []
    for call in (lambda: client.issue(1), lambda: client.comment(1, "Hello")):
        with pytest.raises(GitHubError, match=r"Bad Gateway \(HTTP 502\)"):
            call()
    assert [method for method, _, _ in github.requests] == ["GET", "GET", "POST"]
    github.failure = 401
    with pytest.raises(GitHubError, match=r"gh auth login --hostname github\.localhost"):
        client.issue(1)
    github.failure = None
    github.routes["GET /user"] = lambda _: "<html>Sign in to the proxy</html>"
    github.routes["POST /graphql"] = lambda _: {"data": None, "errors": [{"message": "Something went wrong"}]}
    with pytest.raises(GitHubError, match="not in GitHub's form"):
        _ = client.me
    with pytest.raises(GitHubError, match="Something went wrong"):
        client.pull_template()


def test_a_server_that_never_answers_is_given_up(github, tmp_path):
    given_up = threading.Event()
    github.after = lambda *_: given_up.wait()
    with pytest.raises(GitHubError, match="no answer within"):
        Api(tmp_path, "github.localhost", seconds=0.3).get("user", User)
    given_up.set()


def test_only_the_permission_says_who_may_write(github, client):
    people = (USER, MEMBER, READER, OUTSIDER, "helper[bot]", "")
    assert [client.may_write(login) for login in people] == [True, True, False, False, False, False]
    github.failure = 403
    with pytest.raises(GitHubError):
        client.may_write("somebody")


@pytest.mark.parametrize("method", ["squash", "rebase", "merge"])
def test_a_stack_of_pull_requests_through_a_merge(github, client, stack, method):
    github.issue(1)
    lower = client.open_pull("one", base="main", title="One", body="Closes #1")
    upper = client.open_pull("two", base="one", title="Two", body="")
    assert (lower.head.sha, lower.merge_commit) == (stack.git("rev-parse", "one"), None)
    with pytest.raises(GitHubError, match="already exists for acme:one"):
        client.open_pull("one", base="main", title="One", body="")

    github.merge(lower.number, method, delete_branch=method != "merge")
    if method == "merge":
        assert client.edit_pull(upper.number, base="main").title == "Two"
    assert client.find_pull("one") is None
    assert client.find_pull("one", state="all").merge_commit == github.remote.branches()["main"]
    assert (client.pull(upper.number).base.ref, client.issue(1).state) == ("main", "closed")
    assert github.remote.git("ls-tree", "--name-only", "main").split() == ["README.md", "one", "other"]


def test_checks_of_every_kind_with_their_logs_and_a_rerun(github, client):
    assert client.checks(COMMIT) == []
    github.ci.job(COMMIT, "test", "failure", "noise\n" * 100_000 + "\x1b[31mFAILED\x1b[0m test_sum")
    github.ci.job(COMMIT, "lint", None)
    github.ci.check_run(COMMIT, "DCO", "action_required", "Sign off")
    github.ci.status(COMMIT, "ci/jenkins", "error", "Out of disk")
    test, _, _, status = checks = client.checks(COMMIT)
    assert [(check.name, check.state) for check in checks] == [
        ("CI / test", "failed"),
        ("CI / lint", "pending"),
        ("DCO", "needs a person"),
        ("ci/jenkins", "failed"),
    ]
    assert client.log(test).endswith("\nnoise\nFAILED test_sum\n")
    assert (client.log(status), test.is_run_over) == ("Out of disk", False)

    github.ci.job(COMMIT, "lint", "success")
    client.rerun_failed_jobs(test.run_id)
    again, lint, *_ = client.checks(COMMIT)
    assert (again.state, again.attempt, lint.state) == ("pending", 2, "passed")


def test_a_run_without_jobs_is_not_green_and_a_superseded_one_does_not_count(github, client):
    def run(number, workflow, status, conclusion):
        named = {"id": number, "workflow_id": workflow, "name": f"W{workflow}", "event": "push", "html_url": ""}
        return named | {"status": status, "conclusion": conclusion, "check_suite_id": number}

    runs = [run(3, 2, "completed", "startup_failure"), run(2, 1, "queued", None), run(1, 1, "completed", "cancelled")]
    github.routes[f"GET /repos/{REPOSITORY}/actions/runs"] = lambda _: {"workflow_runs": runs}
    assert [(check.name, check.state) for check in client.checks(COMMIT)] == [("W1", "pending"), ("W2", "failed")]
    github.routes[f"GET /repos/{REPOSITORY}/actions/runs"] = lambda _: Refused(404).reply
    assert client.checks(COMMIT) == []


def test_reviews_threads_and_replies(github, client):
    github.pull(1)
    github.review(1, "A draft", "PENDING", USER)
    github.review(1, "Nearly", "CHANGES_REQUESTED")
    first = github.review_comment(1, "a.py", 3, "Handle\r\nzero")
    first["user"] = None
    client.reply(1, first["id"], "Done")
    (thread,) = client.threads(1)
    assert [(comment.author, comment.text) for comment in thread.comments] == [("", "Handle\nzero"), (USER, "Done")]
    assert [review.text for review in client.reviews(1) if review.text] == ["Nearly"]


def test_the_template_is_the_one_that_github_would_fill_in(github, client):
    github.templates = {"bug.md": "Bug", "feature.md": "Feature"}
    assert client.pull_template() == ""
    github.templates["PULL_REQUEST_TEMPLATE.md"] = "\ufeff## Why\r\n"
    assert client.pull_template() == "## Why\n"


def test_a_renamed_repository_is_written_to_under_its_new_name(github, tmp_path):
    github.issue(1)
    moved = Reply({}, 301, {"Location": f"http://api.github.localhost/repos/{REPOSITORY}"})
    github.routes["GET /repos/acme/old"] = lambda _: moved
    GitHub(Api(tmp_path, "github.localhost"), "acme/old").add_label(1, "seen")
    assert github.labels(1) == ["seen"]
