"""Codex, through `codex exec` and its stream of JSON events."""

import contextlib
import os
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

from donegate.agents.events import Event, EventStream
from donegate.agents.program import Program
from donegate.agents.protocol import Call, Reply
from donegate.process import Access, Shell
from donegate.sandbox import package_caches, why_unavailable

_HOW_TO_LOG_IN = "Run `codex login`, or set CODEX_API_KEY (for another provider: its own key)."
_ARGUMENTS = (
    *("exec", "--json", "--ephemeral", "--skip-git-repo-check"),
    *("-c", 'approval_policy="never"'),
    *("-c", "allow_login_shell=false"),  # A login shell resets PATH, and so drops the workspace's environment.
    *("-c", "features.hooks=false"),
    *("-c", "features.memories=false"),  # A memory would carry the checks to the builder.
)
# The folders in which one conversation could read about another.
_TRACES = ("sessions", "archived_sessions", "shell_snapshots", "memories", "log")
_NO_SANDBOX = "--dangerously-bypass-approvals-and-sandbox"
_OTHER_LOGIN = re.compile(r"provider|base_url|profile|API_KEY")


class Codex:
    kind = "codex"

    def __init__(self, program: Program) -> None:
        self.name = program.name
        self._program = program

    def problem(self) -> str | None:
        if problem := self._program.problem(install="npm install -g @openai/codex"):
            return problem
        if not _may_have_login(os.environ) and "Not logged in" in self._program.answer("login", "status"):
            return f"Agent {self.name} is not logged in. {_HOW_TO_LOG_IN}"
        # Where its sandbox cannot start, Codex fails every command, prints no event for that, and exits 0.
        if why_unavailable() and "bwrap: " in self._program.answer("sandbox", "--", "true"):
            return (
                f"Agent {self.name} cannot run commands: its sandbox does not start here. Allow user namespaces; or, "
                f'in a container of its own, set command = ["codex", "{_NO_SANDBOX}"] under [agents.{self.name}].'
            )
        return None

    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        arguments = [*_ARGUMENTS, *self._sandbox(shell)]
        if model := self._program.model(call.tier):
            arguments.append(f"--model={model}")
        home = _folder(shell.environment())
        access = Access(writable=(home,), private=tuple(home / name for name in _TRACES))
        return self._program.run(shell, call, on_action, _Stream(), arguments, access=access)

    def _sandbox(self, shell: Shell) -> list[str]:
        environment = shell.environment()
        if environment.get("DONEGATE_SANDBOX") == "1":
            return ["--sandbox", "danger-full-access"]  # Its own sandbox does not nest in donegate's.
        caches = list(package_caches(environment))
        for cache in caches:
            with contextlib.suppress(OSError):
                cache.mkdir(parents=True, exist_ok=True)  # From inside, its parent is read-only.
        tools = (Path(environment[name]) for name in ("VIRTUAL_ENV", "CARGO_TARGET_DIR") if environment.get(name))
        folders = (shell.scratch, shell.path / ".git", *self._program.writable, *tools, *caches)
        return [
            *("--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"),
            *(f"--add-dir={folder}" for folder in folders if folder.is_dir()),
        ]


def _folder(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("CODEX_HOME") or Path(environment.get("HOME") or Path.home(), ".codex"))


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

    def handle(self, event: Event) -> str | None:
        match event:
            case {"type": "error", "message": str(words)}:
                return self.setback(self.diagnose(words))
            case {"type": "turn.failed", "error": {"message": str(words)}}:
                self.failure = self.diagnose(words)
            case {"type": "turn.completed"}:
                self.complete = True
            case {"item": item} if item["type"] != "error":  # An error item is a warning.
                self.progress()
                return self._item(item)
        return None

    def _item(self, item: Event) -> str | None:
        match item:
            case {"type": "agent_message", "text": str(text)}:
                self.text = text or self.text
                return text
            case {"type": "command_execution", "status": "in_progress", "command": str(command)}:
                return f"Bash: {_unwrapped(command)}"
            case {"type": "file_change", "changes": changes}:
                return f"Edit: {', '.join(Path(change['path']).name for change in changes)}"
            case {"type": "web_search", "query": query}:
                return f"WebSearch: {query}"
            case {"type": "mcp_tool_call", "tool": str(tool)}:
                return tool
        return None


def _unwrapped(command: str) -> str:
    """The line inside `bash -c '…'`."""
    with contextlib.suppress(ValueError):
        _, flag, line = shlex.split(command)
        if flag in ("-c", "-lc"):
            return line
    return command
