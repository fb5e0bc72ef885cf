"""Why `decide` parks a task, sends work back or brings in another builder. `wording.py` puts each into words.

A string in a reason is a name, or a quotation of an agent, of git or of the gate.
"""

from msgspec import Struct

from donegate.core.budget import Overrun
from donegate.core.events import Unfit


class Reason(Struct, frozen=True, tag=True):
    """The tag lets a reason travel to a worker inside its step."""


# Why a builder gets no further. On the fast tier these escalate the task, and on the standard tier they park it.


class BuilderIsBlocked(Reason, frozen=True):
    words: str


class AsksForStrongerModel(Reason, frozen=True):
    pass


class TooManyHandOffs(Reason, frozen=True):
    last_note: str


class NoChangeTwice(Reason, frozen=True):
    words: str


class KeepsSkipping(Reason, frozen=True):
    intents: tuple[str, ...]


DeadEnd = BuilderIsBlocked | AsksForStrongerModel | TooManyHandOffs | NoChangeTwice | KeepsSkipping


# Why else a task is parked.


class DroppedByUser(Reason, frozen=True):
    pass


class AwaitsDecision(Reason, frozen=True):
    """The task is tagged (decision)."""


class ManualStep(Reason, frozen=True):
    pass


class WriterDeclines(Reason, frozen=True):
    unfit: Unfit
    words: str


class BudgetUsedUp(Reason, frozen=True):
    overrun: Overrun


class Bug(Reason, frozen=True):
    message: str


class RefusedToStart(Reason, frozen=True):
    refusal: str


class MayBeDone(Reason, frozen=True):
    """Every set of checks passed without any change."""


class CheckDisputed(Reason, frozen=True):
    dispute: str


class DisputeOverruled(Reason, frozen=True):
    dispute: str | None


class ChecksTampered(Reason, frozen=True):
    fault: str


class StillFailing(Reason, frozen=True):
    rounds: int
    had_fork: bool
    fault: str


class NoReadableReview(Reason, frozen=True):
    pass


class NeedsProofAfterAll(Reason, frozen=True):
    """The task was declared to need no proof, and the reviewer disagrees."""


class ReviewerObjects(Reason, frozen=True):
    objection: str


class ReviewerDoubtsChecks(Reason, frozen=True):
    """Even after they were rewritten."""


class LacksIgnoredFiles(Reason, frozen=True):
    paths: tuple[str, ...]


class NeedsConfirmation(Reason, frozen=True):
    indicators: tuple[str, ...]


class UnprovenAndUnfinished(Reason, frozen=True):
    pass


class Unproven(Reason, frozen=True):
    pass


class ConflictsWithBranch(Reason, frozen=True):
    paths: tuple[str, ...]


class FailsOnBranch(Reason, frozen=True):
    fault: str


class HookRefuses(Reason, frozen=True):
    refusal: str


class BranchKeptMoving(Reason, frozen=True):
    pass


class GitRefuses(Reason, frozen=True):
    refusal: str


ParkingReason = (
    DeadEnd
    | DroppedByUser
    | AwaitsDecision
    | ManualStep
    | WriterDeclines
    | BudgetUsedUp
    | Bug
    | RefusedToStart
    | MayBeDone
    | CheckDisputed
    | DisputeOverruled
    | ChecksTampered
    | StillFailing
    | NoReadableReview
    | NeedsProofAfterAll
    | ReviewerObjects
    | ReviewerDoubtsChecks
    | LacksIgnoredFiles
    | NeedsConfirmation
    | UnprovenAndUnfinished
    | Unproven
    | ConflictsWithBranch
    | FailsOnBranch
    | HookRefuses
    | BranchKeptMoving
    | GitRefuses
)


# Why another builder takes over: a fresh one, one of the standard tier, or the two of a fork.


class HandedOff(Reason, frozen=True):
    pass


class RedTwice(Reason, frozen=True):
    pass


class CriticalAgain(Reason, frozen=True):
    """The reviewer has had a critical finding for the second time."""


class Escalated(Reason, frozen=True):
    reason: DeadEnd | RedTwice | CriticalAgain


class TaggedFork(Reason, frozen=True):
    pass


class Stuck(Reason, frozen=True):
    words: str


class RedInRoundTwo(Reason, frozen=True):
    pass


Takeover = HandedOff | Escalated | TaggedFork | Stuck | RedInRoundTwo


# Why work goes back to an agent, or what the next builder has to know.


class CheckFoundWrong(Reason, frozen=True):
    ruling: str


class ReviewerFaultsChecks(Reason, frozen=True):
    """For the check-writer alone, since it may quote a check."""

    location: str
    issue: str
    remediation: str


class DisputeUpheld(Reason, frozen=True):
    pass


class HandOffNote(Reason, frozen=True):
    words: str


class FastBuilderStopped(Reason, frozen=True):
    reason: DeadEnd
    plan: str


class EarlierBuilderGaveUp(Reason, frozen=True):
    words: str


class NoChangeNoReport(Reason, frozen=True):
    pass


class IntentsOpen(Reason, frozen=True):
    intents: tuple[str, ...]


class IgnoredFilesNotAdded(Reason, frozen=True):
    pass


class WorkLeftInGit(Reason, frozen=True):
    """The builder has left work on a branch or in a stash."""

    has_diff: bool


class DocsDrift(Reason, frozen=True):
    places: tuple[str, ...]


class SameFiles(Reason, frozen=True):
    """These files had a red verdict before, which stands."""


class ReviewerFound(Reason, frozen=True):
    objection: str


# A plain string is what a step has found, such as a failed check. It is passed on as it is.
Note = (
    str
    | CheckFoundWrong
    | ReviewerFaultsChecks
    | DisputeUpheld
    | HandOffNote
    | FastBuilderStopped
    | EarlierBuilderGaveUp
    | NoChangeNoReport
    | IntentsOpen
    | IgnoredFilesNotAdded
    | WorkLeftInGit
    | DocsDrift
    | SameFiles
    | ReviewerFound
    | ConflictsWithBranch
)
