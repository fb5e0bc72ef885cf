"""The user's branches: the one that work lands on, and those on which work waits."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from donegate.errors import UserError
from donegate.git.command import Git, GitError, find_root
from donegate.git.refs import branch_tip, current_branch, has_pseudoref
from donegate.system import disk
from donegate.system.text import one_line

# Git's housekeeping would outlive the run, in the background. It is left to the user's next command.
_NO_UPKEEP = ("-c", "maintenance.auto=false")
# Without the second flag git overwrites an ignored file in silence; without the third it may stash.
_MERGE = ("merge", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash", "-q")
_FETCH = ("fetch", "-q", "--no-write-fetch-head", "--no-recurse-submodules")
# Git has no command that names the operation under way. These leave an entry in the git folder in every format.
_OPERATION_ENTRIES = {"rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge"}
_OPERATION_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


@dataclass(frozen=True)
class TargetBranch:
    """The branch that was checked out when the run began."""

    git: Git
    ref: str  # "HEAD" where that was detached.

    @classmethod
    def current(cls, git: Git) -> "TargetBranch":
        if branch_tip(git, "HEAD") is None:
            raise UserError(f"{git.path} has no commit yet. Make one: git commit --allow-empty -m 'Start'")
        return cls(git, current_branch(git) or "HEAD")

    @property
    def branch(self) -> str | None:
        return None if self.ref == "HEAD" else self.name

    @property
    def name(self) -> str:
        return self.ref.removeprefix("refs/heads/")

    @property
    def tip(self) -> str:
        if tip := branch_tip(self.git, self.ref):
            return tip
        raise UserError(f"The branch {self.name} is gone. Check out the branch to land on, then run this again.")

    @property
    def is_checked_out(self) -> bool:
        return (current_branch(self.git) or "HEAD") == self.ref

    @property
    def checked_out(self) -> str | None:
        """The branch that the user is on now."""
        ref = current_branch(self.git)
        if ref is None:
            return None
        return ref.removeprefix("refs/heads/")

    @property
    def busy_with(self) -> str | None:
        """The operation that the user is in the middle of."""
        return _operation(self.git)

    def advance(self, commit: str) -> str | None:
        """Fast-forward to `commit`. The result is why git refused, if it did; then nothing has changed."""
        if busy := self.busy_with:
            return f"a {busy} is under way in your checkout"
        disk.require_room(self.git.path)  # A merge that runs out of room stops half-way through the user's files.
        try:
            if self.is_checked_out:
                self.git(*_NO_UPKEEP, *_MERGE, commit)
            elif self.ref == "HEAD":
                return "the detached HEAD on which the run began is no longer checked out"
            else:
                self.git(*_NO_UPKEEP, *_FETCH, ".", f"{commit}:{self.ref}")
        except GitError as error:
            return _refusal(error)
        return None


def _refusal(error: GitError) -> str:
    """Git's reason in one line, without its advice."""
    lines = [line for line in error.said.splitlines() if not line.startswith(("Please", "Aborting", "hint:"))]
    return one_line(" ".join(lines).removeprefix("error: ").removeprefix("fatal: "), 400)


def is_in_use(files: Sequence[Path]) -> bool:
    """Whether a change to them would get in the way of an operation that is under way in their checkout."""
    git = _checkout_of(files[0].parent)
    if git is None or not _operation(git):
        return False
    # A rebase may have yet to get to the commit that adds them.
    before = git.commit_id("ORIG_HEAD") or "HEAD"
    return bool(git.maybe("--literal-pathspecs", "ls-files", f"--with-tree={before}", "--", *map(str, files)))


@functools.lru_cache(maxsize=4)  # Each has a running git.
def _checkout_of(folder: Path) -> Git | None:
    root = find_root(folder)
    if root is None:
        return None
    return Git(root)


def _operation(git: Git) -> str | None:
    for entry, operation in _OPERATION_ENTRIES.items():
        if (git.git_dir / entry).exists():
            return operation
    for ref, operation in _OPERATION_REFS.items():
        if has_pseudoref(git, ref):
            return operation
    if (git.git_dir / "BISECT_LOG").exists():
        return "bisection"
    return None


def keep_on_branch(git: Git, task_id: str, commit: str, own: tuple[str | None, str | None]) -> tuple[str, str]:
    """Point `donegate/ID` at the commit, or the first free name like it. `own` is where the task's branch was left."""
    for name in _branch_names(git, task_id):
        tip = git.commit_id(f"refs/heads/{name}")
        if tip and _content(git, tip) == _content(git, commit):
            return name, tip  # Made just before a crash.
        if tip is None:
            git("branch", "--no-track", name, commit)
            return name, commit
        if (name, tip) == own and git.maybe("branch", "--force", "--no-track", name, commit) is not None:
            return name, commit
    raise AssertionError("unreachable")


def branch_stem(task_id: str) -> str:
    """The id as git allows it in a branch's name, in 240 bytes at most."""
    return re.sub(r"[^\w.-]+|\.{2,}|^\.|\.$|\.lock$", "-", task_id[:60])


def _branch_names(git: Git, task_id: str) -> Iterator[str]:
    stem = branch_stem(task_id)
    # Beside a branch that is called `donegate`, git allows no folder of that name.
    prefix = "donegate-" if git.commit_id("refs/heads/donegate") else "donegate/"
    yield prefix + stem
    for number in itertools.count(2):
        yield f"{prefix}{stem}-{number}"


def remove_branch(git: Git, name: str, commit: str) -> None:
    """Only while it is where donegate left it. Git itself refuses if it is checked out."""
    if git.commit_id(f"refs/heads/{name}") == commit:
        git.maybe("branch", "--delete", "--force", name)


def default_bases(git: Git) -> list[str]:
    """The default branch, here and on the remote, as far as those exist."""
    on_remote = git.maybe("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD") or ""
    configured = git.maybe("config", "init.defaultBranch")
    names = (on_remote.partition("/")[2], "main", "master", configured, "trunk", "develop")
    for name in filter(None, names):
        found = [ref for ref in (f"refs/heads/{name}", f"refs/remotes/origin/{name}") if git.commit_id(ref)]
        if found:
            return found
    branches = git("for-each-ref", "--format=%(refname)", "refs/heads").split()
    return branches if len(branches) == 1 else []


def merge_base(git: Git, base: str, head: str = "HEAD") -> str:
    """Where `head` left `base`, or with no `base`, the default branch."""
    tip = named_commit(git, head)
    bases = [named_commit(git, name) for name in ([base] if base else default_bases(git))]
    if not bases:
        raise UserError("There is no main or master branch to compare with. Name the base.")
    # Of the local and the remote default branch, this picks the one that the head left last.
    if found := git.maybe("merge-base", tip, *bases):
        return found
    is_shallow = git("rev-parse", "--is-shallow-repository") == "true"
    advice = "Fetch more history: git fetch --unshallow" if is_shallow else "Name another base."
    raise UserError(f"{base or 'The default branch'} and {head} have no commit in common. {advice}")


def named_commit(git: Git, name: str) -> str:
    if commit := git.commit_id(name):
        return commit
    advice = f"Did you mean origin/{name}?" if git.commit_id(f"origin/{name}") else "Check the name, or fetch it."
    raise UserError(f"There is no branch or commit {name} in this repository. {advice}")


def _content(git: Git, commit: str) -> str:
    return git("log", "-1", "--no-show-signature", "--format=%T %P %B", commit, "--")
