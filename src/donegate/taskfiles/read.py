"""Reading a task file, and ticking one box in it."""

import os
import time
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO, Literal

from msgspec import Struct

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.taskfiles import loop
from donegate.taskfiles.listing import Listing
from donegate.taskfiles.recognise import find_again
from donegate.text import decode, read_file

MAX_BYTES = 4 * 2**20

_MARKS = {"open": " ", "done": "x", "blocked": "~"}
_TICK_TRIES = 20
_SAVE_SECONDS = 0.1  # How long a file may stay absent or half written while an editor saves it.


class TaskFile(Struct, frozen=True):
    format: str
    items: tuple[Item, ...]
    warnings: tuple[str, ...]


def read_tasks(path: Path, name: str | None = None) -> TaskFile:
    """Errors and warnings call the file `name`."""
    name = name or str(path)
    return parse_tasks(read_file(path, limit=MAX_BYTES, name=name).text, name)


def parse_tasks(text: str, name: str) -> TaskFile:
    listing = _listing(text, name)
    if listing.errors:
        raise UserError("\n".join(listing.errors))
    return TaskFile(listing.format, listing.items, listing.warnings)


def tick(path: Path, item: Item, state: Literal["open", "done", "blocked"]) -> bool:
    """Set one box in the file as it is now. False: that task is no longer there.

    The box is overwritten in place, in one write. So a crash leaves the old box or the new, links and mode stay as they
    are, and no edit that someone saves meanwhile is replaced by an older copy.
    """
    if _tick_now(path, item, state):
        return True
    time.sleep(_SAVE_SECONDS)
    return _tick_now(path, item, state)


def same_but_for_boxes(a: bytes, b: bytes, ids: Collection[str]) -> bool:
    """Whether two versions of a file differ at most in the boxes of those items."""
    try:
        return a == b or _reopened(a, frozenset(ids)) == _reopened(b, frozenset(ids))
    except UserError:
        return False


def _listing(text: str, name: str) -> Listing:
    """The one place that picks a format."""
    return loop.parse(text, name)


def _tick_now(path: Path, item: Item, state: str) -> bool:
    try:
        for _ in range(_TICK_TRIES):
            with path.open("r+b", buffering=0) as file:
                before = file.read()
                change = _change(before, item, state)
                if not _is_current(file, path, before):
                    continue
                if change is None:
                    return False
                position, box = change
                os.pwrite(file.fileno(), box, position)
                os.fsync(file.fileno())
                if _is_current(file, path, before[:position] + box + before[position + len(box) :]):
                    return True
    except FileNotFoundError:
        return False
    except OSError as error:
        raise UserError(f"{path}: cannot tick {item.id} ({error.strerror}). Make the file writable.") from None
    raise UserError(
        f"{path}: it keeps changing, so {item.id} is not ticked. Stop what writes to it, then run this again."
    )


def _box(old_mark: str, state: str, encoding: str) -> str:
    """The mark and closing bracket, padded to the old ones' size: a no-break space takes more bytes than an `x`."""
    spare = len(old_mark.encode(encoding)) - len("x".encode(encoding))
    return f"{_MARKS[state]}]{' ' * spare}"


def _change(data: bytes, item: Item, state: str) -> tuple[int, bytes] | None:
    """Where to write, and what: nothing if the box is right already. None: the task is not there."""
    try:
        decoded = decode(data, "")
        listing = _listing(decoded.text, "")
    except UserError:
        return None
    found = find_again(item, listing.items)
    if found is None:
        return None
    offset = listing.boxes[found.line]
    box = "" if found.state == state else _box(decoded.text[offset], state, decoded.encoding)
    return len(decoded.encode(decoded.text[:offset])), box.encode(decoded.encoding)


def _is_current(file: BinaryIO, path: Path, data: bytes) -> bool:
    """Editors save either into the same file or by renaming a new one over it."""
    return os.path.samestat(os.fstat(file.fileno()), path.stat()) and os.pread(file.fileno(), len(data) + 1, 0) == data


def _reopened(data: bytes, ids: frozenset[str]) -> bytes:
    decoded = decode(data, "")
    listing = _listing(decoded.text, "")
    characters = list(decoded.text)
    for item in listing.items:
        if item.id in ids:
            offset = listing.boxes[item.line]
            characters[offset : offset + 2] = _box(characters[offset], "open", decoded.encoding), ""
    return decoded.encode("".join(characters))
