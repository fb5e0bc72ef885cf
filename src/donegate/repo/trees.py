"""Reading a tree's files, whether it is a commit or a folder."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Protocol

from donegate.repo.git import Git


class Tree(Protocol):
    @property
    def paths(self) -> Collection[str]:
        """Every file, relative to the root."""

    def read(self, path: str) -> str | None:
        """The file's text, or None if there is none. Bytes that are not UTF-8 survive as surrogates."""


class CommitTree:
    def __init__(self, git: Git, commit: str, texts: dict[str, str] | None = None) -> None:
        """Trees that share `texts` read each object once."""
        self._git, self.commit = git, commit
        self._texts = {} if texts is None else texts

    @cached_property
    def entries(self) -> dict[str, tuple[str, str]]:
        """The mode and object id of each path."""
        rows = (row.split("\t", 1) for row in self._git.fields("ls-tree", "-r", "-z", "--full-tree", self.commit))
        return {path: (info[:6], info.rsplit(" ", 1)[1]) for info, path in rows}

    @property
    def paths(self) -> Collection[str]:
        return self.entries.keys()

    def read(self, path: str) -> str | None:
        mode, blob = self.entries.get(path, ("", ""))
        if not mode.startswith("10"):
            return None
        if blob not in self._texts:
            self._texts[blob] = self._git.raw("cat-file", "blob", blob).decode(errors="surrogateescape")
        return self._texts[blob]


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
