"""A workspace's own copies of the folders of installed packages."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from donegate.errors import UserError
from donegate.languages.registry import all_of
from donegate.system import disk


@functools.cache
def cache_names() -> tuple[str, ...]:
    """What tools keep among the packages. It can hold an earlier tree's code and results."""
    return all_of(lambda language: language.packages.caches)


def is_cache(name: str) -> bool:
    """Whether an entry among the packages is a tool's to write."""
    return name in cache_names() or name.endswith(_cache_endings())


@functools.cache
def _cache_endings() -> tuple[str, ...]:
    return all_of(lambda language: language.packages.cache_endings)


def copy_packages(checkout: Path, workspace: Path, folder: str) -> None:
    """Copy, never link: an edit must not reach the user's, and a monorepo's links must lead into the workspace."""
    source, target = (checkout / folder).resolve(), workspace / folder
    disk.remove(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    options = ("-a", "--reflink=auto") if sys.platform == "linux" else ("-Rpc",)
    if subprocess.run(["cp", *options, source, target], capture_output=True).returncode:
        disk.remove(target)
        try:
            shutil.copytree(source, target, symlinks=True)
        except OSError as error:
            raise UserError(f"{source}: cannot copy it to {target} ({str(error)[:300]}). Mend that.") from None
    for name in cache_names():
        disk.remove(target / name)
    # Packages are at the top, or one folder down under a scope or vendor name, as is `.bin`.
    entries = list(target.iterdir())
    entries += [child for entry in entries if entry.is_dir() and not entry.is_symlink() for child in entry.iterdir()]
    # Where the folder is a link to another worktree's, the project's own packages lead into that one.
    owner = source.parents[folder.count("/")] if str(source).endswith(f"/{folder}") else checkout
    for link in filter(Path.is_symlink, entries):
        aim = Path(os.path.normpath(source / link.parent.relative_to(target) / link.readlink()))
        if aim.is_relative_to(source):
            aim = target / aim.relative_to(source)
        elif aim.is_relative_to(checkout):
            aim = workspace / aim.relative_to(checkout)
        elif aim.is_relative_to(owner) and (checkout / aim.relative_to(owner)).exists():
            aim = workspace / aim.relative_to(owner)
        elif twin := _beside(workspace, checkout, aim):
            aim = twin
        if aim != Path(os.path.normpath(link.parent / link.readlink())):
            link.unlink()
            link.symlink_to(aim)


def _beside(workspace: Path, checkout: Path, neighbour: Path) -> Path | None:
    """What stands for that neighbour of the checkout beside the workspace, if anything does."""
    twin = Path(os.path.normpath(workspace / os.path.relpath(neighbour, checkout)))
    return twin if twin.exists() else None
