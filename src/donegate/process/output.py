"""What is kept of a command's output, however much it prints."""

from collections.abc import Callable
from pathlib import Path
from typing import IO

from donegate.core.secrets import Secrets

KEPT_BYTES = 512 * 1024  # Of each end of the output, in memory.
LINE_BYTES = 2 * 1024 * 1024
LOG_BYTES = 32 * 1024 * 1024

LineReader = Callable[[str], bool | None]
"""Gets each line of stdout, without its line end. Returning True ends the command."""


class Output:
    """Keeps both ends of the output and writes a capped log, both without keys. Cuts stdout into lines."""

    def __init__(self, log: Path | None, on_line: LineReader | None, secrets: Secrets) -> None:
        self.stop = False
        self._on_line, self._secrets, self._unsure = on_line, secrets, b""
        self._head, self._tail, self._line = bytearray(), bytearray(), bytearray()
        self.total = 0
        self._log: IO[bytes] | None = None
        if log:
            log.parent.mkdir(parents=True, exist_ok=True)
            self._log = log.open("ab", buffering=0)

    def _keep(self, chunk: bytes) -> None:
        if self._log:
            self._log.write(chunk[: max(LOG_BYTES - self.total, 0)])
        self.total += len(chunk)
        room = KEPT_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[:-KEPT_BYTES]

    def add(self, chunk: bytes, *, is_stdout: bool) -> None:
        masked, self._unsure = self._secrets.mask_stream(self._unsure + chunk)
        self._keep(masked)
        if is_stdout and self._on_line:
            *ended, rest = chunk.split(b"\n")
            for piece in ended:
                self._line += piece
                self._deliver()
            self._line += rest[: max(LINE_BYTES - len(self._line), 0)]

    def end(self) -> None:
        self._keep(self._unsure)
        if self._line:
            self._deliver()

    def _deliver(self) -> None:
        line = self._line.decode(errors="replace").removesuffix("\r")
        self._line.clear()
        if self._on_line and self._on_line(line):
            self.stop = True

    def text(self) -> str:
        cut = self.total - len(self._head) - len(self._tail)
        gap = f"\n[{cut} bytes left out]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def close(self) -> None:
        if self._log:
            if self.total > LOG_BYTES:
                self._log.write(b"\n[The log is full. The output ended with:]\n" + self._tail)
            self._log.close()
