"""Gemini CLI, through its stream of JSON events."""

import contextlib
import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from donegate.agents.conversations import Conversation, ConversingProgram, Start
from donegate.agents.event_stream import EventStream
from donegate.agents.linked_home import linked_home
from donegate.agents.log_steps import Json, tool_action
from donegate.agents.own_folders import can_start_own_sandbox
from donegate.agents.program import users_home
from donegate.agents.protocol import Call, Failure, Reply
from donegate.core.secret_values import settings_in
from donegate.system import disk
from donegate.system.process import LINE_BYTES, Access, Finished, Shell

_ARGUMENTS = ("--output-format=stream-json", "--approval-mode=yolo", "--skip-trust")
_TRACES = ("tmp", "history", "projects.json")
_LOGINS = ("oauth_creds.json", "google_accounts.json", "mcp-oauth-tokens.json")
_HOW_TO_LOG_IN = (
    "Set GEMINI_API_KEY, in your environment or in .gemini/.env, "
    "or run `gemini` and sign in with an organisation's account."
)
_LOGIN_VARIABLES = ("GEMINI_API_", "GOOGLE_")
# Without one of these in a variable's name, an .env file or its settings, it has no way to log in.
_LOGIN_CHOICE = re.compile(
    r"selected(?:Auth)?Type|GEMINI_API_KEY|GOOGLE_GENAI_USE_|GOOGLE_GEMINI_BASE_URL|COMPUTE_ADC|CLOUD_SHELL"
    r"|GEMINI_CLI_SYSTEM_"
)
_SYSTEM_FOLDERS = (Path("/etc/gemini-cli"), Path("/Library/Application Support/GeminiCli"))
_NO_LOGIN = 41  # Its exit code.
_RETRY = re.compile(r"Attempt \d+ failed with status (\d{3})\. Retrying")
_LAST_ERROR = "Error when talking to Gemini API"
_STATUS = re.compile(r"\s+(?:status|code): (\d{3}),?")


class Gemini(ConversingProgram):
    kind = "gemini"
    package = "@google/gemini-cli"

    def model(self, tier: str) -> str:
        if named := super().model(tier) or os.environ.get("GEMINI_MODEL"):
            return named
        if tier == "fast":
            return "flash"
        return "pro"

    def problem(self) -> str | None:
        if problem := super().problem():
            return problem
        if not self.config.command and not _may_have_login(self.root):
            return f"Agent {self.name} is not logged in. {_HOW_TO_LOG_IN}"
        return None

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        arguments = [*_ARGUMENTS, f"--model={self.model(call.tier)}"]
        if conversation.id:  # Unlike --resume, this works in another folder too.
            arguments.append(f"--session-file={_transcript(conversation, conversation.id)}")
        stream, login = _Stream(call, conversation), _projects_login(self.root, shell.environment())

        def start(variables: Mapping[str, str], access: Access) -> Reply:
            return self.run(shell, call, on_action, stream, arguments, {**login, **variables}, access)

        return confined(shell, conversation, start)


def _projects_login(root: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """From the checkout's `.gemini/.env`, which git ignores, so no workspace has it. The environment comes first.

    A key in the project's `.env` is its application's, and is not spent on agents.
    """
    stated = settings_in(disk.read_text(root / ".gemini/.env"))
    return {name: value for name, value in stated if name.startswith(_LOGIN_VARIABLES) and name not in environment}


def _may_have_login(root: Path) -> bool:
    """It has no command that tells."""
    home = _home(os.environ)
    files = [home / ".env", home / ".gemini/.env", home / ".gemini/settings.json", root / ".gemini/settings.json"]
    for folder in _SYSTEM_FOLDERS:
        files += folder.glob("*.json")
    variables = {**_projects_login(root, os.environ), **os.environ}
    names = [name for name, value in variables.items() if value]
    return any(map(_LOGIN_CHOICE.search, [*names, *map(disk.read_text, files)]))


def confined(shell: Shell, conversation: Conversation, start: Start) -> Reply:
    """It always writes a transcript, so it gets a home in the conversation's folder, with links to the user's files."""
    real, own = _home(shell.environment()), conversation.folder
    for entry in list(own.iterdir()):  # A resumed conversation keeps nothing that the agent has put there.
        if entry.name != ".gemini":
            disk.remove(entry)
    for entry in (real / ".env", real / ".agents"):
        if entry.exists():
            (own / entry.name).symlink_to(entry)
    # Without the relaunch there is one process, which hears an interrupt.
    variables = {"GEMINI_CLI_HOME": str(own), "GEMINI_CLI_NO_RELAUNCH": "1"}
    if not can_start_own_sandbox(shell):
        variables["GEMINI_SANDBOX"] = "false"
    copied = ("GEMINI.md",)  # A memory saved there would carry the checks to the builder.
    with linked_home(shell, real / ".gemini", own / ".gemini", traces=_TRACES, logins=_LOGINS, copied=copied) as access:
        return start(variables, access)


def _home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("GEMINI_CLI_HOME") or users_home(environment))


def _transcript(conversation: Conversation, session: str) -> Path:
    found = (path for path in conversation.folder.glob(".gemini/tmp/*/chats/*") if path.stem.endswith(session[:8]))
    return next(found, conversation.folder / "gone")


def _answers(transcript: Path) -> tuple[int, str]:
    """The tokens of all the model's messages, and the last one's text. A message is written again as it changes."""
    tokens, text = dict[str, int](), ""
    with contextlib.suppress(OSError), transcript.open("rb") as file:
        while line := file.readline(LINE_BYTES):
            with contextlib.suppress(ValueError, LookupError, TypeError):
                if (message := json.loads(line))["type"] == "gemini":
                    text = message["content"]
                    if not isinstance(text, str):
                        text = ""
                    tokens[message["id"]] = int(message["tokens"]["total"])
    return sum(tokens.values()), text


class _Stream(EventStream):
    how_to_log_in = _HOW_TO_LOG_IN

    def __init__(self, call: Call, conversation: Conversation) -> None:
        super().__init__(call, conversation)
        self._error = ""
        self._gave_up = ""
        self._status: int | None = None

    def handle(self, event: Json) -> str | None:
        match event:
            case {"type": "init"}:
                self.session = event.get("session_id")
            case {"type": "message", "role": "assistant", "content": str(words)}:
                self.say(words)
            case {"type": "tool_use", "tool_id": str(name), "tool_name": str(tool)}:
                self.model_answered()
                self.tool_started(name)
                return tool_action(tool, event.get("parameters") or {})
            case {"type": "tool_result", "tool_id": str(name)}:
                self.tool_ended(name)
            case {"type": "error", "severity": "error", "message": str(words)}:
                self._error = words
            case {"type": "result", "status": status}:
                self.complete = status == "success"
                self._error = event.get("error", {}).get("message") or self._error
                self.tokens = event["stats"]["total_tokens"] or None
                models = event["stats"]["models"]
                self.model = max(models, key=lambda name: models[name]["total_tokens"], default=None)
        return None

    def read_stderr(self, line: str) -> None:
        """Its events tell of no retry, and of no error's HTTP status."""
        if retry := _RETRY.match(line):
            self.retrying(self._diagnose(f"status {retry[1]}", int(retry[1])))
        elif line.startswith(_LAST_ERROR):
            self._gave_up, self._status = line.partition(".json ")[2] or line, None
        elif self._gave_up and (status := _STATUS.fullmatch(line)):
            self._status = int(status[1])

    def reply(self, finished: Finished, stderr: str) -> Reply:
        if self.session and not self.complete:
            # Interrupted, it counts no tokens. And it exits without waiting until its last events have been read.
            tokens, text = _answers(_transcript(self.conversation, self.session))
            self.tokens = self.tokens or max(tokens - self.conversation.tokens, 0) or None
            if text and finished.ok and not (self.ended or self._error):
                self.text, self.complete = text, True
        if (error := self._error or self._gave_up) and not self.ended:
            words = error.partition("]\n")[0].removeprefix("[API Error: ").removesuffix("]")
            self.failure = self._diagnose(words, self._status)
        elif finished.exit_code == _NO_LOGIN:
            self.failure = self.diagnose(stderr[-300:], 401)
        return super().reply(finished, stderr)

    def _diagnose(self, words: str, status: int | None) -> Failure:
        if status == 429:  # Google's speaks of billing even where the limit is one of a minute.
            return self.diagnose(words, status, "rate_limit")
        return self.diagnose(words, status)
