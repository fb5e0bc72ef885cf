"""Where a queue's tasks are kept: in a file, in Backlog.md's folder, or in a document that is one task."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.taskfiles import formats
from donegate.taskfiles.formats import backlog
from donegate.taskfiles.listing import Listing, State
from donegate.taskfiles.sheet import Sheet

MAX_FILES = 20_000
PLAN = "document"  # The format of a document that is one task.


class Source(Protocol):
    @property
    def path(self) -> Path: ...

    @property
    def files(self) -> tuple[Path, ...]:
        """Those that a tick may change."""

    def read(self) -> Listing: ...

    def tick(self, items: Sequence[Item], state: State) -> bool: ...


class Backlog:
    """Backlog.md's folder of tasks, or one file of it."""

    def __init__(self, path: Path, name: str) -> None:
        self.path, self._name = path, name
        self._listing = Listing(format=backlog.NAME, items=())
        self._sheets: dict[str, tuple[Sheet, Item]] = {}

    @property
    def files(self) -> tuple[Path, ...]:
        return tuple(sheet.path for sheet, _ in self._sheets.values())

    def read(self) -> Listing:
        sheets, folder = [Sheet(self.path, self._name, backlog)], self.path.parent
        if self.path.is_dir():
            paths, folder = [path for path in self.path.glob("*.md") if path.name.lower() != "readme.md"], self.path
            if len(paths) > MAX_FILES:
                raise UserError(f"{self._name}: it has over {MAX_FILES} tasks. Archive some, or name one task's file.")
            paths.sort(key=lambda path: (backlog.number_of(path.name), path.name))
            sheets = [Sheet(path, os.path.join(self._name, path.name), backlog) for path in paths]
        files, skipped = {}, []
        for sheet in sheets:
            try:
                files[sheet] = sheet.read()
            except UserError as error:
                if sheet.path == self.path:
                    raise
                skipped.append(f"{error} It does not run.")
        listing = backlog.gather(list(files.values()), folder, self._name, skipped)
        ids = (item.id for item in listing.items if item.role in ("task", "group"))
        self._sheets = {id: (sheet, file.items[0]) for id, (sheet, file) in zip(ids, files.items(), strict=True)}
        self._listing = listing
        return listing

    def tick(self, items: Sequence[Item], state: State) -> bool:
        (item,) = items
        if not self._tick(item, state):
            return False
        group = self._listing.by_id.get(item.parent or "")
        if group and group.role == "group" and state == "done":
            children = self.read().children.get(group.id, ())
            if all(child.state == "done" for child in children if child.role in ("task", "group")):
                self.tick([group], state)
        return True

    def _tick(self, item: Item, state: State) -> bool:
        if item.id in self._sheets and not self._sheets[item.id][0].path.exists() and self.path.is_dir():
            self.read()  # A new title renames the file.
        if item.id not in self._sheets:
            return False
        sheet, own = self._sheets[item.id]
        return sheet.tick([replace(item, id=own.id)], state)


class Whole:
    """A document as one task. Nothing is written back."""

    def __init__(self, path: Path, text: str) -> None:
        self.path, self.files, self._text = path, (path,), text

    def read(self) -> Listing:
        heading = re.search(r"^#++ ++(.+)", self._text, re.MULTILINE)
        title = heading[1].strip() if heading else self.path.stem
        return Listing(format=PLAN, items=(Item(id=self.path.stem, title=title, line=1, text=self._text),))

    def tick(self, items: Sequence[Item], state: State) -> bool:
        return True


def open_source(path: Path, name: str, format: str | None) -> tuple[Source, Listing]:
    """A task file or folder, and what it lists."""
    source: Source = (
        Backlog(path, name) if path.is_dir() else Sheet(path, name, formats.named(format) if format else None)
    )
    listing = source.read()
    if isinstance(source, Sheet) and listing.format == backlog.NAME:
        source = Backlog(path, name)
        listing = source.read()
    return source, listing
