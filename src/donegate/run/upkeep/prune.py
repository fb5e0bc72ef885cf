"""Clearing out of the state folder what no task needs any more. Nothing of an unlanded task's work is ever removed."""

import contextlib
import math
import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

from donegate.core.events import Landed
from donegate.core.state import Progress, State
from donegate.git.command import GitError
from donegate.git.store import Store
from donegate.reports.log_paths import log_folder
from donegate.system import disk
from donegate.workspace.environments.sharing import POOL
from donegate.workspace.placement import room_apart

_DAY = 86400
RESULT_DAYS, WORKSPACE_DAYS, TASK_DAYS = 2, 7, 30
CACHE_BYTES = 4 * 2**30  # For the workspaces and the cached results of one repository.
_DOOMED = ".removed"


def prune(state_folder: Path, state: State, store: Store) -> None:
    """Under the run's lock. What cannot be removed stays until the next time."""
    now = time.time()
    closed = {key: p for key, p in state.tasks.items() if p.outcome and p.state in ("done", "dropped")}
    old = {key: p for key, p in closed.items() if p.outcome and p.outcome.at < now - TASK_DAYS * _DAY}
    old = {key: p for key, p in old.items() if not _has_open_pull_request(state, p)}
    old_logs = {log_folder(state_folder, p.task).name for p in old.values()}
    spent = [
        *(path for path in _entries(state_folder / "conversations") if path.name in closed),
        *(path for path in _entries(state_folder / "logs") if path.name in old_logs),
    ]
    _remove(spent)
    _prune_caches(state_folder)
    if landed := {key for key, p in old.items() if isinstance(p.outcome, Landed)}:
        with contextlib.suppress(OSError, GitError):
            _forget(store, landed, list(state.tasks.values()))


def _has_open_pull_request(state: State, progress: Progress) -> bool:
    """Then its checks are needed for each update."""
    follow_up = progress.task.follow_up
    pull = state.tasks[follow_up.of].pull if follow_up else progress.pull
    return pull is not None and pull.state == "open"


def prune_worker_project(folder: Path) -> bool:
    """Whether all of it went. A worker has no journal and holds no task's only copy for long, so age decides."""
    if folder.name.endswith(_DOOMED) or _is_older(folder, TASK_DAYS):
        try:  # Renamed first, so that no step ever finds half of it.
            doomed = folder.rename(folder.with_suffix(_DOOMED))
        except OSError:
            return False
        _remove([doomed])
        return True
    for name in ("conversations", "logs"):
        _remove(path for path in _entries(folder / name) if _is_older(path, TASK_DAYS))
    _prune_caches(folder)
    return False


def _prune_caches(state_folder: Path) -> None:
    _remove(path for path in _entries(state_folder / "results") if _is_older(path, RESULT_DAYS))
    for folder in _entries(state_folder / "workspaces"):
        if _is_older(folder / "lock", WORKSPACE_DAYS):
            with contextlib.suppress(OSError):
                _empty_workspace(folder)
    _prune_by_size(state_folder)


def _prune_by_size(state_folder: Path) -> None:
    """What was used longest ago goes first. The latest workspace stays whatever its size, to spare the next set-up."""
    in_pools = (path for path in _entries(state_folder / "workspaces") if not path.name.startswith("services-"))
    workspaces = {folder: _changed_at(folder / "lock") for folder in in_pools if (folder / "lock").exists()}
    used_at = workspaces | {path: _changed_at(path) for path in _entries(state_folder / "results")}
    sizes = {path: _size(path) + _size(room_apart(path)) for path in used_at}
    pool = state_folder / "workspaces" / POOL  # Its files go with the last workspace that has them.
    latest = max(workspaces.keys() - {pool}, key=workspaces.__getitem__, default=None)
    excess = sum(sizes.values()) - CACHE_BYTES
    for path in sorted(used_at, key=used_at.__getitem__):
        if excess <= 0:
            return
        with contextlib.suppress(OSError):
            if path not in workspaces:
                disk.remove(path)
                excess -= sizes[path]
            elif path not in (latest, pool) and _empty_workspace(path):
                excess -= sizes[path]


def _size(top: Path | None) -> int:
    """The bytes that it takes up on the disk. No link is followed, and hard links each have their share."""
    total, pending = 0, [str(top)] if top else []
    while pending:
        path = pending.pop()
        with contextlib.suppress(OSError):
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                total += status.st_blocks * 512
                pending += (f"{path}/{name}" for name in os.listdir(path))
            else:
                total += status.st_blocks * 512 // status.st_nlink
    return total


def _changed_at(path: Path) -> float:
    try:
        return path.lstat().st_mtime
    except OSError:
        return math.inf


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            disk.remove(path)


def _entries(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder)]
    except OSError:
        return []


def _is_older(path: Path, days: float) -> bool:
    return _changed_at(path) < time.time() - days * _DAY


def _empty_workspace(folder: Path) -> bool:
    """Each run that uses a workspace writes its lock file. That file stays, since another process may have it open."""
    with (folder / "lock").open("r+b") as lock:
        # With a claim, it holds the only copy of a builder's work.
        if not disk.try_lock(lock) or (folder / "claim").exists():
            return False
        used_at, room = _changed_at(folder / "lock"), room_apart(folder)
        lock.truncate(0)
        os.utime(folder / "lock", (used_at, used_at))
        # The records go first: a workspace without them is made anew, whatever else is left of it.
        for path in sorted(_entries(folder), key=Path.is_dir):
            if path.name != "lock":
                disk.remove(path)
        if room:
            disk.remove(room)
    return True


def _forget(store: Store, keys: set[str], tasks: list[Progress]) -> None:
    """The earlier attempts at landed tasks. What landed is in the user's repository, and what was left out stays."""
    if store.let_go(keys):
        attempts = [p.attempt for p in tasks if not isinstance(p.outcome, Landed)]
        needed = {commit for a in attempts for commit in (a.base, a.work, a.candidate, a.draft) if commit}
        needed |= {a.hidden.commit for a in attempts if a.hidden}
        needed |= {p.attempt.omitted.commit for p in tasks if p.attempt.omitted}
        store.git.maybe("prune", f"--expire={TASK_DAYS}.days.ago", "--", *needed)
