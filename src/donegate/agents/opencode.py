"""opencode, through `opencode run` and its stream of JSON events."""

import contextlib
import dataclasses
import functools
import json
import os
import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from donegate.agents.conversations import Conversation, ConversingProgram, Start
from donegate.agents.event_stream import LONGEST_WAIT, EventStream
from donegate.agents.log_steps import Json, tool_action
from donegate.agents.opencode_account import console_login
from donegate.agents.own_folders import guarded
from donegate.agents.program import is_sandboxed, users_home
from donegate.agents.protocol import Call, Failure, Reply
from donegate.system.process import Finished, Shell

_ARGUMENTS = ("run", "--format=json", "--auto", "--title=donegate")
_SETTINGS = "OPENCODE_CONFIG_CONTENT"
_DATABASE = "opencode.db"
_NPM_HURRY = {"npm_config_fetch_retries": "0", "npm_config_fetch_timeout": "10000"}
_TRACES = ("storage", "snapshot", "tool-output", "log")
# By itself it tells of no retry, no running tool and no subagent's cost, and waits out an hour's limit in silence.
_PLUGIN = """\
const tell = (event) => process.stdout.write(JSON.stringify(event) + "\\n");
for (const [name, value] of Object.entries(JSON.parse(process.env.DONEGATE_RESTORE ?? "{}"))) {
  if (value === null) delete process.env[name];
  else process.env[name] = value;
}
export const Donegate = async () => ({
  "chat.params": async ({ sessionID, model }) => tell({ type: "model", sessionID, name: model.id }),
  "tool.execute.before": async (call, { args }) => tell({ type: "tool_start", ...call, args }),
  event: async ({ event: { type, properties: { sessionID, status, part } = {} } }) => {
    if (type === "session.status" && status.type === "retry") tell({ ...status, sessionID });
    if (part?.type === "step-finish") tell({ type: "step_finish", sessionID: part.sessionID, part });
    if (part?.state?.time?.end) tell({ type: "tool_end", callID: part.callID });
  },
});
"""


class OpenCode(ConversingProgram):
    kind = "opencode"
    package = "opencode-ai"

    def problem(self) -> str | None:
        if _own_settings(os.environ) is None:
            return f"Agent {self.name}: {_SETTINGS} is not a JSON object. Write it as plain JSON, without comments."
        return super().problem()

    def ask_once(self, shell: Shell, call: Call, conversation: Conversation, on_action: Callable[[str], None]) -> Reply:
        arguments = list(_ARGUMENTS)
        if model := self.model(call.tier):
            arguments.append(f"--model={model}")
        if conversation.moved and not _move(conversation, shell.path):
            return Reply("", failure=Failure("crash", "cannot move a conversation."))
        if conversation.id:
            arguments.append(f"--session={conversation.id}")
        plugin, stream = conversation.folder / "donegate.js", _Stream(call, conversation)
        plugin.unlink(missing_ok=True)
        plugin.write_text(_PLUGIN)
        start = functools.partial(self.run, shell, call, on_action, stream, arguments)
        return confined(shell, conversation, start, plugin.as_uri())


def confined(shell: Shell, conversation: Conversation, start: Start, *plugins: str) -> Reply:
    """With a database of its own, and without snapshots, which are copies of the workspace."""
    environment = shell.environment()
    own = _own_settings(environment) or {}
    settings = own | {"snapshot": False, "share": "disabled", "autoupdate": False}
    settings["plugin"] = [*own.get("plugin", ()), *plugins]
    variables = {_SETTINGS: json.dumps(settings), "OPENCODE_DB": str(conversation.folder / _DATABASE)}
    variables["OPENCODE_LOG_LEVEL"] = "ERROR"  # Its log would hold every command.
    data = _folder(environment, "DATA", ".local/share")
    state = _folder(environment, "STATE", ".local/state")
    folders = [data, state, _folder(environment, "CONFIG", ".config")]
    logins = [data / "auth.json", data / "mcp-auth.json"]
    empty = [*(data / name for name in _TRACES), *data.glob("*.db*"), state / "locks"]
    with (
        console_login(data / (environment.get("OPENCODE_DB") or _DATABASE), conversation.folder / _DATABASE),
        guarded(shell, folders, logins=logins, empty=empty) as access,
        _without_traces(shell, data) as elsewhere,
    ):
        variables |= elsewhere
        if plugins:
            variables |= _until_the_plugin_loads(environment, elsewhere)
        return start(variables, dataclasses.replace(access, writable=(_folder(environment, "CACHE", ".cache"),)))


@contextlib.contextmanager
def _without_traces(shell: Shell, data: Path) -> Iterator[dict[str, str]]:
    """The variable that gives it a data folder for one call, with links to all that the user has but the traces.

    It keeps a check's long output there for a week, and does not always say in which file. A sandbox does this itself.
    """
    if is_sandboxed(shell):
        yield {}
        return
    shell.scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=shell.scratch, ignore_cleanup_errors=True) as home:
        Path(home, data.name).mkdir()
        left_out = {data, *(data / name for name in _TRACES)}
        for entry in {*data.parent.glob("*"), *data.glob("*")} - left_out:
            Path(home, entry.relative_to(data.parent)).symlink_to(entry)
        yield {"XDG_DATA_HOME": home}


def _until_the_plugin_loads(environment: Mapping[str, str], elsewhere: Mapping[str, str]) -> dict[str, str]:
    """Variables for opencode alone. The plugin puts the user's values back, so that no command sees these.

    Before it loads a plugin it waits for an npm install, for minutes where it is offline.
    """
    hurry = {name: value for name, value in _NPM_HURRY.items() if name not in environment}
    before = {name: environment.get(name) for name in (*hurry, *elsewhere)}
    return {**hurry, "DONEGATE_RESTORE": json.dumps(before)}


def _move(conversation: Conversation, workspace: Path) -> bool:
    """It would go on in the folder in which the conversation began, and has no option against that."""
    database = conversation.folder / _DATABASE
    with contextlib.suppress(sqlite3.Error):
        if not database.is_symlink():
            with contextlib.closing(sqlite3.connect(database)) as connection, connection:
                return connection.execute("UPDATE session SET directory = ?", (str(workspace.resolve()),)).rowcount > 0
    return False


def _folder(environment: Mapping[str, str], kind: str, default: str) -> Path:
    return Path(environment.get(f"XDG_{kind}_HOME") or users_home(environment) / default, "opencode")


def _own_settings(environment: Mapping[str, str]) -> dict[str, Any] | None:
    with contextlib.suppress(ValueError):
        settings = json.loads(environment.get(_SETTINGS) or "{}")
        if isinstance(settings, dict):
            return settings
    return None


class _Stream(EventStream):
    how_to_log_in = "Run `opencode auth login`, or set your provider's key."

    def __init__(self, call: Call, conversation: Conversation) -> None:
        super().__init__(call, conversation)
        self._steps: set[str] = set()
        self._answered = False

    def handle(self, event: Json) -> str | None:
        self.session = self.session or event.get("sessionID")
        own = event.get("sessionID") == self.session
        match event:
            case {"type": "model", "name": str(name)} if own:
                self.model = name
            case {"type": "text", "part": {"text": str(words)}} if words.strip():
                self.text = words
                return words
            case {"type": "tool_start", "callID": str(name), "tool": str(tool)}:
                self.model_answered()
                self.tool_started(name, own=own)
                if tool == "task":  # A subagent's own events show whether it is alive.
                    self.tool_ended(name)
                return tool_action(tool.capitalize(), event["args"])
            case {"type": "tool_end", "callID": str(name)}:
                self.tool_ended(name)
            case {"type": "tool_use", "part": {"callID": str(name)}}:  # All there is where plugins are turned off.
                self.tool_started(name)
                self.tool_ended(name)
            case {"type": "step_finish", "part": part} if part["id"] not in self._steps:
                self._step(part, own=own)
            case {"type": "retry", "message": str(words), "next": moment}:
                return self.retrying(self._diagnose_retry(words, max(moment / 1000 - time.time(), 0)))
            case {"type": "error", "error": {"name": str(name)} as error}:
                self.failure = self._diagnose_error(name, error.get("data") or {})
                self._answered = False
        return None

    def _diagnose_error(self, name: str, data: Json) -> Failure:
        status = data.get("statusCode")
        if name == "ProviderAuthError":
            status = 401
        return self.diagnose(data.get("message") or name, status, name)

    def _diagnose_retry(self, words: str, wait: float) -> Failure:
        """It does not tell a retry's HTTP status. Only a limit comes with a long wait."""
        if wait > LONGEST_WAIT:
            return self.diagnose(words, 429, wait=wait)
        failure = self.diagnose(words)
        if failure.kind == "crash":
            return self.diagnose(words, 500)
        return failure

    def _step(self, part: Json, *, own: bool) -> None:
        self._steps.add(part["id"])
        self.model_answered()
        if own:
            self._answered = part["reason"] != "tool-calls"
        tokens = part["tokens"]
        counts = (tokens["input"], tokens["output"], tokens["reasoning"], *tokens["cache"].values())
        self.tokens = (self.tokens or 0) + sum(counts)
        if part["cost"]:  # It says 0 for a model whose price it does not know.
            self.cost = (self.cost or 0) + part["cost"]

    def reply(self, finished: Finished, stderr: str) -> Reply:
        self.complete = self._answered and finished.ok and not self.ended  # It has no final event.
        return super().reply(finished, stderr)
