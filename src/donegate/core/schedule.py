"""How a task file and the journal are brought to agree."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from donegate.core import events as e
from donegate.core.state import Progress, State


def done_ids(state: State) -> set[str]:
    """Return the ids that a task's `needs` can count on. That excludes work on a text that has since changed."""
    if state.run is None:
        return set()
    changed = {key for key, event in state.postponed.items() if event.why == "changed"}
    tasks = (task for task in state.run.tasks if task.key not in changed)
    return {task.item.id for task in tasks if task.item.state == "done" or state.tasks[task.key].state == "done"}


def is_workable(task: e.Task, progress: Progress | None, landed: Mapping[str, e.Landed]) -> bool:
    """Whether a run should take the task up. A box that the user has closed or parked is left alone."""
    if task.item.state == "open":
        return True
    if task.item.state == "done" or progress is None:
        return False
    if progress.outcome is None:
        # Parked by donegate and since reopened, accepted or resumed; not marked by the user half-way.
        return bool(progress.entries) or isinstance(progress.attempt.last, e.Reopened)
    return progress.is_held_by_git or not progress.ticked or task.key in landed


def changed_while_held(state: State, tasks: Iterable[e.Task]) -> list[e.Task]:
    """Those whose mark says only that git refused to land an earlier text. Nothing stands against the new one."""
    marked = [task for task in tasks if task.item.state == "blocked"]
    pairs = zip(marked, records_of(state, marked), strict=True)
    return [task for task, known in pairs if known and known.is_held_by_git and known.task.key != task.key]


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
        elif progress.is_held_by_git:
            yield e.Resumed(key)
        elif isinstance(progress.outcome, e.DoneByHand) and not progress.ticked:
            continue
        elif progress.state == "done" or (progress.marked and box_open):
            # Its commit was reset or reverted, or the user opened the box of a parked task.
            yield e.Reopened(key)


def record_of(state: State, task: e.Task) -> Progress | None:
    return records_of(state, [task])[0]


def records_of(state: State, tasks: Sequence[e.Task]) -> list[Progress | None]:
    """Return what is known of each. A reworded task is a new task, unless its box says that it was dealt with."""
    records = [state.tasks.get(task.key) for task in tasks]
    unexplained = [position for position, task in enumerate(tasks) if _is_mark_unexplained(task, records[position])]
    if not unexplained:
        return records  # What follows reads every task that the journal knows.

    latest: dict[tuple[str, str, bool], Progress] = {}  # By file, id, and whether it is done.
    landed: dict[tuple[str, str, str], Progress] = {}  # From any file, since the file may have been renamed.
    for progress in _settled_in_order(state):
        task, is_done = progress.task, progress.state == "done"
        if is_done:
            landed[_wording(task)] = progress
        latest.pop((task.file, task.item.id, False), None)  # A parking that is over explains no later mark.
        latest[task.file, task.item.id, is_done] = progress

    for position in unexplained:
        task = tasks[position]
        is_done = task.item.state == "done"
        if same_id := latest.get((task.file, task.item.id, is_done)):
            records[position] = same_id
        elif is_done and _wording(task) in landed:
            records[position] = landed[_wording(task)]
    return records


def _is_mark_unexplained(task: e.Task, own: Progress | None) -> bool:
    if task.item.state == "open":
        return False
    return own is None or not own.results


def _settled_in_order(state: State) -> list[Progress]:
    of_files = (progress for progress in state.tasks.values() if not progress.task.follow_up)
    settled = [(progress.outcome.at, progress) for progress in of_files if progress.outcome]
    settled.sort(key=lambda pair: pair[0])
    return [progress for _, progress in settled]


def _wording(task: e.Task) -> tuple[str, str, str]:
    return task.item.id, task.item.text, task.item.grounding
