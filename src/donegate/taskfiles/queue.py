"""A task file as a queue: its tasks with their keys, and the files that go with it."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from donegate.core.events import Task
from donegate.core.task import Item
from donegate.errors import UserError, did_you_mean
from donegate.taskfiles.read import MAX_BYTES, read_tasks, tick
from donegate.text import read_file

DEFAULT_FILE = "loop-tasks.md"
FORMATS = ("loop",)
# Why a task is or was parked is no part of what it asks for.
_BLOCKER = re.compile(r"(?i)\s*\((un)?blocked\b[^()]*(\([^()]*\)[^()]*)*\)")


@dataclass(frozen=True)
class Queue:
    path: Path
    name: str  # As the user gave it.
    items: tuple[Item, ...]
    warnings: tuple[str, ...]
    format: str = "loop"

    @classmethod
    def find(cls, file: Path | str | None, root: Path | None, format: str | None = None) -> "Queue":
        """The file that is named, or else the default one, in the current folder or at the repository's root."""
        here = Path(DEFAULT_FILE)
        default = root / here if root and not here.exists() and (root / here).exists() else here
        return cls.read(Path(file) if file else default)

    @classmethod
    def of_plan(cls, path: Path, text: str | None = None) -> "Queue":
        """A whole document as one task. Nothing is written back."""
        text = read_file(path, limit=MAX_BYTES).text if text is None else text
        heading = re.search(r"^#++ ++(.+)", text, re.MULTILINE)
        item = Item(id=path.stem, title=heading[1].strip() if heading else path.stem, line=1, text=text)
        return cls(path.resolve(), str(path), (item,), (), "document")

    @classmethod
    def read(cls, path: Path) -> "Queue":
        if str(path) == DEFAULT_FILE and not path.exists():
            raise UserError(
                f"{DEFAULT_FILE}: there is no such file here. Create it with one task a line, such as "
                "`- [ ] Cap slugs at 80 characters`, or name another file."
            )
        found = read_tasks(path)
        return cls(path.resolve(), str(path), found.items, found.warnings)

    def reread(self) -> "Queue":
        return self if self.format == "document" else replace(self.read(self.path), name=self.name)

    def tick(self, item: Item, state: Literal["open", "done", "blocked"]) -> bool:
        """Set the task's status in the file as it is now. False: that task is no longer there."""
        return self.format == "document" or tick(self.path, item, state)

    @property
    def marks_blocked(self) -> bool:
        """Whether the file shows that a task is parked. If not, an open status does not mean "try again"."""
        return self.format != "document"

    @property
    def log(self) -> Path:
        return self.path.with_name(f"{self.path.stem}-run.md")

    @property
    def runnable(self) -> list[Item]:
        return [item for item in self.items if item.role == "task"]

    def name_in(self, root: Path) -> str:
        return (self.path.relative_to(root) if self.path.is_relative_to(root) else self.path).as_posix()

    def bookkeeping(self, root: Path) -> tuple[str, ...]:
        """The task file and the run log, where they lie in the repository."""
        return tuple(p.relative_to(root).as_posix() for p in (self.path, self.log) if p.is_relative_to(root))

    def tasks(self, root: Path) -> tuple[Task, ...]:
        file = self.name_in(root)
        return tuple(Task(_key(file, item), file, item) for item in self.runnable)

    def select(self, wanted: str) -> list[Item]:
        """The task with that id, or the tasks of that group."""
        found = [item for item in self.items if item.id == wanted]
        found = found or [item for item in self.items if item.id.casefold() == wanted.casefold()]
        if len(found) != 1 or found[0].role not in ("task", "group"):
            advice = did_you_mean(wanted, [item.id for item in self.runnable]) or " `donegate tasks` lists the ids."
            raise UserError(f"{self.name}: there is no task {wanted} in this file.{advice}")
        if found[0].role == "task":
            return found
        children = (item for item in self.items if item.parent == found[0].id and item.role in ("task", "group"))
        return [task for child in children for task in self.select(child.id)]

    def folder_of(self, item: Item, here: Path) -> Path:
        """The folder that the task's `repo` field names. `here` is the current repository."""
        if item.repo in ("", "."):
            return here
        folder = (self.path.parent / Path(item.repo).expanduser()).resolve()
        if item.repo == here.name and not (folder / ".git").exists():
            return here
        if not folder.is_dir():
            raise UserError(
                f"{self.name}:{item.line}: {item.id} is for {item.repo}, but there is no folder {folder}. "
                "Give a path from this file's folder, or `.` for the current repository."
            )
        return folder


def _key(file: str, item: Item) -> str:
    """Ids get reused, in other files and next week in this one. So the key covers all that the task says."""
    words = " ".join(" ".join([_BLOCKER.sub("", item.text), item.grounding, *item.criteria]).split())
    return hashlib.sha256("\0".join([file, item.id, words]).encode(errors="replace")).hexdigest()[:16]
