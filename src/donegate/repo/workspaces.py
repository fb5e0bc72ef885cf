"""The pools of workspaces. There is one for each purpose, so a builder's has never held a hidden check."""

import contextlib
import fcntl
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from donegate.config import FILE_NAME, SandboxConfig
from donegate.errors import UserError
from donegate.repo.environments.source import Source
from donegate.repo.store import Store
from donegate.repo.workspace import Workspace
from donegate.sandbox import why_unavailable


class Workspaces:
    def __init__(self, root: Path, state: Path, store: Store, sandbox: SandboxConfig) -> None:
        reason = 'its mode is "off"' if sandbox.mode == "off" else why_unavailable()
        if reason and sandbox.mode == "on":
            raise UserError(
                f'{FILE_NAME}: [sandbox] mode is "on", but {reason}. Install a bubblewrap that works here, '
                'or set mode = "auto".'
            )
        self.notice = reason and (
            f"No sandbox, since {reason}: nothing stops an agent or a check from reading the hidden checks, "
            "or from writing to your checkout."
        )
        self._folder = state.resolve() / "workspaces"
        self._store = store
        self._source = Source(root.resolve(), self._folder)
        self._sandbox = None if reason else sandbox

    @contextlib.contextmanager
    def lease(self, purpose: Literal["checks", "build", "gate"]) -> Iterator[Workspace]:
        """The first free workspace of the pool, or a new one."""
        for number in itertools.count(1):
            with self._held(self._folder / f"{purpose}-{number}") as workspace:
                if workspace:
                    workspace.salvage()
                    with workspace.in_use():
                        yield workspace
                    return

    def salvage(self) -> None:
        """Keep the work in each workspace whose holder died with a claim on it."""
        for claim in sorted(self._folder.glob("*/claim")):
            with self._held(claim.parent) as workspace:
                if workspace:
                    workspace.salvage()

    @contextlib.contextmanager
    def _held(self, folder: Path) -> Iterator[Workspace | None]:
        """None if someone else has it. The lock ends with its process, however that ends."""
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                workspace = None
            else:
                workspace = Workspace(folder, self._store, self._source, self._sandbox)
            yield workspace
