"""Removing, copying and writing files in folders that an agent may have left in any state."""

import contextlib
import os
import shutil
import stat
import uuid
from collections.abc import Collection, Iterable
from pathlib import Path


def remove(path: Path) -> None:
    """Remove whatever is there, read-only folders included. A link is not followed."""
    if path.is_symlink() or not path.is_dir():
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    empty(path)
    path.rmdir()


def empty(folder: Path) -> None:
    make_folder(folder)
    for name in os.listdir(folder):
        remove(folder / name)


def make_folder(path: Path) -> None:
    """Leave a real folder that can be listed and written, in place of anything else."""
    if path.is_symlink() or not path.is_dir():
        remove(path)
        path.mkdir(parents=True)
    elif (mode := path.stat().st_mode) & stat.S_IRWXU != stat.S_IRWXU:
        path.chmod(mode | stat.S_IRWXU)


def sweep(root: Path, files: Collection[str], kept: Collection[str]) -> None:
    """Remove all but `files`, and `kept` with whatever is inside those."""
    folders = parents(files) | parents(kept)
    pending = [""]
    while pending:
        prefix = pending.pop()
        make_folder(root / prefix)
        for entry in list(os.scandir(root / prefix)):
            path, is_folder = prefix + entry.name, entry.is_dir(follow_symlinks=False)
            if path in kept or (path in files and not is_folder):
                continue
            if is_folder and path in folders:
                pending.append(path + "/")
            else:
                remove(root / path)


def parents(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of the paths, at any depth."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def within(path: str, folders: Collection[str]) -> bool:
    """Whether the path is one of the folders, or lies in one."""
    return path in folders or any(parent in folders for parent in parents([path]))


def copy_in(source: Path, target: Path, paths: Iterable[str]) -> list[str]:
    """Copy those of the paths that `target` lacks, and name them. Links become copies, so nothing writes back."""
    copied = []
    for path in paths:
        new = target / path
        if os.path.lexists(new) or not new.resolve().is_relative_to(target):
            continue
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, FileExistsError):
            new.parent.mkdir(parents=True, exist_ok=True)
            if (source / path).is_dir():
                shutil.copytree(source / path, new, ignore_dangling_symlinks=True)
            else:
                shutil.copy2(source / path, new)
            copied.append(path)
    return copied


def write(path: Path, content: str | bytes) -> None:
    """Replace a file in one step, so that no reader and no crash sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}")
    draft.write_bytes(os.fsencode(content))
    draft.replace(path)
