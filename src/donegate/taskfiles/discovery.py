"""Finding the task file when none is named."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from donegate.errors import UserError
from donegate.system.text import one_line
from donegate.taskfiles import beads_database, formats
from donegate.taskfiles.formats import beads
from donegate.taskfiles.formats.backlog import number_of
from donegate.taskfiles.sources import open_source

DEFAULT_FILE = "loop-tasks.md"

_SHOWN = 20


def file_in(path: Path) -> Path:
    """A folder stands for the plan in it."""
    if not path.is_dir():
        return path
    if beads_database.is_export(export := path / Path(beads.PLACES[0]).name):
        return export
    found = [each for each in (path / "tasks.md", path / "tasks.json", path / "tasks") if each.exists()]
    if not found and _is_backlog_folder(path):
        return path
    found = found or list(candidates(path))
    if not found:
        raise UserError(f"{path}: this is a folder with no task file in it. Name a file.")
    if len(found) > 1:
        _refuse(f"{path} holds several task files.", dict.fromkeys(found, ""))
    return file_in(found[0])


def _is_backlog_folder(path: Path) -> bool:
    return path.name == "tasks" or any(number_of(each.name) for each in path.glob("*.md"))


def discover(root: Path | None, format: str | None) -> Path:
    """The default file, in the current folder or at the repository's root. Or else the one plan that is there."""
    folders = [Path()]
    if root:
        folders.append(Path(os.path.relpath(root)))
    default = next((folder / DEFAULT_FILE for folder in folders if (folder / DEFAULT_FILE).exists()), None)
    if default and format in (None, "loop"):
        return default
    found = next(filter(None, (candidates(folder, format) for folder in dict.fromkeys(folders))), {})
    if default and not found:
        return default
    if len(found) == 1:
        return next(iter(found))
    if not found:
        raise UserError(
            f"{DEFAULT_FILE}: there is no such file here. Create it with one task a line, such as "
            "`- [ ] Cap slugs at 80 characters`, or name another file."
        )
    return _refuse(f"There is no {DEFAULT_FILE}, and there are several task files.", found)


def _refuse(problem: str, found: dict[Path, str]) -> NoReturn:
    paths = sorted(found, key=lambda path: " 0 of " in found[path])
    lines = [f"  {one_line(shlex.quote(str(path)))}  {found[path]}" for path in paths[:_SHOWN]]
    if len(paths) > _SHOWN:
        lines.append(f"  and {len(paths) - _SHOWN} more")
    raise UserError("\n".join([f"{problem} Name one:", *lines]))


def _usual_places(folder: Path, only: str | None) -> Iterator[Path]:
    wanted = formats.ALL
    if only:
        wanted = (formats.named(only),)
    for format in wanted:
        for place in format.PLACES:
            yield from sorted(folder.glob(place))
    if beads in wanted and beads_database.is_export(export := folder / beads.PLACES[0]) and not export.exists():
        yield export


def candidates(folder: Path, only: str | None = None) -> dict[Path, str]:
    """The task files in a project's folder, with a few words on each. `only` is a format."""
    found: dict[Path, str] = {}
    seen = set()
    for path in _usual_places(folder, only):
        if path.stem.endswith("-run"):
            continue
        if path.exists():
            if path.stat().st_ino in seen:
                continue
            seen.add(path.stat().st_ino)  # Where case does not count, TODO.md is also todo.md.
        elif not beads_database.is_in_database(path):
            continue
        try:
            _, contents = open_source(path.resolve(), str(path), only)
        except UserError:
            found[path] = "cannot be read"
            continue
        if states := [item.state for item in contents.items if item.role == "task"]:
            found[path] = f"{contents.format}, {states.count('open')} of {len(states)} tasks open"
    return found
