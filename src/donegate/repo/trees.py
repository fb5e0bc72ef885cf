"""Reading a tree's files, whether it is a commit or a folder."""

from collections.abc import Collection
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

from donegate.repo import disk
from donegate.repo.git import Git
from donegate.repo.objects import SUBMODULE, Entry, Objects


class Tree(Protocol):
    @property
    def paths(self) -> Collection[str]:
        """Every file, relative to the root."""

    def read(self, path: str) -> str | None:
        """The file's text, or None if there is none. Bytes that are not UTF-8 survive as surrogates."""


class Listing:
    """One tree's paths. It is derived from another's where there is one, so a large tree is listed only once."""

    def __init__(self, objects: Objects, git: Git, tree: str, near: "Listing | None") -> None:
        self.id = tree
        self.entries: dict[str, Entry]
        if near is None:
            rows = (row.split("\t", 1) for row in git.fields("ls-tree", "-r", "-z", "--full-tree", tree))
            self.entries = {path: (info[:6], info.rsplit(" ", 1)[1]) for info, path in rows}
            self.folders = disk.parents(self.entries)
            self.special = {path for path, entry in self.entries.items() if _is_special(path, entry)}
            return
        entries, self.folders, self.special = near.entries.copy(), near.folders.copy(), near.special.copy()
        is_sorted, emptied = True, False
        for path, old, new in objects.differences(near.id, tree):
            self.special.discard(path)
            if new:
                entries[path], is_sorted = new, is_sorted and old is not None
                self.folders |= disk.parents([path])
                self.special |= {path} if _is_special(path, new) else set()
            else:
                del entries[path]
                emptied = True
        if emptied:
            self.folders -= {d.path[:-1] for d in objects.compare(near.id, tree) if d.path[-1] == "/" and not d.new}
        self.entries = entries if is_sorted else {path: entries[path] for path in sorted(entries)}


def _is_special(path: str, entry: Entry) -> bool:
    return entry[0] == SUBMODULE or path.rpartition("/")[2] == ".gitattributes"


class Trees:
    """The trees of a repository's commits. Safe to share between threads."""

    def __init__(self, objects: Objects, git: Git) -> None:
        self.objects, self._git = objects, git
        self._latest: Listing | None = None
        self.listing = lru_cache(maxsize=24)(self._list)
        self.text = lru_cache(maxsize=512)(lambda blob: objects.read(blob).content.decode(errors="surrogateescape"))

    def _list(self, tree: str) -> Listing:
        self._latest = listing = Listing(self.objects, self._git, tree, self._latest)
        return listing


class CommitTree:
    def __init__(self, git: Git, commit: str, trees: Trees | None = None) -> None:
        """Those that share `trees` read each object once."""
        self._trees = trees or Trees(Objects.of(git), git)
        self.commit, self.id = commit, self._trees.objects.tree_id(commit)
        self._listed: Listing | None = None

    @property
    def _listing(self) -> Listing:
        self._listed = self._listed or self._trees.listing(self.id)
        return self._listed

    @property
    def entries(self) -> dict[str, Entry]:
        """The mode and object id of each path."""
        return self._listing.entries

    @property
    def paths(self) -> Collection[str]:
        return self._listing.entries.keys()

    @property
    def folders(self) -> set[str]:
        return self._listing.folders

    @property
    def special(self) -> set[str]:
        """The submodules and the files of attributes."""
        return self._listing.special

    def read(self, path: str) -> str | None:
        mode, blob = self.entries.get(path, ("", ""))
        return self._trees.text(blob) if mode.startswith("10") else None


class FolderTree:
    """A folder's files; in a checkout, those that git does not ignore."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def paths(self) -> Collection[str]:
        listed = Git(self._root).maybe("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listed is not None:
            return {path for path in listed.split("\0") if (self._root / path).is_file()}
        found = (path.relative_to(self._root) for path in self._root.rglob("*") if path.is_file())
        return {p.as_posix() for p in found if not any(d.startswith(".") or d == "node_modules" for d in p.parts[:-1])}

    def read(self, path: str) -> str | None:
        try:
            return (self._root / path).read_bytes().decode(errors="surrogateescape")
        except OSError:
            return None
