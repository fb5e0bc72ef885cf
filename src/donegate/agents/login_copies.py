"""Copies of an agent's login for the sandbox. A renewed token has to be saved, or the user's own login would end."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import stat
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from donegate.system import disk
from donegate.system.home import home

_PAUSE = 0.1  # Seconds between two looks.
_MOST_BYTES = 2**20


class Exchanged(Protocol):
    def exchange(self) -> None:
        """Bring a login and its copy in step."""


class LoginCopy(NamedTuple):
    real: Path
    copy: Path  # In a folder that the agent can write to.

    def exchange(self) -> None:
        """Pass on what has changed since the last time. If both have, the user's file wins."""
        last = self.copy.parent.with_name(f"{self.copy.parent.name}-{self.copy.name}")  # Out of the agent's reach.
        if not self.real.is_file():
            self.copy.unlink(missing_ok=True)  # The user has logged out.
            return
        real = self.real.read_bytes()
        if not last.exists() or last.read_bytes() != real or not os.path.lexists(self.copy):
            _replace(self.copy, real)
            _replace(last, real)
        elif (renewed := _json_in(self.copy)) != real:
            _replace(self.real.resolve(), renewed)
            _replace(last, renewed)


def private_folder() -> Path:
    """Where the copies are. No sandbox shows it."""
    folder = home() / "agent-folders"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


@contextlib.contextmanager
def shared_folder(real: Path) -> Iterator[Path]:
    """One for all the calls on this machine that use the login in `real`. The last of them removes it."""
    place = private_folder() / hashlib.sha256(os.fsencode(real)).hexdigest()[:16]
    with place.with_suffix(".lock").open("ab") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        try:
            (place / "login").mkdir(parents=True, exist_ok=True)
            yield place / "login"
        finally:
            if disk.try_lock(users):
                shutil.rmtree(place, ignore_errors=True)


@contextlib.contextmanager
def kept_in_step(logins: Sequence[Exchanged]) -> Iterator[None]:
    """All the while, since the user's own sessions and other calls may renew the login too."""
    has_ended = threading.Event()

    def follow() -> None:
        while not has_ended.wait(_PAUSE):
            _exchange(logins)

    _exchange(logins)
    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        yield
    finally:
        has_ended.set()
        follower.join()
        _exchange(logins)


def _exchange(logins: Sequence[Exchanged]) -> None:
    with contextlib.suppress(OSError), (private_folder() / "exchange.lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for login in logins:
            with contextlib.suppress(OSError, ValueError, RecursionError):  # Such as half a file: the next look has it.
                login.exchange()


def _json_in(path: Path) -> bytes:
    """A link is not followed, since from here it would lead past the sandbox."""
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        content = file.read(_MOST_BYTES) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else b""
    json.loads(content)
    return content


def _replace(path: Path, content: bytes) -> None:
    """In one step, and readable only by its owner."""
    descriptor, draft = tempfile.mkstemp(prefix=".", dir=path.parent)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
