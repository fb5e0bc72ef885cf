"""One task file on disk: reading it, and changing statuses in it and nothing else."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from donegate.core.task import Box, Item
from donegate.errors import UserError
from donegate.system import disk
from donegate.system.text import Decoded, decode, read_file
from donegate.taskfiles import formats
from donegate.taskfiles.contents import MAX_JSON_BYTES, Contents, Format, Status, TaskDocument, TickState
from donegate.taskfiles.identity import find_again

_TRIES = 20
_SAVE_SECONDS = 0.1  # How long a file may stay absent or half written while an editor saves it.


@dataclass
class _Seen:
    """A version of the file, and the ticks made since. They spare the next tick from parsing it again."""

    decoded: Decoded
    contents: Contents
    data: bytes
    states: dict[Item, Box] = field(default_factory=dict)
    marks: dict[Status, str] = field(default_factory=dict)

    def state(self, item: Item) -> Box:
        return self.states.get(item, item.state)


class TaskFile:
    def __init__(self, path: Path, name: str, format: Format | None = None) -> None:
        """Errors and warnings call the file `name`."""
        self.path, self._name, self._format = path, name, format
        self._seen: _Seen | None = None
        self._writing = threading.Lock()  # A look in the middle of a tick would take that for an edit.

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.path,)

    def read(self) -> Contents:
        decoded = read_file(self.path, limit=MAX_JSON_BYTES, name=self._name)
        self._seen = _Seen(decoded, self._parse(decoded.text), decoded.encode(decoded.text))
        return self._seen.contents

    def current(self, ids: Collection[str]) -> Contents | None:
        """It is parsed again only if someone else has changed it."""
        contents = self._current()
        if contents and all(id in contents.by_id for id in ids):
            return contents
        time.sleep(_SAVE_SECONDS)
        return self._current()

    def tick(self, items: Sequence[Item], state: TickState) -> bool:
        """Set them all in one write, in the file as it is now. False: none of them is there any more."""
        if self._tick(items, state):
            return True
        time.sleep(_SAVE_SECONDS)
        return self._tick(items, state)

    def same_but_for_statuses(self, old: Decoded, new: Decoded, ids: Collection[str]) -> bool:
        """Whether two versions differ at most in the statuses of those items."""

        def all_done(decoded: Decoded) -> bytes:
            places = (status for item, status in self._parse(decoded.text).statuses.items() if item.id in ids)
            return _written(decoded, {status: status.marks["done"] for status in places})

        return old == new or all_done(old) == all_done(new)

    def _parse(self, text: str) -> Contents:
        """A file keeps the format that it was first read in."""
        document = TaskDocument(text, self._name, self.path)
        self._format = self._format or formats.of(document)
        return self._format.parse(document)

    def _current(self) -> Contents | None:
        try:
            with self._writing:
                seen = self._look(self.path.read_bytes())
        except OSError:
            return None
        if not seen:
            return None
        return seen.contents

    def _tick(self, items: Sequence[Item], state: TickState) -> bool:
        told: set[str] = set()  # The tool may rewrite the file, so that is read again after it.
        try:
            for _ in range(_TRIES):
                with self._writing, self.path.open("r+b", buffering=0) as file:
                    before = file.read()
                    seen = self._look(before)
                    found = [same for item in items if seen and (same := _same(item, seen.contents))]
                    if not self._is_current(file, before):
                        continue
                    if not seen or not found:
                        return False
                    changes = dict.fromkeys(_changes(seen, found, state), state)
                    if (tell := seen.contents.tell_tool) and (untold := [i for i in changes if i.id not in told]):
                        for item in untold:
                            tell(item, state)
                            told.add(item.id)
                    elif self._write(file, seen, changes):
                        return True
        except FileNotFoundError:
            return False
        except OSError as error:
            raise UserError(
                f"{self._name}: cannot tick {items[0].id} ({error.strerror}). Make the file writable."
            ) from None
        raise UserError(
            f"{self._name}: it keeps changing, so {items[0].id} is not ticked. Stop what writes to it, and run again."
        )

    def _look(self, data: bytes) -> _Seen | None:
        if not self._seen or self._seen.data != data:
            try:
                decoded = decode(data, self._name)
                self._seen = _Seen(decoded, self._parse(decoded.text), data)
            except UserError:
                return None
        return self._seen

    def _write(self, file: BinaryIO, seen: _Seen, changes: Mapping[Item, TickState]) -> bool:
        """A box is overwritten in place, so that no edit that someone saves meanwhile is replaced by an older copy.

        A status of another length takes a new file. Either way, a crash leaves the old statuses or the new.
        """
        statuses = seen.contents.statuses
        marks = seen.marks | {statuses[item]: statuses[item].marks[state] for item, state in changes.items()}
        before, after = seen.data, _written(seen.decoded, marks)
        if len(after) != len(before):
            is_written = disk.rewrite(self.path, after, expected=before)
        else:
            if differing := _differing(before, after):
                os.pwrite(file.fileno(), after[differing.start : differing.stop], differing.start)
                os.fsync(file.fileno())
            is_written = self._is_current(file, after)
        if is_written:
            seen.data, seen.marks = after, marks
            seen.states.update(changes)
        return is_written

    def _is_current(self, file: BinaryIO, data: bytes) -> bool:
        """Editors save either into the same file or by renaming a new one over it."""
        is_same_file = os.path.samestat(os.fstat(file.fileno()), self.path.stat())
        return is_same_file and os.pread(file.fileno(), len(data) + 1, 0) == data


def _same(item: Item, contents: Contents) -> Item | None:
    if item in contents.statuses:
        return item
    return find_again(item, contents.items)


def _changes(seen: _Seen, items: Sequence[Item], state: TickState) -> Iterator[Item]:
    """Give those whose status has to change, and the groups that are done with them."""
    if state == "done":
        items = [*items, *finished_groups(seen.contents, items, seen.state)]
    for item in items:
        status = seen.contents.statuses.get(item)
        if status and state in status.marks and seen.state(item) != state:
            yield item


def finished_groups(contents: Contents, items: Sequence[Item], state: Callable[[Item], Box]) -> list[Item]:
    """The groups that are done once those items are, the innermost first."""
    finished = set(items)
    found = []
    groups = dict.fromkeys(group for item in items for group in contents.ancestors(item))
    for group in reversed(groups):
        children = (child for child in contents.children[group.id] if child.role in ("task", "group"))
        if group.role == "group" and all(state(child) == "done" or child in finished for child in children):
            finished.add(group)
            found.append(group)
    return found


def _written(decoded: Decoded, marks: Mapping[Status, str]) -> bytes:
    pieces, position = [], 0
    for status in sorted(marks, key=lambda status: status.start):
        old, new = decoded.text[status.start : status.end], marks[status]
        if old.endswith("]"):
            # A box keeps its size, though a no-break space or a check mark takes more bytes than an `x`.
            new += " " * (len(old.encode(decoded.encoding)) - len(new.encode(decoded.encoding)))
        pieces += [decoded.text[position : status.start], new]
        position = status.end
    return decoded.encode("".join(pieces) + decoded.text[position:])


def _differing(a: bytes, b: bytes) -> range:
    """From the first byte that differs to the last, in two strings of one length."""
    bits = int.from_bytes(a, "little") ^ int.from_bytes(b, "little")
    if not bits:
        return range(0)
    lowest_bit = bits & -bits
    return range((lowest_bit.bit_length() - 1) // 8, (bits.bit_length() + 7) // 8)
