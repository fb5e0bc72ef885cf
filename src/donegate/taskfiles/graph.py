"""Whether a file's tasks can be put in an order: each id once, each need present, no cycle."""

from collections.abc import Container, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from donegate.core.task import Item
from donegate.errors import UserError, did_you_mean
from donegate.taskfiles.task_line import Namer

MAX_NEEDS = 1_000_000  # Groups and ranges multiply them, as groups do their notes.
MAX_GROUNDING = 64 * 2**20

_MAX_HINTS = 10  # Each takes a pass over all ids.


def too_large(name: str, line: int) -> UserError:
    return UserError(f"{name}:{line}: groups pass on too many needs or notes by here. Split the file.")


def unique_ids(listed: Sequence[tuple[str, int]], name: str) -> tuple[list[str], list[str]]:
    """For ids with their lines: the ids with a suffix on each that is used again, and a warning for each of those."""
    namer, first, ids, warnings = Namer({id for id, _ in listed}), dict[str, int](), [], []
    for id, line in listed:
        ids.append(namer.like(id) if id in first else id)
        if id in first:
            warnings.append(f"{name}:{line}: duplicate id {id}, first used on line {first[id]}. This one is {ids[-1]}.")
        first.setdefault(id, line)
    return ids, warnings


def order_errors(items: Sequence[Item], name: str, met: Container[str] = ()) -> Iterator[str]:
    by_id: dict[str, Item] = {}
    for item in items:
        first = by_id.setdefault(item.id, item)
        if first is not item:
            yield f"{name}:{item.line}: duplicate id {item.id}, first used on line {first.line}. Rename one of them."
    tasks = {id: item for id, item in by_id.items() if item.role in ("task", "group")}
    absent = (
        (item, need)
        for item in items
        if item.role != "note"
        for need in item.needs
        if need not in by_id and need not in met
    )
    for count, (item, need) in enumerate(absent):
        hint = did_you_mean(need, (id for id in tasks if id != item.id)) if count < _MAX_HINTS else ""
        fix = hint or f" Add {need}, or remove that need."
        yield f"{name}:{item.line}: {item.id} needs {need}, which is not in this file.{fix}"
    if cycle := find_cycle(tasks):
        shown = cycle if len(cycle) <= 12 else [*cycle[:6], f"… {len(cycle) - 9} more …", *cycle[-3:]]
        yield (
            f"{name}:{by_id[cycle[0]].line}: these tasks need each other in a cycle: {' → '.join(shown)}. "
            "Remove one of those needs."
        )


def find_cycle(by_id: dict[str, Item]) -> list[str]:
    """A cycle from its first task in the file round to that task again, or nothing."""
    try:
        TopologicalSorter({id: item.needs for id, item in by_id.items()}).prepare()
    except CycleError as error:
        ids: list[str] = error.args[1][:0:-1]
        start = ids.index(min(ids, key=lambda id: by_id[id].line))
        return ids[start:] + ids[: start + 1]
    return []
