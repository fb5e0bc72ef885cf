"""What an agent said and did, out of its CLI's JSON events.

An event is known by its shape, since a stored log does not say which agent wrote it.
"""

import contextlib
import json
import re
import shlex
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]
Outcome = Literal["done", "failed", "denied"]


class Said(NamedTuple):
    text: str
    is_piece: bool = False  # The message may go on in the next event, also inside a word.


class Began(NamedTuple):
    """A tool call. A CLI may tell of one several times."""

    id: str
    tool: str
    arguments: Json


class Ended(NamedTuple):
    id: str
    outcome: Outcome
    output: str = ""


class Trouble(NamedTuple):
    """An error or a warning of the CLI's own."""

    text: str


Step = Said | Began | Ended | Trouble

_SUBJECTS = (
    *("command", "file_path", "filePath", "notebook_path", "pattern", "path", "url", "query"),
    *("description", "skill", "title"),
)
_SHELLS = ("bash", "run_shell_command", "execute")
# How the CLIs begin the result of a call that they have refused, where no field says so.
_REFUSAL = re.compile(
    r"The user has specified a rule which prevents|The user rejected permission"  # opencode.
    r'|Tool execution (for "[^"]*" )?denied by policy'  # Gemini CLI over ACP.
    r'|This "[^"]*" invocation was denied by permission rules|Qwen Code requires permission to use'
)
_CODEX_REFUSAL = re.compile(r"\S+ ERROR codex_core::tools::router: .*?`(.+?)` rejected: (.*?)(?:\\\"\)\" \})?$")
_CODEX_OUTCOMES: dict[str, Outcome] = {"completed": "done", "failed": "failed", "declined": "denied"}
_ACP_CLIENT_KEYS = ({"session", "can_load"}, {"model"}, {"update"}, {"error"}, {"end"})


def steps_in(line: str) -> list[Step] | None:
    """None if the line is no event. One that tells a reader nothing has no steps."""
    if refusal := _CODEX_REFUSAL.match(line[:10_000]):  # It prints no event for this, only a line on stderr.
        return [Began(line, "Bash", {"command": unwrapped(refusal[1])}), Ended(line, "denied", refusal[2])]
    if not line.startswith("{"):
        return None
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        if line.startswith(('{"type"', '{"update"')):
            return [Trouble("An event was cut off.")]
        return None
    if "type" not in event and set(event) not in _ACP_CLIENT_KEYS:
        return None
    try:
        return [step for dialect in (_claude, _codex, _gemini, _opencode, _copilot, _acp) for step in dialect(event)]
    except (LookupError, TypeError, AttributeError, RecursionError):
        return [Trouble("An event has an unknown shape.")]


def tool_action(tool: str, arguments: Json) -> str:
    """A tool call in brief, such as `Bash: make test`."""
    if tool in _SHELLS:
        tool = "Bash"
    return next((f"{tool}: {arguments[key]}" for key in _SUBJECTS if arguments.get(key)), tool)


def unwrapped(command: str) -> str:
    """The line inside `bash -c '…'`."""
    with contextlib.suppress(ValueError):
        _, flag, line = shlex.split(command)
        if flag in ("-c", "-lc"):
            return line
    return command


def _claude(event: Json) -> Iterator[Step]:
    match event:
        case {"type": "assistant" | "user" as speaker, "message": {"content": list(blocks)}}:
            for block in blocks:
                match block:
                    case {"type": "text", "text": str(text)} if speaker == "assistant":
                        yield Said(text)
                    case {"type": "tool_use", "id": str(call), "input": dict(arguments)}:
                        yield Began(call, str(block.get("name", "Tool")), arguments)
                    case {"type": "tool_result", "tool_use_id": str(call)}:
                        yield _ended(call, _text(block.get("content")), has_failed=bool(block.get("is_error")))
        case {"type": "system", "subtype": "permission_denied", "tool_use_id": str(call)}:
            yield Ended(call, "denied", _text(event.get("message")))
        case {"type": "system", "subtype": "api_retry", "error": code}:
            yield Trouble(f"Retrying after {event.get('error_status') or 'a failed connection'} ({code})")
        case {"type": "result"}:
            for denial in event.get("permission_denials", ()):  # Older versions tell of them only here.
                yield Began(denial["tool_use_id"], denial["tool_name"], dict(denial["tool_input"]))
                yield Ended(denial["tool_use_id"], "denied")
            if event.get("is_error"):
                yield Trouble(_text(event.get("result") or event.get("errors")))


def _codex(event: Json) -> Iterator[Step]:
    match event:
        case {"type": "error", "message": str(text)} | {"item": {"type": "error", "message": str(text)}}:
            yield Trouble(text)
        case {"type": "turn.failed" | "result", "error": {"message": str(text)}}:
            yield Trouble(text)
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            yield Said(text)
        case {"type": "item.started" | "item.completed", "item": {"id": str(call)} as item}:
            match item:
                case {"type": "command_execution", "command": str(command)}:
                    yield Began(call, "Bash", {"command": unwrapped(command)})
                case {"type": "file_change", "changes": changes}:
                    yield Began(call, "Edit", {"path": ", ".join(change["path"] for change in changes)})
                case {"type": "web_search", "query": query}:
                    yield Began(call, "WebSearch", {"query": query})
                case {"type": "mcp_tool_call", "tool": str(tool)}:
                    yield Began(call, tool, dict(item.get("arguments") or {}))
                case _:
                    return
            if event["type"] == "item.completed":
                outcome = _CODEX_OUTCOMES.get(item.get("status", ""), "done")
                yield Ended(call, outcome, _text(item.get("aggregated_output")))


def _gemini(event: Json) -> Iterator[Step]:
    match event:
        case {"type": "message", "role": "assistant", "content": str(text)}:
            yield Said(text, is_piece=True)
        case {"type": "tool_use", "tool_id": str(call), "tool_name": str(tool)}:
            yield Began(call, tool, dict(event.get("parameters") or {}))
        case {"type": "tool_result", "tool_id": str(call), "error": {"type": "policy_violation"}}:
            yield Ended(call, "denied", _text(event["error"]))
        case {"type": "tool_result", "tool_id": str(call), "status": status}:
            yield _ended(call, _text(event.get("output") or event.get("error")), has_failed=status != "success")


def _opencode(event: Json) -> Iterator[Step]:
    match event:
        case {"type": "text", "part": {"text": str(text)}}:
            yield Said(text)
        case {"type": "tool_start", "callID": str(call), "tool": str(tool), "args": dict(arguments)}:
            yield Began(call, tool, arguments)
        case {"type": "tool_use", "part": {"callID": str(call), "tool": str(tool), "state": state}}:
            yield Began(call, tool, dict(state["input"]))
            has_failed = state["status"] == "error" or bool(state.get("metadata", {}).get("exit"))
            yield _ended(call, _text(state.get("output") or state.get("error")), has_failed=has_failed)
        case {"type": "retry", "message": str(text)}:
            yield Trouble(f"Retrying: {text}")
        case {"type": "error", "error": {"name": str(name)} as error}:
            yield Trouble(_text(error.get("data")) or name)


def _copilot(event: Json) -> Iterator[Step]:
    match event.get("type"), event.get("data"):
        case "assistant.message", {"content": str(text)}:
            yield Said(text)
        case "tool.execution_start", {"toolCallId": str(call), "toolName": str(tool), "arguments": arguments}:
            if not isinstance(arguments, dict):  # A patch is plain text.
                arguments = {"patch": arguments}
            yield Began(call, tool, arguments)
        case "tool.execution_complete", {"toolCallId": str(call), "error": {"code": "denied"} as error}:
            yield Ended(call, "denied", _text(error))
        case "tool.execution_complete", {"toolCallId": str(call)}:
            data = event["data"]
            has_failed = not data["success"] or bool(data.get("shellExecution", {}).get("exitCode"))
            yield _ended(call, _text(data.get("result") or data.get("error")), has_failed=has_failed)
        case "session.error" | "session.warning" | "session.info", {"message": str(text)}:
            yield Trouble(text)


def _acp(event: Json) -> Iterator[Step]:
    """As `acp_client.py` prints it."""
    match event:
        case {"update": {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}}:
            yield Said(text, is_piece=True)
        case {"update": {"toolCallId": str(call)} as update}:
            yield from _acp_tool(call, update)
        case {"error": {"code": _, "message": str(text), "data": data}}:
            yield Trouble(f"{text} {_text(data)}")
        case {"end": {"stopReason": reason}} if reason != "end_turn":
            yield Trouble(f"The turn ended early ({reason}).")


def _acp_tool(call: str, update: Json) -> Iterator[Step]:
    arguments = {}
    if isinstance(update.get("rawInput"), dict):
        arguments = update["rawInput"]
    for content in update.get("content") or ():
        if content.get("type") == "diff":
            arguments = {**content, **arguments}
    is_only_announced = update.get("rawInput") == {} and update.get("status") == "pending"
    if title := update.get("title"):
        arguments = {**arguments, "title": title}
    if arguments and not is_only_announced:
        yield Began(call, str(update.get("kind") or "tool"), arguments)
    match update:
        case {"status": "failed", "rawOutput": {"code": "denied"} as error}:
            yield Ended(call, "denied", _text(error))
        case {"status": "completed" | "failed" as status}:
            output = _text(update.get("content")) or _text(update.get("rawOutput"))
            yield _ended(call, output, has_failed=status == "failed")


def _ended(call: str, output: str, *, has_failed: bool) -> Ended:
    if not has_failed:
        return Ended(call, "done", output)
    if _REFUSAL.match(output):
        return Ended(call, "denied", output)
    return Ended(call, "failed", output)


def _text(content: object) -> str:
    match content:
        case str():
            return content
        case list():
            return "\n".join(filter(None, map(_text, content)))
        case {"text": inner} | {"content": inner} | {"message": inner} | {"details": inner}:
            return _text(inner)
    return ""
