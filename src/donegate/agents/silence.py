"""Telling an agent that has gone silent from one that is busy and says nothing."""

import contextlib
import time
from dataclasses import dataclass

_LEAST_LOAD = 0.002  # Of one core. The timers of an idle program stay below it.
_LEAST_CPU_SECONDS = 0.03  # Above the rounding of the clock.


@dataclass(frozen=True)
class _Pulse:
    """What the processes of a command have done so far."""

    at: float
    processes: frozenset[tuple[int, int]]  # Each one's id, and the bytes that it has read and written.
    cpu_seconds: float

    def differs_from(self, earlier: "_Pulse") -> bool:
        idle = max(_LEAST_CPU_SECONDS, _LEAST_LOAD * (self.at - earlier.at))
        return self.processes != earlier.processes or self.cpu_seconds - earlier.cpu_seconds > idle


class Silence:
    """Output is always a sign of life. With `by_pulse`, so is computing, reading, writing or starting a process."""

    def __init__(self, limit: float, *, by_pulse: bool) -> None:
        self._limit = limit
        self._by_pulse = by_pulse
        self._alive_at = self._looked_at = time.monotonic()
        self._printed = 0
        self._pulse: _Pulse | None = None

    def note_life(self) -> None:
        self._alive_at = self._looked_at = time.monotonic()
        self._pulse = None

    def has_fallen(self, pid: int, printed: int) -> bool:
        now = time.monotonic()
        if printed != self._printed:
            self._printed = printed
            self.note_life()
        elif self._by_pulse and now - self._looked_at >= min(self._limit / 10, 10):
            self._looked_at, pulse, earlier = now, _pulse(pid), self._pulse
            if earlier is None or pulse.differs_from(earlier):
                self._alive_at, self._pulse = now, pulse
        return (self._looked_at if self._by_pulse else now) - self._alive_at >= self._limit


def _pulse(pid: int) -> _Pulse:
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
    return _Pulse(time.monotonic(), frozenset(processes), cpu_seconds)
