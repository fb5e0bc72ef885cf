"""The private repository that holds every attempt, so that the user's gets only what lands."""

import functools
import os
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path

from donegate.git import litter, refs
from donegate.git.command import Git, without_hooks
from donegate.git.gitdir import COPIED, FOLDERS, Checkout
from donegate.git.objects import Entry, Objects, draft_folder, draft_index, is_file
from donegate.git.trees import CommitTree, Trees
from donegate.system import disk

_KEPT = "refs/keep/"
# A reflog would keep the attempts that are to be pruned.
_SETTINGS = (("core.bare", "true"), ("core.logallrefupdates", "false"))
_FOR_SNAPSHOTS = ("core.splitIndex=false", "core.fsmonitor=false", "core.safecrlf=false")
_PACK_ALL = ("pack-objects", "-q", "--revs", "--window=0")
_PACK = (*_PACK_ALL, "--local")


class Store:
    """Threads may share it."""

    def __init__(self, checkout: Checkout, path: Path) -> None:
        self.checkout = checkout
        self.git = Git.bare(path)
        self.objects = Objects(self.git)
        self._trees = Trees(self.objects, self.git)
        self.purposes: dict[str, str] = {}  # Of each `variant` that this process has made, by commit.
        # The gate checks the same few commits out again and again.
        self._pack_files = functools.lru_cache(maxsize=4)(functools.partial(_pack_files, self.git))

    @classmethod
    def open(cls, root: Path, state: Path) -> "Store":
        return cls.borrowing_from(Checkout.at(root), state)

    @classmethod
    def borrowing_from(cls, checkout: Checkout, state: Path) -> "Store":
        """Make the store in that state folder, or bring its settings up to date."""
        state.mkdir(parents=True, exist_ok=True, mode=0o700)  # It will hold copies of private code.
        path = state.resolve() / "store.git"
        files = checkout.borrowing_files(path, "ref: refs/heads/unused", [*_SETTINGS, *checkout.promisors()])
        files["info/litter"] = "\n".join(litter.ignore_patterns()).encode()
        for name in FOLDERS:
            (path / name).mkdir(parents=True, exist_ok=True)
        for name in set(COPIED) - set(files):
            disk.remove(path / name)
        for name, content in files.items():
            disk.update(path / name, content)
        return cls(checkout, path)

    def tree(self, commit: str) -> CommitTree:
        return CommitTree(self.git, commit, self._trees)

    def read_anew(self, commit: str, path: str) -> str | None:
        """A file's text as the disk has it now, whatever is remembered."""
        entry = self.tree(commit).entries.get(path)
        if entry is None or not is_file(entry):
            return None
        return self.objects.read(f"{commit}:{path}").content.decode(errors="surrogateescape")

    def keep(self, name: str, commit: str) -> None:
        commit = self.objects.commit_id(commit)
        if self.kept(name) != commit:
            self.git("update-ref", _ref(name), commit)

    def kept(self, name: str) -> str | None:
        return self.git.resolve(_ref(name))

    def let_go(self, keys: Collection[str]) -> bool:
        """Stop keeping what is named `KEY` or `KEY/…`. The result is whether there was any."""
        wanted = {_ref(key) for key in keys}
        found = [ref for ref in refs.refs_under(self.git, _KEPT) if ref.partition("%2F")[0] in wanted]
        refs.delete_refs(self.git, found)
        return bool(found)

    def has_history(self, base: str, work: str | None) -> bool:
        """False once the user has pruned a commit that these stand on: the store only borrows the checkout's."""
        revisions = self._beyond_checkout(base, work or base)
        code, _, _ = self.git.attempt("rev-list", "--quiet", "--stdin", stdin=revisions)
        return code == 0

    def commit(self, tree_id: str, parent: str | None, message: str = "Snapshot") -> str:
        """The same arguments always give the same id, so a step that is repeated finds its earlier results."""
        return self.objects.commit(tree_id, [parent] if parent else [], message)

    def edit(self, commit: str, changes: Mapping[str, str | Entry | None], parent: str | None = None) -> str:
        """`commit` with each path set to a text or a (mode, object id) entry, or removed."""
        tree = self.tree(commit)
        entries = self._as_entries(changes, tree)
        edits = {path: entry for path, entry in entries.items() if entry != tree.entries.get(path)}
        if edits:
            return self.commit(self.objects.edit(tree.id, edits), parent or commit)
        if parent:
            return self.commit(tree.id, parent)
        return commit

    def variant(self, commit: str, changes: Mapping[str, str | Entry | None], purpose: str) -> str:
        """An edit that is made only to run commands on. Their log says what it is for."""
        edited = self.edit(commit, changes)
        if edited != commit:
            self.purposes[edited] = purpose
        return edited

    def _as_entries(self, changes: Mapping[str, str | Entry | None], tree: CommitTree) -> dict[str, Entry | None]:
        """Each text becomes a blob, with the mode of the file that it replaces."""
        entries = {path: change for path, change in changes.items() if not isinstance(change, str)}
        texts = {path: change for path, change in changes.items() if isinstance(change, str)}
        blobs = self.objects.write_blobs([text.encode(errors="surrogateescape") for text in texts.values()])
        for path, blob in zip(texts, blobs, strict=True):
            old = tree.entries.get(path)
            mode = old[0] if old and is_file(old) else "100644"
            entries[path] = (mode, blob)
        return entries

    def changed(self, old: str, new: str) -> list[str]:
        differences = self.objects.differences(self.objects.tree_id(old), self.objects.tree_id(new))
        return [difference.path for difference in differences]

    def snapshot_checkout(self) -> str:
        """The user's working tree as a commit on HEAD. Their git does the reading, and writes only to the store."""
        git, path = self.checkout.git, self.git.path
        settings = (*_FOR_SNAPSHOTS, f"lfs.storage={path / 'lfs'}")
        options = [word for setting in settings for word in ("-c", setting)]
        options += without_hooks(path / "hooks")
        with draft_index(self.git, self.checkout.git_dir / "index") as env:
            env["GIT_OBJECT_DIRECTORY"] = str(path / "objects")
            git(*options, "add", "--update", env=env)
            others = git.fields(*options, "ls-files", "-z", "--others", *self.exclusions(), env=env)
            git.stage(self._users_own(others), *options, env=env)
            tree = git(*options, "write-tree", env=env)
        return self.commit(tree, git.commit_id("HEAD"))

    def _users_own(self, untracked: Collection[str]) -> list[str]:
        """Those of the checkout's untracked files that may be work."""
        # A name that ends in a slash is another repository, or a worktree of this one.
        files = [name for name in litter.without_tool_folders(untracked) if not name.endswith("/")]
        state, root = self.git.path.parent, self.checkout.root
        if not state.is_relative_to(root):
            return files
        own_folders = [state.relative_to(root).as_posix()]
        return [name for name in files if not disk.within(name, own_folders)]

    def send(self, commit: str) -> None:
        """Copy the commit's objects into the user's repository, and change nothing else there."""
        revisions = self._beyond_checkout(commit)
        pack = self.git.raw(*_PACK, "--stdout", stdin=revisions)
        self.checkout.git("unpack-objects", "-q", stdin=pack)
        # An object that the disk has damaged arrives under another id. Git looks for that after a fetch in this way.
        self.checkout.git("rev-list", "--objects", "--quiet", "--stdin", stdin=revisions)
        self._send_large_files(commit)

    def _send_large_files(self, commit: str) -> None:
        if not any((self.git.path / "lfs/objects").glob("*/*/*")):
            return
        for row in self.git("lfs", "ls-files", "--long", commit).splitlines():
            name = f"objects/{row[:2]}/{row[2:4]}/{row[:64]}"
            source, target = self.git.path / "lfs" / name, self.checkout.lfs_storage / name
            if source.exists() and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                Path(shutil.copyfile(source, target.with_suffix(".part"))).replace(target)

    def pack_files(self, commit: str) -> Mapping[str, bytes]:
        """What a git folder that borrows from the checkout needs to have the commit: a pack, by path in that folder."""
        return self._pack_files(self._beyond_checkout(commit))

    def lone_pack_files(self, commit: str) -> Mapping[str, bytes]:
        """The same for a git folder that borrows nothing, and is to have that commit without its history."""
        return _pack_files(self.git, f"--shallow {commit}\n{commit}\n", _PACK_ALL)

    def _beyond_checkout(self, *commits: str) -> str:
        """The input by which git walks these commits and their history, as far as the user's HEAD lacks it."""
        lines = list(commits)
        if known := self.checkout.git.resolve("HEAD"):
            lines.append(f"^{known}")
        return "".join(f"{line}\n" for line in lines)

    def exclusions(self) -> list[str]:
        return litter.exclusions(self.git.path / "info/litter", self.checkout.root)

    def certain_exclusions(self) -> list[str]:
        return litter.certain_exclusions(self.git.path / "info/litter", self.checkout.root)


def _pack_files(git: Git, revisions: str, command: tuple[str, ...] = _PACK) -> dict[str, bytes]:
    with draft_folder(git) as folder:
        git(*command, "--non-empty", str(folder / "pack"), stdin=revisions)
        return {f"objects/pack/{file.name}": file.read_bytes() for file in folder.iterdir()}


def _ref(name: str) -> str:
    """Any name becomes one valid component, so that `a` and `a/b` can both be kept."""
    return _KEPT + re.sub(rb"[^\w-]", lambda found: b"%%%02X" % found[0][0], os.fsencode(name)).decode()
