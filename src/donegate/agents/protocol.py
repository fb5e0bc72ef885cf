"""What donegate asks of an agent, whichever program stands behind it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Protocol

from msgspec import Struct

from donegate.agents.schemas import Schema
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
    schema: Schema | None = None  # Of a JSON reply, for a CLI that takes one. The reply is still text, to be checked.
    max_usd: float | None = None  # Past this it is ended, as a runaway, where the CLI can do that.


class Failure(Struct, frozen=True):
    """Why a call did not reach its own end. Whether the work is any good is the gate's question."""

    kind: Literal["login", "limit", "outage", "timeout", "silent", "runaway", "crash"]
    message: str
    retry_after: float | None = None  # Seconds from now, where the agent states when its limit resets.
    is_of_one_model: bool = False  # The limit does not hold for the account's other models.


class Reply(Struct, frozen=True):
    text: str  # The agent's last words, also after a failure.
    cost: float | None = None  # US dollars; None where the agent reports none.
    model: str | None = None
    failure: Failure | None = None
    tokens: int | None = None  # Read and written, cached ones included; None where the agent reports none.
    session: str | None = None  # With which a later call can go on with this conversation.
    denied: tuple[str, ...] = ()  # The first few tool calls that its CLI refused, each in brief.


class Billing(Struct, frozen=True):
    """What the user should know, before a run, about who pays for an agent's calls."""

    text: str
    is_warning: bool = False

    @classmethod
    def key_over_subscription(cls, agent: str, variable: str) -> "Billing":
        text = f"{agent} will bill the key in {variable}, and not your subscription. To use that, unset {variable}."
        return cls(text, is_warning=True)


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> str: ...

    def problem(self) -> str | None:
        """Why it plainly cannot work, and the fix. Quick and free; in doubt the answer is None."""

    def billing(self) -> Billing | None:
        """None where there is nothing to tell, or no way to see it."""

    def model(self, tier: str) -> str | None:
        """The model that a call of this tier names. None leaves the choice to the program."""

    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        """Run it once, from any thread. `on_action` gets a short line for each thing that it does."""
