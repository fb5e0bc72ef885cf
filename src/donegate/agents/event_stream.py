"""What the CLIs that print JSON events have in common: following their tools, retries and spending."""

import json
from abc import ABC, abstractmethod

from donegate.agents.conversations import Conversation
from donegate.agents.failures import diagnose, unexplained
from donegate.agents.log_steps import Json
from donegate.agents.program import REPLY_KEPT
from donegate.agents.protocol import Call, Failure, Reply
from donegate.agents.tail import Tail
from donegate.system.process import Finished

# How many errors in a row a CLI may retry. One 401 can be an expired token, which it renews.
_PATIENCE = {"login": 2}
_DEFAULT_PATIENCE = 12
LONGEST_WAIT = 120.0  # Seconds that a CLI may wait before it retries.


class EventStream(ABC):
    """A subclass handles each event, and keeps the public fields up to date."""

    how_to_log_in: str

    def __init__(self, call: Call, conversation: Conversation) -> None:
        self.conversation = conversation
        self.text = ""
        self.cost: float | None = None  # Like the tokens, of this call alone.
        self.tokens: int | None = None
        self.model: str | None = None
        self.session: str | None = None
        self.complete = False  # The CLI has reported success.
        self.failure: Failure | None = None
        self.ended: Failure | None = None
        self.busy: bool | None = False
        self._max_tool_calls = call.max_tool_calls
        self._tools: set[str] = set()
        self._running: set[str] = set()
        self._speaking = False
        self._errors_in_a_row = 0
        self._other_lines = Tail(2000)

    @abstractmethod
    def handle(self, event: Json) -> str | None:
        """Returns what the agent is doing, if the event tells."""

    def read(self, line: str) -> str | None:
        if not line.startswith("{"):
            self._other_lines.add(line)
            return None
        before = None
        if self.ended:
            before = (self.text, self.complete, self.failure)
        try:
            return self.handle(json.loads(line))
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            return None  # An event of a shape that this version does not know. The file of events has it.
        finally:
            if before:  # Of a CLI's answer to being interrupted, only what it has spent counts.
                self.text, self.complete, self.failure = before

    def read_stderr(self, line: str) -> None:  # noqa: B027
        """For a CLI that reports its retries only there."""

    def tool_started(self, name: str, *, own: bool = True) -> None:
        """`name` tells one tool call from the others. Those of a subagent are in a context of their own."""
        self._running.add(name)
        self.busy, self._speaking = True, False
        if own and self._max_tool_calls and not self.ended:
            self._tools.add(name)
            if len(self._tools) > self._max_tool_calls:
                self.ended = Failure("runaway", f"was stopped after {self._max_tool_calls} tool calls.")

    def tool_ended(self, name: str) -> None:
        self._running.discard(name)
        self.busy = bool(self._running)

    def tools_ended(self) -> None:
        """The model speaks again. An event that told of a tool's end may have been too long to read."""
        self._running.clear()
        self.busy = False

    def say(self, words: str) -> None:
        """For a CLI that sends a message in pieces. A tool call ends the message."""
        self.model_answered()
        self.tools_ended()
        if self._speaking:
            words = self.text + words
        self.text = words[-REPLY_KEPT:]
        self._speaking = True

    def spent_in_all(self, cost: float) -> None:
        """For a CLI that states the cost of the whole conversation. A lower figure is that of this call."""
        earlier = self.conversation.cost
        if cost > earlier - 1e-6:
            self.cost = max(0.0, cost - earlier)
        else:
            self.cost = float(cost)

    def model_answered(self) -> None:
        """Earlier errors were passing ones."""
        self.failure, self._errors_in_a_row = None, 0

    def retrying(self, failure: Failure) -> str:
        """An error that the CLI retries. It is stopped where that is hopeless, or the wait is long."""
        if self.failure is None or self.failure.kind != failure.kind:
            self._errors_in_a_row = 0
        self._errors_in_a_row += 1
        self.failure = failure
        hopeless = self._errors_in_a_row >= _PATIENCE.get(failure.kind, _DEFAULT_PATIENCE)
        if hopeless or (failure.retry_after or 0) > LONGEST_WAIT:
            self.ended = self.ended or failure
        return f"Retrying: it {failure.message}"

    def diagnose(self, words: str, status: int | None = None, code: str = "", wait: float | None = None) -> Failure:
        return diagnose(words, status, code, wait, self.how_to_log_in)

    def reply(self, finished: Finished, stderr: str) -> Reply:
        failure = None
        if not self.complete:
            failure = self._why_incomplete(finished, stderr)
        return Reply(self.text, self.cost, self.model, failure, self.tokens, self.session)

    def _why_incomplete(self, finished: Finished, stderr: str) -> Failure:
        # A CLI that ran out of time, or fell silent, while it waited on an error has failed of that error.
        if self.failure and not ((finished.timed_out or self.ended) and self.failure.kind == "crash"):
            return self.failure
        if self.ended:
            return self.ended
        last_words = f"{stderr}\n{self._other_lines.text()}".strip()
        if last_words and not finished.timed_out:
            # Only the last line: earlier ones are warnings, such as an MCP server's 401.
            failure = self.diagnose(last_words.splitlines()[-1])
            if failure.kind != "crash":
                return failure
        return unexplained(finished, last_words)
