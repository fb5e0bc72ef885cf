"""A folder that holds a commit's files, and a git folder of its own for whatever runs there.

Nothing here trusts that git folder: it is written anew at each checkout. The files are compared and replaced through
the store, with an index that commands cannot reach.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from donegate.errors import UserError
from donegate.repo import disk, litter
from donegate.repo.git import Git, GitError
from donegate.repo.store import Store, nul_ended

_SUBMODULE = "160000"
# These branches can hold another task's hidden checks.
_OWN_BRANCH = re.compile(r"refs/(heads|remotes/[^/]+)/donegate/")


class Clone:
    def __init__(self, store: Store, path: Path, private: Path) -> None:
        self.path, self._store, self._private = path, store, private
        self._git = Git(path)
        self._index = private / "index"
        self._env = {"GIT_DIR": str(store.git.path), "GIT_WORK_TREE": str(path), "GIT_INDEX_FILE": str(self._index)}
        self._submodules: dict[str, Clone] = {}

    def checkout(self, commit: str, head: str, kept: Collection[str] = ()) -> None:
        """Leave the commit's files and `kept`, and nothing else."""
        entries = self._store.tree(commit).entries
        submodules = {
            path: self._submodule(commit, path, pinned)
            for path, (mode, pinned) in entries.items()
            if mode == _SUBMODULE
        }
        present = [path for path, clone in submodules.items() if clone]
        self._private.mkdir(parents=True, exist_ok=True)
        disk.remove(self._index.with_suffix(".lock"))
        disk.sweep(self.path, entries, {*kept, *present})
        self._write_files(commit)
        self._write_git_folder(commit, head, kept)
        for path, clone in submodules.items():
            if clone:
                clone.checkout(entries[path][1], entries[path][1])

    def _write_files(self, commit: str) -> None:
        if not self._git.attempt("read-tree", "--reset", "-u", commit, env=self._env)[0]:
            return
        disk.remove(self._index)
        try:
            self._git("read-tree", "--reset", "-u", commit, env=self._env)
        except GitError as error:
            if found := re.search(r"fatal: (.+): smudge filter lfs failed", error.said):
                raise UserError(
                    f"{found[1]}: its Git LFS content for commit {commit[:10]} is not in this repository. "
                    "Run `git lfs fetch --all`."
                ) from None
            raise

    def _write_git_folder(self, commit: str, head: str, kept: Collection[str]) -> None:
        checkout, folder = self._store.checkout, self.path / ".git"
        rows = checkout.git(
            "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"
        )
        refs, branch = {}, None
        for row in filter(None, rows.split("\n")):
            target, name = row[1:].split(" ", 1)
            branch = name if row[0] == "*" else branch
            if not _OWN_BRANCH.match(name):
                refs[name] = target
        checkout.lend(folder, f"ref: {branch}" if branch else head, [("core.bare", "false")])
        if head not in refs.values():
            self._git("unpack-objects", "-q", stdin=self._store.pack(head))
        if branch:
            refs[branch] = head
        disk.write(folder / "packed-refs", "".join(f"{target} {name}\n" for name, target in refs.items()))
        shutil.copy2(self._index, folder / "index")
        if head != commit:
            self._git("read-tree", "--reset", head, env={**self._env, "GIT_INDEX_FILE": str(folder / "index")})
        self.hide(kept)

    def hide(self, paths: Collection[str]) -> None:
        """Keep the paths out of the `git status` and `git add` of whoever works here."""
        folder = self.path / ".git/info"
        if paths and folder.parent.is_dir():
            folder.mkdir(exist_ok=True)
            with (folder / "exclude").open("ab") as rules:
                rules.write(os.fsencode("".join(f"\n{litter.exactly(path)}" for path in paths) + "\n"))

    def _submodule(self, commit: str, path: str, pinned: str) -> "Clone | None":
        """None for one that `git submodule update` would leave empty too."""
        checkout = self._store.checkout
        listed = self._store.git.maybe("config", "-z", "--list", f"--blob={commit}:.gitmodules") or ""
        declared = dict(row.partition("\n")[::2] for row in listed.split("\0"))
        section = next((key[:-5] for key, value in declared.items() if key.endswith(".path") and value == path), "")
        name = section.removeprefix("submodule.")
        copies = [checkout.root / path] if (checkout.root / path / ".git").exists() else []
        copies += [folder / "modules" / name for folder in (checkout.git_dir, checkout.common_dir) if name]
        for copy in copies:
            if ((copy / ".git").exists() or (copy / "HEAD").is_file()) and Git(copy).commit_id(pinned):
                private = self._private / "modules" / hashlib.sha256(os.fsencode(path)).hexdigest()[:12]
                self._submodules[path] = Clone(Store.open(copy, private), self.path / path, private)
                return self._submodules[path]
        if not section or {**declared, **dict(checkout.settings)}.get(f"{section}.update") == "none":
            return None
        raise UserError(
            f"{checkout.root / path}: this submodule's commit {pinned[:10]} is not in the checkout. Run "
            "`git submodule update --init --recursive`, or `git fetch` in the submodule."
        )

    def snapshot(self, commit: str, left_out: Collection[str], is_work: Callable[[str], bool]) -> str:
        """The id of the tree that is here now. `commit` is what was checked out."""
        disk.make_folder(self.path)
        entries = self._store.tree(commit).entries
        submodules = [path for path, (mode, _) in entries.items() if mode == _SUBMODULE and (self.path / path).is_dir()]
        with self._store.draft_index(self._index) as draft:
            env = {**self._env, **draft}
            # Git would record a commit made inside a submodule, which exists nowhere else.
            frozen = [f":(exclude,literal){path}" for path in submodules if not self._moved_to_known_commit(path)]
            self._git("add", "--update", "--", *frozen, env=env)
            if new := list(filter(is_work, self._new_files(left_out, env))):
                self._git("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_ended(new), env=env)
            return self._git("write-tree", env=env)

    def _moved_to_known_commit(self, path: str) -> bool:
        clone = self._submodules.get(path)
        if clone is None or not (clone.path / ".git").exists():
            return False
        now = Git(clone.path).commit_id("HEAD")
        return bool(now and clone._store.checkout.git.commit_id(now))

    def _new_files(self, left_out: Collection[str], env: dict[str, str]) -> list[str]:
        """Untracked files, also inside a repository that a project generator made."""
        options = [*self._store.exclusions(), *(f"--exclude={litter.exactly(path)}" for path in left_out)]
        placeholders: list[str] = []
        while True:
            others = litter.without_tool_folders(self._git.fields("ls-files", "-z", "--others", *options, env=env))
            nested = [f"{path}.donegate" for path in others if path[-1] == "/" and (self.path / path / ".git").is_dir()]
            if not set(nested) - set(placeholders):
                return [path for path in others if not path.endswith("/")] + placeholders
            # Git looks into such a folder once the index has an entry in it. Adding it, absent as it is, removes it.
            blob = self._store.git("hash-object", "-w", "--stdin")
            rows = nul_ended([f"100644 {blob}\t{path}" for path in nested])
            self._git("update-index", "-z", "--index-info", stdin=rows, env=env)
            placeholders += nested

    def snapshot_of(self, paths: list[str]) -> str:
        """The id of the tree that was checked out, with just these paths as they are now."""
        with self._store.draft_index(self._index) as draft:
            env = {**self._env, **draft}
            self._git(
                "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=nul_ended(paths), env=env
            )
            return self._git("write-tree", env=env)

    def untracked(self) -> set[str]:
        """What the commit does not hold, ignored or not. A folder stands for all that is in it."""
        listed = self._git.fields("ls-files", "-z", "--others", "--directory", env=self._env)
        return {path.rstrip("/") for path in listed}

    def edited(self) -> set[str]:
        self._git.attempt("update-index", "-q", "--ignore-submodules", "--refresh", env=self._env)
        return set(self._git.fields("diff-files", "-z", "--name-only", "--ignore-submodules", env=self._env))

    def restore(self, paths: Collection[str]) -> None:
        if paths:
            self._git("checkout-index", "--force", "-u", "-z", "--stdin", stdin=nul_ended(list(paths)), env=self._env)
