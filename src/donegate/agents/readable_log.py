"""An agent's log as a person reads it: what it said, ran, edited and was denied."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from donegate.agents.log_steps import Began, Ended, Json, Said, Step, Trouble, steps_in, tool_action
from donegate.core.secrets import Secrets
from donegate.system.text import one_line, plain

_REMOVED = ("old_string", "oldString", "old_str", "oldText")
_ADDED = ("new_string", "newString", "new_str", "newText", "content", "file_text")
_END_LINES = 10  # Of each end of a command, an edit or a tool's output.
_WIDEST = 500
_MESSAGE_HELD = 2**20  # Characters of a message that comes in pieces.
_CALLS_REMEMBERED = 1000
_DENIALS_KEPT = 10


def events_file(log: Path) -> Path:
    """Where the CLI's output is kept as it was printed."""
    return log.with_suffix(".events")


def readable(lines: Iterable[str]) -> str:
    """A stored log, which holds events if an earlier release wrote it. Other lines stay as they are."""
    written: list[str] = []
    log = ReadableLog(written.append, Secrets({}))
    for line in lines:
        log.read(line)
    log.close()
    return "".join(written)


class ReadableLog:
    """Takes a CLI's output line by line, in bounded memory.

    All but a step's first line is indented, so nothing that a model or a tool prints can pass for a step or an event.
    """

    def __init__(self, write: Callable[[str], None], secrets: Secrets, workspace: Path | None = None) -> None:
        self.denied: list[str] = []
        self._write, self._secrets, self._workspace = write, secrets, workspace
        self._pieces: list[str] = []
        self._held = 0
        self._calls: dict[str, str] = {}  # The latest, each in brief.
        self._denied_calls: set[str] = set()
        self._last_call = ""  # The one that was written last, if nothing has followed it.

    def read(self, line: str) -> None:
        steps = steps_in(line)
        if steps is None:
            self._last_call = ""
            self._write(self._clean(line) + "\n")
        for step in steps or ():
            self._take(step)

    def close(self) -> None:
        self._end_message()

    def _end_message(self) -> None:
        """Pieces are masked together, since a secret may lie across two."""
        text = self._clean("".join(self._pieces)).strip()
        self._pieces, self._held = [], 0
        if text:
            self._entry("●", text.split("\n"))

    def _take(self, step: Step) -> None:
        if not (isinstance(step, Said) and step.is_piece) or self._held > _MESSAGE_HELD:
            self._end_message()
        match step:
            case Said(text, is_piece):
                if text:
                    self._pieces.append(text)
                    self._held += len(text)
                if not is_piece:
                    self._end_message()
            case Trouble(text) if text:
                self._entry("!", self._excerpt(text))
            case Began(call) if call not in self._calls:
                self._began(step)
            case Ended(call) if call not in self._denied_calls:
                self._ended(step)

    def _began(self, step: Began) -> None:
        action = self._clean(tool_action(step.tool, step.arguments))
        if action == step.tool and step.arguments:  # A tool of an unknown kind, or a structured reply.
            action += f": {json.dumps(step.arguments, ensure_ascii=False, indent=1)}"
        if self._workspace:
            action = action.replace(f": {self._workspace}/", ": ", 1)
        lines = self._excerpt(action)
        self._calls[step.id] = one_line(" ".join(lines))
        if len(self._calls) > _CALLS_REMEMBERED:
            oldest = next(iter(self._calls))
            del self._calls[oldest]
            self._denied_calls.discard(oldest)
        self._entry("▸", [*lines, *self._edit(step.arguments, "-", _REMOVED), *self._edit(step.arguments, "+", _ADDED)])
        self._last_call = step.id

    def _edit(self, arguments: Json, sign: str, keys: Iterable[str]) -> list[str]:
        for key in keys:
            if isinstance(text := arguments.get(key), str):
                return [f"  {sign} {line}" for line in self._excerpt(text)]
        return []

    def _ended(self, step: Ended) -> None:
        output = [f"  {line}" for line in self._excerpt(step.output)]
        action = self._calls.get(step.id, "a tool call")
        if step.outcome == "denied":
            self._entry("✗", [f"Denied: {action}", *output])
            if ": " not in action and step.output:  # The CLI has not named the command, but may name the rule.
                action = one_line(self._clean(step.output))
            self._note_denial(step.id, action)
        elif step.outcome == "failed":
            self._entry("✗", [f"Failed: {action}", *output])
        elif output and step.id == self._last_call:
            self._write("".join(f"  {line}\n" for line in output))
        elif output:  # Calls ran side by side.
            self._entry("◂", [action, *output])

    def _note_denial(self, call: str, action: str) -> None:
        if call in self._calls:
            self._denied_calls.add(call)
        if action not in self.denied and len(self.denied) < _DENIALS_KEPT:
            self.denied.append(action)

    def _entry(self, mark: str, lines: list[str]) -> None:
        self._last_call = ""
        self._write(f"{mark} " + "\n  ".join(lines) + "\n")

    def _excerpt(self, text: str) -> list[str]:
        """Masked before it is cut, so that no part of a secret is left."""
        lines = self._clean(text).strip("\n").splitlines()
        left_out = len(lines) - 2 * _END_LINES
        if left_out > 1:
            lines[_END_LINES:-_END_LINES] = [f"[{left_out} lines left out]"]
        return [_cut(line) for line in lines]

    def _clean(self, text: str) -> str:
        return self._secrets.mask(plain(text))


def _cut(line: str) -> str:
    if len(line) > _WIDEST:
        return line[:_WIDEST] + "…"
    return line
