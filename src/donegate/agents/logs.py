"""An agent's log. Its tools can print the environment, so keys are masked before anything is written or shown."""

import threading
from collections import deque
from pathlib import Path

from donegate.core.secrets import Secrets
from donegate.process import KEPT_BYTES, LOG_BYTES


class Tail:
    """The last lines of a stream, up to about `limit` characters."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lines: deque[str] = deque()
        self._size = 0

    def add(self, line: str) -> None:
        self._lines.append(line[-self._limit :])
        self._size += len(self._lines[-1]) + 1
        while self._size - len(self._lines[0]) > self._limit:
            self._size -= len(self._lines.popleft()) + 1

    def text(self) -> str:
        return "\n".join(self._lines)


class Log:
    """Appends lines from any thread. Past the size limit only the end is kept."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a", encoding="utf-8", errors="replace", buffering=1)
        self._secrets = secrets
        self._room = LOG_BYTES
        self._overflow = Tail(KEPT_BYTES)
        self._lock = threading.Lock()

    def add(self, line: str) -> None:
        line = self._secrets.mask(line)
        with self._lock:
            self._room -= len(line) + 1
            if self._room < 0 or self._file.closed:
                self._overflow.add(line)
            else:
                self._file.write(line + "\n")

    def close(self) -> None:
        with self._lock, self._file:
            if self._room < 0:
                self._file.write(f"[The log is full. The output ended with:]\n{self._overflow.text()}\n")
