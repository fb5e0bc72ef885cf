"""Remembering a workspace's environment, and keeping its last few at hand.

The gate goes back and forth between trees. Where their dependencies differ, each has its own environment, and a
switch is a few renames. An environment always returns to the same paths, so those written inside it stay true.
"""

from collections.abc import Collection
from pathlib import Path

import msgspec

from donegate import disk
from donegate.repo.environments import packages

_SHELVED = 3


class State(msgspec.Struct, frozen=True):
    key: str = ""  # What it was made for; empty until it is ready.
    copied: tuple[str, ...] = ()  # From the checkout.
    made: tuple[str, ...] = ()  # By the set-up.
    built: tuple[str, ...] = ()  # Those of `made` that are good only for the commit `built_from`.
    built_from: str = ""
    time: int = 0  # When the set-up ended, in nanoseconds.
    seal: str = ""


class Shelf:
    def __init__(self, private: Path, workspace: Path, layer: Path) -> None:
        self._record, self._folder = private / "environment.json", private / "shelf"
        self._workspace, self._layer = workspace, layer
        self.current = _load(self._record)

    def save(self, state: State) -> None:
        self.current = state
        disk.write(self._record, msgspec.json.encode(state))

    def seal(self, key: str, commit: str) -> None:
        """Declare the environment ready, as it is now."""
        seal = packages.seal(self._places(self.current))
        self.save(msgspec.structs.replace(self.current, key=key, built_from=commit, seal=seal))

    def is_untouched(self) -> bool:
        return bool(self.current.key) and self.current.seal == packages.seal(self._places(self.current))

    def discard(self) -> None:
        """The next checkout removes what it leaves in the tree."""
        self.save(State())
        disk.remove(self._layer)

    def put_away(self, tracked: Collection[str]) -> None:
        """Leave the workspace without an environment."""
        state, folder = self.current, self._folder / (self.current.key or "unready")
        self.save(State())
        disk.empty(folder)
        taken = self._taken(tracked)
        for number, place in enumerate(self._places(state)):
            if place not in taken and (place.exists() or place.is_symlink()):
                place.rename(folder / str(number))
        if state.key:
            disk.write(folder / "state.json", msgspec.json.encode(state))
        else:
            disk.remove(folder)

    def has(self, key: str) -> bool:
        return (self._folder / key).exists()

    def take(self, key: str, tracked: Collection[str]) -> None:
        """Bring back the environment made for `key`, if it is here and as it was made."""
        folder = self._folder / key
        state = _load(folder / "state.json")
        places = self._places(state)
        if state.key and self._taken(tracked).isdisjoint(places):
            for number, place in enumerate(places):
                if (shelved := folder / str(number)).exists() or shelved.is_symlink():
                    disk.remove(place)
                    place.parent.mkdir(parents=True, exist_ok=True)
                    shelved.rename(place)
            self.save(state)
            if not self.is_untouched():
                self.save(msgspec.structs.replace(state, key=""))
                self.put_away(tracked)
        disk.remove(folder)
        for old in sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime_ns)[:-_SHELVED]:
            disk.remove(old)

    def _places(self, state: State) -> list[Path]:
        return [self._layer, *(self._workspace / path for path in (*state.copied, *state.made))]

    def _taken(self, tracked: Collection[str]) -> set[Path]:
        """The places where the tree now has files of its own."""
        return {self._workspace / path for path in (*tracked, *disk.parents(tracked))}


def _load(record: Path) -> State:
    try:
        return msgspec.json.decode(record.read_bytes(), type=State)
    except (FileNotFoundError, msgspec.DecodeError):
        return State()
