"""An agent's log. Its tools can print the environment, so keys are masked before anything is written or shown."""

import json
import re
import threading
from collections import deque
from collections.abc import Mapping
from pathlib import Path

from donegate.process import KEPT_BYTES, LOG_BYTES

_SECRET_NAME = re.compile(r"(KEY|TOKEN|PASSWORD|PASSPHRASE)$|SECRET", re.IGNORECASE)
_SHORTEST_SECRET = 8  # Masking a value such as "1" or "test" would garble every reply.


class Secrets:
    """The values of the variables whose names look secret."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._names: dict[str, str] = {}
        for name, value in environment.items():
            if _SECRET_NAME.search(name):
                # Output arrives line by line, and often inside JSON.
                for line in (line.strip() for line in value.splitlines() if len(line.strip()) >= _SHORTEST_SECRET):
                    forms = (line, json.dumps(line)[1:-1], json.dumps(line, ensure_ascii=False)[1:-1])
                    self._names.update(dict.fromkeys(forms, name))
        self._longest_first = sorted(self._names, key=len, reverse=True)

    def mask(self, text: str) -> str:
        for value in self._longest_first:
            text = text.replace(value, f"[{self._names[value]}]")
        return text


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
