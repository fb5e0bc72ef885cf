"""Claude Code, through `claude -p`."""

import contextlib
import dataclasses
import functools
import inspect
import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from msgspec.structs import replace

from donegate.agents import claude_writes
from donegate.agents.claude_stream import HOW_TO_LOG_IN, REPLY_TOOL, ClaudeStream
from donegate.agents.conversations import Conversation, ConversingProgram, Start
from donegate.agents.log_steps import Json
from donegate.agents.login_copies import LoginCopy, kept_in_step, shared_folder
from donegate.agents.own_folders import can_start_own_sandbox, guarded
from donegate.agents.program import is_sandboxed, users_home
from donegate.agents.protocol import Billing, Call, Failure, Reply
from donegate.agents.replies import json_reply
from donegate.agents.restrictions import readable_rules
from donegate.core.restrictions import Restriction
from donegate.system.process import Shell

_ARGUMENTS = (
    *("-p", "--output-format", "stream-json", "--verbose"),
    *("--setting-sources", "user"),  # Otherwise the workspace's own hooks and MCP servers would run.
    # What it would ask about is denied, unless `claude_writes` answers. Under dontAsk no hook is asked, and skipping
    # permissions altogether would allow the user's MCP tools.
    *("--permission-mode", "acceptEdits"),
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
_USE_THE_REPLY_TOOL = f"Where you are asked to end with a JSON block, pass that object to {REPLY_TOOL} instead."
_STAND_IN = "sonnet"  # For Opus, which has a weekly limit of its own.
_SUBSCRIPTIONS = ("claude.ai", "oauth_token")  # As `claude auth status` names them.
_KEYCHAINS = "Library/Keychains"  # On macOS its login is there, and a renewed token has to be saved.
_LOGIN = ".credentials.json"
_LOGIN_FOLDER = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
_LOGIN_VARIABLES = ("ANTHROPIC_", "CLAUDE_CODE_USE_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_API_KEY")


class ClaudeCode(ConversingProgram):
    kind = "claude"
    package = "@anthropic-ai/claude-code"

    def model(self, tier: str) -> str:
        if named := self._users_model(tier):
            return named
        if tier == "fast":
            return "sonnet"
        return "opus"

    def _users_model(self, tier: str) -> str | None:
        """They have chosen it for its price, or it is the only one behind their gateway."""
        return super().model(tier) or os.environ.get("ANTHROPIC_MODEL") or _own_model()

    def problem(self) -> str | None:
        if problem := super().problem():
            return problem
        if not _may_have_login(os.environ) and self._login().get("loggedIn") is False:
            return f"Agent {self.name} is not logged in. {HOW_TO_LOG_IN}"
        return None

    def billing(self) -> Billing | None:
        keys = [name for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY") if os.environ.get(name)]
        login = self._login(without=keys)
        if login.get("authMethod") not in _SUBSCRIPTIONS or login.get("apiKeySource"):
            return None
        if keys:
            return Billing.key_over_subscription(self.name, " and ".join(keys))
        return Billing(
            f"{self.name} runs on your subscription. Its dollars are what the API would charge, "
            "and they count against [budget] all the same."
        )

    def _login(self, without: Collection[str] = ()) -> Json:
        """The one that it would use, were these variables not set. Empty if it does not say."""
        status = json_reply(self.query("auth", "status", without=without))
        if isinstance(status, dict):
            return status
        return {}

    def takes_schema(self) -> bool:
        return True

    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        """Where it was only donegate that chose Opus, the end of that model's allowance does not stop the work."""
        first = super().ask(shell, call, on_action)
        if not (first.failure and first.failure.is_of_one_model) or self._users_model(call.tier):
            return first
        on_action(f"Opus is at its limit, so {_STAND_IN} stands in")
        stand_in = dataclasses.replace(self, config=replace(self.config, standard=_STAND_IN))
        reply = stand_in.ask(shell, call, on_action)
        if _is_unusable(reply):
            return first
        if first.tokens:
            cost = (first.cost or 0) + (reply.cost or 0)
            return replace(reply, cost=cost, tokens=first.tokens + (reply.tokens or 0))
        return reply

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        arguments = [*_ARGUMENTS, f"--model={self.model(call.tier)}"]
        arguments += map(_denial, readable_rules(call.restrictions, "Claude Code"))
        if not any(word.startswith("--settings") for word in self.argv):  # Ours would replace those.
            arguments.append(f"--settings={json.dumps(_settings(shell))}")
        if call.max_usd and not any(word.startswith("--max-budget-usd") for word in self.argv):
            arguments.append(f"--max-budget-usd={call.max_usd}")
        if conversation.id:
            arguments.append(f"--resume={conversation.id}")
        elif not conversation.keep:
            arguments.append("--no-session-persistence")
        advice = []
        # Leaving out the project's settings leaves out its instructions too.
        if files := [name for name in _INSTRUCTIONS if (shell.path / name).exists()]:
            advice.append(f"Before you start, read this project's instructions: {', '.join(files)}.")
        if call.schema:
            arguments.append(f"--json-schema={json.dumps(call.schema)}")
            advice.append(_USE_THE_REPLY_TOOL)
        if advice:
            arguments += ["--append-system-prompt", "\n".join(advice)]
        stream = ClaudeStream(call, conversation)
        reply = confined(shell, conversation, functools.partial(self.run, shell, call, on_action, stream, arguments))
        # It does not tell why a renewal failed. But it drops a login whose renewal was refused.
        if stream.ended_on_401(reply) and self._login().get("authMethod") == "claude.ai":
            message = f"{self.name} cannot renew its login for now. If that lasts, run `claude auth login`."
            return replace(reply, failure=Failure("outage", message))
        return reply


def _is_unusable(reply: Reply) -> bool:
    """As is a model that the user's organisation has ruled out. That is no reason to end the run."""
    return reply.failure is not None and reply.failure.kind == "login" and not reply.tokens


def _settings(shell: Shell) -> Json:
    """They are laid over the user's."""
    # Isolated, since the workspace's environment is that of another Python.
    answer = shlex.join(
        [os.path.realpath(sys.executable), "-I", "-S", "-c", inspect.getsource(claude_writes), str(shell.path)]
    )
    settings: Json = {"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": answer}]}]}}
    if not can_start_own_sandbox(shell):
        settings["sandbox"] = {"enabled": False}
    return settings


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
    """The argument that upholds a rule of the project's.

    With `--settings`, a path such as `/secrets` would not start at the workspace, and the user's own would be replaced.
    """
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
