"""Finding an agent's program and running it once: the part that every kind shares."""

import contextlib
import dataclasses
import os
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from msgspec.structs import replace

from donegate.agents.logins import own_login
from donegate.agents.protocol import Billing, Call, Failure, Reply
from donegate.agents.readable_log import ReadableLog, events_file
from donegate.agents.silence import Silence
from donegate.agents.tail import Tail
from donegate.config import FILE_NAME, AgentConfig
from donegate.core.secrets import Secrets
from donegate.system import process
from donegate.system.process import Access, Finished, Output, Shell, known_secrets
from donegate.system.text import one_line, plain

REPLY_KEPT = 2**20  # Of the end of an agent's last words.
_STDERR_KEPT = 16_000
_ACTIONS_IN_FULL = 1000  # Past this it is a flood, of which a few lines a second are shown.


class Stream(Protocol):
    """Makes a reply out of one kind's stdout."""

    ended: Failure | None  # Set when running on would be of no use.
    busy: bool | None  # Whether a tool is running. None where the output does not tell.

    def read(self, line: str) -> str | None:
        """Take in one line. Returns what the agent is doing, if the line tells."""

    def read_stderr(self, line: str) -> None: ...

    def reply(self, finished: Finished, stderr: str) -> Reply: ...


@dataclass(frozen=True)
class Program(ABC):
    """The base of every kind of agent."""

    kind: ClassVar[str]
    package: ClassVar[str] = ""  # On npm.
    prints_events: ClassVar[bool] = True  # Otherwise its output is its log.

    name: str
    config: AgentConfig
    root: Path
    writable: tuple[Path, ...] = ()  # What the user lets agents write besides their workspace.

    @property
    def argv(self) -> tuple[str, ...]:
        return self.config.command or (self.config.kind,)

    def model(self, tier: str) -> str | None:
        if tier == "fast" and self.config.fast:
            return self.config.fast
        return self.config.standard or None

    @abstractmethod
    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply: ...

    def locate(self) -> Path | None:
        """Look on the user's own PATH. A workspace's starts with the project's environment, which may shadow it."""
        word = os.path.expanduser(self.argv[0])
        if "/" in word:
            word = str(self.root / word)
        found = shutil.which(word)
        if not found:
            return None
        return Path(found).absolute()

    def problem(self) -> str | None:
        """Say why it cannot start, if it cannot."""
        word, path = one_line(self.argv[0]), self.locate()
        if path is None:
            return f"Agent {self.name}: {self._why_not_found(word)}"
        interpreter = _interpreter(path)
        if interpreter and not shutil.which(interpreter):
            return f"Agent {self.name}: {word} needs {one_line(interpreter)}, which is missing. Install that."
        return None

    def billing(self) -> Billing | None:
        return None

    def _why_not_found(self, word: str) -> str:
        fix = f"Install it with `npm install -g {self.package}`."
        if self.config.command:
            fix = self.fix_command()
        if "/" not in word:
            return f"{word} is not on PATH. {fix}"
        if os.path.isfile(self.root / word):
            return f"{word} is not executable. Run `chmod +x` on it."
        return f"{word} does not exist. {fix}"

    def fix_command(self) -> str:
        return f"Correct `command` under [agents.{self.name}] in {FILE_NAME}."

    def query(self, *arguments: str, without: Collection[str] = ()) -> str:
        """What the stock CLI prints for a question about itself. Empty for a wrapper, which may bring its own login."""
        path = self.locate()
        if self.config.command or path is None or Path(_interpreter(path) or "node").name != "node":
            return ""
        environment = {name: value for name, value in process.user_environment().items() if name not in without}
        with tempfile.TemporaryDirectory() as folder:
            return process.run([str(path), *arguments], Path(folder), environment, 10).output

    def command(self, shell: Shell) -> list[str]:
        """The configured command, as it must be spelled in that workspace."""
        first, *rest = (self._reachable(word, shell) for word in self.argv)
        if "/" not in self.argv[0]:
            first = str(self.locate() or self.argv[0])
        return [first, *rest]

    def _reachable(self, word: str, shell: Shell) -> str:
        if word.startswith("~/"):
            return os.path.expanduser(word)
        if os.path.isfile(self.root / word) and not os.path.exists(shell.path / word):
            return os.path.abspath(self.root / word)
        return word

    def run(
        self,
        shell: Shell,
        call: Call,
        on_action: Callable[[str], None],
        stream: Stream,
        arguments: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
        access: Access | None = None,
        launcher: Sequence[str] = (),
    ) -> Reply:
        model = self.model(call.tier)
        variables = {"DONEGATE_ROLE": call.role, "DONEGATE_TASK": call.task, "DONEGATE_TIER": call.tier}
        variables |= {"DONEGATE_MODEL": model or "", **(env or {})}
        environment = shell.environment()
        login = own_login(self.kind, self.argv, model or "", environment)
        access = dataclasses.replace(access or Access(), readable=login)
        secrets = known_secrets({**environment, **variables})
        # The shell is named after the program's real path, since a sandbox shows of /tmp only what is named.
        shell_in_front = ("/bin/sh", "-c", 'exec "$@"', os.path.realpath(self.locate() or "sh"))
        with self._logs(call.log, secrets, shell) as (as_printed, steps):
            watcher = _Watcher(stream, steps, call.silence, lambda line: on_action(one_line(secrets.mask(line), 100)))
            finished = shell.run(
                [*shell_in_front, *launcher, *self.command(shell), *arguments],
                timeout=call.timeout,
                env=variables,
                access=access,
                stdin=call.prompt,
                log=as_printed,
                on_line=watcher.on_stdout,
                on_stderr=watcher.on_stderr,
                watch=watcher.watch,
            )
        reply = stream.reply(finished, secrets.mask(watcher.stderr.text()).strip())
        if steps:
            reply = replace(reply, denied=tuple(steps.denied))
        if failure := reply.failure:
            failure = replace(failure, message=plain(secrets.mask(f"{self.name} {failure.message}")))
        return replace(reply, text=secrets.mask(reply.text), model=reply.model or model, failure=failure)

    @contextlib.contextmanager
    def _logs(self, log: Path, secrets: Secrets, shell: Shell) -> Iterator[tuple[Path, ReadableLog | None]]:
        """The file for its output as it is printed, and what makes steps of that for `log`."""
        if not self.prints_events:
            yield log, None
            return
        with contextlib.closing(Output(log, Secrets({}))) as output:  # The steps come masked.
            steps = ReadableLog(lambda text: output.add(text.encode(), 0), secrets, shell.path)
            with contextlib.closing(steps):
                yield events_file(log), steps


class _Watcher:
    """Feeds a running program's output to its stream, and says when to end the program."""

    def __init__(
        self, stream: Stream, steps: ReadableLog | None, silence_limit: float | None, show: Callable[[str], None]
    ) -> None:
        self.stderr = Tail(_STDERR_KEPT)
        self._stream, self._steps, self._show = stream, steps, show
        self._silence: Silence | None = None
        if silence_limit:
            self._silence = Silence(silence_limit, by_activity=stream.busy is None)
        self._shown, self._shown_at = 0, 0.0

    def on_stdout(self, line: str) -> bool:
        if self._silence:
            self._silence.note_life()
        if self._steps:
            self._steps.read(line)
        action = self._stream.read(line)
        if action and (self._shown < _ACTIONS_IN_FULL or time.monotonic() > self._shown_at + 0.2):
            self._shown, self._shown_at = self._shown + 1, time.monotonic()
            self._show(action)
        return self._stream.ended is not None

    def on_stderr(self, line: str) -> None:
        self.stderr.add(line)
        if self._steps:
            self._steps.read(line)
        self._stream.read_stderr(line)

    def watch(self, pid: int, printed: int) -> bool:
        stream, silence = self._stream, self._silence
        if silence and stream.busy:
            silence.note_life()
        elif silence and not stream.ended and silence.is_too_long(pid, printed):
            message = f"showed no sign of life for {silence.limit:g} s. Raise silence_timeout if it was at work."
            stream.ended = Failure("silent", message)
        return stream.ended is not None


def users_home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def is_sandboxed(shell: Shell) -> bool:
    return shell.environment().get("DONEGATE_SANDBOX") == "1"


def _interpreter(path: Path) -> str | None:
    """The program that a script's first line names."""
    try:
        with path.open("rb") as file:
            first = file.readline(256)
    except OSError:
        return None
    words = os.fsdecode(first[2:]).replace("\0", "").split()
    if not first.startswith(b"#!") or not words:
        return None
    match words:
        case [env, program] if env.endswith("/env") and not program.startswith("-"):
            return program
    return words[0]
