"""The files that a checkout keeps out of git for their secrets, and the values in them."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from donegate.core.passwords import passwords_among
from donegate.core.secret_values import Setting, keys_in, secret_parts, settings_in
from donegate.errors import UserError
from donegate.git.command import Git
from donegate.system import process
from donegate.system.text import decode

_MOST_BYTES = 128 * 1024
_MOST_SECRETS = 300  # A file with more, or a larger one, holds data.


class PrivateFiles(NamedTuple):
    settings: tuple[Setting, ...]  # Only those that are secret.
    binaries: dict[bytes, str]  # The path of each key store or the like, by its content.


def read_private_files(root: Path, included: Iterable[str]) -> PrivateFiles:
    """Those that `.worktreeinclude` names, and ignored `.env` files. Their values are masked from now on."""
    settings: list[Setting] = []
    binaries = {}
    for path in dict.fromkeys([*included, *_ignored_env_files(root)]):
        with contextlib.suppress(OSError):
            file = root / path
            if file.is_file() and (status := file.stat()).st_size <= _MOST_BYTES:
                found = _read(root, path, status.st_ctime_ns)
                settings += found.settings
                binaries.update(found.binaries)
    process.mask_also(root, tuple(settings))
    return PrivateFiles(tuple(settings), binaries)


def _ignored_env_files(root: Path) -> list[str]:
    files = [*root.glob(".env*"), root / ".gemini/.env"]  # Gemini CLI is given the key in the last.
    names = [file.relative_to(root).as_posix() for file in files if file.is_file()]
    if not names:
        return []
    return Git(root).fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *names)


@functools.lru_cache(maxsize=4096)
def _read(root: Path, path: str, _changed: int) -> PrivateFiles:
    data = (root / path).read_bytes()
    try:
        text = decode(data, path).text
    except UserError:
        if b"\0" in data:
            return PrivateFiles((), {data: path})
        text = data.decode(errors="surrogateescape")
    stated = list(_settings(path, text))
    names = {password.name for password in passwords_among(stated)}
    settings = tuple((name, value) for name, value in stated if name in names or secret_parts(name, value))
    return PrivateFiles(settings if len(settings) <= _MOST_SECRETS else (), {})


def _settings(path: str, text: str) -> Iterator[Setting]:
    """A line without a name, as in a key file or `.netrc`, goes by the file's."""
    for line in text.splitlines():
        if named := list(settings_in(line)):
            yield from named
        elif len(line.split()) == 1:
            yield path, line
        else:
            yield from ((path, key) for key in keys_in(line))
