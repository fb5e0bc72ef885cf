"""Remembering a workspace's environment, and keeping its last few at hand.

The gate goes back and forth between trees. Where their dependencies differ, each has its own environment, and a
switch is a few renames. An environment always returns to the same paths, so those written inside it stay true.
"""

import hashlib
import os
import stat
from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from donegate.system import disk, state_file
from donegate.workspace.environments.packages import is_cache
from donegate.workspace.environments.sharing import PackagePool

_PUT_AWAY = 3  # So many are kept besides the current one.


class EnvironmentParts(msgspec.Struct, frozen=True):
    """What an environment consists of, besides the languages' layers. Paths are relative to the tree."""

    key: str = ""  # What it was made for; empty until it is ready.
    copied: tuple[str, ...] = ()  # From the checkout.
    made: tuple[str, ...] = ()  # By the set-up.
    built: tuple[str, ...] = ()  # Those of `made` that are good only for the commit `built_from`.
    built_from: str = ""
    time: int = 0  # When the set-up ended, in nanoseconds.
    fingerprint: str = ""
    generation: str = ""  # Of the pool with which it shares files.


class EnvironmentCache:
    def __init__(self, private: Path, workspace: Path, layers: list[Path], home: Path, pool: PackagePool) -> None:
        self._pool = pool
        self._record, self._folder = private / "environment.json", private / "environments"
        self._workspace, self._layers, self._home = workspace, layers, home
        self.current = state_file.load(self._record, EnvironmentParts) or EnvironmentParts()

    def save(self, state: EnvironmentParts) -> None:
        self.current = state
        state_file.save(self._record, state)

    def mark_ready(self, key: str, commit: str, generation: str) -> None:
        """Any later edit of the environment spoils it."""
        now = fingerprint(self._places(self.current))
        ready = msgspec.structs.replace(self.current, key=key, built_from=commit, fingerprint=now)
        self.save(msgspec.structs.replace(ready, generation=generation or ready.generation))

    def spoil(self) -> None:
        """It serves for now, and never again: neither a later lease nor `bring_back` takes it."""
        self.save(msgspec.structs.replace(self.current, fingerprint=""))

    def is_untouched(self) -> bool:
        state = self.current
        if state.generation and not self._pool.is_intact(state.generation):
            return False
        return bool(state.key) and state.fingerprint == fingerprint(self._places(state))

    def discard(self) -> None:
        """The next checkout removes what it leaves in the tree."""
        self.save(EnvironmentParts())
        for place in (*self._layers, self._home):
            disk.remove(place)

    def put_away(self, tracked: Collection[str]) -> None:
        """Leave the workspace without an environment."""
        state, folder = self.current, self._folder / (self.current.key or "unready")
        self.save(EnvironmentParts())
        disk.empty(folder)
        occupied = self._occupied(tracked)
        for number, place in enumerate([*self._places(state), self._home]):
            if place not in occupied and os.path.lexists(place):
                place.rename(folder / str(number))
        if state.key:
            state_file.save(folder / "state.json", state)
        else:
            disk.remove(folder)

    def has(self, key: str) -> bool:
        return (self._folder / key).exists()

    def bring_back(self, key: str, tracked: Collection[str]) -> None:
        """The environment made for `key`, if it is here and as it was made."""
        folder = self._folder / key
        state = state_file.load(folder / "state.json", EnvironmentParts) or EnvironmentParts()
        places = self._places(state)
        if state.key and self._occupied(tracked).isdisjoint(places):
            for number, place in enumerate([*places, self._home]):
                if os.path.lexists(stored := folder / str(number)):
                    disk.remove(place)
                    place.parent.mkdir(parents=True, exist_ok=True)
                    stored.rename(place)
            self.save(state)
            if not self.is_untouched():
                self.save(msgspec.structs.replace(state, key=""))
                self.put_away(tracked)
        disk.remove(folder)
        for old in sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime_ns)[:-_PUT_AWAY]:
            disk.remove(old)

    def _places(self, state: EnvironmentParts) -> list[Path]:
        """Without what the set-up has added to the home, since tools write their logs there at each run."""
        return [*self._layers, *(self._workspace / path for path in (*state.copied, *state.made))]

    def _occupied(self, tracked: Collection[str]) -> set[Path]:
        """The places where the tree now has files of its own."""
        return {self._workspace / path for path in (*tracked, *disk.parents(tracked))}


def fingerprint(places: Iterable[Path]) -> str:
    """A digest of the name, size and time of every file in the places, which any ordinary edit changes."""
    digest = hashlib.sha256()
    pending = sorted(map(str, places))
    while pending:
        path = pending.pop()
        try:
            status = os.lstat(path)
            if stat.S_ISDIR(status.st_mode):
                pending += [f"{path}/{name}" for name in sorted(os.listdir(path)) if not is_cache(name)]
            else:
                digest.update(os.fsencode(f"{path}\0{status.st_size} {status.st_mtime_ns}\0"))
        except OSError:
            digest.update(os.fsencode(f"{path}\0unreadable\0"))
    return digest.hexdigest()
