"""One repository on GitHub. Every call may raise `GitHubError`."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from msgspec import Struct

from donegate.github import checks, graph
from donegate.github.api import PATIENCE, Api, GitHubError, gh
from donegate.github.records import Check, Comment, Issue, Pull, Repository, Review, ReviewComment, Thread, User

T = TypeVar("T")

_ADDRESS = re.compile(r"https?://(?:www\.)?(?P<host>[^/\s]+)/(?P<name>[\w.-]+/[\w.-]+)")
_NAMED = re.compile(r"(?P<name>[\w.-]+/[\w.-]+)#")


class _Permission(Struct):
    permission: str  # A maintainer's is "write", and a custom role's is that of the role it is built on.


class _Comparison(Struct):
    ahead_by: int


class GitHub:
    """It remembers the repository, the login and people's access, so make a new one for each look."""

    def __init__(self, api: Api, name: str) -> None:
        self._api, self._name = api, name
        self._path = f"repos/{name}"
        self._may_write: dict[str, bool] = {}

    @classmethod
    def of(cls, root: Path, *, patience: float = PATIENCE) -> "GitHub":
        """The repository that `gh` takes this folder for: by GH_REPO, `gh repo set-default`, or the remotes.

        `gh api` alone would take the name from there, and yet ask its default host.
        """
        address = _ADDRESS.search(gh(root, ["browse"], env={"GH_BROWSER": "echo"}))  # This asks no server.
        if not address:
            raise GitHubError("it does not say which repository this is. Run: gh repo set-default")
        return cls(Api(root, address["host"], patience), address["name"])

    @classmethod
    def locate(cls, root: Path, reference: str) -> tuple["GitHub", int]:
        """Where `7`, `#7`, `owner/name#7` or an address leads."""
        number = int(re.split(r"\D", reference)[-1])
        if address := _ADDRESS.match(reference):
            host = address["host"].lower()
            if not _is_known(root, host):
                raise GitHubError(f"you are not logged in to {host}. Run: gh auth login --hostname {host}")
            return cls(Api(root, host), address["name"]), number
        here = cls.of(root)
        if named := _NAMED.match(reference):
            return cls(here._api, named["name"]), number
        return here, number

    @property
    def host(self) -> str:
        return self._api.host

    @cached_property
    def repository(self) -> Repository:
        return self._api.get(self._path, Repository)

    @cached_property
    def me(self) -> str:
        """The user's login. An app's token, such as a workflow's, has none, and this fails with 403."""
        return self._api.get("user", User).login

    def is_same(self, other: "GitHub") -> bool:
        if self.host != other.host:
            return False
        name = other._name.casefold()
        return name == self._name.casefold() or name == self.repository.full_name.casefold()

    def may_write(self, login: str) -> bool:
        """A comment's `author_association` does not tell: a member or a collaborator may be allowed only to read."""
        if login and login not in self._may_write:
            try:
                access = self._api.get(f"{self._path}/collaborators/{quote(login, safe='')}/permission", _Permission)
            except GitHubError as error:
                if not error.is_missing:
                    raise
                access = _Permission("none")
            self._may_write[login] = access.permission in ("admin", "write")
        return self._may_write.get(login, False)

    def has_on_default_branch(self, commit: str) -> bool:
        span = f"{quote(self.repository.default_branch)}...{commit}"
        try:
            return self._api.get(f"{self._path}/compare/{span}", _Comparison, per_page="1").ahead_by == 0
        except GitHubError as error:
            if error.is_missing:  # It was never pushed.
                return False
            raise

    # Pull requests

    def open_pulls(self) -> Iterator[Pull]:
        return self._api.each(f"{self._path}/pulls", list[Pull], state="open")

    def pull(self, number: int) -> Pull:
        return self._api.get(f"{self._path}/pulls/{number}", Pull)

    def find_pull(self, branch: str, *, owner: str | None = None, state: str = "open") -> Pull | None:
        """The newest from that branch. `owner` is a fork's, and `state` may be "closed" or "all"."""
        found = self._api.each(f"{self._path}/pulls", list[Pull], head=self._head(branch, owner), state=state)
        return next(found, None)

    def open_pull(self, branch: str, *, base: str, title: str, body: str, owner: str | None = None) -> Pull:
        fields = {"head": self._head(branch, owner), "base": base, "title": title, "body": body}
        return self._write("POST", "pulls", fields, Pull)

    def edit_pull(
        self, number: int, *, title: str | None = None, body: str | None = None, base: str | None = None
    ) -> Pull:
        given = {"title": title, "body": body, "base": base}
        fields = {name: value for name, value in given.items() if value is not None}
        return self._write("PATCH", f"pulls/{number}", fields, Pull)

    def pull_template(self) -> str:
        """The text that GitHub would put into a new pull request, if any."""
        return graph.pull_template(self._api, self.repository.full_name)

    # CI

    def checks(self, commit: str) -> list[Check]:
        """The latest of each, for a commit's full id. Just after a push, there may be none yet."""
        return checks.checks_of(self._api, self._path, commit)

    def log(self, check: Check) -> str:
        """The end of a job's log, without time stamps or colours. For any other check, its summary."""
        return checks.log_of(self._api, self._path, check)

    def rerun_failed_jobs(self, run_id: int) -> None:
        """The run must be over. Its `attempt` goes up by one."""
        self._write("POST", f"actions/runs/{run_id}/rerun-failed-jobs", {}, object)

    # Reviews and comments, oldest first

    def reviews(self, number: int) -> list[Review]:
        """Without the user's own draft."""
        reviews = self._api.each(f"{self._path}/pulls/{number}/reviews", list[Review])
        return [review for review in reviews if review.state != "PENDING"]

    def threads(self, number: int) -> list[Thread]:
        by_first: dict[int, list[ReviewComment]] = {}
        comments = self._api.each(f"{self._path}/pulls/{number}/comments", list[ReviewComment])
        for comment in sorted(comments, key=lambda comment: comment.id):
            by_first.setdefault(comment.in_reply_to_id or comment.id, []).append(comment)
        states = graph.thread_states(self._api, self.repository.full_name, number) if by_first else {}
        threads = []
        for thread in by_first.values():
            if state := states.get(thread[0].id):
                threads.append(Thread(tuple(thread), state.is_resolved, state.is_outdated))
            else:
                threads.append(Thread(tuple(thread)))
        return threads

    def reply(self, number: int, thread_id: int, body: str) -> ReviewComment:
        return self._write("POST", f"pulls/{number}/comments/{thread_id}/replies", {"body": body}, ReviewComment)

    def comments(self, number: int) -> list[Comment]:
        """The conversation of an issue or a pull request."""
        return list(self._api.each(f"{self._path}/issues/{number}/comments", list[Comment]))

    def comment(self, number: int, body: str) -> Comment:
        return self._write("POST", f"issues/{number}/comments", {"body": body}, Comment)

    # Issues

    def issue(self, number: int) -> Issue:
        return self._api.get(f"{self._path}/issues/{number}", Issue)

    def issues(self, label: str, state: str) -> Iterator[Issue]:
        """Newest first. Unlike a search, this has no cap and is never out of date."""
        for issue in self._api.each(f"{self._path}/issues", list[Issue], labels=label, state=state):
            if issue.pull_request is None:
                yield issue

    def blockers(self, issue: Issue) -> list[Issue]:
        """What GitHub shows under "Blocked by". They may be of other repositories."""
        if not issue.issue_dependencies_summary or not issue.issue_dependencies_summary.total_blocked_by:
            return []
        return list(self._api.each(f"{self._path}/issues/{issue.number}/dependencies/blocked_by", list[Issue]))

    def sub_issues(self, issue: Issue) -> list[Issue]:
        if not issue.sub_issues_summary or not issue.sub_issues_summary.total:
            return []
        return list(self._api.each(f"{self._path}/issues/{issue.number}/sub_issues", list[Issue]))

    def add_label(self, number: int, label: str) -> None:
        self._write("POST", f"issues/{number}/labels", {"labels": [label]}, object)

    def close_issue(self, number: int) -> None:
        self._write("PATCH", f"issues/{number}", {"state": "closed", "state_reason": "completed"}, object)

    def _head(self, branch: str, owner: str | None) -> str:
        return f"{owner or self.repository.owner.login}:{branch}"

    def _write(self, method: str, path: str, fields: Mapping[str, object], kind: type[T]) -> T:
        """Under its present name, since `gh` does not send a body again when a renamed repository redirects it."""
        return self._api.send(method, f"repos/{self.repository.full_name}/{path}", fields, kind)


def _is_known(root: Path, host: str) -> bool:
    """`gh` would hand an Enterprise token to any host at all, and an address in a task can name any."""
    if host == "github.com":
        return True
    try:
        if GitHub.of(root).host == host:
            return True
    except GitHubError:
        pass
    try:
        return bool(gh(root, ["config", "get", "user", f"--host={host}"]))
    except GitHubError:
        return False
