"""Saying which command runs on which tree, so that a slow suite is not taken for a hang."""

import threading
import time
from collections.abc import Callable
from types import TracebackType
from typing import Self

from donegate.gate.observer import SETTING_UP
from donegate.system.text import one_line

_NOTICEABLE_SECONDS = 2.0
_REMINDER_SECONDS = 30.0


class Progress:
    """One line as each step starts, and a reminder now and then while it lasts. Whole lines suit a CI's log too."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._started = self._last_said = self._since = time.monotonic()
        self._step, self._is_untold = "", False
        self._has_ended = threading.Event()
        self._reminder = threading.Thread(target=self._remind, daemon=True)

    def __enter__(self) -> Self:
        self._reminder.start()
        return self

    def __exit__(self, _kind: object, _error: object, _trace: TracebackType | None) -> None:
        self._has_ended.set()
        self._reminder.join()

    def start(self, step: str) -> None:
        self._step, self._is_untold = one_line(step, 160), False
        self._tell(self._step)

    def follow(self, action: str, tree: str = "") -> None:
        """For an observer's actions. It sets up for each tree, mostly in no time, so that is told only if it lasts."""
        step = f"{tree}: {action}" if tree else action
        if action == SETTING_UP:
            self._step, self._is_untold, self._since = step, True, time.monotonic()
        else:
            self.start(step)

    def _remind(self) -> None:
        while not self._has_ended.wait(1):
            if self._is_untold and time.monotonic() - self._since >= _NOTICEABLE_SECONDS:
                self.start(self._step)
            elif self._step and time.monotonic() - self._last_said >= _REMINDER_SECONDS:
                self._tell(f"still at it: {self._step}")

    def _tell(self, text: str) -> None:
        self._last_said = time.monotonic()
        minutes, seconds = divmod(int(self._last_said - self._started), 60)
        self._say(f"[{minutes}:{seconds:02}] {text}")
