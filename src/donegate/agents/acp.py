"""Any agent that speaks the Agent Client Protocol on stdin and stdout. `acp_client.py` does the speaking."""

import functools
import json
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import PurePath

from msgspec.structs import replace

from donegate.agents import claude, codex, copilot, gemini, opencode
from donegate.agents.conversations import Conversation, ConversingProgram, Start
from donegate.agents.event_stream import EventStream
from donegate.agents.log_steps import Json
from donegate.agents.protocol import Call, Failure, Reply
from donegate.errors import UserError, require_extra
from donegate.system.process import Access, Shell

# The protocol does not say where an agent keeps its login and its transcripts. Of these it is known.
_CONFINED: dict[str, Callable[[Shell, Conversation, Start], Reply]] = {
    "claude": claude.confined,
    "codex": codex.confined,
    "copilot": copilot.confined,
    "gemini": gemini.confined,
    "opencode": opencode.confined,
}
_CLIENT = "import sys; sys.path[:] = sys.argv.pop(1).split(':'); from donegate.agents.acp_client import main; main()"
_NO_LOGIN = -32000  # The protocol's error code.


class AcpAgent(ConversingProgram):
    kind = "acp"

    def problem(self) -> str | None:
        try:
            require_extra("acp", "acp")
        except UserError as error:
            return f"Agent {self.name}: {error}"
        return super().problem()

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        stream = AcpStream(call, conversation)

        def start(client: Sequence[str]) -> Reply:
            run = functools.partial(self.run, shell, call, on_action, stream, (), launcher=client)
            return self._confined(shell, conversation, run)

        return self.take_turn(stream, self.model(call.tier) or "", start)

    def take_turn(self, stream: "AcpStream", model: str, start: Callable[[Sequence[str]], Reply]) -> Reply:
        """`start` runs the agent behind the client's command."""
        conversation = stream.conversation
        if conversation.moved:  # Some agents would go on working in the old folder.
            return Reply("", failure=Failure("crash", "cannot move a conversation."))
        # Isolated, since the workspace's environment is that of another Python.
        client = [sys.executable, "-I", "-c", _CLIENT, ":".join(filter(None, sys.path))]
        afterwards = "discard"
        if conversation.keep:
            afterwards = "keep"
        reply = start([*client, model, conversation.id or "", afterwards])
        if not stream.can_load:
            return replace(reply, session=None)
        return reply

    def _confined(self, shell: Shell, conversation: Conversation, start: Start) -> Reply:
        """Start it as the known CLI that its command names, if it names one."""
        for word in self.argv:
            name = re.split(r"\W", PurePath(word).name)[0]
            if name in _CONFINED:
                return _CONFINED[name](shell, conversation, start)
        return start({}, Access())


class AcpStream(EventStream):
    how_to_log_in = "Start the agent yourself and log in, or set its key."

    def __init__(self, call: Call, conversation: Conversation) -> None:
        super().__init__(call, conversation)
        self.can_load = False

    def handle(self, event: Json) -> str | None:
        match event:
            case {"session": str(session)}:
                self.session, self.can_load = session, event["can_load"]
            case {"model": str(model)}:
                self.model = model
            case {"update": update}:
                return self._update(update)
            case {"error": {"code": code, "message": words, "data": data}}:
                self.failure = self._diagnose_error(code, words, data)
            case {"end": {"stopReason": reason} as end}:
                self.complete = reason == "end_turn"
                self.failure = None
                if reason != "cancelled":
                    self.failure = Failure("crash", f"ended its turn early ({reason}).")
                self.tokens = (end.get("usage") or {}).get("totalTokens") or self.tokens
        return None

    def _diagnose_error(self, code: int, words: str, data: object) -> Failure:
        status = None
        if code == _NO_LOGIN:
            status = 401
        elif 400 <= code < 600:
            status = code
        if not data:
            return self.diagnose(words, status)
        if not isinstance(data, str):
            data = json.dumps(data, ensure_ascii=False)
        return self.diagnose(f"{words} {data}", status)

    def _update(self, update: Json) -> str | None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(words)}}:
                self.say(words)
            case {"toolCallId": str(name), "status": "completed" | "failed"}:
                self.tool_started(name)
                self.tool_ended(name)
            case {"toolCallId": str(name)} if update.get("status") or update["sessionUpdate"] == "tool_call":
                self.tool_started(name)
                return update.get("title")
            case {"sessionUpdate": "usage_update", "cost": {"currency": "USD", "amount": amount}} if amount:
                self.spent_in_all(amount)
        return None
