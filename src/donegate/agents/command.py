"""Any program as an agent: the prompt on stdin, the reply on stdout."""

import os
import re
from collections.abc import Callable
from pathlib import PurePath

from donegate.agents.failures import unexplained
from donegate.agents.program import REPLY_KEPT, Program
from donegate.agents.protocol import Call, Failure, Reply
from donegate.agents.tail import Tail
from donegate.system.process import Finished, Shell
from donegate.system.text import one_line

_NOTE = re.compile(r"\s*(COST-USD|RETRY-AFTER):\s*\$?((?:\d{1,12}(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d\d?)?)\s*")
_INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl|php")
_SCRIPT = re.compile(r"[^-].*\.(?:py|[cm]?js|rb|pl|php)")


class CommandAgent(Program):
    kind = "command"
    prints_events = False

    def problem(self) -> str | None:
        return super().problem() or self._missing_script()

    def _missing_script(self) -> str | None:
        first, script, *_ = (*self.argv, "")
        is_script = _INTERPRETER.fullmatch(PurePath(first).name) and _SCRIPT.fullmatch(script)
        if is_script and not os.path.exists(self.root / os.path.expanduser(script)):
            return f"Agent {self.name}: {one_line(script)} does not exist. {self.fix_command()}"
        return None

    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply:
        return self.run(shell, call, on_action, _Stream())


class _Stream:
    def __init__(self) -> None:
        self.ended: Failure | None = None
        self.busy: bool | None = None
        self._text = Tail(REPLY_KEPT)
        self._notes: dict[str, float] = {}

    def read(self, line: str) -> str | None:
        if note := _NOTE.fullmatch(line):
            self._notes[note[1]] = float(note[2])
            return None
        self._text.add(line)
        return line.strip()

    def read_stderr(self, line: str) -> None:
        pass

    def reply(self, finished: Finished, stderr: str) -> Reply:
        failure = None
        if self.ended:
            failure = self.ended
        elif finished.exit_code == os.EX_TEMPFAIL and not finished.timed_out:
            failure = Failure("limit", "has reached a usage limit.", self._notes.get("RETRY-AFTER"))
        elif not finished.ok:
            failure = unexplained(finished, stderr or self._text.text().strip()[-500:])
        return Reply(self._text.text().strip(), self._notes.get("COST-USD"), None, failure)
