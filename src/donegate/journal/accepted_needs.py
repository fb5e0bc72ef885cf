"""The needs that the planner found missing and the user accepted. They are kept here, since no task file takes them.

They belong to a task's key, so they go when it is reworded. Unlike the journal, they are cheap to read for every view.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from donegate.core.closure import closure
from donegate.core.events import Task
from donegate.core.task import Item
from donegate.system import state_file

_FOLDER = "needs"


def keep_needs(state_folder: Path, key: str, needs: Sequence[str]) -> None:
    state_file.save(state_folder / _FOLDER / f"{key}.json", needs)


def with_accepted_needs(state_folder: Path, tasks: Iterable[Task], queue: Sequence[Item]) -> tuple[Task, ...]:
    """The file outranks them: one that has left it, or that would now close a cycle, no longer counts."""
    files = {path.stem: path for path in (state_folder / _FOLDER).glob("*.json")}
    if not files:
        return tuple(tasks)
    graph = {item.id: item.needs for item in queue}
    found = []
    for task in tasks:
        task_id = task.item.id
        accepted = state_file.load(files[task.key], list[str]) if task.key in files else None
        for need in accepted or ():
            if need in graph and need not in graph[task_id] and task_id not in closure([need], graph):
                graph[task_id] += (need,)
        found.append(replace(task, item=replace(task.item, needs=graph[task_id])))
    return tuple(found)
