"""A task's own pull request. What events hold of it is a stored format: add fields only with defaults."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from donegate.core.budget import Amounts
from donegate.core.checks import Check
from donegate.core.delivery import Push, ServiceWarning

PullState = Literal["open", "merged", "closed"]
JobState = Literal["pending", "passed", "failed", "cancelled", "skipped", "needs a person"]
RemarkKind = Literal["change", "question", "nothing"]
FollowUpKind = Literal["job", "request", "update"]
Stage = Literal["not opened", "waiting for CI", "failing CI", "being mended", "waiting for review", "merged", "closed"]

CI_START = 60.0  # Seconds after a push in which CI may have yet to show a job.


class Footing(Struct, frozen=True):
    """What a task is built on, when it does not land on the user's branch."""

    commit: str
    onto: str  # The remote branch that has that commit. Empty if it joins several, so that none has.
    target: str  # The tip of the remote's target branch.
    needs: tuple[str, ...] = ()  # The keys of the tasks with a pull request that it rests on, directly or not.
    refusal: str = ""  # Why it cannot be built yet.


class Job(Struct, frozen=True, omit_defaults=True):
    """Whatever CI reports on a commit."""

    name: str
    state: JobState
    url: str = ""
    run: int | None = None  # The workflow run, which can be started again.
    attempt: int = 1
    below: JobState | None = None  # For one that failed: how it does without the pull request.


class Remark(Struct, frozen=True, omit_defaults=True):
    """A comment or a review of someone with write access. Its texts are data."""

    id: str
    author: str
    text: str
    url: str
    thread: int | None = None  # For a comment on a line or a file.
    place: str = ""
    context: str = ""  # The lines that it is about, and what was said before it.
    is_answered: bool = False


class Sighting(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the remote and GitHub show."""

    target: str = ""  # The tip of the target branch.
    state: PullState = "open"
    merge_commit: str = ""
    onto: str = ""
    head: str = ""
    base: str = ""  # Where `head` leaves what is beneath it.
    has_ours: bool = True  # Whether `head` has donegate's latest commit.
    jobs: tuple[Job, ...] = ()
    remarks: tuple[Remark, ...] = ()


class FollowUp(Struct, frozen=True, omit_defaults=True):
    """What makes a task a further piece of work on another task's pull request."""

    of: str  # That task's key.
    kind: FollowUpKind
    head: str  # Of the pull request, when this was begun.
    onto: str = ""  # For an update: the commit that it is to stand on.
    subjects: tuple[str, ...] = ()  # The names of the jobs, or the ids of the remarks.
    was_unproven: bool = False  # For an update, which then need not prove more.
    must_merge: bool = False  # For an update: the branch may not be rewritten.


class Round(Struct, frozen=True):
    key: str
    follow_up: FollowUp
    at: float
    failure: str = ""
    branch: str | None = None  # Where its work was parked.
    commit: str = ""
    proof: str | None = None


class Failure(Struct, frozen=True):
    """GitHub or the remote did not answer a step."""

    step: str
    message: str
    at: float
    count: int = 1  # How often in a row, in one run.
    until: float = 0.0  # When a rate limit ends.


class Pull(Struct, frozen=True, kw_only=True):
    """What is known of a pull request, from the moment that its task has landed. `fold_pull.py` builds it."""

    branch: str
    onto: str
    base: str
    head: str  # What the branch is to be.
    needs: tuple[str, ...] = ()
    own_heads: tuple[str, ...] = ()  # All that donegate has made. No other commit is ever overwritten.
    has_others: bool = False  # Someone else has pushed to the branch.
    moved_at: float = 0.0  # When its head or its state last changed.
    checks: tuple[tuple[str, Check, tuple[str, ...]], ...] = ()  # Of its task and its follow-ups.
    may_change: tuple[str, ...] = ()  # The tests that its follow-ups were allowed to change.

    number: int = 0
    url: str = ""
    state: PullState = "open"
    pushed: str = ""  # The branch's tip on the remote.
    aimed_at: str = ""  # The branch that GitHub was last given as its base.
    push: Push | None = None  # The latest try.
    tried_at: float = 0.0
    warnings: tuple[ServiceWarning, ...] = ()

    seen: Sighting = Sighting()
    looked_at: float = 0.0
    news_at: float = 0.0  # When anything last happened to it.
    failure: Failure | None = None

    rounds: tuple[Round, ...] = ()
    mending: str = ""  # The key of the follow-up that is under way.
    unpushed: str = ""  # The key of the one that has landed, and is not on the remote yet.
    spent: Amounts = Amounts()  # By all its follow-ups, which share one task's budget.
    pursued_at: float = 0.0  # When the user last gave it new rounds.
    answers: tuple[tuple[str, str], ...] = ()
    kinds: dict[str, RemarkKind] = {}  # By a remark's id.
    replied: tuple[str, ...] = ()  # The ids of remarks.
    reruns: dict[int, bool] = {}  # By workflow run: whether GitHub agreed to start it again.
    rerun_jobs: tuple[str, ...] = ()  # The names of the jobs that were run again on this head.
    flaky: tuple[str, ...] = ()  # The names of those that passed then.

    @property
    def is_published(self) -> bool:
        return bool(self.number) and self.pushed == self.head and self.aimed_at == self.onto

    @property
    def is_gated(self) -> bool:
        return self.head in self.own_heads

    @property
    def jobs(self) -> tuple[Job, ...]:
        return self.seen.jobs if self.seen.head == self.head else ()

    @property
    def red_jobs(self) -> list[Job]:
        return [job for job in self.jobs if job.state == "failed" and not self._is_starting_again(job)]

    @property
    def own_red_jobs(self) -> list[Job]:
        return [job for job in self.red_jobs if job.below != "failed"]

    @property
    def has_jobs_running(self) -> bool:
        """A red job also waits for its result on the target branch, which says whose fault it is."""
        return any("pending" in (job.state, job.below) or self._is_starting_again(job) for job in self.jobs)

    @property
    def awaits_ci(self) -> bool:
        if self.jobs:
            return self.has_jobs_running
        return self.looked_at < max(self.tried_at, self.moved_at) + CI_START

    def _is_starting_again(self, job: Job) -> bool:
        """Just after a rerun, GitHub may still show the first attempt."""
        return job.run is not None and job.attempt == 1 and self.reruns.get(job.run, False)

    @property
    def unsorted(self) -> list[Remark]:
        return [remark for remark in self.seen.remarks if remark.id not in self.kinds]

    @property
    def requests(self) -> list[Remark]:
        """Those that ask for a change, and that no follow-up has taken up."""
        taken = {subject for each in self.rounds_of("request") for subject in each.follow_up.subjects}
        return [remark for remark in self._of_kind("change") if remark.id not in taken]

    @property
    def questions(self) -> list[Remark]:
        return [remark for remark in self._of_kind("question") if not remark.is_answered]

    def _of_kind(self, kind: RemarkKind) -> list[Remark]:
        return [remark for remark in self.seen.remarks if self.kinds.get(remark.id) == kind]

    def replies_owed(self) -> Iterator[tuple[Remark, Round]]:
        """A reply names a commit, so it is owed only once that is pushed."""
        for each in self.rounds_of("request"):
            if each.commit and each.key != self.unpushed:
                for remark in self.seen.remarks:
                    if remark.id in each.follow_up.subjects and remark.id not in self.replied:
                        yield remark, each

    def rounds_of(self, kind: FollowUpKind) -> list[Round]:
        return [each for each in self.rounds if each.follow_up.kind == kind]

    def tries(self, kind: FollowUpKind) -> int:
        """Return how many of its rounds count against the limit."""
        return sum(each.at > self.pursued_at for each in self.rounds_of(kind))

    @property
    def stage(self) -> Stage:
        if self.state != "open":
            return self.state
        if not self.number:
            return "not opened"
        if self.mending or not self.is_published:
            return "being mended"
        if self.awaits_ci:
            return "waiting for CI"
        if self.red_jobs:
            return "failing CI"
        return "waiting for review"
