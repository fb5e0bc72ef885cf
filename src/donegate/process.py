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
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol

from donegate.core.secrets import Secrets

if TYPE_CHECKING:
    import psutil

KEPT_BYTES = 512 * 1024  # Of each end of the output, in memory.
LINE_BYTES = 2 * 1024 * 1024
LOG_BYTES = 32 * 1024 * 1024
LASTING = "donegate-probes-0"  # The entry of a scratch folder that a checkout leaves alone.
_GRACE_SECONDS = 2.0
_FEW_FORKS = 2000  # Process ids do not come full circle within so many new processes.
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
Watch = Callable[[int, int], bool]
"""Asked several times a second, with the command's process id and the bytes that it has printed. True ends it."""

_SELF = os.urandom(6).hex()  # Each mark of this process begins with it.
_owners: tuple[str, ...] = ()
_abandoned = threading.Event()
_own_end: ContextVar[threading.Event | None] = ContextVar("own_end", default=None)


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
    kept: tuple[tuple[Path, Path], ...] = ()  # Private folders, each with the folder that stands in for it.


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
        watch: Watch | None = None,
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
        watch: Watch | None = None,
    ) -> Finished:
        variables = {**self.variables, **(env or {}), "PWD": str(self.path)}
        return run(arguments(command), self.path, variables, timeout, stdin, log, on_line, merge_stderr, watch)


def arguments(command: str | Sequence[str]) -> list[str]:
    return ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)


def user_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _GIT_LOCATIONS}


def spared_mark() -> dict[str, str]:
    """The mark for a short command that is better left to finish when its runner dies, as git is."""
    return _marks(_SPARED)


def _marks(value: str) -> dict[str, str]:
    return {_MARK + owner: value for owner in (_SELF, *_owners)}


def take_over(owner: str) -> None:
    """End what an earlier holder of that name left running, and mark further commands as `owner`'s too."""
    global _owners
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline and any(map(_is_git, _marked(owner, lambda mark: mark == _SPARED))):
        time.sleep(0.05)
    _end(lambda: _marked(owner, lambda mark: mark != _SPARED and not mark.startswith(_SELF)))
    _owners = tuple({*_owners, owner})


def hand_back(owner: str) -> None:
    """For a process that outlives its hold on that name: the next holder must not end its other commands."""
    global _owners
    _owners = tuple(other for other in _owners if other != owner)


def abandon() -> None:
    """Make `run` end its command and raise KeyboardInterrupt, in every thread and from now on. It does not wait."""
    _abandoned.set()


@contextlib.contextmanager
def abandoned_when(event: threading.Event) -> Iterator[None]:
    """Within it, `event` does for this thread's commands what `abandon` does for all."""
    token = _own_end.set(event)
    try:
        yield
    finally:
        _own_end.reset(token)


def pause(seconds: float) -> None:
    """Sleep, and raise KeyboardInterrupt as soon as the run is abandoned."""
    if (_own_end.get() or _abandoned).wait(seconds) or _abandoned.is_set():
        raise KeyboardInterrupt


def nameless_file(content: bytes = b"") -> IO[bytes]:
    """A file without a name, for a command's input or output. It needs no room on a disk, where the system can."""
    file = open(os.memfd_create("donegate"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()  # noqa: SIM115
    if content:
        file.write(content)
        file.seek(0)
    return file


def run(
    argv: Sequence[str],
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: str = "",
    log: Path | None = None,
    on_line: LineReader | None = None,
    merge_stderr: bool = True,
    watch: Watch | None = None,
) -> Finished:
    """Run a command to its end. Unless `merge_stderr`, `on_line` gets stdout alone."""
    pause(0)
    started, mark, forks = time.monotonic(), _SELF + os.urandom(8).hex(), _forks()
    # A file, not a pipe: a command that never reads its input cannot block the runner.
    with (
        nameless_file(stdin.encode(errors="replace")) as source,
        contextlib.closing(_Output(log, on_line, Secrets(env))) as output,
    ):
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, **_marks(mark)},
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return Finished(127, f"{argv[0]}: cannot start this command ({error})", 0.0)
        with child, selectors.PollSelector() as pipes:
            try:
                for pipe in filter(None, (child.stdout, child.stderr)):
                    pipes.register(pipe, selectors.EVENT_READ, pipe is child.stdout)
                timed_out = _follow(child, pipes, output, started + timeout, watch)
            finally:
                _end_tree(child, mark, forks, patience=3 if watch else 1)
            drained_by = time.monotonic() + _GRACE_SECONDS
            while time.monotonic() < drained_by and _read(pipes, output, 0):
                pass
        output.end()
        return Finished(child.returncode, output.text(), time.monotonic() - started, timed_out)


def _follow(
    child: "subprocess.Popen[bytes]",
    pipes: selectors.BaseSelector,
    output: "_Output",
    deadline: float,
    watch: Watch | None,
) -> bool:
    """Read until the command itself exits, whoever still holds its pipes. True if time ran out first."""
    while child.poll() is None and not output.stop:
        pause(0)
        if time.monotonic() >= deadline:
            return True
        if watch and watch(child.pid, output.total):
            break
        if pipes.get_map():
            _read(pipes, output, 0.05)
        else:
            _await_exit(child, 0.05)
    return False


def _await_exit(child: "subprocess.Popen[bytes]", seconds: float) -> None:
    """`Popen.wait` polls, which takes longer than a short command does."""
    try:
        with open(os.pidfd_open(child.pid), "rb", buffering=0) as handle, selectors.PollSelector() as exits:
            exits.register(handle, selectors.EVENT_READ)
            exits.select(seconds)
    except (AttributeError, OSError):  # Only Linux has such handles.
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(seconds)


def _read(pipes: selectors.BaseSelector, output: "_Output", wait: float) -> bool:
    ready = pipes.select(wait) if pipes.get_map() else []
    for key, _ in ready:
        if chunk := os.read(key.fd, 1 << 16):
            output.add(chunk, is_stdout=key.data)
        else:
            pipes.unregister(key.fileobj)
    return bool(ready)


class _Output:
    """Keeps both ends of the output and writes a capped log, both without keys. Cuts stdout into lines."""

    def __init__(self, log: Path | None, on_line: LineReader | None, secrets: Secrets) -> None:
        self.stop = False
        self._on_line, self._secrets, self._unsure = on_line, secrets, b""
        self._head, self._tail, self._line = bytearray(), bytearray(), bytearray()
        self.total = 0
        self._log: IO[bytes] | None = None
        if log:
            log.parent.mkdir(parents=True, exist_ok=True)
            self._log = log.open("ab", buffering=0)

    def _keep(self, chunk: bytes) -> None:
        if self._log:
            self._log.write(chunk[: max(LOG_BYTES - self.total, 0)])
        self.total += len(chunk)
        room = KEPT_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[:-KEPT_BYTES]

    def add(self, chunk: bytes, *, is_stdout: bool) -> None:
        masked, self._unsure = self._secrets.mask_stream(self._unsure + chunk)
        self._keep(masked)
        if is_stdout and self._on_line:
            *ended, rest = chunk.split(b"\n")
            for piece in ended:
                self._line += piece
                self._deliver()
            self._line += rest[: max(LINE_BYTES - len(self._line), 0)]

    def end(self) -> None:
        self._keep(self._unsure)
        if self._line:
            self._deliver()

    def _deliver(self) -> None:
        line = self._line.decode(errors="replace").removesuffix("\r")
        self._line.clear()
        if self._on_line and self._on_line(line):
            self.stop = True

    def text(self) -> str:
        cut = self.total - len(self._head) - len(self._tail)
        gap = f"\n[{cut} bytes left out]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def close(self) -> None:
        if self._log:
            if self.total > LOG_BYTES:
                self._log.write(b"\n[The log is full. The output ended with:]\n" + self._tail)
            self._log.close()


def _end_tree(child: "subprocess.Popen[bytes]", mark: str, forks: int, patience: float) -> None:
    def left() -> list["psutil.Process"]:
        since = child.pid if 0 < _forks() - forks < _FEW_FORKS else 0
        return [p for p in family if _alive(p)] + _marked(_SELF, mark.__eq__, since)

    try:
        family = _interrupt(child, patience) if child.poll() is None else []
        _end(left)
    finally:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def _interrupt(child: "subprocess.Popen[bytes]", patience: float) -> list["psutil.Process"]:
    """Give the command a moment to end by itself. The result is the descendants that it had."""
    import psutil

    family: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error):
        family = psutil.Process(child.pid).children(recursive=True)
    # An agent CLI that is interrupted still reports what it has cost; one that is terminated does not.
    # Bubblewrap passes no signal on, so it goes to the command inside.
    with contextlib.suppress(psutil.Error, StopIteration):
        next(p for p in (psutil.Process(child.pid), *family) if p.name() != "bwrap").send_signal(signal.SIGINT)
    with contextlib.suppress(subprocess.TimeoutExpired):
        child.wait(patience)
    return family


def _end(find: Callable[[], list["psutil.Process"]]) -> None:
    """Terminate what `find` gives, with its descendants; then kill until it gives nothing."""
    for attempt in range(5):
        found = set(find())
        if not found:
            return
        import psutil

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


def _marked(owner: str, wanted: Callable[[str], bool], since: int = 0) -> list["psutil.Process"]:
    """The processes with such a mark. With `since`, those that started before that process may be left out."""
    pids = _mentioning(f"{_MARK}{owner}=".encode(), wanted, since) if sys.platform == "linux" else None
    if pids == []:
        return []
    import psutil

    found = []
    for pid in pids or psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            mark = process.environ().get(_MARK + owner)
            if mark is not None and wanted(mark) and pid != os.getpid():
                found.append(process)
    return found


def _mentioning(prefix: bytes, wanted: Callable[[str], bool], since: int) -> list[int]:
    """A first look through /proc, since this is asked after every command and nearly always finds nothing."""
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    if since and since <= int(_proc("loadavg").rpartition(b" ")[2] or 0):  # That is the latest id.
        pids = [pid for pid in pids if pid > since]
    marks = ((pid, _proc(f"{pid}/environ").partition(prefix)[2].partition(b"\0")[0]) for pid in pids)
    return [pid for pid, mark in marks if mark and wanted(os.fsdecode(mark))]


def _forks() -> int:
    """How many processes the machine has started, where it tells."""
    return int(_proc("stat").partition(b"\nprocesses ")[2].partition(b"\n")[0] or 0)


def _proc(name: str) -> bytes:
    try:
        with open(f"/proc/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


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
