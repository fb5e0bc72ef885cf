"""Claude Code, through `claude -p` and its stream of JSON events."""

import contextlib
import dataclasses
import functools
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from donegate.agents.conversations import Conversation, ConversingProgram, Start
from donegate.agents.event_stream import EventStream
from donegate.agents.failures import USAGE_LIMIT
from donegate.agents.limits import seconds_until
from donegate.agents.log_steps import Json, tool_action
from donegate.agents.login_copies import LoginCopy, kept_in_step, shared_folder
from donegate.agents.own_folders import can_start_own_sandbox, guarded
from donegate.agents.program import REPLY_KEPT, is_sandboxed, users_home
from donegate.agents.protocol import Call, Reply
from donegate.core.restrictions import Restriction
from donegate.errors import UserError
from donegate.system.process import Shell

_HOW_TO_LOG_IN = "Run `claude auth login`, or set ANTHROPIC_API_KEY."
_ARGUMENTS = (
    *("-p", "--output-format", "stream-json", "--verbose"),
    *("--setting-sources", "user"),  # Otherwise the workspace's own hooks and MCP servers would run.
    *("--permission-mode", "dontAsk"),  # Skipping permissions altogether is refused to root.
    "--allowedTools=Bash,Edit,Write,Read,Glob,Grep,NotebookEdit,WebFetch,WebSearch,Task,TodoWrite,Skill",
    # These would take the work out of the workspace, past the end of the call, or to the user's other agents.
    "--disallowedTools=EnterWorktree,CronCreate,ScheduleWakeup,ListAgents,SendMessage",
)
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # A memory would carry the checks to the builder.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # It would wait for them after its report, for up to ten minutes.
    "CLAUDECODE": "",  # Some versions refuse to start inside another Claude Code.
}
_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules", "AGENTS.md")
# The folders in which one conversation could read about another.
_TRACES = (
    *("projects", "sessions", "session-env", "shell-snapshots", "file-history"),
    *("todos", "tasks", "plans", "debug", "paste-cache"),
)
_SCRATCH = ("backups", "history.jsonl")
_WITHOUT_ITS_SANDBOX = '{"sandbox": {"enabled": false}}'
_KEYCHAINS = "Library/Keychains"  # On macOS its login is there, and a renewed token has to be saved.
_LOGIN = ".credentials.json"
_LOGIN_FOLDER = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
_LOGIN_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_API_KEY")
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_MODEL_USAGE = ("inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens")


class ClaudeCode(ConversingProgram):
    kind = "claude"
    package = "@anthropic-ai/claude-code"

    def model(self, tier: str) -> str:
        # The user has chosen that model for its price, or it is the only one behind their gateway.
        if named := super().model(tier) or os.environ.get("ANTHROPIC_MODEL") or _own_model():
            return named
        if tier == "fast":
            return "sonnet"
        return "opus"

    def problem(self) -> str | None:
        if problem := super().problem():
            return problem
        if not _may_have_login(os.environ) and '"loggedIn": false' in self.query("auth", "status"):
            return f"Agent {self.name} is not logged in. {_HOW_TO_LOG_IN}"
        return None

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        arguments = [*_ARGUMENTS, f"--model={self.model(call.tier)}"]
        arguments += map(_denial, call.restrictions)
        has_own_settings = any(word.startswith("--settings") for word in self.argv)  # Ours would replace those.
        if not can_start_own_sandbox(shell) and not has_own_settings:
            arguments.append(f"--settings={_WITHOUT_ITS_SANDBOX}")
        if conversation.id:
            arguments.append(f"--resume={conversation.id}")
        elif not conversation.keep:
            arguments.append("--no-session-persistence")
        # Leaving out the project's settings leaves out its instructions too.
        if files := [name for name in _INSTRUCTIONS if (shell.path / name).exists()]:
            pointer = f"Before you start, read this project's instructions: {', '.join(files)}."
            arguments += ["--append-system-prompt", pointer]
        start = functools.partial(self.run, shell, call, on_action, _Stream(call, conversation), arguments)
        return confined(shell, conversation, start)


def confined(shell: Shell, conversation: Conversation, start: Start) -> Reply:
    """It keeps its login, sees no other conversation, and leaves its transcript only with this one."""
    environment, variables = shell.environment(), dict(_VARIABLES)
    folder = _folder(environment)
    account = (folder if environment.get("CLAUDE_CONFIG_DIR") else folder.parent) / ".claude.json"
    empty = [folder / name for name in (*_TRACES, *_SCRATCH)]
    with contextlib.ExitStack() as stack:
        access = stack.enter_context(guarded(shell, [folder], logins=[folder / _LOGIN], empty=empty, copied=[account]))
        login = Path(environment.get(_LOGIN_FOLDER) or folder, _LOGIN)
        if is_sandboxed(shell) and login.is_file():
            # A token can be renewed only once, so all calls have to share the lock that lies beside the login.
            shared = stack.enter_context(shared_folder(login.parent))
            stack.enter_context(kept_in_step([LoginCopy(login, shared / _LOGIN)]))
            variables[_LOGIN_FOLDER] = str(shared)
            access = dataclasses.replace(access, writable=(shared,))
        if is_sandboxed(shell):
            variables["CLAUDE_CODE_TMPDIR"] = environment["TMPDIR"]  # Not every sandbox has a /tmp of its own.
            if (keychains := users_home(environment) / _KEYCHAINS).is_dir():
                access = dataclasses.replace(access, writable=(*access.writable, keychains))
        start_there = functools.partial(start, variables)
        return conversation.in_place_of(folder / "projects", "*/{id}*", shell, access, start_there)


def _denial(restriction: Restriction) -> str:
    """The argument that upholds a rule of the project's. Nobody is there to ask, so an ask rule denies too.

    With `--settings`, a path such as `/secrets` would not start at the workspace, and the user's own would be replaced.
    """
    if restriction.kind == "unreadable":
        raise UserError(
            f"{restriction.file}: its deny rules cannot be read, so Claude Code is not started. "
            'Make it valid JSON, as in {"permissions": {"deny": ["Read(./.env)"]}}.'
        )
    pattern = re.sub(r"\\?[()]", "*", restriction.pattern)  # The flag would end the rule at a bracket inside it.
    if pattern != restriction.pattern:
        pattern = re.sub(r"[ :]\*$", "*", pattern)  # These endings work only where there is no other star.
    return f"--disallowedTools={replace(restriction, pattern=pattern).rule}"


def _folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CLAUDE_CONFIG_DIR") or users_home(environment) / ".claude")


def _own_model() -> str | None:
    """The one that the user's settings name."""
    with contextlib.suppress(OSError, ValueError):
        settings = json.loads((_folder(os.environ) / "settings.json").read_bytes())
        match settings:
            case {"env": {"ANTHROPIC_MODEL": str(model)}} | {"model": str(model)}:
                return model
    return None


def _may_have_login(environment: Mapping[str, str]) -> bool:
    if any(name.startswith(_LOGIN_VARIABLES) and value for name, value in environment.items()):
        return True
    try:
        settings = (_folder(environment) / "settings.json").read_text(errors="replace")
    except OSError:
        return False
    return any(word in settings for word in ("apiKeyHelper", *_LOGIN_VARIABLES))


class _Stream(EventStream):
    how_to_log_in = _HOW_TO_LOG_IN

    def __init__(self, call: Call, conversation: Conversation) -> None:
        super().__init__(call, conversation)
        self._last_message = ""
        self._error_code = ""
        self._resets_at: float | None = None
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
                words = f"connection failed ({code})"
                if status:
                    words = f"{status} {code}"
                return self.retrying(self.diagnose(words, status, wait=wait))
            case {"type": "rate_limit_event", "rate_limit_info": info}:
                # Not yet a failure: the call may go on as extra usage.
                if info.get("status") == "rejected":
                    self._resets_at = info.get("resetsAt")
                else:
                    self._resets_at = None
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
            if words:
                self.text = self._earlier_answers + words
        elif has_ended:
            wait = None
            if self._resets_at:
                wait = seconds_until(self._resets_at)
            self.failure = self.diagnose(words, event.get("api_error_status"), self._error_code, wait)
        elif self.failure is None:  # The result of an interruption must not hide the error that it cut short.
            self.failure = self.diagnose(words or event["subtype"])

    def _is_unflagged_limit(self, words: str) -> bool:
        """Older versions of the CLI report a usage limit as if it were the model's answer."""
        if self.text or "\n" in words:
            return False
        return bool(USAGE_LIMIT.match(words.removeprefix("Claude AI ")))
