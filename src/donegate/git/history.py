"""The user's history: what has landed in it, and making the commits that go there."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from donegate.git.command import Git
from donegate.git.gitdir import FALLBACK_IDENTITY, Checkout
from donegate.git.objects import parents_of
from donegate.git.signing import signed_commit, signs
from donegate.git.store import Store

BOOKKEEPING = "update the task list and run log"
_KEY = re.compile(r"^\s*Donegate-Key: (\S+)\s*$", re.MULTILINE)
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")
_TRAILER = re.compile(r"[\w-]+: ")
_SHORT = 7  # Digits in an abbreviated id, at the least.
_subjects: dict[str, list[str]] = {}  # By commit. Else each task would read past the commits of all before it.


@dataclass
class Trailers:
    """What the messages of a range of commits say of tasks."""

    landed: dict[str, str] = field(default_factory=dict)  # The commit of each that has not been reverted, by key.
    reverted: dict[str, str] = field(default_factory=dict)  # The same for those that have.
    commits: dict[str, None] = field(default_factory=dict)  # All that have a key, each before its ancestors.
    reverts: dict[str, list[str]] = field(default_factory=dict)  # What reverts name, by its first digits.

    def is_reverted(self, commit: str) -> bool:
        return commit.startswith(tuple(self.reverts.get(commit[:_SHORT], ())))


def read_trailers(git: Git, revisions: str) -> Trailers:
    search = ("--fixed-strings", "--grep=Donegate-Key: ", "--grep=This reverts commit ")
    found = Trailers()
    for commit, message in _messages(git, "--topo-order", *search, revisions):
        is_reverted = found.is_reverted(commit)
        by_key = found.reverted if is_reverted else found.landed
        for key in _KEY.findall(message):
            by_key.setdefault(key, commit)
            found.commits[commit] = None
        if not is_reverted:
            for named in _REVERTS.findall(message):
                found.reverts.setdefault(named[:_SHORT], []).append(named)
    return found


def landed_keys(git: Git, revisions: str) -> dict[str, str]:
    """The commit of each task that is in `revisions` and has not been reverted, by key."""
    return read_trailers(git, revisions).landed


def once_landed(git: Git, ref: str) -> dict[str, str]:
    """The latest commit of each task that the branch has ever pointed at, by key, as far as its reflog goes."""
    messages = list(_messages(git, "--walk-reflogs", "--fixed-strings", "--grep=Donegate-Key: ", ref))
    return {key: commit for commit, message in reversed(messages) for key in _KEY.findall(message)}


def _messages(git: Git, *selection: str) -> Iterator[tuple[str, str]]:
    for record in git.fields("log", "-z", "--no-show-signature", "--format=%H%n%B", *selection, "--"):
        if commit := re.match(r"[0-9a-f]+(?=\n)", record):
            yield commit[0], record


def recent_subjects(git: Git, commit: str) -> list[str]:
    """The subjects that show the repository's style. Those of donegate's own commits only echo it."""
    found = git.look_up("contents", commit)
    if found is None:
        raise git.unreadable(commit)
    if found.id not in _subjects:
        parents = parents_of(found)
        is_own = b"\nDonegate-Key: " in found.content and len(parents) == 1
        if is_own and parents[0] in _subjects:
            _subjects[found.id] = _subjects[parents[0]]
        else:
            _subjects[found.id] = _read_subjects(git, found.id)
    return list(_subjects[found.id])


def _read_subjects(git: Git, commit: str) -> list[str]:
    options = (
        "--no-merges",
        "--no-show-signature",
        "--invert-grep",
        "--grep=^Donegate-Key: ",
        f"--grep={BOOKKEEPING[1:]}$",
    )
    return git.fields("log", "-z", "--format=%s", "-30", *options, commit, "--")


def with_trailers(message: str, task_id: str, key: str) -> str:
    """The message with this task's trailers, and none that an agent or a task's text has slipped in."""
    ours = [f"Donegate-Task: {task_id}", f"Donegate-Key: {key}"]
    subject, *rest = message.strip().split("\n")
    kept = [line for line in rest if line in ours or not re.match(r"\s*Donegate-", line)]
    if _KEY.match(subject):
        subject = f"Task {subject}"
    absent = [line for line in ours if line not in kept]
    if absent:
        kept += ["", *absent]
    return "\n".join([subject, *kept]) + "\n"


def identity(git: Git) -> dict[str, str]:
    """Variables that supply a name and an address, only where git has none of the user's."""
    return {
        f"GIT_{role}_{key.upper()}": value for role in git.nameless_roles for key, value in FALLBACK_IDENTITY.items()
    }


def signed_off(git: Git, message: str) -> str:
    """With the committer's Signed-off-by among its trailers, as `git commit --signoff` would leave it."""
    committer = git("var", "GIT_COMMITTER_IDENT", env=identity(git)).rsplit(" ", 2)[0]
    trailer, message = f"Signed-off-by: {committer}", message.strip()
    if trailer in message.split("\n"):
        return f"{message}\n"
    _, has_body, last_paragraph = message.rpartition("\n\n")
    if has_body and all(map(_TRAILER.match, last_paragraph.split("\n"))):
        return f"{message}\n{trailer}\n"
    return f"{message}\n\n{trailer}\n"


def users_commit(store: Store, files: str, parent: str, message: str, *, merged: str | None = None) -> str:
    """A commit of the tree of `files`, in the store, with the user's name and signature."""
    git = store.checkout.git
    env = {**identity(git), "GIT_OBJECT_DIRECTORY": str(store.git.path / "objects")}
    arguments, text = ["-p", parent, f"{files}^{{tree}}"], message.encode(errors="replace")
    if merged:
        arguments += ["-p", merged]
    if _signs(store.checkout):
        return signed_commit(git, arguments, text, env)
    return git("commit-tree", *arguments, stdin=text, env=env)


def require_signing(store: Store, base: str) -> None:
    """Where commits are signed, make one that goes nowhere."""
    if _signs(store.checkout):
        users_commit(store, base, base, "Try the signing key\n")


def _signs(checkout: Checkout) -> bool:
    return "commit.gpgsign" in dict(checkout.settings) and signs(checkout.git)


def replay(store: Store, base: str, work: str, onto: str) -> tuple[str, tuple[str, ...]]:
    """The change from `base` to `work`, made on `onto`, and the files in which it leaves conflict markers."""
    # Both sides as children of `base`, so that it is the merge base even if the user has rewritten history.
    sides = [store.commit(commit, base) for commit in (onto, work)]
    code, out, _ = store.git.attempt("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    fields = [field for field in out.decode(errors="surrogateescape").split("\0") if field]
    if code > 1 or not fields:  # Git could not merge them at all.
        return store.commit(onto, onto), tuple(store.changed(base, work))
    tree, *conflicts = fields
    return store.commit(tree, onto), tuple(dict.fromkeys(conflicts))
