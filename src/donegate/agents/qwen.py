"""Qwen Code, over the Agent Client Protocol."""

import functools
import json
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from donegate.agents.acp import AcpAgent, AcpStream
from donegate.agents.conversations import Conversation
from donegate.agents.linked_home import linked_home
from donegate.agents.log_steps import Json
from donegate.agents.own_folders import can_start_own_sandbox
from donegate.agents.program import users_home
from donegate.agents.protocol import Call, Failure, Reply
from donegate.agents.restrictions import readable_rules
from donegate.errors import UserError
from donegate.system import disk
from donegate.system.process import Shell

_HOW_TO_LOG_IN = "Run `qwen` and use /auth, or set your provider's key, in your environment or in ~/.qwen/.env."
_ARGUMENTS = ("--acp", "--approval-mode=yolo")
_VARIABLES = {
    "QWEN_CODE_NO_RELAUNCH": "1",
    "QWEN_CODE_DISABLE_CRON": "1",
    "QWEN_CODE_UNATTENDED_RETRY": "1",  # Only then does it tell that it is waiting out a limit.
}
_SETTINGS: dict[str, Json] = {
    "general": {"enableAutoUpdate": False},
    # A memory or a skill would carry the checks to the builder, and team memory is pushed.
    "memory": dict.fromkeys(
        ("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill", "enableTeamMemory"), False
    ),
    "ui": {"enableFollowupSuggestions": False},  # Each costs a request.
}
# These wait for the user, or would take the work out of the workspace or to the user's other agents.
_DENIED_TOOLS = ("ask_user_question", "enter_plan_mode", "enter_worktree", "list_agents", "send_message")
_TRACES = ("projects", "sessions", "tmp", "debug", "todos", "plans", "file-history", "memories", "usage_record.jsonl")
_LOGINS = ("oauth_creds.json", "mcp-oauth-tokens.json")
_COPIED = ("settings.json", "QWEN.md", "memory.md", "output-language.md", "extension-store")
_SYSTEM_SETTINGS = "QWEN_CODE_SYSTEM_SETTINGS_PATH"
_SYSTEM_DEFAULTS = "QWEN_CODE_SYSTEM_DEFAULTS_PATH"
_WAITING = re.compile(r"\[qwen-code\] Waiting for API capacity\.\.\. attempt \d+, retry in (\d{1,9})s")
_MODEL_ID = re.compile(r"(?:\$runtime\|[^|]*\|)?(.+?)(?:\([\w-]+\))?")


class Qwen(AcpAgent):
    kind = "qwen"
    package = "@qwen-code/qwen-code"

    def problem(self) -> str | None:
        if problem := super().problem():
            return problem
        if not self.config.command and not _may_have_login(self.root, os.environ):
            return f"Agent {self.name} is not logged in. {_HOW_TO_LOG_IN}"
        return None

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        arguments = list(_ARGUMENTS)
        if model := self.model(call.tier):  # The protocol would take only a model that its settings list.
            arguments.append(f"--model={model}")
        environment, own = shell.environment(), conversation.folder / ".qwen"
        denied = [rule.rule for rule in readable_rules(call.restrictions, "Qwen Code")]
        with linked_home(shell, _folder(environment), own, traces=_TRACES, logins=_LOGINS, copied=_COPIED) as access:
            variables = {**_VARIABLES, "QWEN_HOME": str(own), "QWEN_RUNTIME_DIR": str(own)}
            variables |= _overriding_settings(own / "donegate.json", denied, environment)
            if not can_start_own_sandbox(shell):
                variables["QWEN_SANDBOX"] = "false"
            stream = _Stream(call, conversation)
            start = functools.partial(self.run, shell, call, on_action, stream, arguments, variables, access)
            return self.take_turn(stream, "", lambda client: start(launcher=client))


def _folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("QWEN_HOME") or users_home(environment) / ".qwen").expanduser()


def _may_have_login(root: Path, environment: Mapping[str, str]) -> bool:
    """It has no command that tells. Without settings anywhere, only a variable can choose a provider."""
    folders = (_folder(environment), root / ".qwen", _system_settings(environment).parent)
    has_variable = any(name.endswith("_API_KEY") or name.startswith(("QWEN_", "GOOGLE_")) for name in environment)
    return has_variable or any(folder.exists() for folder in folders)


def _overriding_settings(path: Path, denied: Sequence[str], environment: Mapping[str, str]) -> dict[str, str]:
    """Write ours over a copy of the system's settings, which outrank all others. Returns the variables for that."""
    system = _system_settings(environment)
    try:
        settings = json.loads(disk.read_text(system) or "{}")
        for section, values in _SETTINGS.items():
            settings.setdefault(section, {}).update(values)
        settings.setdefault("permissions", {}).setdefault("deny", []).extend([*_DENIED_TOOLS, *denied])
    except (ValueError, AttributeError):
        raise UserError(f"{system}: Qwen Code's settings cannot be read. Write plain JSON, without comments.") from None
    disk.write(path, json.dumps(settings))
    defaults = environment.get(_SYSTEM_DEFAULTS) or str(system.with_name("system-defaults.json"))
    return {_SYSTEM_SETTINGS: str(path), _SYSTEM_DEFAULTS: defaults}


def _system_settings(environment: Mapping[str, str]) -> Path:
    folder = "/etc/qwen-code"
    if sys.platform == "darwin":
        folder = "/Library/Application Support/QwenCode"
    return Path(environment.get(_SYSTEM_SETTINGS) or os.path.join(folder, "settings.json"))


class _Stream(AcpStream):
    how_to_log_in = _HOW_TO_LOG_IN

    def handle(self, event: Json) -> str | None:
        match event:
            case {"model": str(name)} if named := _MODEL_ID.fullmatch(name):
                self.model = named[1]
                return None
            case {"update": {"_meta": {"usage": {"totalTokens": int(tokens)}}}}:  # After each of the model's answers.
                self.model_answered()
                self.tokens = (self.tokens or 0) + tokens
                return None
        return super().handle(event)

    def read_stderr(self, line: str) -> None:
        if waiting := _WAITING.match(line):
            self.retrying(Failure("limit", "has reached a usage limit: it waits for capacity.", float(waiting[1])))
