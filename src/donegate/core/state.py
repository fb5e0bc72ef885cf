"""What is known so far. `apply` folds one event into it, and draws no conclusions: those are `decide`'s."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.checks import Checks, Hidden, Red
from donegate.core.verdict import Proof

TaskState = Literal["open", "done", "held", "blocked", "dropped"]


class Attempt(Struct, frozen=True, kw_only=True):
    """One go at a task, from its base to landing or parking. Reopening the task starts another."""

    last: e.Event | None = None  # The result of the latest step.
    base: str = ""
    has_runner: bool = True

    checks: Checks | None = None  # The latest readable set. It is in force only while there are `reds`.
    hidden: Hidden | None = None
    reds: tuple[Red, ...] | None = None
    rejections: tuple[e.ChecksRejected, ...] = ()
    writes: int = 0  # How often the check-writer was asked.

    work: str | None = None
    builds: tuple[e.Built, ...] = ()
    unjudged: int = 0  # Builds since the last gate.
    conflicts: tuple[str, ...] = ()

    rounds: tuple[e.Gated, ...] = ()  # The first verdict on each submission.
    gated: e.Gated | None = None  # The latest verdict on this work and this base.
    rulings: tuple[e.Arbitrated, ...] = ()
    leave: tuple[str, ...] = ()  # Tests that the arbiter allowed to change.
    leave_asked: bool = False
    review: e.Reviewed | None = None

    candidate: str | None = None
    proof: Proof | None = None
    rebases: int = 0
    accepted: bool = False

    @property
    def green(self) -> bool:
        return self.gated is not None and self.gated.evaluation.verdict == "PASS"

    @property
    def may_change(self) -> tuple[str, ...]:
        return self.checks.may_change if self.checks else ()

    @property
    def no_proof(self) -> str:
        return self.checks.no_proof if self.checks and self.reds is not None else ""


class Progress(Struct, frozen=True, kw_only=True):
    task: e.Task
    attempt: Attempt = Attempt()
    outcome: e.Landed | e.Parked | e.Dropped | None = None
    parked: e.Parked | None = None  # The latest parking, whose branch outlives it.
    logged: bool = False
    ticked: bool = False
    entries: tuple[str, ...] = ()  # What it has put in the run log.
    answers: tuple[tuple[str, str], ...] = ()  # Why it was parked, and what the user said.
    calls: tuple[e.AgentCall, ...] = ()
    results: int = 0  # Finished steps. It names the step in flight, the same after a crash as before.

    @property
    def state(self) -> TaskState:
        match self.outcome:
            case e.Landed():
                return "done"
            case e.Parked(state=state):
                return state
            case e.Dropped():
                return "dropped"
        return "open"


class State(Struct, frozen=True, kw_only=True):
    tasks: dict[str, Progress] = {}
    run: e.RunStarted | None = None
    unavailable: e.AgentUnavailable | None = None  # Until it has been waited out.
    setbacks: int = 0  # Agent calls in a row that could not be served.


def apply(state: State, event: e.Event) -> State:
    match event:
        case e.RunStarted():
            known = state.tasks
            listed = {t.key: replace(known[t.key], task=t) if t.key in known else Progress(task=t) for t in event.tasks}
            return State(tasks=known | listed, run=event)
        case e.StepStarted():
            return state
        case e.Waited():
            return replace(state, unavailable=None)
        case e.AgentUnavailable():
            state = replace(state, unavailable=event, setbacks=state.setbacks + 1)
        case e.Paid() if event.calls:
            state = replace(state, setbacks=0)
    return replace(state, tasks=state.tasks | {event.key: _progress(state.tasks[event.key], event)})


def _progress(progress: Progress, event: e.Event) -> Progress:
    if isinstance(event, e.Paid):
        progress = replace(progress, calls=progress.calls + event.calls)
    if isinstance(event, e.AgentUnavailable):
        return progress
    progress = replace(progress, results=progress.results + 1)
    unrecorded = replace(progress, outcome=None, logged=False, ticked=False)
    match event:
        case e.Landed():
            attempt = progress.attempt
            proof = attempt.proof if event.commit == attempt.candidate else event.proof
            return replace(unrecorded, outcome=event, attempt=replace(attempt, proof=proof or "unproven"))
        case e.Parked():
            return replace(unrecorded, outcome=event, parked=event if event.branch else progress.parked)
        case e.Dropped():
            return replace(unrecorded, outcome=event)
        case e.Logged():
            return replace(progress, logged=True, entries=(*progress.entries, event.entry))
        case e.Ticked() | e.Unticked():
            return replace(progress, ticked=isinstance(event, e.Ticked))
        case e.Reopened(answer=""):
            return replace(unrecorded, attempt=Attempt(last=event))
        case e.Reopened():
            asked = progress.outcome.reason if isinstance(progress.outcome, e.Parked) else ""
            attempt = Attempt(
                last=event, base=event.base or progress.attempt.base, work=event.work or progress.attempt.work
            )
            return replace(unrecorded, attempt=attempt, answers=(*progress.answers, (asked, event.answer)))
    return replace(unrecorded, attempt=_attempt(replace(progress.attempt, last=event), event))


def _attempt(a: Attempt, event: e.Event) -> Attempt:
    ungated = replace(a, gated=None, candidate=None, proof=None)
    match event:
        case e.Prepared():
            return replace(a, base=event.base, has_runner=event.has_runner, work=event.work)
        case e.ChecksWritten():
            return replace(ungated, checks=event.checks, hidden=event.hidden, reds=None, writes=a.writes + 1)
        case e.ChecksRejected():
            writes = a.writes + bool(event.calls)
            return replace(ungated, hidden=None, reds=None, rejections=(*a.rejections, event), writes=writes)
        case e.RedSeen():
            return replace(a, reds=event.reds)
        case e.Built():
            built = replace(ungated, work=event.work if event.has_diff else None, builds=(*a.builds, event))
            return replace(built, unjudged=a.unjudged + 1, conflicts=(), review=None, leave_asked=False)
        case e.Gated():
            rounds = (*a.rounds, event) if a.unjudged else a.rounds
            return replace(a, rounds=rounds, unjudged=0, gated=event, candidate=event.candidate, proof=event.proof)
        case e.Arbitrated():
            about_leave = event.question == "leave"
            granted = a.gated.needs_leave if a.gated and about_leave and event.check_is_wrong else ()
            return replace(a, rulings=(*a.rulings, event), leave=a.leave + granted, leave_asked=about_leave)
        case e.Reviewed():
            return replace(a, review=event)
    return _landing(a, ungated, event)


def _landing(a: Attempt, ungated: Attempt, event: e.Event) -> Attempt:
    match event:
        case e.Committed():
            return replace(a, candidate=None if event.refusal else event.candidate, proof="unproven")
        case e.Rebased():
            moved = replace(ungated, base=event.base, work=event.work, hidden=event.hidden)
            return replace(moved, conflicts=event.conflicts, rebases=a.rebases + 1)
        case e.Resumed():
            return replace(a, rebases=0)
        case e.Accepted(base=str(base), work=str(work)):
            edited = replace(ungated, base=base, work=work, hidden=None, reds=None, conflicts=())
            return replace(edited, accepted=True, rebases=0)
        case e.Accepted() if not a.green:
            # Checks that do not pass stay behind.
            return replace(ungated, accepted=True, rebases=0, hidden=None, reds=None)
        case e.Accepted():
            return replace(a, accepted=True, rebases=0)
    return a
