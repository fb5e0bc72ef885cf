"""Reading the JSON events of `claude -p`."""

import json

from msgspec.structs import replace

from donegate.agents.conversations import Conversation
from donegate.agents.event_stream import EventStream
from donegate.agents.failures import USAGE_LIMIT
from donegate.agents.limits import seconds_until
from donegate.agents.log_steps import Json, tool_action
from donegate.agents.program import REPLY_KEPT
from donegate.agents.protocol import Call, Failure, Reply
from donegate.agents.replies import json_reply
from donegate.system.process import Finished

HOW_TO_LOG_IN = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
REPLY_TOOL = "StructuredOutput"
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_MODEL_USAGE = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")


class ClaudeStream(EventStream):
    how_to_log_in = HOW_TO_LOG_IN

    def __init__(self, call: Call, conversation: Conversation) -> None:
        super().__init__(call, conversation)
        self._last_message = ""
        self._error_code = ""
        self._resets_at: float | None = None
        self._is_opus_limit = False
        self._status: int | None = None  # Of the last error.
        self._has_schema = call.schema is not None
        self._offered: object = None  # Its last input to the reply's tool.
        self._cwd = ""
        self._earlier_answers = ""
        self._answer_id: str | None = None  # Of its latest message, if that called no tool and so ended a turn.

    def handle(self, event: Json) -> str | None:
        match event:
            case {"type": "system", "subtype": "init"}:
                self.model, self._cwd = event.get("model"), event.get("cwd", "")
                self.session = event.get("session_id")
            case {"type": "system", "subtype": "api_retry", "error": code}:
                status, wait = event.get("error_status"), event.get("retry_delay_ms", 0) / 1000
                self._status, words = status, f"connection failed ({code})"
                if status:
                    words = f"{status} {code}"
                return self.retrying(self.diagnose(words, status, wait=wait))
            case {"type": "rate_limit_event", "rate_limit_info": info}:
                # Not yet a failure: the call may go on as extra usage.
                if info.get("status") == "rejected":
                    self._resets_at = info.get("resetsAt")
                else:
                    self._resets_at = None
                self._is_opus_limit = info.get("status") == "rejected" and info.get("rateLimitType") == "seven_day_opus"
            case {"type": "assistant", "error": str(code)}:
                self._error_code = code
            case {"type": "assistant", "message": message} if message.get("model") != "<synthetic>":
                return self._message(message, own=not event.get("parent_tool_use_id"))
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self.tool_ended(block.get("tool_use_id", ""))
            case {"type": "result"}:
                self._spent(event)
                self._result(event)
        return None

    def _message(self, message: Json, *, own: bool) -> str | None:
        self.model_answered()
        self.complete, self._error_code = False, ""
        words = "\n".join(block["text"] for block in message["content"] if block["type"] == "text")
        if own:
            self._follow_turns(message)
            self.model = message.get("model", self.model)
        if own and words:
            self.text = self._earlier_answers + words
        # A message comes block by block, each with its usage. This count stands if the CLI is killed.
        if message.get("usage") and message.get("id") != self._last_message:
            self._last_message = message["id"]
            if own:
                self.tools_ended()
            self.tokens = (self.tokens or 0) + sum(message["usage"].get(name) or 0 for name in _USAGE)
        action = words
        for block in message["content"]:
            if block["type"] == "tool_use":
                self.tool_started(block["id"], own=own)
                if block["name"] in ("Task", "Agent"):  # A subagent's own events show whether it is alive.
                    self.tool_ended(block["id"])
                if own and block["name"] == REPLY_TOOL:
                    self._offered = block["input"]
                action = tool_action(block["name"], block["input"]).replace(f": {self._cwd}/", ": ", 1)
        return action

    def _follow_turns(self, message: Json) -> None:
        """A Stop hook can make it go on after its report. What it says then is added to that, and replaces nothing."""
        if self._answer_id and self._answer_id != message.get("id"):
            self._earlier_answers = f"{self.text[-REPLY_KEPT:]}\n\n"
            self._answer_id = None
        kinds = {block["type"] for block in message["content"]}
        if "tool_use" in kinds:
            self._answer_id = None
        elif "text" in kinds:
            self._answer_id = message.get("id")

    def _spent(self, event: Json) -> None:
        if isinstance(cost := event.get("total_cost_usd"), int | float):
            self.spent_in_all(cost)
        if models := event.get("modelUsage"):
            total = sum(usage.get(name) or 0 for usage in models.values() for name in _MODEL_USAGE)
            self.tokens = max(self.tokens or 0, total - self.conversation.tokens)

    def _result(self, event: Json) -> None:
        """An API error still has the subtype "success"."""
        words = str(event.get("result") or "; ".join(event.get("errors", ())))
        has_ended = event.get("subtype", "success") == "success"
        is_error = event.get("is_error") or self._is_unflagged_limit(words)
        self.complete = has_ended and not is_error
        if self.complete:
            self.text = self._final_text(words, event.get("structured_output"))
        elif event.get("subtype") == "error_max_structured_output_retries":
            # The reply's reader allows more than its schema does, and says what else is wrong.
            self.complete, self.text = True, self._final_text("", self._offered)
        elif event.get("subtype") == "error_max_budget_usd":
            self.failure = Failure("runaway", "was stopped, since this one call had used up `task_usd`.")
        elif has_ended:
            self._status = event.get("api_error_status")
            wait = None
            if self._resets_at:
                wait = seconds_until(self._resets_at)
            self.failure = self.diagnose(words, self._status, self._error_code, wait)
        elif self.failure is None:  # The result of an interruption must not hide the error that it cut short.
            self.failure = self.diagnose(words or event["subtype"])

    def _final_text(self, words: str, structured: object) -> str:
        if structured is not None:
            return json.dumps(structured, ensure_ascii=False)
        if self._has_schema and isinstance(json_reply(words), dict):
            return words  # Reminded of the reply's tool, it may write its JSON a second time.
        if words:
            return self._earlier_answers + words
        return self.text

    def reply(self, finished: Finished, stderr: str) -> Reply:
        reply = super().reply(finished, stderr)
        if reply.failure and reply.failure.kind == "limit" and self._is_opus_limit:
            return replace(reply, failure=replace(reply.failure, is_of_one_model=True))
        return reply

    def ended_on_401(self, reply: Reply) -> bool:
        return reply.failure is not None and reply.failure.kind == "login" and self._status == 401

    def _is_unflagged_limit(self, words: str) -> bool:
        """Older versions of the CLI report a usage limit as if it were the model's answer."""
        if self.text or "\n" in words:
            return False
        return bool(USAGE_LIMIT.match(words.removeprefix("Claude AI ")))
