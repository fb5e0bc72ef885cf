"""The small JSON files in the state folder."""

from pathlib import Path
from typing import TypeVar

import msgspec

from donegate import disk
from donegate.errors import UserError

_T = TypeVar("_T")


class _Versioned(msgspec.Struct):
    version: int = 0


def load(path: Path, kind: type[_T], *, version: int | None = None) -> _T | None:
    """None if it is absent or damaged. One whose `version` field is above `version` is refused."""
    try:
        data = disk.read(path)
        if version is not None and msgspec.json.decode(data, type=_Versioned).version > version:
            raise UserError(f"{path} was written by a newer donegate. Upgrade donegate, or remove that file.")
        return msgspec.json.decode(data, type=kind)
    except (FileNotFoundError, NotADirectoryError, UnicodeDecodeError, msgspec.DecodeError):
        return None


def save(path: Path, value: object) -> None:
    disk.write(path, msgspec.json.encode(value))
