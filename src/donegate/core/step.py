"""What `decide` hands out."""

from typing import NamedTuple

from msgspec import Struct

from donegate.core import events as e
from donegate.core.checks import Check
from donegate.core.pulls import FollowUp
from donegate.core.reasons import Note, ParkingReason, Takeover
from donegate.core.state import Progress

ROLES: dict[e.StepName, str] = {
    "write-checks": "check-writer",
    "build": "builder",
    "review": "reviewer",
    "arbitrate": "arbiter",
    "triage": "reviewer",
}


class Step(Struct, frozen=True):
    name: e.StepName
    progress: Progress
    notes: tuple[Note, ...] = ()  # What the agent is told besides the task.
    agent: str | None = None
    tier: e.Tier = "standard"
    session: str | None = None  # The conversation that the builder goes on with.
    takeover: Takeover | None = None  # Why another builder takes over.
    rival: int = 0  # In a fork: 1 or 2.
    checks_land: bool = False  # For `build`: acceptance tests will be committed with the work.
    asks_report: bool = False  # For `build`: the work is there, and only its report or its message is wanted.
    may_be_partial: bool = False  # For `gate`: it may leave the whole suite to a batch.
    # For `batch`, and for the `land` that moves the branch for a batch. For a pull request: the tasks beneath it.
    members: tuple[Progress, ...] = ()
    # For `gate` and `batch`: the checks of tasks that landed meanwhile, each with its task's id and its tests.
    earlier: tuple[tuple[str, Check, tuple[str, ...]], ...] = ()
    known_failures: tuple[str, ...] = ()  # The ids of the tests that may fail on the base.
    allows_failing: bool = False  # For `survey`: so may any other.
    open_checks: tuple[str, ...] = ()  # For `survey`: the user's own checks of the repository's open tasks.
    question: e.Question = e.Question.CHECK  # For `arbitrate`.
    parking: tuple[e.Parking, ParkingReason] | None = None  # For `park`.
    follow_up: FollowUp | None = None  # For `follow-up`.

    @property
    def key(self) -> str:
        return self.progress.task.key

    @property
    def work_name(self) -> str:
        """Under which the store keeps the work that this step makes. It is the same when the step is repeated."""
        return f"{self.key}/{self.progress.results}/work"

    @property
    def role(self) -> str | None:
        return ROLES.get(self.name)


class Wait(NamedTuple):
    until: float  # When to decide again at the latest.
    why: str


class Decision(Struct, frozen=True):
    steps: tuple[Step, ...] = ()  # To start now, beside those in flight.
    waiting: Wait | None = None
    stop: e.Stop | None = None  # Why work is left that this run will not start.
