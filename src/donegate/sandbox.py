"""Confining a command with bubblewrap: it sees the machine read-only, and none of donegate's state."""

import contextlib
import functools
import os
import re
import shutil
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from donegate.process import Access
from donegate.text import one_line

# For each place, the flag that fills it and its source. Places are strings, since Path costs a command a millisecond.
_Mounts = dict[str, tuple[str, ...]]

_ISOLATION = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
)
_MOST_HOME_ENTRIES = 1000  # Each is a mount, and bubblewrap takes 9,000 arguments.
_IN_REPLACED_FOLDER = re.compile(r"(?=(/tmp|/dev/shm)/+([^/\n]{1,255}))")
_END_OF_NAME = re.compile(r"[^\w.-]|$")
_FILE_SUFFIXES = (".json", ".jsonl", ".toml", ".yaml", ".yml", ".txt", ".log", ".lock", ".db", ".sqlite", ".sock")
# The program that needs it, the variable that moves it, where it is otherwise, and the part that is a cache.
_CACHES = (
    ("sh", "XDG_CACHE_HOME", "~/.cache", ""),
    ("pip", "PIP_CACHE_DIR", "", ""),
    ("uv", "UV_CACHE_DIR", "", ""),
    ("uv", "XDG_DATA_HOME", "~/.local/share", "uv/python"),
    ("pre-commit", "PRE_COMMIT_HOME", "", ""),
    ("npm", "npm_config_cache", "~/.npm", ""),
    ("npm", "NPM_CONFIG_CACHE", "", ""),
    ("pnpm", "XDG_DATA_HOME", "~/.local/share", "pnpm/store"),
    ("yarn", "YARN_GLOBAL_FOLDER", "~/.yarn/berry", ""),
    ("yarn", "YARN_CACHE_FOLDER", "", ""),
    ("bun", "BUN_INSTALL", "~/.bun", "install/cache"),
    ("cargo", "CARGO_HOME", "~/.cargo", "registry"),
    ("cargo", "CARGO_HOME", "~/.cargo", "git"),
    ("go", "GOPATH", "~/go", "pkg"),
    ("go", "GOMODCACHE", "", ""),
    ("go", "GOCACHE", "", ""),
    ("composer", "COMPOSER_CACHE_DIR", "", ""),
    ("mvn", "", "~/.m2", "repository"),
    ("gradle", "GRADLE_USER_HOME", "~/.gradle", ""),
)


def why_unavailable() -> str | None:
    """None if a sandbox really starts here. Containers and some kernels have the program but refuse it."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    program = shutil.which("bwrap")
    return _try(program) if program else "bubblewrap (bwrap) is not installed"


@functools.cache
def _try(program: str) -> str | None:
    try:
        tried = subprocess.run(
            [program, *_ISOLATION, "/bin/sh", "-c", ":"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap does not start ({one_line(str(error))})"
    said = one_line(tried.stderr.decode(errors="replace")) or f"exit {tried.returncode}"
    return f"bubblewrap does not start ({said})" if tried.returncode else None


def package_caches(variables: Mapping[str, str]) -> Iterator[Path]:
    """Where the package managers on this machine keep their downloads."""
    for program, variable, default, part in _CACHES:
        folder = Path(os.path.expanduser(variables.get(variable, "").split(os.pathsep)[0] or default))
        if folder.is_absolute() and ((folder / part).exists() or shutil.which(program)):
            yield folder / part


@dataclass(frozen=True)
class Sandbox:
    """What one workspace's commands can see and write. Of two nested paths, the inner one decides."""

    own: tuple[Path, ...]  # Writable, though they lie in a hidden folder.
    temp: Path  # Stands in for /tmp.
    hidden: tuple[Path, ...]
    protected: tuple[Path, ...]  # Readable wherever they are, and never writable.
    writable: tuple[Path, ...]

    def wrap(self, argv: Sequence[str], cwd: Path, variables: Mapping[str, str], access: Access) -> list[str]:
        """The command line that runs `argv` inside."""
        hidden, protected = [*map(str, self.hidden)], [*map(str, self.protected)]
        named = [*argv, *variables.values(), *protected, *map(str, (*self.writable, *access.writable))]
        mounts: _Mounts = {os.path.realpath("/tmp"): ("--bind", str(self.temp))}
        for entry in _temporary_entries(named):
            mounts[entry] = ("--ro-bind-try", entry)
        closed = tuple(f"{folder}/" for folder in hidden)
        granted = (path for path in _present(self.writable) if not f"{path}/".startswith(closed))
        for path in (*granted, *_present(access.writable)):
            mounts[path] = ("--bind-try", path)
        for path in protected:
            mounts[path] = ("--ro-bind-try", path)
        for path in (*hidden, *_present(access.private)):
            mounts[path] = ("--tmpfs",) if os.path.isdir(path) else ("--dev-bind", os.devnull)
        for folder, stand_in in access.kept:
            mounts |= {path: ("--bind", str(stand_in)) for path in _present([folder])}
        for path in map(str, self.own):
            mounts[path] = ("--bind", path)
        # A link is mounted as a link. Its target is mounted too, so what is hidden there stays hidden.
        mounts |= {path: ("--symlink", os.readlink(path)) for path in mounts if os.path.islink(path)}
        mounts |= _throwaway_home(variables.get("HOME", ""), mounts)

        flags = [flag for path in sorted(mounts) if _is_needed(path, mounts) for flag in (*mounts[path], path)]
        # Through env, a missing program is exit 127 as it is outside, where bubblewrap would say 1.
        launcher = [] if "=" in argv[0] or argv[0] == "/bin/sh" else ["/usr/bin/env"]
        return [self._program, *_ISOLATION, *flags, "--chdir", str(cwd), "--", *launcher, *argv]

    @functools.cached_property
    def _program(self) -> str:
        return shutil.which("bwrap") or "bwrap"


def _is_needed(path: str, mounts: _Mounts) -> bool:
    """Each mount costs every command time."""
    return mounts[path][0] != "--ro-bind-try" or not _is_read_only(os.path.dirname(path), mounts)


def _is_read_only(path: str, mounts: _Mounts) -> bool:
    """Whether the machine's own folder shows there, and cannot be written."""
    while path not in mounts and path not in ("/", "/dev", "/proc", ""):
        path = os.path.dirname(path)
    return mounts[path][0] == "--ro-bind-try" if path in mounts else path == "/"


def _throwaway_home(named: str, mounts: _Mounts) -> _Mounts:
    """Room for tools that make an entry in a read-only home: a temporary folder that shows the real one's entries."""
    home = os.path.realpath(named)
    if not os.path.isabs(named) or home == "/" or not _is_read_only(home, mounts):
        return {}
    shown: _Mounts = {home: ("--tmpfs",)}
    try:
        entries = [entry for name in os.listdir(home) if (entry := f"{home}/{name}") not in mounts]
    except OSError:
        return {}
    for entry in entries:
        with contextlib.suppress(OSError):  # It has just gone, or is a dead mount.
            shown[entry] = _shown_in_home(entry, mounts)
    return shown if len(entries) <= _MOST_HOME_ENTRIES else {}


def _shown_in_home(entry: str, mounts: _Mounts) -> tuple[str, ...]:
    if not stat.S_ISLNK(os.lstat(entry).st_mode):
        return ("--ro-bind-try", entry)
    target = os.path.realpath(entry)
    # Renaming a new version over a link would succeed, and be discarded. Over a mount it fails, as tools expect.
    if mounts.get(target) == ("--bind-try", target) and os.path.isfile(target):
        return mounts[target]
    return ("--symlink", os.readlink(entry))


def _present(paths: Iterable[Path]) -> Iterator[str]:
    """The real paths, since only what exists can be mounted. A missing folder is made, a missing file left out."""
    for real in map(os.path.realpath, paths):
        with contextlib.suppress(OSError):
            if not os.path.exists(real):
                if os.path.splitext(real)[1] in _FILE_SUFFIXES:
                    continue
                os.makedirs(real, exist_ok=True)
            yield real


def _temporary_entries(texts: Iterable[str]) -> set[str]:
    """The top-level entries of the machine's temporary folders that the texts name."""
    found: set[str] = set()
    seen: set[str] = set()
    pending = list(texts)
    while pending:
        for entry in _entries_named(pending.pop()) - seen:
            seen.add(entry)
            if os.path.exists(entry):
                found.add(entry)
                pending.append(os.path.realpath(entry))
    return found


@functools.lru_cache(maxsize=1024)
def _entries_named(text: str) -> frozenset[str]:
    """Where a name ends is not known: it may hold a space, or be followed by one."""
    return frozenset(
        f"{folder}/{name}"
        for folder, rest in _IN_REPLACED_FOLDER.findall(text)
        for name in {rest[: end.start()] for end in _END_OF_NAME.finditer(rest)} - {"", ".", ".."}
    )
