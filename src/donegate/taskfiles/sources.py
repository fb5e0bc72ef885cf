"""Where a queue's tasks are kept: in a file, in Backlog.md's folder, or in a document that is one task."""

import dataclasses
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.taskfiles import beads_database, formats
from donegate.taskfiles.contents import Contents, TickState
from donegate.taskfiles.formats import backlog, beads
from donegate.taskfiles.task_file import TaskFile

MAX_FILES = 20_000
PLAN = "document"  # The format of a document that is one task.
DEEP_PLAN = "deep-plan"  # What the journal calls such a document if it is from `donegate plan`.


class TaskSource(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that a tick may change."""

    def read(self) -> Contents: ...

    def current(self, ids: Collection[str]) -> Contents | None:
        """At least those tasks and their groups, as they are now. None: they cannot be read."""

    def tick(self, items: Sequence[Item], state: TickState) -> bool: ...


class BacklogFolder:
    """Backlog.md's folder of tasks, or one file of it."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self._name = path, name
        self._contents = Contents(format=backlog.NAME, items=())
        self._by_id: dict[str, tuple[TaskFile, Item]] = {}  # Each task's file, and the task as that states it.

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(file.path for file, _ in self._by_id.values())

    def read(self) -> Contents:
        read, skipped = {}, []
        if self.path.is_dir():
            folder = self.path
            for file in self._listed():
                try:
                    read[file] = file.read()
                except UserError as error:
                    skipped.append(f"{error} It does not run.")
        else:
            folder = self.path.parent
            file = TaskFile(self.path, self._name, backlog)
            read[file] = file.read()
        self._contents = backlog.gather(list(read.values()), folder, self._name, skipped)
        ids = (item.id for item in self._contents.items if item.role in ("task", "group"))
        self._by_id = {id: (file, own.items[0]) for id, (file, own) in zip(ids, read.items(), strict=True)}
        return self._contents

    def current(self, ids: Collection[str]) -> Contents | None:
        contents = self._contents
        groups = (group.id for id in ids if id in contents.by_id for group in contents.ancestors(contents.by_id[id]))
        if all(map(self._is_as_read, (*ids, *groups))):
            return contents
        try:
            return self.read()
        except UserError:
            return None

    def tick(self, items: Sequence[Item], state: TickState) -> bool:
        found = [item for item in items if self._tick(item, state)]
        if state == "done":
            for item in found:
                self._tick_parent_if_finished(item)
        return bool(found)

    def _tick_parent_if_finished(self, item: Item) -> None:
        group = self._contents.by_id.get(item.parent or "")
        if not group or group.role != "group":
            return
        children = self.read().children.get(group.id, ())
        if all(child.state == "done" for child in children if child.role in ("task", "group")):
            self.tick([group], "done")

    def _is_as_read(self, id: str) -> bool:
        if id not in self._by_id:
            return False
        file, own = self._by_id[id]
        now = file.current([own.id])
        return now is not None and own in now.items

    def _listed(self) -> list[TaskFile]:
        paths = [path for path in self.path.glob("*.md") if path.name.lower() != "readme.md"]
        if len(paths) > MAX_FILES:
            raise UserError(f"{self._name}: it has over {MAX_FILES} tasks. Archive some, or name one task's file.")
        paths.sort(key=lambda path: (backlog.number_of(path.name), path.name))
        return [TaskFile(path, os.path.join(self._name, path.name), backlog) for path in paths]

    def _tick(self, item: Item, state: TickState) -> bool:
        if item.id in self._by_id and not self._by_id[item.id][0].path.exists() and self.path.is_dir():
            self.read()  # A new title renames the file.
        if item.id not in self._by_id:
            return False
        file, own = self._by_id[item.id]
        return file.tick([replace(item, id=own.id)], state)


class PlanDocument:
    """A document as one task. Nothing is written back."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.files, self._text = path, (path,), text

    def read(self) -> Contents:
        title = self.path.stem
        if heading := re.search(r"^#++ ++(.+)", self._text, re.MULTILINE):
            title = heading[1].strip()
        return Contents(format=PLAN, items=(Item(id=self.path.stem, title=title, line=1, text=self._text),))

    def current(self, ids: Collection[str]) -> Contents:
        return self.read()

    def tick(self, items: Sequence[Item], state: TickState) -> bool:
        return True


def _open_beads(path: Path, name: str) -> tuple[TaskSource, Contents]:
    if beads_database.is_in_database(path):
        database = beads_database.BeadsDatabase(path, name)
        return database, database.read()
    if not path.exists():
        raise UserError(f"{name}: beads keeps its issues in a database, and `bd` is not on PATH. Install it.")
    export = TaskFile(path, name, beads)
    contents = export.read()
    stale = f"{name}:1: `bd` is not on PATH, so this export is read. It may be older than the issues."
    return export, dataclasses.replace(contents, warnings=(*contents.warnings, stale))


def open_source(path: Path, name: str, format: str | None) -> tuple[TaskSource, Contents]:
    """A task file or folder, and what it lists."""
    source: TaskSource
    if beads_database.is_export(path) and format in (None, beads.NAME):
        return _open_beads(path, name)
    if path.is_dir():
        source = BacklogFolder(path, name)
    elif format:
        source = TaskFile(path, name, formats.named(format))
    else:
        source = TaskFile(path, name)
    contents = source.read()
    if isinstance(source, TaskFile) and contents.format == backlog.NAME:
        source = BacklogFolder(path, name)
        contents = source.read()
    return source, contents
