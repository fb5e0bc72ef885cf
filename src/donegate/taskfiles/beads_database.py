"""beads' issues as `bd` has them. Its `issues.jsonl` is an export that is off by default, and so is absent or stale."""

import contextlib
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.taskfiles.contents import Contents, TaskDocument, TickState
from donegate.taskfiles.formats import beads
from donegate.taskfiles.task_file import TaskFile, finished_groups
from donegate.taskfiles.tools import run_tool


def is_export(path: Path) -> bool:
    """Whether that is where a beads project keeps its export, if it has one."""
    return path.match(beads.PLACES[0]) and path.parent.is_dir()


def is_in_database(path: Path) -> bool:
    """Whether the tasks of that name are to be had from `bd`, so that there need be no such file."""
    return is_export(path) and shutil.which("bd") is not None


class BeadsDatabase:
    def __init__(self, path: Path, name: str) -> None:
        """`path` is the export's. It names the queue, whether or not there is such a file."""
        self.path, self.files, self._name = path, (path,), name
        self._export = TaskFile(path, name, beads)

    def read(self) -> Contents:
        text = self._bd("export", otherwise=f"The issues of {self._name} cannot be read")
        if not text.strip():
            return Contents(format=beads.NAME, items=())
        return beads.parse(TaskDocument(text, self._name, self.path))

    def current(self, ids: Collection[str]) -> Contents:
        return self.read()

    def tick(self, items: Sequence[Item], state: TickState) -> bool:
        now = self.read()
        found = [now.by_id[item.id] for item in items if item.id in now.by_id]
        if state == "done":
            found += finished_groups(now, found, lambda item: item.state)
        for item in found:
            if item.state != state:
                self._set(item, state)
        if found and self.path.exists():
            with contextlib.suppress(UserError):  # The database has the truth.
                self._export.tick(found, state)
        return bool(found)

    def _set(self, item: Item, state: TickState) -> None:
        if state == "done":
            change = ["close", "--reason", "Done through donegate"]
        else:
            change = ["update", "--status", state]
        self._bd(*change, "--", item.id, otherwise=f"{item.id} is not marked {beads.STATUSES[state]}")

    def _bd(self, *arguments: str, otherwise: str) -> str:
        return run_tool(["bd", *arguments], self.path.parent.parent, otherwise)
