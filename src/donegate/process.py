"""Running a command with bounded memory, and leaving nothing of it behind.

A process group misses a child that starts its own session, and a walk of the tree misses one whose parent has
exited. So every command also carries a mark in its environment, which all its descendants inherit. The same mark
finds the orphans of a runner that was killed.
"""

import contextlib
import os
import selectors
import signal
import subprocess
import tempfile
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import psutil

KEPT_BYTES = 512 * 1024  # Of each end of the output, in memory.
LINE_BYTES = 8 * 1024 * 1024
LOG_BYTES = 32 * 1024 * 1024
_GRACE_SECONDS = 2.0
_MARK = "DONEGATE_MARK_"
_SPARED = "spared"
# Variables by which git is pointed at one repository. A hook that calls donegate has them set.
_GIT_LOCATIONS = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "PREFIX", "NAMESPACE", "GRAFT_FILE", "SHALLOW_FILE"),
        *("OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES", "QUARANTINE_PATH"),
    )
)

LineReader = Callable[[str], bool | None]
"""Gets each line of stdout, without its line end. Returning True ends the command."""

_owner = uuid.uuid4().hex[:12]


@dataclass(frozen=True)
class Finished:
    exit_code: int
    output: str  # stdout and stderr; only the two ends of a long one.
    seconds: float
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out


@dataclass(frozen=True)
class Access:
    """What one command needs from a sandbox besides its workspace."""

    writable: tuple[Path, ...] = ()
    private: tuple[Path, ...] = ()  # Folders that it sees empty and writable; what it puts there is discarded.


class Shell(Protocol):
    """A place to run commands."""

    @property
    def path(self) -> Path:
        """The folder in which commands start."""

    @property
    def scratch(self) -> Path:
        """A folder outside `path` that both donegate and the commands can write, under the same name."""

    def environment(self) -> dict[str, str]:
        """The variables that commands get."""

    def run(
        self,
        command: str | Sequence[str],
        *,
        timeout: float,
        env: Mapping[str, str] | None = None,
        stdin: str = "",
        log: Path | None = None,
        on_line: LineReader | None = None,
        merge_stderr: bool = True,
        access: Access | None = None,
    ) -> Finished:
        """Run a shell line or an argument list, with `env` laid over `environment()`."""


@dataclass(frozen=True)
class Folder:
    """The plainest Shell: a folder as it is, with no sandbox."""

    path: Path
    scratch: Path
    variables: Mapping[str, str] = field(default_factory=lambda: user_environment())

    def environment(self) -> dict[str, str]:
        return dict(self.variables)

    def run(
        self,
        command: str | Sequence[str],
        *,
        timeout: float,
        env: Mapping[str, str] | None = None,
        stdin: str = "",
        log: Path | None = None,
        on_line: LineReader | None = None,
        merge_stderr: bool = True,
        access: Access | None = None,
    ) -> Finished:
        variables = {**self.variables, **(env or {}), "PWD": str(self.path)}
        return run(arguments(command), self.path, variables, timeout, stdin, log, on_line, merge_stderr)


def arguments(command: str | Sequence[str]) -> list[str]:
    return ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)


def user_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _GIT_LOCATIONS}


def spared_mark() -> dict[str, str]:
    """The mark for a short command that is better left to finish when its runner dies, as git is."""
    return {_MARK + _owner: _SPARED}


def take_over(owner: str) -> None:
    """Mark further commands as `owner`'s, and end what an earlier holder of that name left running."""
    global _owner
    _owner = owner
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and any(_is_git(p) for p in _marked(lambda mark: mark == _SPARED)):
        time.sleep(0.05)
    _end(lambda: _marked(lambda mark: mark != _SPARED))


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: str = "",
    log: Path | None = None,
    on_line: LineReader | None = None,
    merge_stderr: bool = True,
) -> Finished:
    """Run a command to its end. Unless `merge_stderr`, `on_line` gets stdout alone."""
    started, mark = time.monotonic(), uuid.uuid4().hex
    with tempfile.TemporaryFile() as source, contextlib.closing(_Output(log, on_line)) as output:
        # A file, not a pipe: a command that never reads its input cannot block the runner.
        source.write(stdin.encode(errors="replace"))
        source.seek(0)
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, _MARK + _owner: mark},
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Finished(127, f"{argv[0]}: cannot start this command ({error})", 0.0)
        with child, selectors.DefaultSelector() as pipes:
            try:
                for pipe in filter(None, (child.stdout, child.stderr)):
                    pipes.register(pipe, selectors.EVENT_READ, pipe is child.stdout)
                timed_out = _follow(child, pipes, output, started + timeout)
            finally:
                _end_tree(child, mark)
            drained_by = time.monotonic() + _GRACE_SECONDS
            while time.monotonic() < drained_by and _read(pipes, output, 0):
                pass
        output.end_line()
        return Finished(child.returncode, output.text(), time.monotonic() - started, timed_out)


def _follow(
    child: "subprocess.Popen[bytes]", pipes: selectors.BaseSelector, output: "_Output", deadline: float
) -> bool:
    """Read until the command itself exits, whoever still holds its pipes. True if time ran out first."""
    while child.poll() is None and not output.stop:
        if time.monotonic() >= deadline:
            return True
        if pipes.get_map():
            _read(pipes, output, 0.05)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(0.05)
    return False


def _read(pipes: selectors.BaseSelector, output: "_Output", wait: float) -> bool:
    ready = pipes.select(wait) if pipes.get_map() else []
    for key, _ in ready:
        if chunk := os.read(key.fd, 1 << 16):
            output.add(chunk, is_stdout=key.data)
        else:
            pipes.unregister(key.fileobj)
    return bool(ready)


class _Output:
    """Keeps both ends of the output, writes a capped log, and cuts stdout into lines."""

    def __init__(self, log: Path | None, on_line: LineReader | None) -> None:
        self.stop = False
        self._on_line = on_line
        self._head, self._tail, self._line = bytearray(), bytearray(), bytearray()
        self._total = 0
        self._log: IO[bytes] | None = None
        if log:
            log.parent.mkdir(parents=True, exist_ok=True)
            self._log = log.open("ab", buffering=0)

    def add(self, chunk: bytes, *, is_stdout: bool) -> None:
        if self._log:
            self._log.write(chunk[: max(LOG_BYTES - self._total, 0)])
        self._total += len(chunk)
        room = KEPT_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[:-KEPT_BYTES]
        if is_stdout and self._on_line:
            *ended, rest = chunk.split(b"\n")
            for piece in ended:
                self._line += piece
                self._deliver()
            self._line += rest[: max(LINE_BYTES - len(self._line), 0)]

    def end_line(self) -> None:
        if self._line:
            self._deliver()

    def _deliver(self) -> None:
        line = self._line.decode(errors="replace").removesuffix("\r")
        self._line.clear()
        if self._on_line and self._on_line(line):
            self.stop = True

    def text(self) -> str:
        cut = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{cut} bytes left out]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def close(self) -> None:
        if self._log:
            if self._total > LOG_BYTES:
                self._log.write(b"\n[The log is full. The output ended with:]\n" + self._tail)
            self._log.close()


def _end_tree(child: "subprocess.Popen[bytes]", mark: str) -> None:
    import psutil

    family: list[psutil.Process] = []
    try:
        if child.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = psutil.Process(child.pid).children(recursive=True)
            # An agent CLI that is interrupted still reports what it has cost; one that is terminated does not.
            # Bubblewrap passes no signal on, so it goes to the command inside.
            with contextlib.suppress(psutil.Error, StopIteration):
                next(p for p in (psutil.Process(child.pid), *family) if p.name() != "bwrap").send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(1)
        _end(lambda: [p for p in family if _alive(p)] + _marked(lambda value: value == mark))
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def _end(find: Callable[[], list["psutil.Process"]]) -> None:
    """Terminate what `find` gives, with its descendants; then kill until it gives nothing."""
    import psutil

    for attempt in range(5):
        found = set(find())
        if not found:
            return
        for process in list(found):
            with contextlib.suppress(psutil.Error):
                found.update(process.children(recursive=True))
        for process in found:
            with contextlib.suppress(psutil.Error):
                process.send_signal(signal.SIGKILL if attempt else signal.SIGTERM)
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline and any(map(_alive, found)):
            time.sleep(0.01)
        for process in filter(_alive, found):
            with contextlib.suppress(psutil.Error):
                process.kill()


def _marked(wanted: Callable[[str], bool]) -> list["psutil.Process"]:
    import psutil

    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            mark = process.environ().get(_MARK + _owner)
            if mark is not None and wanted(mark) and pid != os.getpid():
                found.append(process)
    return found


def _alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _is_git(process: "psutil.Process") -> bool:
    import psutil

    try:
        return process.name() == "git" and "fsmonitor--daemon" not in process.cmdline()
    except psutil.Error:
        return False
