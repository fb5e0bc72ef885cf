"""One copy on the disk of each installed package, for all the workspaces of a checkout.

The workspaces hold hard links to the files of a pool, and never to the user's. Installers replace a file, which
leaves the other workspaces alone. An edit in place reaches them all. So each entry's name says how the file was when
it entered, and what a gate has seen counts only if all entries are still like that.
"""

import contextlib
import fcntl
import filecmp
import functools
import hashlib
import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from donegate.errors import UserError
from donegate.system import disk
from donegate.workspace import placement
from donegate.workspace.environments.packages import is_cache

POOL = "packages"  # Its folder's name, among those of the workspaces.


class SharedFileEdited(UserError):
    """It does not happen twice in a process, which shares nothing from then on."""

    def __init__(self) -> None:
        super().__init__("An installed package was edited in a workspace while the tests ran. Run this again.")


class PackagePool:
    """Safe to share between threads, and with other processes."""

    def __init__(self, folder: Path, checkout: Path, *, takes_files: bool) -> None:
        """`folder` lies among the workspaces, and is pruned like one."""
        self._folder, self._checkout, self._takes_files = folder, checkout, takes_files
        self._edited = folder / "edited"  # Lists the places where a file was edited. None there is shared again.

    def share(self, folders: Iterable[Path], room: Path) -> str:
        """Link the files of these folders of a workspace. Returns the pool's generation, or "" if none was linked."""
        files = list(_files_in(folders)) if self._takes_files else []
        if not files or _copies_cost_nothing(room):
            return ""
        with self._locked() as top:
            pool = self._current(top)
            if pool is None:
                return ""
            entries, edited = _entries_in_use(pool), set(disk.read_text(self._edited).split())
            for path, keeps_time in files:
                place = hashlib.sha256(os.fsencode(path.removeprefix(str(room)))).hexdigest()[:24]
                if place not in edited:
                    with contextlib.suppress(OSError):  # Such a file merely stays a copy.
                        _link(path, pool / place, entries.get(place, []), keeps_time=keeps_time)
            return pool.name

    def is_intact(self, generation: str) -> bool:
        """Whether no file of that generation has been edited. If one has, the generation ends."""
        with self._locked() as top:
            return (top / generation).exists() and self._current(top) is not None

    def require_intact(self, generations: Iterable[str]) -> None:
        if not all(map(self.is_intact, generations)):
            self._takes_files = False
            raise SharedFileEdited

    def _current(self, top: Path) -> Path | None:
        """The generation that is there, or a new one. None if it had to end."""
        pool = next(top.iterdir(), None)
        if pool is None:
            return Path(tempfile.mkdtemp(prefix="", dir=top))
        edited = [_place_of(entry) for entry in os.scandir(pool) if not entry.name.endswith(_stamp(entry.stat()))]
        if not edited:
            return pool
        disk.write(self._edited, " ".join([*disk.read_text(self._edited).split(), *edited]))
        self._takes_files = False
        disk.remove(pool)
        return None

    @contextlib.contextmanager
    def _locked(self) -> Iterator[Path]:
        """Gives the folder that holds the generation."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with (self._folder / "lock").open("a+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.utime(lock.fileno())
            top = placement.layout_for(self._folder, self._checkout).top
            disk.make_folder(top)
            yield top


def _files_in(folders: Iterable[Path]) -> Iterator[tuple[str, bool]]:
    """Each with whether it has to keep its time, on which a tool's cache beside it may depend."""
    for folder in folders:
        for parent, inner, names in os.walk(folder):
            has_cache = any(map(is_cache, inner))
            inner[:] = [name for name in inner if not is_cache(name)]
            yield from ((f"{parent}/{name}", has_cache) for name in names if not is_cache(name))


def _stamp(status: os.stat_result) -> str:
    return f"-{status.st_size}-{status.st_mode}-{status.st_mtime_ns}"


def _place_of(entry: os.DirEntry[str]) -> str:
    """A digest of the file's path in a workspace."""
    return entry.name.partition("-")[0]


def _entries_in_use(pool: Path) -> dict[str, list[os.DirEntry[str]]]:
    """By their place. Those that no workspace has any longer are removed."""
    entries: dict[str, list[os.DirEntry[str]]] = {}
    for entry in list(os.scandir(pool)):
        if entry.stat().st_nlink == 1:
            os.unlink(entry)
        else:
            entries.setdefault(_place_of(entry), []).append(entry)
    return entries


def _link(path: str, place: Path, entries: list[os.DirEntry[str]], *, keeps_time: bool) -> None:
    """Replace the file with its like from the pool, or enter it there if it is the first of its size."""
    own = os.lstat(path)
    if not stat.S_ISREG(own.st_mode) or own.st_nlink > 1:
        return
    alike = [entry for entry in entries if (entry.stat().st_size, entry.stat().st_mode) == (own.st_size, own.st_mode)]
    if not alike:
        os.link(path, f"{place}{_stamp(own)}")
    elif keeps_time and alike[0].stat().st_mtime_ns != own.st_mtime_ns:
        return
    elif filecmp.cmp(path, alike[0], shallow=False):
        draft = f"{path}.{place.name}"
        os.link(alike[0], draft)
        os.replace(draft, path)


@functools.cache
def _copies_cost_nothing(folder: Path) -> bool:
    """Whether the file system clones files, as APFS, Btrfs and XFS do. Links would add nothing there."""
    if sys.platform != "linux":
        return True
    with tempfile.TemporaryDirectory(dir=folder) as trial:
        disk.create(f"{trial}/a", b"a")
        return not subprocess.run(["cp", "--reflink=always", "a", "b"], cwd=trial, capture_output=True).returncode
