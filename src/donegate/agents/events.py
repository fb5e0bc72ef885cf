"""What the CLIs that print JSON events have in common: telling a setback from the end, and naming the failure.

Only a CLI's own error events and stderr are ever diagnosed. A task, a tool or the model may talk of 401s and rate
limits as much as it likes.
"""

import json
import re
from abc import ABC, abstractmethod
from typing import Any

from donegate.agents.conversations import Conversation
from donegate.agents.limits import seconds_until_reset
from donegate.agents.logs import Tail
from donegate.agents.program import unexplained
from donegate.agents.protocol import Call, Failure, Reply
from donegate.process import Finished
from donegate.text import one_line

Event = dict[str, Any]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


USAGE_LIMIT = _any_of(
    *(r"you.ve (?:hit|reached) your [\w -]{0,30}limit", r"you.re out of (?:extra )?usage", r"usage limit"),
    r"you have exhausted your",
)
_STATUS = re.compile(r"(?:status|API Error|HTTP error):? ([45]\d\d)\b", re.IGNORECASE)
_RATE_LIMIT = _any_of(r"rate.limit", r"limit reached", r"too many requests", r"exceeded your current quota.*retry in")
_ACCOUNT = _any_of(r"credit balance", r"quota exceeded", r"insufficient.quota", r"billing", r"out of credits")
_MODEL = _any_of(r"model.not.found", r"selected model \(", r"model\b.{0,80}(?:does not exist|is not supported)")
_BAD_KEY = _any_of(r"API key (?:not valid|expired|is missing)")  # Google sends it as a 400.
_LOGIN = _any_of(
    *(r"authentication.(?:failed|error)", r"unauthorized", r"not logged in", r"(?:log|sign) in again", r"/login\b"),
    *(r"(?:invalid|incorrect).api.key", r"missing environment variable", r"could not (?:be refreshed|load cred)"),
)
_OUTAGE = _any_of(
    *(r"server.error", r"overloaded", r"high demand", r"at capacity", r"disconnected", r"timed out", r"network"),
    *(r"connection", r"unable to connect", r"error sending request", r"fetch failed"),
)
# How many errors in a row a CLI may retry. One 401 can be an expired token, which it renews.
_PATIENCE = {"login": 2}
_DEFAULT_PATIENCE = 12
_LONGEST_WAIT = 120.0
_TEXT_KEPT = 2**20
_SUBJECTS = ("command", "file_path", "filePath", "notebook_path", "pattern", "url", "query", "description", "skill")


def tool_action(tool: str, arguments: Event) -> str:
    return next((f"{tool}: {arguments[key]}" for key in _SUBJECTS if key in arguments), tool)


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
    def handle(self, event: Event) -> str | None:
        """Returns what the agent is doing, if the event tells."""

    def read(self, line: str) -> str | None:
        if not line.startswith("{"):
            self._other_lines.add(line)
            return None
        before = (self.text, self.complete, self.failure) if self.ended else None
        try:
            return self.handle(json.loads(line))
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            return None  # An event of a shape that this version does not know. The log has it.
        finally:
            if before:  # Of a CLI's answer to being interrupted, only what it has spent counts.
                self.text, self.complete, self.failure = before

    def read_stderr(self, line: str) -> None:  # noqa: B027
        """For a CLI that reports its retries only there. It is called from another thread."""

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
        self.progress()
        self.tools_ended()
        self.text, self._speaking = (self.text + words if self._speaking else words)[-_TEXT_KEPT:], True

    def spent_in_all(self, cost: float) -> None:
        """For a CLI that states the cost of the whole conversation. A lower figure is that of this call."""
        earlier = self.conversation.cost
        self.cost = max(0.0, cost - earlier) if cost > earlier - 1e-6 else float(cost)

    def progress(self) -> None:
        """The model has answered, so earlier errors were passing ones."""
        self.failure, self._errors_in_a_row = None, 0

    def setback(self, failure: Failure) -> str:
        """An error that the CLI retries. It is stopped where that is hopeless, or the wait is long."""
        alike = self.failure is not None and self.failure.kind == failure.kind
        self.failure, self._errors_in_a_row = failure, self._errors_in_a_row + 1 if alike else 1
        hopeless = self._errors_in_a_row >= _PATIENCE.get(failure.kind, _DEFAULT_PATIENCE)
        if hopeless or (failure.retry_after or 0) > _LONGEST_WAIT:
            self.ended = self.ended or failure
        return f"Retrying: it {failure.message}"

    def diagnose(self, words: str, status: int | None = None, code: str = "", wait: float | None = None) -> Failure:
        """The failure behind an error's words, HTTP status and code. `login` is whatever only the user can mend."""
        if status is None and (stated := _STATUS.search(words)):
            status = int(stated[1])
        clues, said = f"{code} {words}", one_line(words, 500).rstrip(".")
        if _BAD_KEY.search(words):
            status = 401
        wait = wait or seconds_until_reset(words)
        is_limit = USAGE_LIMIT.search(words) or _RATE_LIMIT.search(words) or (code == "rate_limit" and status == 429)
        if status != 401 and not is_limit:
            if status == 402 or (_ACCOUNT.search(clues) and not wait):
                return Failure("login", f"has no credit ({said}). Check the account's billing, then run again.")
            if status == 404 or _MODEL.search(clues):
                return Failure("login", f"cannot use its model ({said}). Check `standard` and `fast` in donegate.toml.")
        if status != 401 and (status == 429 or is_limit or _RATE_LIMIT.search(clues)):
            return Failure("limit", f"has reached a usage limit: {said}.", wait)
        if status in (401, 403) or (status is None and _LOGIN.search(clues)):
            return Failure("login", f"is not logged in ({said}). {self.how_to_log_in}")
        if (status >= 500 or status == 408) if status else _OUTAGE.search(clues):
            return Failure("outage", f"cannot reach its model: {said}.")
        return Failure("crash", f"failed: {said}.")

    def diagnose_retry(self, words: str, wait: float) -> Failure:
        """For a retry whose HTTP status is not told. Only a limit comes with a long wait."""
        failure = self.diagnose(
            words, 429 if wait > _LONGEST_WAIT else None, wait=wait if wait > _LONGEST_WAIT else None
        )
        return self.diagnose(words, 500) if failure.kind == "crash" else failure

    def reply(self, finished: Finished, stderr: str) -> Reply:
        failure = None if self.complete else self._why_incomplete(finished, stderr)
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
