"""What a format is given, and what it hands back."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from donegate.core.task import Box, Item
from donegate.errors import UserError
from donegate.taskfiles.checkboxes import Checkbox, Checkboxes, TaskMarkdown
from donegate.taskfiles.json_source import JsonSource, read_json

MAX_BYTES = 4 * 2**20
MAX_JSON_BYTES = 32 * 2**20

TickState = Literal["open", "done", "blocked"]  # Those that donegate writes.

_JSON_START = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"|\s*+\[\s*+"')
_MARKS: dict[TickState, str] = {"open": " ]", "done": "x]", "blocked": "~]"}


@dataclass(frozen=True)
class TaskDocument:
    text: str
    name: str  # For messages.
    path: Path

    @cached_property
    def markdown(self) -> TaskMarkdown:
        if len(self.text) > MAX_BYTES:
            raise UserError(
                f"{self.name}: it is over the limit of {MAX_BYTES >> 20} MB. Split it, or name another file."
            )
        return TaskMarkdown(self.text)

    @cached_property
    def checkboxes(self) -> Checkboxes:
        return Checkboxes(self.markdown, self.name)

    @cached_property
    def json(self) -> JsonSource:
        return read_json(self.text, self.name)

    @property
    def is_json(self) -> bool:
        return self.path.suffix.lower() in (".json", ".jsonl") or bool(_JSON_START.match(self.text))

    def is_at(self, places: Iterable[str]) -> bool:
        return any(map(self.path.match, places))


@dataclass(frozen=True, eq=False)
class Status:
    """Where in the text an item's status stands, and what is written there for each state that the format has."""

    start: int
    end: int
    marks: Mapping[TickState, str]


def box_status(box: Checkbox) -> Status:
    return Status(box.offset, box.offset + 2, _MARKS)


def state_of_all(states: Collection[Box]) -> Box:
    """Of a task whose parts have these states."""
    order: tuple[Box, ...] = ("blocked", "open", "other", "done")
    return next(state for state in order if state in states)


@dataclass(frozen=True)
class TaskGroup:
    """Tasks that a plan puts together: a phase, a user story, or a parent's children."""

    id: str
    title: str
    steps: tuple[Item, ...]
    whole: bool = False  # They run as one unit, even if each could be proven alone.
    notes: str = ""
    needs: tuple[str, ...] = ()
    stage: str | None = None  # Neighbours of one stage do not wait for each other.


@dataclass(frozen=True, kw_only=True)
class Contents:
    """Errors are listed and not raised, since a tick has to work in a file that is broken somewhere else."""

    format: str
    items: tuple[Item, ...]
    statuses: Mapping[Item, Status] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()

    # Without sections, each task runs as it stands. With them, `units` has a hand in it: in `tasks` each was written to
    # stand alone, in `list` some need a neighbour, and in `steps` each also builds on those before it.
    sections: tuple[TaskGroup, ...] | None = None  # In the order in which they run.
    kind: Literal["tasks", "list", "steps"] = "tasks"
    headings: frozenset[str] = frozenset()  # The ids of the tasks that are headings.
    met: frozenset[str] = frozenset()  # Ids that are done, and not in the file.
    explain: Callable[[Item, int], Item] | None = None  # Adds what the documents beside it say, up to a length.
    tell_tool: Callable[[Item, TickState], None] | None = None  # Where its tool keeps a status elsewhere too.
    doubt: str = ""  # Why these may not be the tasks that the file means.

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in reversed(self.items)}

    @cached_property
    def children(self) -> dict[str | None, list[Item]]:
        found: dict[str | None, list[Item]] = {}
        for item in self.items:
            found.setdefault(item.parent, []).append(item)
        return found

    @cached_property
    def section_of(self) -> dict[str, TaskGroup]:
        return {step.id: section for section in self.sections or () for step in section.steps}

    def ancestors(self, item: Item) -> list[Item]:
        """The outermost first."""
        found: dict[str, Item] = {}
        while item.parent in self.by_id and item.parent not in found and len(found) < 64:
            item = found[item.parent] = self.by_id[item.parent]
        return list(found.values())[::-1]

    def criteria_of(self, item: Item) -> list[Item]:
        own = (child for child in self.children.get(item.id, ()) if child.role == "criterion")
        return [each for child in own for each in (child, *self.criteria_of(child))]

    def boxes_of(self, item: Item) -> list[Item]:
        """The items whose status stands for this one's. Few headings have one of their own."""
        if item.id not in self.headings:
            return [item]
        if item in self.statuses:
            return [item, *self.criteria_of(item)]
        return self.criteria_of(item)


class Format(Protocol):
    @property
    def NAME(self) -> str: ...

    @property
    def PLACES(self) -> tuple[str, ...]:
        """Where its tool keeps such files, as globs from a project's folder."""

    def recognises(self, document: TaskDocument) -> bool: ...

    def parse(self, document: TaskDocument) -> Contents: ...
