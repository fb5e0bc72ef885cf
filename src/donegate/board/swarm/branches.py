"""What git says of the children's branches: a fixed number of commands for all, and one for each worktree."""

import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from donegate.board.rows import BranchFacts
from donegate.board.swarm.graph import Graph
from donegate.board.swarm.squashes import copied
from donegate.git.command import Git, without_hooks
from donegate.system.text import counted, one_line

_HEADS, _REMOTES = "refs/heads/", "refs/remotes/"


@dataclass(frozen=True)
class Ref:
    commit: str
    upstream: str
    points_to: str
    worktree: str


@dataclass(frozen=True)
class Worktree:
    path: Path
    branch: str | None = None  # None: detached.
    uncommitted: tuple[str, ...] = ()
    problem: str = ""  # Why git could not look at it.

    @classmethod
    def read(cls, git: Git, path: Path, scratch: str) -> "Worktree":
        if not os.path.exists(path / ".git"):
            return cls(path, problem=f"there is no worktree at {path}")
        options = ("--porcelain", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
        # To compare a file, LFS stores it, and installs its hooks.
        aside = ("-c", f"lfs.storage={scratch}", *without_hooks(scratch))
        code, out, said = replace(git, path=path).attempt(*aside, "status", *options)
        if code:
            return cls(path, problem=f"git cannot read its worktree ({one_line(said)})")
        head, *files = (line[3:] for line in os.fsdecode(out).split("\0")[:-1])
        branch = None if head == "HEAD (no branch)" else head.partition("...")[0]
        return cls(path, branch, tuple(dict.fromkeys(files)))


@dataclass(frozen=True)
class Standing:
    """Where a branch's commits are."""

    ahead: int
    merged_into: str  # Empty: not merged.
    is_copied: bool  # Squashed or rebased.
    is_new: bool  # Made, and never committed to.
    remote: str  # The remote's branch; empty where it has none.
    unpushed: int
    unpulled: int
    is_local: bool
    is_in_remote_main: bool


class Branches:
    def __init__(self, git: Git) -> None:
        self.git = git
        fields = "%(refname)%00%(objectname)%00%(upstream)%00%(symref)%00%(worktreepath)%00"
        listed = git("for-each-ref", f"--format={fields}", _HEADS, _REMOTES) + "\n"
        self._refs = {name: Ref(*rest) for name, *rest in (line.split("\0") for line in listed.split("\0\n")[:-1])}
        self.remotes = sorted(git("remote").split(), key=lambda name: name != "origin")
        self.checked_out = {
            os.path.normpath(ref.worktree): _short(name) for name, ref in self._refs.items() if ref.worktree
        }
        self.current = self.checked_out.get(str(git.path))
        self.main = self._main_branch()

    def tip(self, branch: str) -> str | None:
        """Of the branch here, or else on the remote."""
        ref = self._refs.get(_HEADS + branch) or self._refs.get(self._on_remote(branch))
        return ref.commit if ref else None

    def worktree(self, branch: str) -> Path | None:
        ref = self._refs.get(_HEADS + branch)
        return Path(ref.worktree) if ref and ref.worktree else None

    def standings(self, branches: Collection[str]) -> dict[str, Standing]:
        """A branch is merged once the main branch has it, here or on the remote."""
        tips = {branch: tip for branch in branches if (tip := self.tip(branch))}
        if not tips:
            return {}
        remote_main = self._on_remote(self.main)
        mains = {_short(ref): self._refs[ref].commit for ref in (_HEADS + self.main, remote_main) if ref in self._refs}
        if self.main == "HEAD" and (head := self.git.commit_id("HEAD")):
            mains = {"HEAD": head}
        remotes = {branch: self._on_remote(branch) for branch in tips}
        theirs = {branch: self._refs[ref].commit for branch, ref in remotes.items() if ref}
        graph = Graph(self.git, [*mains.values(), *tips.values(), *theirs.values()])
        ahead = {tip: len(graph.only([tip], mains.values())) for tip in tips.values()}
        copies = copied(self.git, graph, [tip for tip, count in ahead.items() if count], mains.values())
        new = self._without_work([branch for branch, tip in tips.items() if not ahead[tip]])
        standings = {}
        for branch, tip in tips.items():
            holders = [name for name, main in mains.items() if not graph.only([tip], [main])]
            pushed = [theirs.get(branch, tip)]
            standings[branch] = Standing(
                ahead=ahead[tip],
                merged_into=self.main if tip in copies else "".join(holders[:1]),
                is_copied=tip in copies,
                is_new=branch in new,
                remote=_short(remotes[branch]),
                unpushed=len(graph.only([tip], pushed)),
                unpulled=len(graph.only(pushed, [tip])),
                is_local=_HEADS + branch in self._refs,
                is_in_remote_main=_short(remote_main) in holders,
            )
        return standings

    def describe(self, name: str, standing: Standing, worktree: Worktree | None) -> BranchFacts:
        parts = [self._merge_text(standing), self.push_text(standing)]
        uncommitted = None
        if worktree and worktree.problem:
            parts.append(worktree.problem)
        elif worktree:
            uncommitted = worktree.uncommitted
            if worktree.branch != name:
                parts.append(f"its worktree is on {worktree.branch or 'no branch'}")
            parts.append(_uncommitted_text(uncommitted))
        return BranchFacts(
            ahead=standing.ahead,
            merged=bool(standing.merged_into) and not standing.is_new,
            pushed=bool(standing.remote) and not standing.unpushed,
            unpushed=standing.unpushed if standing.remote else None,
            uncommitted=uncommitted,
            summary=", ".join(parts),
        )

    def _merge_text(self, standing: Standing) -> str:
        if standing.is_new:
            return "no commits of its own"
        if not standing.merged_into:
            return f"{counted(standing.ahead, 'commit')} ahead of {self.main}, not merged"
        if standing.is_copied:
            return f"merged into {standing.merged_into} (squashed or rebased)"
        return f"merged into {standing.merged_into}"

    def push_text(self, standing: Standing) -> str:
        if not standing.remote:
            if not self.remotes:
                return "no remote"
            if standing.is_in_remote_main and not standing.is_new:
                return "gone from the remote"
            return "not pushed"
        if not standing.is_local:
            return f"only on the remote, as {standing.remote}"
        gaps = {"behind": standing.unpushed, "ahead": standing.unpulled}
        if gap := " and ".join(f"{counted(count, 'commit')} {side}" for side, count in gaps.items() if count):
            return f"pushed, but {standing.remote} is {gap}"
        return "pushed"

    def _main_branch(self) -> str:
        """The first remote's default branch, or else the one that is checked out."""
        for remote in self.remotes:
            head = self._refs.get(f"{_REMOTES}{remote}/HEAD")
            if head and head.points_to:
                return head.points_to.split("/", 3)[-1]
        return self.current or "HEAD"

    def _on_remote(self, branch: str) -> str:
        """An upstream of another name counts unless it is the main branch, from which a child was merely cut."""
        upstream = local.upstream if (local := self._refs.get(_HEADS + branch)) else ""
        named = [f"{_REMOTES}{remote}/{branch}" for remote in self.remotes]
        is_own = upstream.startswith(_REMOTES) and upstream.split("/", 3)[-1] not in (self.main, self.current)
        return next((ref for ref in [*named, *[upstream] * is_own] if ref in self._refs), "")

    def _without_work(self, branches: Collection[str]) -> set[str]:
        """Those that at most followed the main branch. Only the reflog tells them from one that was merged."""
        refs = [_HEADS + branch for branch in branches if _HEADS + branch in self._refs]
        if not refs:
            return set()
        log = self.git.maybe("log", "-g", "--no-show-signature", "--format=%gD %gs", *refs, "--")
        entries: dict[str, list[str]] = {}
        for line in reversed((log or "").splitlines()):
            entries.setdefault(_short(line.partition("@{")[0]), []).append(line.partition(" ")[2])
        starts = ("HEAD", self.main, self.current, *(f"{remote}/{self.main}" for remote in self.remotes))
        main = rf"(?:refs/\w+/)?(?:{'|'.join(re.escape(start) for start in starts if start)})"
        created = re.compile(rf"branch: Created from {main}")
        caught_up = re.compile(
            rf"(?:merge|pull .*) {main}: Fast-forward|reset: moving to {main}|(?:rebase|pull .* {main}) \(finish\): .*"
        )
        return {
            branch
            for branch, (first, *later) in entries.items()
            if created.fullmatch(first) and all(map(caught_up.fullmatch, later))
        }


def _short(ref: str) -> str:
    return ref.split("/", 2)[-1]


def _uncommitted_text(files: Sequence[str]) -> str:
    if not files:
        return "nothing uncommitted"
    shown = list(files[:3])
    if len(files) > len(shown):
        shown.append("…")
    return f"{counted(len(files), 'uncommitted file')} ({', '.join(shown)})"
