"""An agent's log. Its tools can print the environment, so secrets are masked before anything is written or shown."""

import contextlib
import threading
from pathlib import Path

from donegate.core.secrets import Secrets
from donegate.process import KEPT_BYTES, LOG_BYTES


class Tail:
    """The last `limit` bytes of a stream of lines."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._data = bytearray()

    def add(self, line: str) -> None:
        self._data += line[-self._limit :].encode(errors="replace") + b"\n"
        if len(self._data) > 2 * self._limit:
            del self._data[: -self._limit]

    def text(self) -> str:
        return self._data[-self._limit - 1 : -1].decode(errors="replace")


class Log:
    """Appends lines from any thread. Past the size limit only the end is kept. A full disk costs only the log."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)
        self._secrets = secrets
        self._room = LOG_BYTES - self._file.tell()
        self._overflow = Tail(KEPT_BYTES)
        self._lock = threading.Lock()

    def add(self, line: str) -> None:
        with self._lock:
            if self._room >= 0:
                data = self._secrets.mask(line).encode(errors="replace") + b"\n"
                self._room -= len(data)
                if self._room >= 0:
                    return self._write(data)
            self._overflow.add(line)
        return None

    def close(self) -> None:
        with self._lock, self._file:
            if self._room < 0:
                end = self._secrets.mask(self._overflow.text())
                self._write(f"[The log is full. The output ended with:]\n{end}\n".encode(errors="replace"))

    def _write(self, data: bytes) -> None:
        with contextlib.suppress(OSError, ValueError):
            self._file.write(data)
