"""Everything that can happen to a queue. These are the journal's stored format: add fields only with defaults."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from donegate.core.checks import Checks, Green, Hidden, Red
from donegate.core.task import Item
from donegate.core.verdict import Evaluation, Finding, Proof

StepName = Literal[
    "prepare",
    "write-checks",
    "red-run",
    "build",
    "gate",
    "arbitrate",
    "review",
    "commit",
    "land",
    "rebase",
    "park",
    "log",
    "tick",
    "wait",
]
Parking = Literal["held", "blocked"]
Question = Literal["check", "leave"]
LandUnproven = Literal["declared", "always", "never"]


class Task(Struct, frozen=True):
    key: str  # Stands for this task of this file; ids alone get reused.
    file: str
    item: Item


class AgentCall(Struct, frozen=True):
    role: str
    agent: str
    model: str | None
    cost: float | None  # In US dollars; None where the agent does not say.


def total_cost(calls: Iterable[AgentCall]) -> float | None:
    known = [call.cost for call in calls if call.cost is not None]
    return round(sum(known), 6) if known else None


class Fact(Struct, frozen=True, kw_only=True, tag=True, omit_defaults=True):
    at: float = 0.0  # Set by the journal.


class RunStarted(Fact, frozen=True):
    file: str
    tasks: tuple[Task, ...]  # All of the file's, in its order.
    selected: tuple[str, ...]  # The keys of those to work on.
    land_unproven: LandUnproven = "declared"


class TaskFact(Fact, frozen=True):
    key: str


class StepStarted(TaskFact, frozen=True):
    step: StepName


class Paid(TaskFact, frozen=True, kw_only=True):
    calls: tuple[AgentCall, ...] = ()


class AgentUnavailable(Paid, frozen=True):
    """The step did not happen, through no fault of the task's."""

    kind: Literal["login", "limit", "outage"]
    message: str
    retry_after: float | None = None


class Waited(TaskFact, frozen=True):
    pass


class Prepared(TaskFact, frozen=True):
    base: str
    has_runner: bool
    work: str | None = None  # An earlier attempt to go on from.


class ChecksWritten(Paid, frozen=True):
    checks: Checks
    hidden: Hidden


class ChecksRejected(Paid, frozen=True):
    reason: str  # For the check-writer.
    already_green: bool = False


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


class Gated(TaskFact, frozen=True):
    candidate: str
    evaluation: Evaluation
    proof: Proof | None = None
    greens: tuple[Green, ...] = ()
    feedback: tuple[str, ...] = ()  # For the builder, so with nothing of the hidden checks in it.
    needs_leave: tuple[str, ...] = ()  # Changed tests and test settings, where those are all that is wrong.
    bad_checks: str = ""  # For the check-writer: why they prove nothing though green, or stand in the way.
    unattested: tuple[str, ...] = ()  # The project's manual indicators.
    manifests: tuple[str, ...] = ()  # Those in which the dependencies change.
    commands: dict[str, str] = {}


class Arbitrated(Paid, frozen=True):
    question: Question
    check_is_wrong: bool
    reason: str


class Reviewed(Paid, frozen=True):
    findings: tuple[Finding, ...]
    feedback: tuple[str, ...] = ()
    readable: bool = True
    needs_checks: bool = False  # The task asks for behaviour, though it was declared to need no proof.


class Committed(TaskFact, frozen=True):
    """An ungated commit of work that the user accepted."""

    candidate: str
    refusal: str | None = None


class BranchMoved(TaskFact, frozen=True):
    pass


class Rebased(TaskFact, frozen=True):
    base: str
    work: str
    hidden: Hidden | None
    conflicts: tuple[str, ...] = ()


class LandRefused(TaskFact, frozen=True):
    reason: str


class Landed(TaskFact, frozen=True):
    commit: str
    proof: Proof | None = None  # Where the commit was found on the branch, what its receipt says.


class Parked(TaskFact, frozen=True):
    state: Parking
    reason: str
    branch: str | None = None
    commit: str | None = None
    by_git: bool = False  # Git refused to land it, so the next run tries again.


class Logged(TaskFact, frozen=True):
    entry: str


class Ticked(TaskFact, frozen=True):
    found: bool = True  # False: the user has taken the task out of the file.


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


class Dropped(TaskFact, frozen=True):
    pass


Event = (
    RunStarted
    | StepStarted
    | AgentUnavailable
    | Waited
    | Prepared
    | ChecksWritten
    | ChecksRejected
    | RedSeen
    | Built
    | Gated
    | Arbitrated
    | Reviewed
    | Committed
    | BranchMoved
    | Rebased
    | LandRefused
    | Landed
    | Parked
    | Logged
    | Ticked
    | Unticked
    | Resumed
    | Reopened
    | Accepted
    | Dropped
)
