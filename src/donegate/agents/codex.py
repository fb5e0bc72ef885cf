"""Codex, through `codex exec` and its stream of JSON events."""

import contextlib
import functools
import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from donegate.agents.conversations import Conversation, ConversingProgram, Start
from donegate.agents.event_stream import EventStream
from donegate.agents.log_steps import Json, unwrapped
from donegate.agents.own_folders import guarded
from donegate.agents.program import is_sandboxed, users_home
from donegate.agents.protocol import Billing, Call, Reply
from donegate.agents.schemas import strict, without_nulls
from donegate.languages.registry import all_of
from donegate.system.process import LINE_BYTES, Shell
from donegate.workspace.sandbox import package_caches, why_unavailable

_HOW_TO_LOG_IN = "Run `codex login`, or set CODEX_API_KEY (for another provider: its own key)."
_ARGUMENTS = (
    *("exec", "--json", "--skip-git-repo-check"),
    *("-c", 'approval_policy="never"'),
    *("-c", "allow_login_shell=false"),  # A login shell resets PATH, and so drops the workspace's environment.
    *("-c", "features.hooks=false"),
    *("-c", "features.memories=false"),  # A memory would carry the checks to the builder.
)
# The folders in which one conversation could read about another.
_TRACES = ("sessions", "archived_sessions", "shell_snapshots", "memories", "log")
_SCRATCH = ("tmp", ".tmp", "history.jsonl", "thread-writer-locks")
_STATE = ("installation_id", "models_cache.json")
_LOGINS = ("auth.json", ".credentials.json")
_NO_SANDBOX = "--dangerously-bypass-approvals-and-sandbox"
_TOTAL_TOKENS = re.compile(rb'"total_token_usage":\{[^{}]*"total_tokens":(\d{1,15})')
_MODEL = re.compile(rb'"type":"turn_context".*?"model":"([\w./:@-]+)"')
_TOOLS = ("command_execution", "file_change", "web_search", "mcp_tool_call")
_WEBSOCKET = re.compile(r"url: wss?://")
_OTHER_LOGIN = re.compile(r"provider|base_url|profile|API_KEY")


class Codex(ConversingProgram):
    kind = "codex"
    package = "@openai/codex"

    def model(self, tier: str) -> str | None:
        """Codex has no lasting aliases, so the default is the model in the user's own settings."""
        if self.config.command:
            return super().model(tier)
        return super().model(tier) or _own_model()

    def problem(self) -> str | None:
        if problem := super().problem():
            return problem
        if not _may_have_login(os.environ) and "Not logged in" in self.query("login", "status"):
            return f"Agent {self.name} is not logged in. {_HOW_TO_LOG_IN}"
        # Where its sandbox cannot start, Codex fails every command, prints no event for that, and exits 0.
        if why_unavailable() and "bwrap: " in self.query("sandbox", "--", "true"):
            return (
                f"Agent {self.name} cannot run commands: its sandbox does not start here. Allow user namespaces; or, "
                f'in a container of its own, set command = ["codex", "{_NO_SANDBOX}"] under [agents.{self.name}].'
            )
        return None

    def billing(self) -> Billing | None:
        if not os.environ.get("CODEX_API_KEY") or not self._uses_openai():
            return None
        if "ChatGPT" not in self.query("login", "status"):
            return None
        return Billing.key_over_subscription(self.name, "CODEX_API_KEY")

    def takes_schema(self) -> bool:
        """It sends the schema with each request. Another provider may then keep the model from calling any tool."""
        return self._uses_openai()

    def _uses_openai(self) -> bool:
        settings = _own_settings()
        if self.config.command or "profile" in settings:
            return False
        return bool(settings.get("model_provider", "openai") == "openai")

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        # Without --cd, a resumed conversation would go on in the folder in which it began.
        arguments = [*_ARGUMENTS, *self._sandbox(shell), f"--cd={shell.path}"]
        if model := self.model(call.tier):
            arguments.append(f"--model={model}")
        if call.schema:
            schema_file = conversation.folder / "reply-schema.json"
            schema_file.unlink(missing_ok=True)
            schema_file.write_text(json.dumps(strict(call.schema)))
            arguments.append(f"--output-schema={schema_file}")
        if conversation.id:
            arguments += ["resume", conversation.id, "-"]
        elif not conversation.keep:
            arguments.append("--ephemeral")
        start = functools.partial(self.run, shell, call, on_action, _Stream(call, conversation), arguments)
        reply = confined(shell, conversation, start)
        if call.schema and reply.text:
            reply = replace(reply, text=_structured_text(reply))
        return _with_transcript(reply, conversation)

    def _sandbox(self, shell: Shell) -> list[str]:
        if is_sandboxed(shell):
            return ["--sandbox", "danger-full-access"]  # Its own sandbox does not nest in donegate's.
        environment = shell.environment()
        caches = list(package_caches(environment))
        for cache in caches:
            with contextlib.suppress(OSError):
                cache.mkdir(parents=True, exist_ok=True)  # From inside, its parent is read-only.
        written = all_of(lambda language: language.variables.written)
        tools = (Path(environment[name]) for name in written if environment.get(name))
        folders = (shell.scratch, shell.path / ".git", *self.writable, *tools, *caches)
        return [
            *("--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"),
            *(f"--add-dir={folder}" for folder in folders if folder.is_dir()),
        ]


def confined(shell: Shell, conversation: Conversation, start: Start) -> Reply:
    home, variables = _folder(shell.environment()), {}
    # Its index of transcripts holds them again. Without a sandbox, a new one would have to read all of the user's.
    if is_sandboxed(shell):
        # One for each call, since it records where the transcripts were, and without mounts that changes.
        variables["CODEX_SQLITE_HOME"] = f"{shell.environment()['TMPDIR']}/index-of-{conversation.folder.name}"
    start_there = functools.partial(start, variables)
    logins = [home / name for name in _LOGINS]
    empty = [home / name for name in (*_TRACES, *_SCRATCH)]
    with guarded(shell, [home], logins=logins, empty=empty, copied=[home / name for name in _STATE]) as access:
        return conversation.in_place_of(home / "sessions", "*/*/*/*-{id}.jsonl", shell, access, start_there)


def _folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CODEX_HOME") or users_home(environment) / ".codex")


def _own_settings() -> dict[str, Any]:
    try:
        return tomllib.loads((_folder(os.environ) / "config.toml").read_text())
    except (OSError, ValueError):
        return {}


def _own_model() -> str | None:
    settings = _own_settings()
    if isinstance(settings.get("model"), str) and "profile" not in settings:
        return str(settings["model"])
    return None


def _structured_text(reply: Reply) -> str:
    if reply.failure:
        # Its remarks on the way have the schema's shape too, and would pass for its verdict.
        return "It gave no final reply."
    try:
        return json.dumps(json.loads(reply.text, object_hook=without_nulls), ensure_ascii=False)
    except (ValueError, RecursionError):
        return reply.text


def _with_transcript(reply: Reply, conversation: Conversation) -> Reply:
    """The events never name the model, and count tokens only for a turn that reached its end."""
    total, models = 0, []
    for path in conversation.folder.glob("*/*/*/*.jsonl"):
        with contextlib.suppress(OSError), path.open("rb") as file:
            while line := file.readline(LINE_BYTES):
                total = max([total, *map(int, _TOTAL_TOKENS.findall(line))])
                models += _MODEL.findall(line)
    model = reply.model or None
    if not model and models:
        model = models[-1].decode()
    return replace(reply, model=model, tokens=reply.tokens or max(total - conversation.tokens, 0) or None)


def _may_have_login(environment: Mapping[str, str]) -> bool:
    """`codex login status` knows nothing of keys in the environment, nor of other providers."""
    if any(name.startswith(("OPENAI_", "CODEX_")) and name != "CODEX_HOME" for name in environment):
        return True
    folder = _folder(environment)
    for path in (folder / ".env", *folder.glob("*.toml"), *Path("/etc/codex").glob("*.toml")):
        with contextlib.suppress(OSError):
            if _OTHER_LOGIN.search(path.read_text(errors="replace")):
                return True
    return False


class _Stream(EventStream):
    how_to_log_in = _HOW_TO_LOG_IN

    def handle(self, event: Json) -> str | None:
        match event:
            case {"type": "error", "message": str(words)} if _WEBSOCKET.search(words):
                return "Retrying: its WebSocket was refused"  # After a few tries, it uses HTTPS.
            case {"type": "error", "message": str(words)}:
                return self.retrying(self.diagnose(words))
            case {"type": "turn.failed", "error": {"message": str(words)}}:
                self.failure = self.diagnose(words)
            case {"type": "turn.completed"}:
                self.complete = True
                total = event["usage"]["input_tokens"] + event["usage"]["output_tokens"]  # Of the whole conversation.
                self.tokens = total
                if total >= self.conversation.tokens:
                    self.tokens = total - self.conversation.tokens
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.session = thread
            case {"item": item} if item["type"] != "error":  # An error item is a warning.
                self.model_answered()
                if item["type"] in _TOOLS:
                    self.tool_started(item["id"])
                    if event["type"] == "item.completed":
                        self.tool_ended(item["id"])
                return self._item(item)
        return None

    def _item(self, item: Json) -> str | None:
        match item:
            case {"type": "agent_message", "text": str(text)}:
                self.text = text or self.text
                return text
            case {"type": "command_execution", "status": "in_progress", "command": str(command)}:
                return f"Bash: {unwrapped(command)}"
            case {"type": "file_change", "changes": changes}:
                return f"Edit: {', '.join(Path(change['path']).name for change in changes)}"
            case {"type": "web_search", "query": query}:
                return f"WebSearch: {query}"
            case {"type": "mcp_tool_call", "tool": str(tool)}:
                return tool
        return None
