"""The tree that `evaluate` judges, in a git repository or outside one: its identity and its changed lines."""

import codecs
import hashlib
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from donegate.errors import UserError
from donegate.home import home
from donegate.repo.branches import default_bases
from donegate.repo.git import Git
from donegate.repo.store import Store

# Task files, run logs and subtask documents, so that a tick voids nothing.
_NO_PART = re.compile(r"(^|/)(loop-tasks(-run)?\.md|subtask_[^/]*\.md)$")
_UNWALKED = re.compile(r"\.git|\.?venv|node_modules|__pycache__|\.\w+_cache")
_Files = dict[str, str]  # Each path, with something that stands for its content.


@dataclass(frozen=True)
class Snapshot:
    files: _Files
    tracked: frozenset[str] = frozenset()
    commit: str | None = None

    @property
    def identity(self) -> str:
        return hashlib.sha256(ascii(sorted(self.files.items())).encode()).hexdigest()

    def only_littered(self, later: "Snapshot") -> bool:
        """Whether `later` differs in no file that git tracks."""
        return all(self.files.get(path) == later.files.get(path) for path in self.tracked)


def snapshot(root: Path, store: Store | None) -> Snapshot:
    if store is None:
        return Snapshot({path: digest for path, digest in _walk(root) if not _NO_PART.search(path)})
    commit = store.snapshot_checkout()
    files = {path: " ".join(entry) for path, entry in store.tree(commit).entries.items() if not _NO_PART.search(path)}
    return Snapshot(files, frozenset(Git(root).fields("ls-files", "-z")), commit)


def changed_lines(root: Path, store: Store, commit: str, base: str | None) -> dict[str, Collection[int]]:
    """The lines of `commit` that are new since HEAD left `base`, by default the default branch."""
    git = Git(root)
    starts = list(filter(None, map(git.commit_id, [base] if base else default_bases(git))))
    fork = git.maybe("merge-base", "HEAD", *starts) if starts else None
    if not fork and (base or git.commit_id("HEAD")):
        raise UserError(
            f"{base or 'The default branch'} shares no known commit with HEAD. "
            "Name another with --base, or fetch more history."
        )
    old = fork or store.git("hash-object", "-w", "-t", "tree", "--stdin")
    diff = store.git("diff-tree", "-r", "-p", "-U0", "-M", "--no-prefix", old, commit)
    changed: dict[str, Collection[int]] = {}
    for part in re.split(r"^diff --git ", diff, flags=re.MULTILINE):
        header = re.search(r"^\+\+\+ (.*?)\t?$", part, re.MULTILINE)
        hunks = re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", part, re.MULTILINE)
        lines = {line for first, count in hunks for line in range(int(first), int(first) + int(count or 1))}
        if header and lines:
            changed[_unquoted(header[1])] = lines
    return changed


def _unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    return os.fsdecode(codecs.decode(os.fsencode(path[1:-1]), "unicode_escape").encode("latin-1"))


def _walk(root: Path) -> Iterator[tuple[str, str]]:
    state = home()
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not _UNWALKED.fullmatch(name) and Path(folder, name) != state]
        for path in (Path(folder, name) for name in names):
            if path.is_symlink():
                yield path.relative_to(root).as_posix(), os.readlink(path)
            elif path.is_file() and os.access(path, os.R_OK):
                with path.open("rb") as file:
                    yield path.relative_to(root).as_posix(), hashlib.file_digest(file, "sha256").hexdigest()
