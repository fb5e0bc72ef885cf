"""What is known so far, of a run and of each task. `fold.py` builds it from the events."""

from collections.abc import MutableMapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.attempt import Attempt
from donegate.core.budget import Amounts
from donegate.core.delivery import Delivery, WrapUp
from donegate.core.failing import KnownFailures
from donegate.core.faults import Fault
from donegate.core.pulls import Pull
from donegate.core.times import Times

TaskState = Literal["open", "done", "held", "blocked", "dropped"]
Outcome = e.Landed | e.Parked | e.Dropped | e.DoneByHand


class Progress(Struct, frozen=True, kw_only=True):
    """What is known of one task."""

    task: e.Task
    attempt: Attempt = Attempt()
    past: tuple[Attempt, ...] = ()  # Earlier attempts in which something was built.
    running: e.StepStarted | None = None
    outcome: Outcome | None = None
    parked: e.Parked | None = None  # The latest parking, whose branch outlives it.
    landed: e.Landed | None = None  # The latest landing, even if the task has been reopened since.
    has_unsaved_work: bool = False  # It was dropped half-way, and its work is on no branch yet.
    delivery: Delivery | None = None
    pull: Pull | None = None  # Where it has landed for a pull request of its own.
    earlier_pulls: int = 0  # Those that it had before it was reopened.
    urgent: tuple[str, ...] = ()  # Manual steps that the user has yet to acknowledge.
    steps_done: bool = False  # The user has done its other manual steps.
    logged: bool = False
    ticked: bool = False
    marked: bool = False  # Ticked in a file that shows it, so an open box is the user's doing.
    entries: tuple[str, ...] = ()  # What it has put in the run log.
    answers: tuple[tuple[str, str], ...] = ()  # Why it was parked, and what the user said.
    is_preflighted: bool = False
    was_declined: bool = False  # By a check-writer, at any time.
    calls: tuple[e.AgentCall, ...] = ()
    spent: Amounts = Amounts()  # Since it was last reopened.
    rested_at: float = 0.0  # When its latest step ended.
    results: int = 0  # Finished steps. It names the step in flight, the same after a crash as before.

    @property
    def state(self) -> TaskState:
        match self.outcome:
            case e.Landed() | e.DoneByHand():
                return "done"
            case e.Parked(state=state):
                return state
            case e.Dropped():
                return "dropped"
        return "open"

    @property
    def is_held_by_git(self) -> bool:
        return isinstance(self.outcome, e.Parked) and self.outcome.by_git

    @property
    def unfit(self) -> e.Unfit | None:
        """Why it is parked, if a check-writer has declined it."""
        return self.outcome.unfit if isinstance(self.outcome, e.Parked) else None

    @property
    def may_be_declined(self) -> bool:
        """Not once it has been worked on, nor once it has waited for the user, who has sent it on."""
        if self.was_declined or {"manual", "decision"}.intersection(self.task.item.tags):
            return False
        return not (self.past or self.attempt.work or self.attempt.builds)


class Setback(Struct, frozen=True):
    """Why an agent is out."""

    event: e.AgentUnavailable
    count: int  # How often in a row.


class State(Struct, frozen=True, kw_only=True):
    tasks: MutableMapping[str, Progress] = {}
    run: e.RunStarted | None = None
    since: float = 0.0  # When the last `donegate run` began.
    ended: e.RunEnded | None = None
    setbacks: dict[str, Setback] = {}  # By agent, until it has answered again.
    faults: dict[str, Fault] = {}  # By key, in this run.
    surveyed: tuple[str, ...] = ()  # The repositories that this run has looked at.
    bases: dict[str, KnownFailures] = {}  # By repository.
    suspects: dict[str, tuple[str, ...]] = {}  # By repository: the keys of tasks of which one makes a batch red.
    causes: tuple[str, ...] = ()  # Of the tasks that were parked since one last landed.
    unannounced_urgent: tuple[str, ...] = ()  # Keys of the tasks whose urgent steps have yet to stop a run.
    spent: Amounts = Amounts()  # By this run, and those that it resumes.
    spent_on_other_files: dict[str, Amounts] = {}  # The same for other task files.
    readings: dict[str, tuple[str | None, str]] = {}  # By task file: its format, and its first task's key.
    times: Times = Times()  # Since the last `donegate run` began.
    worked_until: float = 0.0
    awaiting_wrap_up: tuple[str, ...] = ()  # Keys of the tasks that landed since the last wrap-up.
    wrap_ups: tuple[WrapUp, ...] = ()
    postponed: dict[str, e.Postponed] = {}  # By key, since the last `donegate run` began.
    pulls: tuple[str, ...] = ()  # Keys of the tasks whose pull request is not merged, in the order of their landing.
    damage: str = ""  # Why the journal cannot be read. Nothing else is known then.

    @property
    def accounts(self) -> dict[str, Amounts]:
        """By task file: what its unfinished run has spent."""
        accounts = dict(self.spent_on_other_files)
        if self.run:
            accounts[self.run.file] = self.spent
        return accounts

    @property
    def mending(self) -> list[str]:
        """The keys of the follow-ups that are under way."""
        pulls = (self.tasks[key].pull for key in self.pulls)
        return [pull.mending for pull in pulls if pull and pull.mending]


def merged(states: Sequence[State], tasks: Sequence[e.Task]) -> State:
    """Return one state for a run over several repositories, each of which has just started its part.

    `tasks` gives the order.
    """
    runs = [state.run for state in states if state.run]
    selected = {key for run in runs for key in run.selected}
    run = replace(
        runs[0],
        tasks=tuple(tasks),
        selected=tuple(task.key for task in tasks if task.key in selected),
        policies={repo: policy for run in runs for repo, policy in run.policies.items()},
    )
    urgent = tuple(key for state in states for key in state.unannounced_urgent)
    known = {task.key: Progress(task=task) for task in tasks}
    for state in states:
        for key in (*known, *urgent):
            if key in state.tasks:
                known[key] = state.tasks[key]
    pulls = [(state, key) for state in states for key in state.pulls if _is_of_its_run(state, key)]
    for state, key in pulls:
        known |= _with_relatives(state, key)
    return State(
        tasks=known,
        run=run,
        unannounced_urgent=urgent,
        pulls=tuple(key for _, key in pulls),
        bases={repo: failures for state in states for repo, failures in state.bases.items()},
        spent=sum((state.spent for state in states), Amounts()),
    )


def _is_of_its_run(state: State, key: str) -> bool:
    return state.run is not None and state.tasks[key].task.file == state.run.file


def _with_relatives(state: State, key: str) -> dict[str, Progress]:
    """Return a task that has a pull request, with those beneath it and its follow-ups. The file may have none."""
    pull = state.tasks[key].pull
    assert pull is not None
    keys = (key, *pull.needs, pull.mending, pull.unpushed)
    return {each: state.tasks[each] for each in keys if each}
