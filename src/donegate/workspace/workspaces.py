"""The pools of workspaces. There is one for each purpose, so a builder's has never held a hidden check."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Literal

from donegate.config import FILE_NAME, SandboxConfig
from donegate.errors import UserError
from donegate.git.store import Store
from donegate.languages.commands import Commands
from donegate.system import disk
from donegate.workspace import placement
from donegate.workspace.environments.checkout import CheckoutEnvironment
from donegate.workspace.neighbours.mentions import Mentions
from donegate.workspace.private_files import PrivateFiles, read_private_files
from donegate.workspace.sandbox import HOW_TO_GET_ONE, why_unavailable, working_backend
from donegate.workspace.services.guardian import RECORD
from donegate.workspace.services.servers import Site, stop_orphans
from donegate.workspace.services.services import Services, ServiceSetup
from donegate.workspace.workspace import Workspace


class Workspaces:
    """Safe to share between threads, and with other processes. Each workspace has its services until `close`."""

    def __init__(
        self, store: Store, sandbox: SandboxConfig, services: ServiceSetup | None = None, *, are_many: bool = False
    ) -> None:
        """`are_many`: it pays for them to share their installed packages."""
        root, state = store.checkout.root, store.git.path.parent
        reason = 'its mode is "off"' if sandbox.mode == "off" else why_unavailable()
        if reason and sandbox.mode == "on":
            raise UserError(
                f'{FILE_NAME}: [sandbox] mode is "on", but {reason}. {HOW_TO_GET_ONE} Or set mode = "auto".'
            )
        self.notice = reason and (
            f"No sandbox, since {reason}: nothing stops an agent or a check from reading the hidden checks, "
            "from reading your credentials, or from writing to your checkout."
        )
        self._folder = state.resolve() / "workspaces"
        self._store, self._name = store, os.urandom(8).hex().encode()
        self._installed = CheckoutEnvironment(root.resolve(), self._folder, shares_packages=are_many)
        self._mentions = Mentions(store)
        self._sandbox = None if reason else sandbox
        self.backend = None if reason else working_backend()
        self._known: dict[Path, Workspace] = {}  # Each knows its last checkout. Only the holder of its lock touches it.
        self.private_files()  # Before any command can print what they hold.
        self._service_setup = services or ServiceSetup()
        self._services: dict[Path, Services] = {}
        for record in self._folder.glob(f"services-*/{RECORD}"):
            with _locked(record.parent) as lock:
                if lock:
                    stop_orphans(record.parent, lock)
        placement.remove_abandoned_rooms()

    def close(self) -> None:
        """Run `down` for each workspace, side by side, and give up the slots."""
        ending, self._services = list(self._services.values()), {}
        for services in ending:
            services.let_go()
        for services in ending:
            services.close()

    def private_files(self) -> PrivateFiles:
        """As they are now."""
        return read_private_files(self._installed.root, self._installed.included())

    @contextlib.contextmanager
    def lease(self, purpose: Literal["checks", "blind", "build", "gate"]) -> Iterator[Workspace]:
        """The first free workspace of the pool, or a new one. A "blind" one shows no commit but its own."""
        for number in itertools.count(1):
            folder = self._folder / f"{purpose}-{number}"
            with self._held(folder) as workspace:
                if workspace:
                    workspace.salvage()
                    with self._services_of(folder) as services, workspace.in_use(services):
                        try:
                            yield workspace
                        except Exception:
                            # Now, since the next try may look for the work while another thread has this workspace.
                            with contextlib.suppress(OSError, UserError):
                                workspace.salvage()
                            raise
                    return

    @contextlib.contextmanager
    def _services_of(self, folder: Path) -> Iterator[Services]:
        if folder not in self._services:
            self._services[folder] = Services(self._service_setup, self._site)
        try:
            self._services[folder].ensure_up()
            yield self._services[folder]
        finally:
            if self._service_setup.end_with_lease:
                self._services.pop(folder).close()

    @contextlib.contextmanager
    def _site(self, services: Services) -> Iterator[Site]:
        """`up` and `down` have the user's rights, so they see the base's files and never an agent's."""
        for number in itertools.count(1):
            folder = self._folder / f"services-{number}"
            with _locked(folder) as lock:
                if not (lock and stop_orphans(folder, lock)):
                    continue
                layout = placement.layout_for(folder, self._installed.root)
                copy = Workspace(folder, layout, self._store, self._installed, self._mentions, None, None)
                with copy.in_use(services):
                    copy.checkout(services.setup.base)
                    copy.prepare(Commands(), services.setup.timeout)
                    variables = copy.environment()
                yield Site(folder, lock, copy.path, variables)
                return

    def salvage(self) -> None:
        """Keep the work in each workspace whose holder died with a claim on it."""
        for claim in sorted(self._folder.glob("*/claim")):
            with self._held(claim.parent) as workspace:
                if workspace:
                    workspace.salvage()

    @contextlib.contextmanager
    def _held(self, folder: Path) -> Iterator[Workspace | None]:
        """None if someone else has it."""
        with _locked(folder) as lock:
            yield self._mine(folder, lock) if lock else None

    def _mine(self, folder: Path, lock: BinaryIO) -> Workspace:
        """The lock file names the last holder. What is remembered of the folder holds only if that was this pool."""
        self._clear_released(folder)
        layout, known = placement.layout_for(folder, self._installed.root), self._known.get(folder)
        lock.seek(0)
        if lock.read() != self._name or known is None or known.layout != layout:
            self._known[folder] = self._workspace(folder, layout)
            lock.truncate(0)
            lock.write(self._name)
        return self._known[folder]

    def _workspace(self, folder: Path, layout: placement.Layout) -> Workspace:
        parts = (self._store, self._installed, self._mentions, self._sandbox, self.backend)
        return Workspace(folder, layout, *parts, is_blind=folder.name.startswith("blind-"))

    def _clear_released(self, folder: Path) -> None:
        """Keep the work in a workspace of version 0.1.0. Its environment has the old paths written into it."""
        if layout := placement.released_layout(folder, self._installed.root):
            self._workspace(folder, layout).salvage()
            disk.sweep(folder, ["lock"], [layout.top.name])
            disk.remove(layout.top)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[BinaryIO | None]:
    """None if someone else has it."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("a+b", buffering=0) as lock:
        yield lock if disk.try_lock(lock) else None
