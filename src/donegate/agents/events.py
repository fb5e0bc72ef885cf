"""What the CLIs that print JSON events have in common: telling a setback from the end, and naming the failure.

Only a CLI's own error events and stderr are ever diagnosed. A task, a tool or the model may talk of 401s and rate
limits as much as it likes.
"""

import json
import re
from abc import ABC, abstractmethod
from typing import Any

from donegate.agents.limits import seconds_until_reset
from donegate.agents.logs import Tail
from donegate.agents.program import unexplained
from donegate.agents.protocol import Failure, Reply
from donegate.process import Finished
from donegate.text import one_line

Event = dict[str, Any]


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


USAGE_LIMIT = _any_of(
    r"you.ve (?:hit|reached) your [\w -]{0,30}limit", r"you.re out of (?:extra )?usage", r"usage limit"
)
_STATUS = re.compile(r"(?:status|API Error|HTTP error):? ([45]\d\d)\b", re.IGNORECASE)
_RATE_LIMIT = _any_of(r"rate.limit", r"limit reached", r"too many requests")
_ACCOUNT = _any_of(r"credit balance", r"quota exceeded", r"insufficient.quota", r"billing", r"out of credits")
_MODEL = _any_of(r"model.not.found", r"selected model \(", r"model\b.{0,80}(?:does not exist|is not supported)")
_LOGIN = _any_of(
    *(r"authentication.(?:failed|error)", r"unauthorized", r"not logged in", r"(?:log|sign) in again", r"/login\b"),
    *(r"(?:invalid|incorrect).api.key", r"missing environment variable", r"could not (?:be refreshed|load cred)"),
)
_OUTAGE = _any_of(
    *(r"server.error", r"overloaded", r"high demand", r"at capacity", r"disconnected", r"timed out", r"network"),
    *(r"connection", r"unable to connect", r"error sending request"),
)
# How many errors in a row a CLI may retry. One 401 can be an expired token, which it renews.
_PATIENCE = {"login": 2}
_DEFAULT_PATIENCE = 12
_LONGEST_WAIT = 120.0


class EventStream(ABC):
    """A subclass handles each event, and keeps `text`, `cost`, `model` and `complete` up to date."""

    how_to_log_in: str

    def __init__(self) -> None:
        self.text = ""
        self.cost: float | None = None
        self.model: str | None = None
        self.complete = False  # The CLI has reported success.
        self.stop = False
        self.failure: Failure | None = None
        self._errors_in_a_row = 0
        self._other_lines = Tail(2000)

    @abstractmethod
    def handle(self, event: Event) -> str | None:
        """Returns what the agent is doing, if the event tells."""

    def read(self, line: str) -> str | None:
        if self.stop:
            return None  # What follows is only the CLI's answer to being interrupted.
        try:
            return self.handle(json.loads(line))
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
            # No event, or one of a shape that this version does not know. The log has it.
            if not line.startswith("{"):
                self._other_lines.add(line)
            return None

    def progress(self) -> None:
        """The model has answered, so earlier errors were passing ones."""
        self.failure, self._errors_in_a_row = None, 0

    def setback(self, failure: Failure) -> str:
        """An error that the CLI retries. It is stopped where that is hopeless, or the wait is long."""
        alike = self.failure is not None and self.failure.kind == failure.kind
        self.failure, self._errors_in_a_row = failure, self._errors_in_a_row + 1 if alike else 1
        hopeless = self._errors_in_a_row >= _PATIENCE.get(failure.kind, _DEFAULT_PATIENCE)
        self.stop = hopeless or (failure.retry_after or 0) > _LONGEST_WAIT
        return f"Retrying: it {failure.message}"

    def diagnose(self, words: str, status: int | None = None, code: str = "", wait: float | None = None) -> Failure:
        """The failure behind an error's words, HTTP status and code. `login` is whatever only the user can mend."""
        if status is None and (stated := _STATUS.search(words)):
            status = int(stated[1])
        clues, said = f"{code} {words}", one_line(words, 500).rstrip(".")
        if status != 401 and not USAGE_LIMIT.search(words) and not _RATE_LIMIT.search(words):
            if status == 402 or _ACCOUNT.search(clues):
                return Failure("login", f"has no credit ({said}). Check the account's billing, then run again.")
            if status == 404 or _MODEL.search(clues):
                return Failure("login", f"cannot use its model ({said}). Check `standard` and `fast` in donegate.toml.")
        if status != 401 and (status == 429 or USAGE_LIMIT.search(words) or _RATE_LIMIT.search(clues)):
            return Failure("limit", f"has reached a usage limit: {said}.", wait or seconds_until_reset(words))
        if status in (401, 403) or (status is None and _LOGIN.search(clues)):
            return Failure("login", f"is not logged in ({said}). {self.how_to_log_in}")
        if (status >= 500 or status == 408) if status else _OUTAGE.search(clues):
            return Failure("outage", f"cannot reach its model: {said}.")
        return Failure("crash", f"failed: {said}.")

    def reply(self, finished: Finished, stderr: str) -> Reply:
        failure = None if self.complete else self._why_incomplete(finished, stderr)
        return Reply(self.text, self.cost, self.model, failure)

    def _why_incomplete(self, finished: Finished, stderr: str) -> Failure:
        if self.failure and not (finished.timed_out and self.failure.kind == "crash"):
            return self.failure
        last_words = f"{stderr}\n{self._other_lines.text()}".strip()
        if last_words and not finished.timed_out:
            # Only the last line: earlier ones are warnings, such as an MCP server's 401.
            failure = self.diagnose(last_words.splitlines()[-1])
            if failure.kind != "crash":
                return failure
        return unexplained(finished, last_words)
