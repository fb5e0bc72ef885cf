"""The private repository that holds every attempt, so that the user's gets only what lands."""

import contextlib
import functools
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from donegate.repo import disk, litter
from donegate.repo.git import Git
from donegate.repo.gitdir import FALLBACK_IDENTITY, Checkout
from donegate.repo.trees import CommitTree

_FIXED_AUTHOR = {
    f"GIT_{role}_{key.upper()}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in {**FALLBACK_IDENTITY, "date": "2000-01-01T00:00:00+0000"}.items()
}


class Store:
    def __init__(self, checkout: Checkout, path: Path) -> None:
        self.checkout = checkout
        self.git = Git(path)
        self._trees = functools.lru_cache(maxsize=32)(functools.partial(CommitTree, self.git, texts={}))

    @classmethod
    def open(cls, root: Path, state: Path) -> "Store":
        checkout, path = Checkout.at(root), state.resolve() / "store.git"
        checkout.lend(path, "ref: refs/heads/unused", [("core.bare", "true"), *checkout.promisors()])
        disk.write(path / "info/litter", "\n".join(litter.PATTERNS))
        return cls(checkout, path)

    def tree(self, commit: str) -> CommitTree:
        return self._trees(commit)

    def keep(self, name: str, commit: str) -> None:
        self.git("update-ref", _ref(name), commit)

    def kept(self, name: str) -> str | None:
        return self.git.commit_id(_ref(name))

    def commit(self, tree_id: str, parent: str | None, message: str = "Snapshot") -> str:
        """The same arguments always give the same id, so a step that is repeated finds its earlier results."""
        parents = ("-p", parent) if parent else ()
        return self.git("commit-tree", "--no-gpg-sign", *parents, tree_id, stdin=message, env=_FIXED_AUTHOR)

    def edit(self, commit: str, changes: Mapping[str, str | tuple[str, str] | None], parent: str | None = None) -> str:
        """`commit` with each path set to a text or a (mode, object id) entry, or removed."""
        entries = self.tree(commit).entries
        removals, additions = [], []
        for path, change in changes.items():
            old = entries.get(path)
            new = self._entry(change, old) if isinstance(change, str) else change
            if new and new != old:
                additions.append(f"{new[0]} {new[1]}\t{path}\0")
            elif old and not new:
                removals.append(f"0 {old[1]}\t{path}\0")
        if not removals and not additions:
            return commit if parent is None else self.commit(f"{commit}^{{tree}}", parent)
        with self.draft_index() as env:
            self.git("read-tree", commit, env=env)
            self.git("update-index", "-z", "--index-info", stdin="".join(removals + additions), env=env)
            return self.commit(self.git("write-tree", env=env), parent or commit)

    def _entry(self, text: str, old: tuple[str, str] | None) -> tuple[str, str]:
        blob = self.git("hash-object", "-w", "--stdin", stdin=text.encode(errors="surrogateescape"))
        return (old[0] if old and old[0].startswith("10") else "100644", blob)

    def changed(self, old: str, new: str) -> list[str]:
        return self.git.fields(
            "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", old, new, "--"
        )

    def snapshot_checkout(self) -> str:
        """The user's working tree as a commit on HEAD. Their git does the reading, and writes only to the store."""
        git, path = self.checkout.git, self.git.path
        overrides = ("core.splitIndex=false", "core.fsmonitor=false", "core.safecrlf=false")
        overrides_here = (f"core.hooksPath={path / 'hooks'}", f"lfs.storage={path / 'lfs'}")
        options = [word for setting in (*overrides, *overrides_here) for word in ("-c", setting)]
        with self.draft_index(self.checkout.git_dir / "index") as env:
            env["GIT_OBJECT_DIRECTORY"] = str(path / "objects")
            git(*options, "add", "--update", env=env)
            others = git.fields(*options, "ls-files", "-z", "--others", *self.exclusions(), env=env)
            # A name that ends in a slash is another repository, or a worktree of this one.
            files = [name for name in litter.without_tool_folders(others) if not name.endswith("/")]
            if path.parent.is_relative_to(git.path):
                state = [path.parent.relative_to(git.path).as_posix()]
                files = [name for name in files if not disk.within(name, state)]
            git(*options, "update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_ended(files), env=env)
            return self.commit(git(*options, "write-tree", env=env), git.commit_id("HEAD"))

    def send(self, commit: str) -> None:
        """Copy the commit's objects into the user's repository, and change nothing else there."""
        self.checkout.git("unpack-objects", "-q", stdin=self.pack(commit))
        if not any((self.git.path / "lfs/objects").glob("*/*/*")):
            return
        for row in self.git("lfs", "ls-files", "--long", commit).splitlines():
            name = f"objects/{row[:2]}/{row[2:4]}/{row[:64]}"
            source, target = self.git.path / "lfs" / name, self.checkout.lfs_storage / name
            if source.exists() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                Path(shutil.copyfile(source, target.with_suffix(".part"))).replace(target)

    def pack(self, commit: str) -> bytes:
        """The objects of the commit and its history that the user's repository lacks."""
        known = self.checkout.git.commit_id("HEAD")
        wanted = f"{commit}\n" + (f"^{known}\n" if known else "")
        return self.git.raw("pack-objects", "-q", "--revs", "--local", "--window=0", "--stdout", stdin=wanted)

    def exclusions(self) -> list[str]:
        return litter.exclusions(self.git.path / "info/litter", self.checkout.root)

    @contextlib.contextmanager
    def draft_index(self, start: Path | None = None) -> Iterator[dict[str, str]]:
        """The variables that give git an index to throw away."""
        with tempfile.TemporaryDirectory(prefix="index-", dir=self.git.path) as folder:
            index = Path(folder, "index")
            if start and start.exists():
                # With its time: by that git knows which entries were written too recently to trust.
                shutil.copy2(start, index)
            yield {"GIT_INDEX_FILE": str(index)}


def nul_ended(paths: list[str]) -> str:
    return "".join(f"{path}\0" for path in paths)


def _ref(name: str) -> str:
    """Any name becomes one valid component, so that `a` and `a/b` can both be kept."""
    return "refs/keep/" + re.sub(rb"[^\w-]", lambda found: b"%%%02X" % found[0][0], os.fsencode(name)).decode()
