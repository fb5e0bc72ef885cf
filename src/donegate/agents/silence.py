"""Telling an agent that has gone silent from one that is busy and says nothing."""

import contextlib
import time
from dataclasses import dataclass

_LEAST_LOAD = 0.002  # Of one core. The timers of an idle program stay below it.
_LEAST_CPU_SECONDS = 0.03  # Above the rounding of the clock.


@dataclass(frozen=True)
class _Activity:
    """What the processes of a command have done so far."""

    at: float
    processes: frozenset[tuple[int, int]]  # Each one's id, and the bytes that it has read and written.
    cpu_seconds: float

    def differs_from(self, earlier: "_Activity") -> bool:
        idle = max(_LEAST_CPU_SECONDS, _LEAST_LOAD * (self.at - earlier.at))
        return self.processes != earlier.processes or self.cpu_seconds - earlier.cpu_seconds > idle


class Silence:
    """With `by_activity`, any output is a sign of life, and so is computing, I/O or starting a process.

    Without it, only `note_life` counts: beside a CLI's events there are only warnings, which a hung one prints too.
    """

    def __init__(self, limit: float, *, by_activity: bool) -> None:
        self.limit = limit
        self._by_activity = by_activity
        self._alive_at = self._looked_at = time.monotonic()
        self._printed = 0
        self._activity: _Activity | None = None

    def note_life(self) -> None:
        self._alive_at = self._looked_at = time.monotonic()
        self._activity = None

    def is_too_long(self, pid: int, printed: int) -> bool:
        now = time.monotonic()
        if not self._by_activity:
            return now - self._alive_at >= self.limit
        if printed != self._printed:
            self._printed = printed
            self.note_life()
        elif now - self._looked_at >= min(self.limit / 10, 10):
            self._looked_at, activity = now, _activity(pid)
            if self._activity is None or activity.differs_from(self._activity):
                self._alive_at, self._activity = now, activity
        return self._looked_at - self._alive_at >= self.limit


def _activity(pid: int) -> _Activity:
    import psutil

    processes, cpu_seconds = set(), 0.0
    with contextlib.suppress(psutil.Error):
        first = psutil.Process(pid)
        for process in (first, *first.children(recursive=True)):
            moved = 0
            with contextlib.suppress(psutil.Error, AttributeError):  # macOS does not count bytes.
                cpu_seconds += sum(process.cpu_times()[:4])
                counters = process.io_counters()
                moved = counters.read_chars + counters.write_chars
            processes.add((process.pid, moved))
    return _Activity(time.monotonic(), frozenset(processes), cpu_seconds)
