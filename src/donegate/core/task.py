"""A task, as a task file states it."""

from typing import Literal

from msgspec import Struct

Box = Literal["open", "done", "blocked", "other"]
ItemRole = Literal["task", "group", "criterion", "note"]


class Item(Struct, frozen=True, kw_only=True):
    """One checkbox of a task file."""

    id: str
    title: str
    state: Box = "open"
    role: ItemRole = "task"
    parent: str | None = None
    needs: tuple[str, ...] = ()
    line: int = 0
    repo: str = ""  # As written; empty means the current repository.
    text: str = ""  # All that follows the box, verbatim.
    grounding: str = ""  # The notes under it, verbatim.
    criteria: tuple[str, ...] = ()  # The text of its nested boxes.
    checks: tuple[str, ...] = ()  # Commands that the user wrote as its evidence.
    tags: tuple[str, ...] = ()  # Lower case, without brackets: "decision", "fork", "tier: fast", "manual".
    members: tuple[str, ...] = ()  # Where several items run as one unit: the ids of those that it ticks.
    closing: tuple[str, ...] = ()  # Those of `members` that verify the whole plan so far, and not just this unit.
    implied: tuple[str, ...] = ()  # Those of `needs` that follow from the file's order alone.
    checks_cover: bool = False  # Whether `checks` leave no step or criterion without one.
    spec: str = ""  # What the documents beside the task file say of it.
    place: str = ""  # The headings and the prose above it in the file. Only a run looks them up.
    reason: str = ""  # What in the file keeps it from running, or from running alone, and how to change that.

    @property
    def is_left_out(self) -> bool:
        """Whether it looks like work that is still to do, and does not run for that reason."""
        return bool(self.reason) and self.state != "done" and (self.role == "note" or self.state == "other")
