"""Whether a file's tasks can be put in an order: each id once, each need present, no cycle."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from donegate.core.task import Item
from donegate.errors import did_you_mean


def order_errors(items: Sequence[Item], name: str) -> Iterator[str]:
    by_id: dict[str, Item] = {}
    for item in items:
        first = by_id.setdefault(item.id, item)
        if first is not item:
            yield f"{name}:{item.line}: duplicate id {item.id}, first used on line {first.line}. Rename one of them."
    for item in items:
        for need in item.needs:
            if need not in by_id:
                hint = did_you_mean(need, (id for id in by_id if id != item.id))
                fix = hint or f" Add {need}, or remove that need."
                yield f"{name}:{item.line}: {item.id} needs {need}, which is not in this file.{fix}"
    if cycle := _cycle(by_id):
        shown = cycle if len(cycle) <= 12 else [*cycle[:6], f"… {len(cycle) - 9} more …", *cycle[-3:]]
        yield (
            f"{name}:{by_id[cycle[0]].line}: these tasks need each other in a cycle: {' → '.join(shown)}. "
            "Remove one of those needs."
        )


def _cycle(by_id: dict[str, Item]) -> list[str]:
    """A cycle from its first task in the file round to that task again, or nothing."""
    try:
        TopologicalSorter({id: item.needs for id, item in by_id.items()}).prepare()
    except CycleError as error:
        ids: list[str] = error.args[1][:0:-1]
        start = ids.index(min(ids, key=lambda id: by_id[id].line))
        return ids[start:] + ids[: start + 1]
    return []
