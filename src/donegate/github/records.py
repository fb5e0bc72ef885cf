"""What GitHub answers, under its own names for the fields. All text in these is other people's."""

from typing import Literal

from msgspec import Struct


class User(Struct, frozen=True):
    login: str


class Authored(Struct, frozen=True, kw_only=True):
    user: User | None = None  # None once the account is deleted.
    body: str | None = None
    html_url: str = ""

    @property
    def author(self) -> str:
        return self.user.login if self.user else ""

    @property
    def text(self) -> str:
        return (self.body or "").replace("\r\n", "\n")


class Repository(Struct, frozen=True):
    full_name: str
    owner: User
    default_branch: str


class Branch(Struct, frozen=True):
    """One end of a pull request."""

    ref: str
    sha: str


class Pull(Authored, frozen=True, kw_only=True):
    number: int
    title: str
    state: Literal["open", "closed"]
    head: Branch
    base: Branch
    draft: bool = False
    merged_at: str | None = None
    merge_commit_sha: str | None = None  # Before the merge, this is only GitHub's trial of one.
    mergeable: bool | None = None  # None in lists, and while GitHub works it out.

    @property
    def is_merged(self) -> bool:
        return self.merged_at is not None

    @property
    def merge_commit(self) -> str | None:
        """What the base became: the merge, the squashed commit, or the last rebased one."""
        return self.merge_commit_sha if self.is_merged else None


class Comment(Authored, frozen=True, kw_only=True):
    """In the conversation of an issue or a pull request."""

    id: int
    created_at: str = ""
    updated_at: str = ""


class ReviewComment(Comment, frozen=True, kw_only=True):
    """On a line or a file of a pull request. Its ids are not those of `Comment`."""

    path: str
    diff_hunk: str = ""
    line: int | None = None  # None for a whole file, and once the line has changed.
    original_line: int | None = None
    original_commit_id: str = ""
    in_reply_to_id: int | None = None
    pull_request_review_id: int | None = None


class Thread(Struct, frozen=True):
    comments: tuple[ReviewComment, ...]  # Oldest first.
    is_resolved: bool = False
    is_outdated: bool = False

    @property
    def id(self) -> int:
        return self.comments[0].id


class Review(Authored, frozen=True, kw_only=True):
    id: int
    state: str  # APPROVED, CHANGES_REQUESTED, COMMENTED or DISMISSED.
    commit_id: str | None = None
    submitted_at: str | None = None


CheckState = Literal["pending", "passed", "failed", "cancelled", "skipped", "needs a person"]


class Check(Struct, frozen=True, kw_only=True):
    """A job of Actions, another app's check run, or a commit status."""

    name: str  # The same on every commit. A job's is "workflow / job".
    state: CheckState
    url: str = ""
    summary: str = ""  # All that there is to read, unless it is a job.
    job_id: int | None = None  # Only a job has a log. Each attempt has an id of its own.
    run_id: int | None = None
    attempt: int = 1  # Of its workflow run.
    is_run_over: bool = True  # GitHub reruns no job while others of that run go on.


class Label(Struct, frozen=True):
    name: str


class SubIssueCount(Struct, frozen=True):
    total: int = 0


class BlockerCount(Struct, frozen=True):
    total_blocked_by: int = 0


class PullMark(Struct, frozen=True):
    merged_at: str | None = None


class Issue(Authored, frozen=True, kw_only=True):
    """A host that is too old for sub-issues or dependencies leaves their fields out."""

    number: int
    title: str
    state: str
    state_reason: str | None = None
    labels: tuple[Label, ...] = ()
    assignees: tuple[User, ...] | None = None
    pull_request: PullMark | None = None  # GitHub lists pull requests among the issues.
    parent_issue_url: str | None = None
    sub_issues_summary: SubIssueCount | None = None
    issue_dependencies_summary: BlockerCount | None = None

    @property
    def is_given_up(self) -> bool:
        return self.state == "closed" and self.state_reason in ("not_planned", "duplicate")

    @property
    def label_names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)
