"""A task file as a queue: what runs, in which order and under which keys, and the files that go with it."""

import contextlib
import gc
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from donegate.core.events import Task
from donegate.core.task import Item
from donegate.errors import UserError, did_you_mean
from donegate.system.text import decode, one_line, read_file
from donegate.taskfiles import formats, github, not_work
from donegate.taskfiles.changes import Standing, key_of, step_standing, words_of
from donegate.taskfiles.clauses import set_clause, without_clauses
from donegate.taskfiles.contents import MAX_BYTES, Contents, TickState
from donegate.taskfiles.discovery import discover, file_in
from donegate.taskfiles.doubts import import_advice
from donegate.taskfiles.formats import loop
from donegate.taskfiles.read import checked
from donegate.taskfiles.sources import PLAN, BacklogFolder, PlanDocument, TaskSource, open_source
from donegate.taskfiles.task_file import TaskFile
from donegate.taskfiles.units import units_of

FORMATS = (*(format.NAME for format in formats.ALL), github.NAME)

_MAX_SPEC = 24_000  # Characters for one unit,
_MAX_SPECS = 8_000_000  # and for all, since the journal keeps them.
_ASIDE = frozenset(("manual", "optional"))
_SHOWN_WARNINGS = 10


class NoTasks(UserError):
    """A task file holds nothing that can be read as a task."""


def is_tracker(name: str) -> bool:
    """Whether a queue's name stands for a tracker's issues, as `github:LABEL` does, and not for a file."""
    return name.startswith(github.PREFIX)


def stored_name(path: Path, root: Path) -> str:
    """What the journal of the checkout at `root` calls a task file."""
    if path.is_relative_to(root):
        return path.relative_to(root).as_posix()
    return path.as_posix()


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """Reading makes many objects and little garbage. Looking for that takes longer per task as a file grows."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@dataclass(frozen=True, eq=False)
class Queue:
    name: str  # As the user gave it.
    _source: TaskSource
    _contents: Contents

    @classmethod
    @_uncollected()
    def find(cls, file: Path | str | None, root: Path | None, format: str | None = None) -> "Queue":
        """The file or folder that is named, the issues of `github:LABEL`, or else the task file that is there."""
        if format == github.NAME or is_tracker(str(file)):
            label = str(file or "").removeprefix(github.PREFIX)
            issues = github.Issues(label, root or Path.cwd())
            return cls._of(github.PREFIX + label, issues, issues.read())
        if file:
            path = file_in(Path(file))
        else:
            path = discover(root, format)
        source, contents = open_source(path.resolve(), str(path), format)
        if contents.doubt and not format:
            raise NoTasks(
                f"{one_line(str(path))} cannot be read with confidence: {contents.doubt}. {import_advice(str(path))}\n"
                f"If its boxes are the tasks, pass --format {contents.format}."
            )
        return cls._of(str(path), source, contents)

    @classmethod
    def read(cls, path: Path) -> "Queue":
        return cls.find(path, None)

    @classmethod
    def empty(cls, path: Path, name: str) -> "Queue":
        """Stands in for a file that is gone or broken, where the journal knows the tasks."""
        return cls(name, TaskFile(path, name), Contents(format=loop.NAME, items=()))

    @classmethod
    def of_plan(cls, path: Path, text: str | None = None) -> "Queue":
        """A whole document as one task. Nothing is written back."""
        if text is None:
            text = read_file(path, limit=MAX_BYTES).text
            if not text.strip():
                raise NoTasks(f"{path} is empty. Write the plan in it, or name another file.")
        plan = PlanDocument(path.resolve(), text)
        return cls._of(str(path), plan, plan.read())

    @classmethod
    def _of(cls, name: str, source: TaskSource, contents: Contents) -> "Queue":
        return cls(name, source, checked(contents, name))

    def reread(self) -> "Queue":
        return self._of(self.name, self._source, self._source.read())

    @property
    def path(self) -> Path:
        return self._source.path

    @property
    def format(self) -> str:
        return self._contents.format

    @property
    def items(self) -> tuple[Item, ...]:
        return self._contents.items

    @property
    def warnings(self) -> tuple[str, ...]:
        return self._contents.warnings

    @property
    def not_run(self) -> list[str]:
        """A line for each reason for which something in the file is left out."""
        return list(not_work.not_run(self.items))

    def require_tasks(self) -> None:
        """A file in which no task is found must not pass for one whose tasks are all done."""
        if any(item.role == "task" for item in self.items) or self._has_put_all_away():
            return
        if self.format in ("loop", "plain"):
            advice = (
                "A task is a line such as `- [ ] T1 | . | Title - notes`, or `- [ ] Title`, outside any code block. "
                f"{import_advice(self.name)}\nTo build a whole document as one task: donegate run --plan FILE"
            )
        else:
            advice = f"It was read in the {self.format} format. Add a task, or name another file or --format."
            if self.path.suffix == ".md":
                advice += f" {import_advice(self.name)}"
        remarks = [*self.not_run, *self.warnings][:_SHOWN_WARNINGS]
        raise NoTasks("\n".join([f"{one_line(self.name)} has no tasks. {advice}", *remarks]))

    def _has_put_all_away(self) -> bool:
        """A tracker lists no closed issue, and Backlog.md moves finished tasks to another folder."""
        if isinstance(self._source, BacklogFolder) and not self.warnings:
            return any((self.path.parent / "completed").glob("*.md"))
        return self.format == github.NAME

    @property
    def is_sequence(self) -> bool:
        """Whether each unit builds on those before it, though the file states no needs."""
        return self._contents.kind == "steps"

    @cached_property
    def runnable(self) -> list[Item]:
        """The units, in the order in which they run."""
        return units_of(self._contents, self.name)

    @property
    def as_they_run(self) -> Iterator[Item]:
        """The items. A task that its wording has parked, or joined with others, says so."""
        for item in self.items:
            unit = self._unit_of.get(item.id)
            if not unit or item.role != "task" or item.state in ("done", "other"):
                yield item
            elif "manual" in unit.tags:
                yield replace(item, tags=tuple(dict.fromkeys([*item.tags, "manual"])), reason=unit.reason)
            elif unit.members and unit.reason and unit.members[0] != item.id:
                yield replace(item, reason=f"it runs with {unit.members[0]}")
            else:
                yield replace(item, reason=unit.reason)

    @cached_property
    def marks_blocked(self) -> bool:
        """Whether the file shows that a task is parked. If not, an open status does not mean "try again"."""
        return all(self._can_show_blocked(item) for item in self.items if item.role == "task")

    def _can_show_blocked(self, task: Item) -> bool:
        boxes = self._contents.boxes_of(task)
        if not boxes:
            return False
        status = self._contents.statuses.get(boxes[0])
        return status is not None and "blocked" in status.marks

    @property
    def log(self) -> Path:
        beside = self.path
        if isinstance(self._source, BacklogFolder) and not self.path.is_dir():
            beside = self.path.parent  # `backlog` would take a log among its tasks for one of them.
        return beside.with_name(f"{beside.stem}-run.md")

    @property
    def is_plan(self) -> bool:
        """Whether a whole document is the one task. Nothing is ticked in it, or logged beside it."""
        return self.format == PLAN

    def name_in(self, root: Path) -> str:
        if self.format == github.NAME:
            return self.name
        return stored_name(self.path, root)

    def bookkeeping(self, root: Path) -> tuple[str, ...]:
        """The task files and the run log, where they lie in the repository."""
        if not self.path.is_relative_to(root):
            return ()
        return tuple(str(path)[len(str(root)) :].lstrip("/") for path in (*self._source.files, self.log))

    @_uncollected()
    def tasks(self, root: Path) -> tuple[Task, ...]:
        file = self.name_in(root)
        return tuple(Task(key_of(file, unit), file, told) for unit, told in self._explained.items())

    def select(self, wanted: str) -> list[Item]:
        """The unit that has or holds that id, or the units of that group."""
        ids = dict.fromkeys([*self._unit_of, *(item.id for item in self.items if item.role == "group")])
        found = [wanted]
        if wanted not in ids:
            found = [id for id in ids if id.casefold() == wanted.casefold().lstrip("#")]
        if len(found) != 1:
            advice = did_you_mean(wanted, self._unit_of) or " `donegate tasks` lists the ids."
            raise UserError(f"{self.name}: there is no task {wanted} in this file.{advice}")
        if found[0] in self._unit_of:
            return [self._unit_of[found[0]]]
        contents = self._contents
        inside = (item for item in self.items if any(above.id == found[0] for above in contents.ancestors(item)))
        return list(dict.fromkeys(self._unit_of[item.id] for item in inside if item.role == "task"))

    def standing(self, unit: Item) -> Standing:
        """Whether the file, as it is now, still asks for just what the unit does."""
        then = self._contents
        ids = unit.members or (unit.id,)
        now = self._source.current(ids)
        if now is None:
            return "unreadable"
        own = self._counterpart(unit)
        if own is None:  # It has joined the run, from a later version of the file.
            later = Queue(self.name, self._source, now)
            if later._counterpart(unit):
                return "same"
            if ids[0] in later._unit_of:
                return "changed"
            return "gone"
        steps = [then.by_id[id] for id in own.members or (own.id,)]
        left = [step for step in steps if step.state != "done"] or steps
        found = {step_standing(step, then, now, with_heading=bool(own.members)) for step in left}
        if len(found) == 1:
            return found.pop()
        return "changed"

    def tick(self, item: Item, state: TickState) -> bool:
        """Set a unit's status in the file as it is now. False: that task is no longer there."""
        tasks = self._tasks_to_tick(item, state)
        boxes = [box for task in tasks for box in self._contents.boxes_of(task)]
        if boxes != tasks or item.members:  # Of several boxes, those that were settled before stay as they are.
            boxes = [box for box in boxes if box.state not in ("done", "other")]
        if state == "open":
            boxes += self._groups_to_open(tasks)
        if not boxes:
            return True
        return self._source.tick(boxes, state)

    def _tasks_to_tick(self, unit: Item, state: TickState) -> list[Item]:
        by_id = self._contents.by_id
        tasks = [by_id[id] for id in unit.members if id in by_id and id not in unit.closing]
        if not tasks:
            tasks = [unit]
            if unit.id in by_id and by_id[unit.id].title == unit.title:
                tasks = [by_id[unit.id]]
        closing: Sequence[str] = ()
        if state == "done":
            closing = self._verified_with(tasks)
        elif state == "open":
            closing = unit.closing
        return tasks + [by_id[id] for id in closing if id in by_id]

    def _groups_to_open(self, tasks: Collection[Item]) -> list[Item]:
        above = dict.fromkeys(group for task in tasks for group in self._contents.ancestors(task))
        groups = []
        if self._contents.sections is not None:  # A blocked group would hold the tasks up again.
            groups += [group for group in above if group.state == "blocked"]
        # One that was open when the file was read may have been ticked with these tasks since.
        groups += [group for group in above if group.role == "group" and group.state == "open"]
        return groups

    def set_clause(self, item: Item, clause: str | None) -> bool:
        """Say on a task's line why it waits. In another tool's file, or a plain list, only statuses ever change."""
        return self.format == loop.NAME and set_clause(self.path, item, clause)

    def is_only_ticked(self, path: Path, old: bytes, new: bytes, units: Collection[Item]) -> bool:
        """Whether two versions of a task file differ only in what donegate writes for those units."""
        contents, handled = self._contents, {id for unit in units for id in (unit.id, *unit.members)}
        ours = (item for item in self.items if item.id in handled or item.role == "group" or "(unblocked" in item.text)
        ids = {box.id for item in ours for box in contents.boxes_of(item)}
        try:
            versions = [decode(data, "") for data in (old, new)]
            if self.format == loop.NAME:
                versions = [decode(each.encode(without_clauses(each.text)), "") for each in versions]
            return TaskFile(path, "", formats.named(self.format)).same_but_for_statuses(versions[0], versions[1], ids)
        except UserError:
            return False

    def folder_of(self, item: Item, here: Path) -> Path:
        """The folder that the task's `repo` field names. `here` is the current repository."""
        if item.repo in ("", "."):
            return here
        folder = Path(os.path.realpath(self.path.parent / os.path.expanduser(item.repo)))
        if item.repo == here.name and not (folder / ".git").exists():
            return here
        if not os.path.isdir(folder):
            raise UserError(
                f"{self.name}:{item.line}: {item.id} is for {item.repo}, but there is no folder {folder}. "
                "Give a path from this file's folder, or `.` for the current repository."
            )
        return folder

    def _counterpart(self, unit: Item) -> Item | None:
        """This version's unit of that id, if it says the same."""
        own = self._unit_of.get(unit.id)
        if own and words_of(unit) in (words_of(own), words_of(self._explained[own])):
            return own
        return None

    def _verified_with(self, tasks: Collection[Item]) -> list[str]:
        """The closing steps before which nothing is left to do, once those tasks are done."""
        found: list[str] = []
        if not self._has_closing_steps:
            return found
        with contextlib.suppress(UserError):
            now, ticked = self._source.read(), {task.id for task in tasks}
            for unit in (unit for unit in self.runnable if unit.state != "other" and not _ASIDE & set(unit.tags)):
                ids = set(unit.members or [unit.id]).difference(ticked, unit.closing) & now.by_id.keys()
                if any(box.state in ("open", "blocked") for id in ids for box in now.boxes_of(now.by_id[id])):
                    break
                steps = map(self._contents.by_id.__getitem__, unit.closing)
                found += (step.id for step in steps if step_standing(step, self._contents, now) == "same")
        return found

    @cached_property
    def _has_closing_steps(self) -> bool:
        return any(unit.closing for unit in self.runnable if unit.state != "done")

    @cached_property
    def _unit_of(self) -> dict[str, Item]:
        return {id: unit for unit in self.runnable for id in (*unit.members, unit.id)}

    @cached_property
    def _explained(self) -> dict[Item, Item]:
        """Each unit, and the same with what the documents beside the file say of it. Those are no part of its key."""
        found = {unit: unit for unit in self.runnable}
        left = [unit for unit in self.runnable if unit.state != "done"]
        explain = self._contents.explain
        if explain and left:
            limit = min(_MAX_SPEC, _MAX_SPECS // len(left))
            found.update({unit: explain(unit, limit) for unit in left})
        return found
