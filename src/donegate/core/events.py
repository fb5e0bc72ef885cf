"""Everything that can happen to a queue. These are the journal's stored format: add fields only with defaults."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Literal

from msgspec import Struct, field

from donegate.core.budget import UNLIMITED, Amounts
from donegate.core.checks import Checks, Green, Hidden, Red
from donegate.core.concerns import Concern
from donegate.core.delivery import Delivery, Push, ServiceWarning, WrapUp
from donegate.core.failing import FailingTest
from donegate.core.omitted import Omitted
from donegate.core.plan_evidence import PlanEvidence
from donegate.core.pulls import FollowUp, Footing, RemarkKind, Sighting
from donegate.core.task import Item
from donegate.core.verdict import Evaluation, Finding, Proof

StepName = Literal[
    "survey",
    "prepare",
    "write-checks",
    "red-run",
    "build",
    "gate",
    "pick",
    "arbitrate",
    "review",
    "commit",
    "batch",
    "land",
    "rebase",
    "park",
    "deliver",
    "log",
    "tick",
    "find-base",
    "publish",
    "look",
    "rerun",
    "triage",
    "follow-up",
    "reply",
]
PULL_STEPS: tuple[StepName, ...] = ("publish", "look", "rerun", "triage", "follow-up", "reply")
Parking = Literal["held", "blocked"]
Tier = Literal["standard", "fast"]
FaultKind = Literal["environment", "tests", "set-up", "bug"]
Postponement = Literal[
    "changed",  # The task's text in the file has changed.
    "gone",  # The task is no longer in the file.
    "busy",  # The checkout that holds the file is in a rebase, a merge or the like.
    "switched",  # That checkout is on a branch that lacks the task's work.
    "undone",  # The task's own commit is no longer on the branch.
    "needs",  # Nor is that of a task that it needs.
]
Unfit = Literal["no-task", "needs-person"]  # Why a check-writer declines a task.
LandUnproven = Literal["declared", "always", "never"]
CHECK_WRITER = "check-writer"  # The `assign_to` of a reviewer's finding about an intent or a check.


class Question(StrEnum):
    """What the arbiter is asked. The values are stored."""

    CHECK = "check"  # Is a hidden check wrong?
    TEST_EDITS = "leave"  # May the builder change these old tests?


class Task(Struct, frozen=True, omit_defaults=True):
    key: str  # Stands for this task of this file; ids alone get reused.
    file: str
    item: Item
    repo: str = ""  # The root of its checkout.
    follow_up: FollowUp | None = None  # Then it is in no file.

    @property
    def lands_as(self) -> str:
        """The key that its commit carries. An update's commit takes the place of its task's."""
        if self.follow_up and self.follow_up.kind == "update":
            return self.follow_up.of
        return self.key


class AgentCall(Struct, frozen=True):
    role: str
    agent: str
    model: str | None
    cost: float | None  # In US dollars; None where the agent does not say.
    tier: Tier = "standard"
    tokens: int | None = None
    failure: str = ""  # Why it did not reach its own end.


def total_cost(calls: Iterable[AgentCall]) -> float | None:
    known = [call.cost for call in calls if call.cost is not None]
    return round(sum(known), 6) if known else None


class Policy(Struct, frozen=True, kw_only=True):
    """What `decide` needs of one repository's settings."""

    land_unproven: LandUnproven = "declared"
    agents: dict[str, tuple[str, ...]] = {}  # For each role, in order of preference.
    task_budget: Amounts = UNLIMITED
    pull_target: str = ""  # Where each task gets a pull request of its own: the remote's branch that those are for.
    is_sequence: bool = False  # Each task rests on those before it.


class Stop(Struct, frozen=True):
    kind: Literal["urgent", "budget", "login", "agent", "same-cause", "error", "tests"]
    message: str


class Fact(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True):
    at: float = 0.0  # Set by the journal.


class RunStarted(Fact, frozen=True):
    file: str
    tasks: tuple[Task, ...]  # All of the file's, in its order.
    selected: tuple[str, ...]  # The keys of those to work on.
    policies: dict[str, Policy] = {}  # By a task's `repo`.
    jobs: int = 1
    budget: Amounts = UNLIMITED
    format: str | None = None
    is_decision: bool = False  # It only carries out the user's word on one task.
    root: str = ""
    in_repository: bool = True
    pid: int = 0
    pid_since: float = 0.0  # When that process started: ids get reused.
    allows_failing: bool = False  # The user's word on whatever tests fail as it starts.
    follows: bool = False  # It sees the pull requests through.
    watch_seconds: float = 0.0  # For so long, it waits for reviews too.


class RunEnded(Fact, frozen=True):
    stop: Stop | None = None
    settles: bool = False  # It got to the end of its tasks, so the next run has a new budget.


class WrappedUp(Fact, frozen=True):
    wrap_up: WrapUp


class Timed(Fact, frozen=True, kw_only=True):
    seconds: float = 0.0  # How long the step took.
    worker: str = ""  # Which machine took it, if another.


class TaskFact(Timed, frozen=True):
    key: str


class Joined(TaskFact, frozen=True):
    """The user has decided on a task during a run."""

    task: Task
    works: bool  # Whether that run takes it up.


class StepStarted(TaskFact, frozen=True):
    step: StepName
    log: str = ""  # The name of its log, in the task's folder of logs.


class Paid(TaskFact, frozen=True, kw_only=True):
    """The result of a step that may call an agent."""

    calls: tuple[AgentCall, ...] = ()
    concerns: tuple[Concern, ...] = ()
    denials: tuple[Concern, ...] = ()  # Tool calls that an agent's CLI refused.


class AgentUnavailable(Paid, frozen=True):
    """The step did not happen, through no fault of the task's."""

    kind: Literal["login", "limit", "outage"]
    message: str
    retry_after: float | None = None
    agent: str = ""


class Faulted(Paid, frozen=True):
    """The step ended in an error, and has no result. `faults.py` says what follows."""

    kind: FaultKind
    step: StepName
    message: str


class Surveyed(TaskFact, frozen=True):
    """Of the task's repository, as the run found it."""

    failing: tuple[FailingTest, ...] = ()  # In the journal, each has an excuse.
    advice: str = ""  # On those that have none.
    not_run: tuple[str, ...] = ()  # Files with tests that the command leaves out.


class PlannerPaid(Paid, frozen=True):
    """For reading the queue, with whatever result. It stands in one task's name, but counts only against the run."""


class Preflighted(Paid, frozen=True):
    """The planner has read the task. If it has a question, the task was parked just before."""


class BaseFound(TaskFact, frozen=True):
    footing: Footing


class Prepared(Paid, frozen=True):
    base: str
    has_runner: bool
    work: str | None = None  # An earlier attempt to go on from.
    tier: Tier = "standard"
    tier_reason: str = field(default="", name="rung")
    refusal: str = ""  # Why no code may be written.


class ChecksWritten(Paid, frozen=True):
    checks: Checks
    hidden: Hidden


class ChecksRejected(Paid, frozen=True):
    reason: str  # For the check-writer.
    already_green: bool = False


class Declined(Paid, frozen=True):
    """The check-writer finds that there is nothing here for a builder."""

    unfit: Unfit
    reason: str


class RedSeen(TaskFact, frozen=True):
    reds: tuple[Red, ...]


class Built(Paid, frozen=True):
    work: str
    has_diff: bool
    status: Literal["ready", "blocked", "escalate", "handoff", "check-dispute"] | None  # None: no readable report.
    fields: dict[str, str]
    last_words: str = ""
    skipped: tuple[str, ...] = ()  # Intents, by the builder's own checklist.
    missing: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # Files that were dropped and not kept. `omitted` has taken its place.
    aside: tuple[str, ...] = ()  # Commits in the store: work that it left on a branch or in a stash, not in its files.
    drift: tuple[str, ...] = ()  # Docs that name what it removed.
    tier: Tier = "standard"
    why: str = ""  # Why it took over from another builder.
    session: str | None = None
    rival: int = 0
    size: int = 0  # Of a rival's diff, in lines.
    omitted: Omitted | None = None
    unadded: tuple[str, ...] = ()  # Ignored files that `work` lacks, though the task or the change refers to them.
    was_asked: bool = False  # For the report that its last reply lacked. This is no new submission.
    unclear_status: str = ""  # Its words, where `ready` was qualified or only quoted.
    patch: str = ""  # A digest of the lines that the work adds and removes, wherever they stand.

    @property
    def open_intents(self) -> tuple[str, ...]:
        return self.skipped + self.missing

    @property
    def is_finished(self) -> bool:
        """Whether the builder's own word vouches for this work."""
        if self.open_intents or self.unclear_status:
            return False
        return self.status == "ready"

    @property
    def is_empty(self) -> bool:
        """Whether there is neither a change nor a report."""
        return self.status is None and not self.has_diff

    @property
    def blocker(self) -> str:
        """What stopped the builder, in its own words."""
        return self.fields.get("BLOCKED-ON") or self.last_words


class Gated(Paid, frozen=True):
    candidate: str
    evaluation: Evaluation
    proof: Proof | None = None
    greens: tuple[Green, ...] = ()
    feedback: tuple[str, ...] = ()  # For the builder, so with nothing of the hidden checks in it.
    # Changed tests and settings for the arbiter to allow, if all else is well.
    test_edits_to_allow: tuple[str, ...] = field(default=(), name="needs_leave")
    bad_checks: str = ""  # For the check-writer: why they prove nothing though green, or stand in the way.
    to_confirm_by_hand: tuple[str, ...] = field(default=(), name="unattested")  # The project's manual indicators.
    manifests: tuple[str, ...] = ()  # Those in which the dependencies change.
    commands: dict[str, str] = {}
    failing: tuple[FailingTest, ...] = ()  # The suite's tests that fail with the work, by its fault or not.
    submission: str = ""  # A digest of all that was judged.
    plan: PlanEvidence | None = None  # Of a deep plan's own checks, if the gate got as far as those.
    rival: int = 0
    is_repeat: bool = False  # The same submission was red before, so that verdict stands and nothing was run.
    is_partial: bool = False  # It is green, but the whole suite has yet to run.
    suits_batch: bool = False  # A batch of the merge queue can see again all that this gate saw.
    suite_seconds: float = 0.0  # How long the whole suite took on the base.

    @property
    def is_green(self) -> bool:
        return self.evaluation.verdict == "PASS"


class Picked(TaskFact, frozen=True):
    """A fork is over, and the task goes on with this rival's work."""

    rival: int


class Arbitrated(Paid, frozen=True):
    question: Question
    upheld: bool = field(name="check_is_wrong")  # It sides with the builder, on either question.
    reason: str


class Reviewed(Paid, frozen=True):
    findings: tuple[Finding, ...]
    objections: tuple[str, ...] = ()  # The findings that a builder could mend, with nothing of the hidden checks.
    readable: bool = True
    needs_checks: bool = False  # The task asks for behaviour, though it was declared to need no proof.
    work: str | None = None  # Without the new files that it wants left out, if there are any.
    omitted: Omitted | None = None  # With those files.
    mutants: Evaluation = Evaluation()  # Those that were tried while it read.
    v1_feedback: tuple[str, ...] = field(default=(), name="feedback")  # Only for `migrations.py`.

    @property
    def on_checks(self) -> tuple[Finding, ...]:
        """The findings that send the intents or the checks back to their writer."""
        return tuple(finding for finding in self.findings if finding.blocks and finding.assign_to == CHECK_WRITER)

    @property
    def faults_work(self) -> bool:
        """Whether a finding blocks that no better checks would settle."""
        return any(finding.blocks and finding.assign_to != CHECK_WRITER for finding in self.findings)

    @property
    def is_critical(self) -> bool:
        return any(finding.severity == "critical" for finding in self.findings)

    @property
    def first_objection(self) -> str:
        """Its first line, which leaves the remedy out."""
        return self.objections[0].partition("\n")[0] if self.objections else ""


class Committed(TaskFact, frozen=True):
    """An ungated commit of work that the user accepted."""

    candidate: str
    refusal: str | None = None


class Stacked(Struct, frozen=True):
    """A task's commit in a batch."""

    key: str
    gated_as: str  # The commit that its own gate saw.
    base: str  # The branch's tip, or the commit of the task before it.
    work: str
    hidden: Hidden | None
    candidate: str
    landed: tuple[str, ...] = ()  # The keys of the tasks that the branch has and its own base lacked.


class Batched(TaskFact, frozen=True):
    """Several tasks were tried together, in the name of the first."""

    stack: tuple[Stacked, ...]
    left_out: tuple[str, ...] = ()  # The keys of those that conflict, or whose checks do otherwise here.
    evaluation: Evaluation = Evaluation()  # Of the whole stack as one change.
    failing: tuple[FailingTest, ...] = ()
    commands: dict[str, str] = {}

    @property
    def is_green(self) -> bool:
        return bool(self.stack) and self.evaluation.verdict == "PASS"

    @property
    def base(self) -> str:
        return self.stack[0].base

    @property
    def top(self) -> str:
        """The commit on which the whole suite ran."""
        return self.stack[-1].candidate

    def stacked(self, key: str) -> Stacked:
        return next(stacked for stacked in self.stack if stacked.key == key)


class BranchMoved(TaskFact, frozen=True):
    pass


class Rebased(TaskFact, frozen=True):
    base: str
    work: str
    hidden: Hidden | None
    conflicts: tuple[str, ...] = ()
    landed: tuple[str, ...] = ()  # The keys of the tasks that the new base has and the old one lacked.


class LandRefused(TaskFact, frozen=True):
    reason: str


class Landed(TaskFact, frozen=True):
    commit: str
    proof: Proof | None = None  # Where the commit was found on the branch, what its receipt says.
    branch: str | None = None  # That it was put on, where that is known.
    failing: tuple[str, ...] = ()  # Where it was found on the branch, what its receipt says was failing.
    pull_branch: str = ""  # It is on no branch of the user's, and is to be pushed to this one.


class Parked(TaskFact, frozen=True):
    state: Parking
    reason: str
    branch: str | None = None
    commit: str | None = None
    by_git: bool = False  # Git refused to land it, so the next run tries again.
    cause: str = ""  # Where the fault may well be no one task's.
    by_budget: bool = False  # Nothing is wrong with the attempt, so `retry` goes on with it.
    by_bug: bool = False  # The same.
    brief: str = ""  # For the task's line, where the reason quotes a failure.
    is_found: bool = False  # The journal had lost it, so its branch is all that is left of the attempt.
    unfit: Unfit | None = None  # The check-writer has declined it.
    by_planner: bool = False  # With a question from `--preflight`, before any work.
    offered_needs: tuple[str, ...] = ()  # The ids that a yes to that question has it wait for.


class Delivered(TaskFact, frozen=True):
    delivery: Delivery


class Logged(TaskFact, frozen=True):
    entry: str


class Ticked(TaskFact, frozen=True):
    found: bool = True  # False: the user has taken the task out of the file.
    shows: bool = True  # False: the file's format has no mark for a parked task.


class Postponed(TaskFact, frozen=True):
    """This run leaves the task as it is, and writes nothing to its line."""

    why: Postponement


class Unticked(TaskFact, frozen=True):
    """The box of a landed task was found open."""


class Resumed(TaskFact, frozen=True):
    """A task that git refused to land gets another try."""


class Reopened(TaskFact, frozen=True):
    answer: str = ""
    base: str | None = None  # With `work`, where the user changed the task's branch.
    work: str | None = None


class Accepted(TaskFact, frozen=True):
    base: str | None = None  # With `work`, where the user changed the task's branch.
    work: str | None = None
    anyway: bool = False  # The user wants it even if its last gate was red.


class Dropped(TaskFact, frozen=True):
    kept: Parked | None = None  # Where its work was put, if it was under way.


class DoneByHand(TaskFact, frozen=True):
    """The user says that a manual step is done."""


class Acknowledged(TaskFact, frozen=True):
    """The user has seen to a landed task's urgent steps."""

    all_steps: bool = False  # And to its other manual steps.


class PullFact(Paid, frozen=True):
    """Of the pull request of a task that has landed. Only `Triaged` has calls."""


class Published(PullFact, frozen=True):
    push: Push
    number: int = 0  # With `url`, once it is pushed.
    url: str = ""
    ticket: str = ""  # The one that was moved to review.
    warnings: tuple[ServiceWarning, ...] = ()


class Looked(PullFact, frozen=True):
    seen: Sighting | None = None  # None: the same as last time.


class Reran(PullFact, frozen=True):
    runs: tuple[int, ...]
    refused: tuple[int, ...] = ()


class Triaged(PullFact, frozen=True):
    kinds: dict[str, RemarkKind]  # By a remark's id.


class FollowedUp(PullFact, frozen=True):
    task: Task
    footing: Footing
    work: str = ""  # For an update, with `hidden`: the pull request as one change to its present base.
    hidden: Hidden | None = None
    refusal: str = ""  # Why it cannot be done.


class Replied(PullFact, frozen=True):
    remarks: tuple[str, ...]


class Unanswered(PullFact, frozen=True):
    """The step has no result, since GitHub or the remote gave none."""

    step: StepName
    message: str
    until: float = 0.0  # When a rate limit ends.


class Pursued(PullFact, frozen=True):
    """The user wants what was given up to be tried again."""

    answer: str = ""


Event = (
    RunStarted
    | RunEnded
    | WrappedUp
    | Joined
    | StepStarted
    | AgentUnavailable
    | Faulted
    | Surveyed
    | BaseFound
    | PlannerPaid
    | Preflighted
    | Prepared
    | ChecksWritten
    | ChecksRejected
    | Declined
    | RedSeen
    | Built
    | Gated
    | Picked
    | Arbitrated
    | Reviewed
    | Committed
    | Batched
    | BranchMoved
    | Rebased
    | LandRefused
    | Landed
    | Parked
    | Delivered
    | Logged
    | Ticked
    | Postponed
    | Unticked
    | Resumed
    | Reopened
    | Accepted
    | Dropped
    | DoneByHand
    | Acknowledged
    | Published
    | Looked
    | Reran
    | Triaged
    | FollowedUp
    | Replied
    | Unanswered
    | Pursued
)
