"""An executor runs one step and returns its event. It decides nothing."""

from typing import Protocol

from donegate.core.decide import Step
from donegate.core.events import Event


class Executor(Protocol):
    def execute(self, step: Step) -> Event: ...
