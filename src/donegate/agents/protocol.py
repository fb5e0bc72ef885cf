"""What donegate asks of an agent, whichever program stands behind it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from donegate.process import Shell

Role = Literal["check-writer", "builder", "reviewer", "arbiter", "planner"]


class Call(Struct, frozen=True):
    role: Role
    task: str
    tier: str
    prompt: str
    timeout: float
    log: Path


class Failure(Struct, frozen=True):
    """Why a call did not reach its own end. Whether the work is any good is the gate's question."""

    kind: Literal["login", "limit", "outage", "timeout", "crash"]
    message: str
    retry_after: float | None = None  # Seconds from now, where the agent states when its limit resets.


class Reply(Struct, frozen=True):
    text: str  # The agent's last words, also after a failure.
    cost: float | None = None  # US dollars; None where the agent reports none.
    model: str | None = None
    failure: Failure | None = None


class Agent(Protocol):
    name: str
    kind: str

    def problem(self) -> str | None:
        """Why it plainly cannot work, and the fix. Quick and free; in doubt the answer is None."""

    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        """Run it once, in a fresh context. `on_action` gets a short line for each thing that it does."""
