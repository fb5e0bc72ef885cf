"""What donegate asks of an agent, whichever program stands behind it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from donegate.core.restrictions import Restriction
from donegate.system.process import Shell

Role = Literal["check-writer", "builder", "reviewer", "arbiter", "planner"]
RUN_ROLES: tuple[Role, ...] = ("builder", "check-writer", "reviewer", "arbiter")


class Call(Struct, frozen=True):
    role: Role
    task: str
    tier: str
    prompt: str
    timeout: float
    log: Path
    silence: float | None = None  # Seconds without a sign of life after which the agent is ended.
    max_tool_calls: int | None = None  # Past this it is ended, as a runaway, where its events tell.
    session: str | None = None  # A conversation of its own to go on with. If that is gone, it starts afresh.
    sessions: Path | None = None  # Where this task's builder keeps its conversations. None: keep none.
    follow_up: str = ""  # What a resumed conversation is told, in place of the prompt.
    restrictions: tuple[Restriction, ...] = ()  # The project's, from the user's checkout and never from a workspace.


class Failure(Struct, frozen=True):
    """Why a call did not reach its own end. Whether the work is any good is the gate's question."""

    kind: Literal["login", "limit", "outage", "timeout", "silent", "runaway", "crash"]
    message: str
    retry_after: float | None = None  # Seconds from now, where the agent states when its limit resets.


class Reply(Struct, frozen=True):
    text: str  # The agent's last words, also after a failure.
    cost: float | None = None  # US dollars; None where the agent reports none.
    model: str | None = None
    failure: Failure | None = None
    tokens: int | None = None  # Read and written, cached ones included; None where the agent reports none.
    session: str | None = None  # With which a later call can go on with this conversation.
    denied: tuple[str, ...] = ()  # The first few tool calls that its CLI refused, each in brief.


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...

    def problem(self) -> str | None:
        """Why it plainly cannot work, and the fix. Quick and free; in doubt the answer is None."""

    def model(self, tier: str) -> str | None:
        """The model that a call of this tier names. None leaves the choice to the program."""

    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        """Run it once, from any thread. `on_action` gets a short line for each thing that it does."""
