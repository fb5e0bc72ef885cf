"""The files that a checkout left in a folder, so that the next checkout and a snapshot touch only what differs.

This does in memory what git's index does, for trees whose files are their objects byte for byte. Git does the rest.
"""

import hashlib
import os
import stat
import struct
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from donegate.repo import disk
from donegate.repo.objects import LINK, Entry, Objects
from donegate.repo.trees import CommitTree

_LARGEST = 8 * 1024 * 1024


class Unusual(Exception):
    """Something that is better left to git."""


@dataclass
class Changes:
    edited: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    strangers: list[str] = field(default_factory=list)  # Untracked. A folder stands for all that is in it.


class Tracked:
    def __init__(self, root: Path, objects: Objects, tree: CommitTree, clock: Path) -> None:
        """`tree` has just been checked out in `root`. `clock` is a file beside it, by which to tell the disk's time."""
        self.tree = tree
        self._root, self._objects, self._clock = f"{root}/", objects, clock
        # Every change to a file moves its ctime, which cannot be set back. But it moves in ticks, so a file that was
        # changed in the tick in which it was looked at gets no stamp, and its content is compared.
        self._stamps: dict[str, tuple[int, int, int] | None] = {}
        self._records: dict[bytes, bytes] = {}  # For git's index.
        self._note(tree.paths, self._now())

    def changes(self, kept: Collection[str] = ()) -> Changes:
        """What has happened here, other than to `kept`."""
        found, stamps, seen, now = Changes(), self._stamps, 0, self._now()
        folders = self.tree.folders | disk.parents(kept).difference(kept)
        for prefix, entries in disk.walk(self._root, folders):
            for entry in entries:
                path = prefix + entry.name
                if path in stamps and not entry.is_dir(follow_symlinks=False):
                    status, seen = entry.stat(follow_symlinks=False), seen + 1
                    if stamps[path] != (status.st_ctime_ns, status.st_ino, status.st_size):
                        self._look_at(path, now, found)
                elif path not in kept and not (path in folders and entry.is_dir(follow_symlinks=False)):
                    found.strangers.append(path)
        if seen < len(stamps):
            strange = set(found.strangers)
            found.missing = [p for p in stamps if not os.path.lexists(self._root + p) or disk.within(p, strange)]
        return found

    def _look_at(self, path: str, now: int, found: Changes) -> None:
        if self.holds(path) and os.access(self._root + path, os.W_OK):
            self._note([path], now)
        else:
            found.edited.append(path)

    def holds(self, path: str) -> bool:
        mode, content = self.read(path)
        return (mode, self._objects.id_of("blob", content)) == self.tree.entries.get(path)

    def read(self, path: str) -> tuple[str, bytes]:
        """The mode and the content that git would record."""
        status = os.lstat(file := self._root + path)
        if stat.S_ISLNK(status.st_mode):
            return LINK, os.fsencode(os.readlink(file))
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST:
            raise Unusual
        return "100755" if status.st_mode & stat.S_IXUSR else "100644", disk.read(file)

    def move_to(self, tree: CommitTree, changes: Changes, kept: Collection[str]) -> None:
        """Leave the files of `tree`, and `kept`. If this fails, nothing here may be trusted any more."""
        stale = {*changes.edited, *changes.missing, *(d.path for d in self._objects.differences(self.tree.id, tree.id))}
        folders = tree.folders | disk.parents(kept)
        gone = self.tree.folders - folders
        # Outer paths first: one may be a link, through which nothing must be removed.
        for path in sorted({*changes.strangers, *stale, *gone}):
            disk.remove(Path(self._root + path))
            if self._stamps.pop(path, False) is not False:
                del self._records[os.fsencode(path)]
        self.tree = tree
        written = [path for path in stale if path in tree.paths]
        for path in written:
            self._write(self._root + path, tree.entries[path])
        self._note(written, self._now())

    def _write(self, file: str, entry: Entry) -> None:
        content = self._objects.read(entry[1]).content
        os.makedirs(os.path.dirname(file), exist_ok=True)
        if entry[0] == LINK:
            os.symlink(content, file)
        else:
            disk.create(file, content, executable=entry[0] == "100755")

    def _now(self) -> int:
        self._clock.touch()
        return self._clock.stat().st_ctime_ns

    def _note(self, paths: Iterable[str], now: int) -> None:
        entries = self.tree.entries
        for path in paths:
            s, name = os.lstat(self._root + path), os.fsencode(path)
            self._stamps[path] = (s.st_ctime_ns, s.st_ino, s.st_size) if s.st_ctime_ns < now else None
            times = (*divmod(s.st_ctime_ns, 10**9), *divmod(s.st_mtime_ns, 10**9))
            self._records[name] = _record(
                name, entries[path], (*times, s.st_dev, s.st_ino, s.st_uid, s.st_gid, s.st_size)
            )

    def index(self, head: CommitTree) -> bytes:
        """A git index of `head`, to which the files here are changes."""
        records = self._records
        if differences := self._objects.differences(self.tree.id, head.id):
            records = dict(records)
            for path, _, entry in differences:
                records.pop(name := os.fsencode(path), None)
                if entry:
                    records[name] = _record(name, entry, (0,) * 9)
        content = struct.pack(">4sII", b"DIRC", 2, len(records)) + b"".join(map(records.__getitem__, sorted(records)))
        return content + hashlib.new(self._objects.algorithm, content).digest()


def _record(name: bytes, entry: Entry, status: tuple[int, ...]) -> bytes:
    numbers = struct.pack(">10I", *[n & 0xFFFFFFFF for n in (*status[:6], int(entry[0], 8), *status[6:])])
    record = numbers + bytes.fromhex(entry[1]) + min(len(name), 0xFFF).to_bytes(2) + name
    return record + bytes(8 - len(record) % 8)
