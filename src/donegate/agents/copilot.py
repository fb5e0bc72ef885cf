"""GitHub Copilot's CLI, through its stream of JSON events.

It speaks ACP too. But there it gives an error as the model's words and ends its turn as if all were well.
"""

import contextlib
import functools
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from donegate.agents.conversations import Conversation, ConversingProgram, Start
from donegate.agents.event_stream import EventStream
from donegate.agents.linked_home import linked_home
from donegate.agents.log_steps import Json, tool_action
from donegate.agents.program import is_sandboxed, users_home
from donegate.agents.protocol import Call, Reply
from donegate.agents.restrictions import readable_rules
from donegate.core.restrictions import Restriction
from donegate.system import disk
from donegate.system.process import Finished, Shell

_HOW_TO_LOG_IN = "Run `copilot login`, or set COPILOT_GITHUB_TOKEN (for another provider: its own key)."
_LOGIN_VARIABLES = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL")
_ARGUMENTS = (
    *("--output-format=json", "--allow-all", "--no-ask-user", "--no-auto-update"),
    "--disable-builtin-mcps",  # They act on GitHub in the user's name.
    "--no-remote-export",  # A session on GitHub would show the checks.
)
_TRACES = (
    *("session-state", "session-store.db", "session-store.db-shm", "session-store.db-wal"),
    *("logs", "command-history-state.json"),
)
_COPIED = ("config.json", "settings.json", "permissions-config.json", "copilot-instructions.md")
_USAGE = "usage.json"
_NO_LOGIN = "No authentication information found"
_STATUS_OF = {"authentication": 401, "authorization": 403, "quota": 402, "rate_limit": 429}
_COMMAND_RULE = re.compile(r"([^*()]+?)([ :]\*)?")
_PATH_RULE = re.compile(r"(?:\./|/(?!/)|\*\*/)?([^*?()~]+)")


class Copilot(ConversingProgram):
    kind = "copilot"
    package = "@github/copilot"

    def problem(self) -> str | None:
        if problem := super().problem():
            return problem
        if not self.config.command and not _may_have_login(os.environ):
            return f"Agent {self.name} is not logged in. {_HOW_TO_LOG_IN}"
        return None

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        usage = conversation.folder / _USAGE
        disk.remove(usage)
        # Without -C, a resumed conversation would go on in the folder in which it began.
        arguments = [*_ARGUMENTS, "-C", str(shell.path), f"--usage-output-file={usage}"]
        arguments += (f"--deny-tool={rule}" for rule in _denied_tools(call.restrictions))
        if model := self.model(call.tier):
            arguments.append(f"--model={model}")
        session = conversation.id or str(uuid.uuid4())  # Its events name one only if it reaches its end.
        if conversation.id:
            arguments.append(f"--resume={session}")
        else:
            arguments.append(f"--session-id={session}")
        stream = _Stream(call, conversation)
        stream.session = session
        return confined(shell, conversation, functools.partial(self.run, shell, call, on_action, stream, arguments))


def confined(shell: Shell, conversation: Conversation, start: Start) -> Reply:
    real, own = _folder(shell.environment()), conversation.folder / ".copilot"
    # With "true" there, it would run the workspace's hooks and MCP servers.
    variables = {"COPILOT_HOME": str(own), "COPILOT_ALLOW_ALL": "false"}
    if is_sandboxed(shell):  # Each new version unpacks itself, and the user's cache is read-only there.
        variables["COPILOT_PKG_CACHE_HOME"] = f"{shell.environment()['TMPDIR']}/copilot"
    with linked_home(shell, real, own, traces=_TRACES, logins=(), copied=_COPIED) as access:
        return start(variables, access)


def _folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("COPILOT_HOME") or users_home(environment) / ".copilot")


def _may_have_login(environment: Mapping[str, str]) -> bool:
    """It has no command that tells. Once it has been started, a login may be in its folder or in the keyring."""
    has_variable = any(environment.get(name) for name in _LOGIN_VARIABLES)
    return has_variable or _folder(environment).exists() or shutil.which("gh") is not None


def _denied_tools(restrictions: Iterable[Restriction]) -> Iterator[str]:
    """Its own rules know commands and written files, and no star but a last one."""
    for rule in readable_rules(restrictions, "Copilot"):
        command, path = _COMMAND_RULE.fullmatch(rule.pattern), _PATH_RULE.fullmatch(rule.pattern)
        if rule.tool == "Bash" and rule.pattern in ("", "*"):
            yield "shell"
        elif rule.tool == "Bash" and command and command[2]:
            yield f"shell({command[1]}:*)"
        elif rule.tool == "Bash" and command:
            yield f"shell({command[1]})"
        elif rule.tool in ("Edit", "Write") and not rule.pattern:
            yield "write"
        elif rule.tool in ("Edit", "Write") and path:
            yield f"write({path[1]})"


class _Stream(EventStream):
    how_to_log_in = _HOW_TO_LOG_IN

    def handle(self, event: Json) -> str | None:
        data = event.get("data") or {}
        own = not (event.get("agentId") or data.get("parentToolCallId"))
        match event["type"]:
            case "assistant.message":
                self.model_answered()
                if own:
                    self.tools_ended()
                    self.model = data.get("model", self.model)
                    self.text = data["content"] or self.text
                return str(data["content"])
            case "tool.execution_start":
                self.tool_started(data["toolCallId"], own=own)
                if data["toolName"] == "task":  # A subagent's own events show whether it is alive.
                    self.tool_ended(data["toolCallId"])
                if isinstance(data["arguments"], dict):
                    return tool_action(data["toolName"], data["arguments"])
                return str(data["toolName"])
            case "tool.execution_complete":
                self.tool_ended(data["toolCallId"])
            case "model.call_failure":
                return self.retrying(self.diagnose(data.get("errorMessage") or "connection", data.get("statusCode")))
            case "session.error" if own:
                status = data.get("statusCode") or _STATUS_OF.get(data["errorType"])
                self.failure = self.diagnose(data["message"], status, data["errorType"])
            case "result":
                self.complete = event["exitCode"] == 0
        return None

    def reply(self, finished: Finished, stderr: str) -> Reply:
        self.tokens = self._tokens()
        if not self.complete and _NO_LOGIN in stderr:
            self.failure = self.diagnose(_NO_LOGIN, 401)
        return super().reply(finished, stderr)

    def _tokens(self) -> int | None:
        """Its events count none. The file has those of the whole conversation."""
        usage = self.conversation.folder / _USAGE
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            models = json.loads(disk.read_text(usage))["modelMetrics"].values()
            total = sum(int(model["usage"]["inputTokens"] + model["usage"]["outputTokens"]) for model in models)
            return max(total - self.conversation.tokens, 0) or None
        return None
