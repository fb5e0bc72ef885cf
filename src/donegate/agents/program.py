"""Finding an agent's program and running it once: the part that every kind shares."""

import contextlib
import os
import shutil
import tempfile
import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from msgspec.structs import replace

from donegate import process
from donegate.agents.logs import Log, Tail
from donegate.agents.protocol import Call, Failure, Reply
from donegate.agents.silence import Silence
from donegate.config import FILE_NAME, AgentConfig
from donegate.core.secrets import Secrets
from donegate.process import Access, Finished, Shell
from donegate.text import one_line, plain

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

    name: str
    config: AgentConfig
    root: Path
    writable: tuple[Path, ...] = ()  # What the user lets agents write besides their workspace.

    @property
    def argv(self) -> tuple[str, ...]:
        return self.config.command or (self.config.kind,)

    def model(self, tier: str) -> str | None:
        return (self.config.fast if tier == "fast" else None) or self.config.standard or None

    @abstractmethod
    def ask(self, shell: Shell, call: Call, on_action: Callable[[str], None]) -> Reply: ...

    def locate(self) -> Path | None:
        """On the user's own PATH: a workspace's starts with the project's environment, which may shadow it."""
        word = os.path.expanduser(self.argv[0])
        found = shutil.which(self.root / word if "/" in word else word)
        return Path(found).absolute() if found else None

    def problem(self) -> str | None:
        """Why it cannot start."""
        word, path = one_line(self.argv[0]), self.locate()
        if path is None:
            if "/" in word and os.path.isfile(self.root / word):
                return f"Agent {self.name}: {word} is not executable. Run `chmod +x` on it."
            where = "does not exist" if "/" in word else "is not on PATH"
            fix = self.fix_command() if self.config.command else f"Install it with `npm install -g {self.package}`."
            return f"Agent {self.name}: {word} {where}. {fix}"
        interpreter = _interpreter(path)
        if interpreter and not shutil.which(interpreter):
            return f"Agent {self.name}: {word} needs {one_line(interpreter)}, which is missing. Install that."
        return None

    def fix_command(self) -> str:
        return f"Correct `command` under [agents.{self.name}] in {FILE_NAME}."

    def query(self, *arguments: str) -> str:
        """What the stock CLI prints for a question about itself. Empty for a wrapper, which may bring its own login."""
        path = self.locate()
        if self.config.command or path is None or Path(_interpreter(path) or "node").name != "node":
            return ""
        with tempfile.TemporaryDirectory() as folder:
            return process.run([str(path), *arguments], Path(folder), process.user_environment(), 10).output

    def command(self, shell: Shell) -> list[str]:
        """The configured command, as it must be spelled in that workspace."""
        first, *rest = (self._reachable(word, shell) for word in self.argv)
        return [first if "/" in self.argv[0] else str(self.locate() or self.argv[0]), *rest]

    def _reachable(self, word: str, shell: Shell) -> str:
        if word.startswith("~/"):
            return os.path.expanduser(word)
        only_in_checkout = os.path.isfile(self.root / word) and not os.path.exists(shell.path / word)
        return os.path.abspath(self.root / word) if only_in_checkout else word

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
        secrets = Secrets(shell.environment())
        stderr = Tail(_STDERR_KEPT)
        silence = Silence(call.silence or call.timeout, by_activity=stream.busy is None)
        actions, shown_at = 0, 0.0

        def on_stdout(line: str) -> bool:
            nonlocal actions, shown_at
            log.add(line)
            if (action := stream.read(line)) and (actions < _ACTIONS_IN_FULL or time.monotonic() > shown_at + 0.2):
                actions, shown_at = actions + 1, time.monotonic()
                on_action(one_line(secrets.mask(action), 100))
            return stream.ended is not None

        def on_stderr(line: str) -> None:
            log.add(line)
            stderr.add(line)
            stream.read_stderr(line)
            if stream.busy is None:  # Beside events, stderr has only warnings, which a hung program prints too.
                silence.note_life()

        def watch(pid: int, printed: int) -> bool:
            if stream.busy:
                silence.note_life()
            elif call.silence and not stream.ended and silence.is_too_long(pid, printed):
                stream.ended = Failure(
                    "silent", f"showed no sign of life for {call.silence:g} s. Raise silence_timeout if it was at work."
                )
            return stream.ended is not None

        with contextlib.closing(Log(call.log, secrets)) as log, _named_pipe(shell, on_stderr) as pipe:
            # Through a pipe of its own, since a Shell hands back stderr only mixed with stdout.
            # The shell's name is the program's real path, since a sandbox shows of /tmp only what is named.
            real = os.path.realpath(self.locate() or "sh")
            argv = ["/bin/sh", "-c", 'exec 2>"$1" && shift && exec "$@"', real, pipe, *launcher]
            argv += [*self.command(shell), *arguments]
            finished = shell.run(
                argv,
                timeout=call.timeout,
                env=variables,
                stdin=call.prompt,
                on_line=on_stdout,
                access=access,
                watch=watch,
            )
        reply = stream.reply(finished, secrets.mask(stderr.text()).strip())
        if failure := reply.failure:
            failure = replace(failure, message=plain(secrets.mask(f"{self.name} {failure.message}")))
        return replace(reply, text=secrets.mask(reply.text), model=reply.model or model, failure=failure)


@contextlib.contextmanager
def _named_pipe(shell: Shell, on_line: Callable[[str], None]) -> Iterator[str]:
    def follow() -> None:
        with open(reading, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(process.KEPT_BYTES):
                on_line(line.removesuffix("\n"))

    shell.scratch.mkdir(parents=True, exist_ok=True)
    path = shell.scratch / f"stderr-{uuid.uuid4().hex}"
    os.mkfifo(path, 0o600)
    try:
        reading = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        os.set_blocking(reading, True)
        follower = threading.Thread(target=follow, daemon=True)
        with open(path, "wb"):  # Without a writer, the follower would see the end before the program starts.
            follower.start()
            yield str(path)
        follower.join(5)
    finally:
        with contextlib.suppress(OSError):
            path.unlink()


def users_home(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def is_sandboxed(shell: Shell) -> bool:
    return shell.environment().get("DONEGATE_SANDBOX") == "1"


def _interpreter(path: Path) -> str | None:
    """The program that a script's first line names."""
    with contextlib.suppress(OSError), path.open("rb") as file:
        first = file.readline(256)
        if first.startswith(b"#!") and (words := os.fsdecode(first[2:]).replace("\0", "").split()):
            by_env = words[0].endswith("/env") and len(words) == 2 and not words[1].startswith("-")
            return words[1] if by_env else words[0]
    return None
