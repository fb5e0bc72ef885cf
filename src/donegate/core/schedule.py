"""Which task is next, and how a task file and the journal are brought to agree."""

from collections.abc import Iterator, Mapping

from donegate.core import events as e
from donegate.core.state import Progress, State


def next_task(state: State) -> Progress | None:
    """The first selected task, in file order, that has something left to do and can do it."""
    for key in state.run.selected if state.run else ():
        progress = state.tasks[key]
        if not progress.ticked and (progress.outcome or progress.attempt.accepted or not unmet_needs(state, progress)):
            return progress
    return None


def unmet_needs(state: State, progress: Progress) -> list[str]:
    needs = progress.task.item.needs
    if not needs or state.run is None:
        return []
    done = {t.item.id for t in state.run.tasks if t.item.state == "done" or state.tasks[t.key].state == "done"}
    return [need for need in needs if need not in done]


def is_workable(task: e.Task, progress: Progress | None, landed: Mapping[str, e.Landed]) -> bool:
    """Whether a run should take the task up. A box that the user has closed or parked is left alone."""
    if task.item.state == "open":
        return True
    if task.item.state == "done" or progress is None:
        return False
    if progress.outcome is None:
        # Parked by donegate and since reopened, accepted or resumed; not marked by the user half-way.
        return bool(progress.entries) or isinstance(progress.attempt.last, e.Reopened)
    by_git = isinstance(progress.outcome, e.Parked) and progress.outcome.by_git
    return by_git or not progress.ticked or task.key in landed


def reconcile(state: State, landed: Mapping[str, e.Landed]) -> Iterator[e.Event]:
    """What has happened to the selected tasks behind the journal's back. `landed` is what the branch shows."""
    for key in state.run.selected if state.run else ():
        progress = state.tasks[key]
        box_open = progress.task.item.state == "open"
        if key in landed:
            if progress.state != "done":
                yield landed[key]
            elif progress.ticked:
                yield e.Unticked(key)
        elif isinstance(progress.outcome, e.Parked) and progress.outcome.by_git:
            yield e.Resumed(key)
        elif progress.state == "done" or (progress.ticked and box_open):
            # Its commit was reset or reverted, or the user opened the box of a parked task.
            yield e.Reopened(key)


def record_of(state: State, task: e.Task) -> Progress | None:
    """What is known of a task. One that was reworded is a new task, unless its box says that it was dealt with."""
    own = state.tasks.get(task.key)
    if (own and own.results) or task.item.state == "open":
        return own
    namesakes = [p for p in state.tasks.values() if (p.task.file, p.task.item.id) == (task.file, task.item.id)]
    settled = [p for p in namesakes if p.outcome and (p.state == "done") == (task.item.state == "done")]
    return max(settled, key=lambda p: p.outcome.at if p.outcome else 0, default=own)
