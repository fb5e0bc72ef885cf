"""Which tasks rest on which, directly or through others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from donegate.core.closure import closure
from donegate.core.events import Task


class Dependencies:
    def __init__(self, tasks: Sequence[Task], *, is_sequence: bool = False) -> None:
        """In a sequence, a task also rests on those before it that are done, which its `needs` leave out."""
        self._unfinished = [task.item.id for task in tasks if task.item.state != "done"]
        self._below: dict[str, list[str]] = {}
        latest_done: list[str] = []
        for item in (task.item for task in tasks):
            self._below[item.id] = [*item.needs, *latest_done]
            if is_sequence and item.state == "done":
                latest_done = [item.id]

    def still_needed(self) -> set[str]:
        """The ids on which a task rests that is not done."""
        return closure(self._unfinished, self._below)

    def beneath(self, id: str) -> set[str]:
        """The ids on which that task rests."""
        return closure([id], self._below) - {id}

    def resting_on(self, ids: Iterable[str]) -> dict[str, list[str]]:
        """For each task that rests on any of those, which of them."""
        above = defaultdict(list)
        for id, needs in self._below.items():
            for need in needs:
                above[need].append(id)
        found = defaultdict(list)
        for need in ids:
            for id in closure([need], above) - {need}:
                found[id].append(need)
        return dict(found)
