"""The files that a report check reads: a report, in pieces, and the tasks that the agent was given."""

import codecs
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

from donegate.errors import UserError
from donegate.replies.lines import FENCE, clean, read_box, split_lines
from donegate.replies.matching import Assigned
from donegate.system.text import decode, read_file
from donegate.taskfiles.contents import MAX_BYTES
from donegate.taskfiles.identity import has_own_id
from donegate.taskfiles.not_work import not_run
from donegate.taskfiles.read import parse_tasks
from donegate.taskfiles.task_line import split_fields

MAX_REPORT_BYTES = 256 * 2**20

_CHUNK = 2**16
_BINARY = re.compile("[\x00-\x06]")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_BULLET = re.compile(r"\s*+(?:(?:[-*+•]|\d{1,9}[.)])\s++)?")
_HEADING_COMMENT_OR_QUOTE = re.compile(r"\s*+(?:#++ |<!--|>)")
_LABEL = re.compile(
    r"[*`\[]*+(?P<id>(?P<family>[A-Z][A-Za-z]*+[-_]?|#)\d++(?:\.\d++)*+)(?P<stop>[*`\]]*+(?:[:.)]| [-–—])|\])?[*`]*+ "
)


class TaskList(NamedTuple):
    assigned: list[Assigned]
    not_assigned: list[Assigned]
    warnings: tuple[str, ...]


def read_report(file: BinaryIO, name: str) -> Iterator[str]:
    """The report in pieces that end where a line does. Lines that are not Unicode are read as any file would be."""
    encoding = None
    for piece in _pieces(file, name):
        if _STRAY_BYTES.search(piece):
            lines = piece.split("\n")
            others = {at: _as_bytes(line) for at, line in enumerate(lines) if _STRAY_BYTES.search(line)}
            encoding = encoding or _encoding_of(b"\n".join(others.values()))
            for at, line in others.items():
                lines[at] = line.decode(encoding, "replace")
            piece = "\n".join(lines)
        yield piece


def _as_bytes(line: str) -> bytes:
    return line.encode(errors="surrogateescape")


def _encoding_of(lines: bytes) -> str:
    """A log may well hold a broken character. Where nothing is clear, such bytes are marked, and not guessed at."""
    try:
        return decode(lines, "").encoding
    except UserError:
        return "utf-8"


def _pieces(file: BinaryIO, name: str) -> Iterator[str]:
    """No more than the longest line is held at once."""
    chunk = file.read(_CHUNK)
    encoding = json.detect_encoding(chunk)  # UTF-8, -16 or -32, with or without a byte order mark.
    if encoding.endswith(("-le", "-be")) and chunk.count(0) * 16 < len(chunk):
        encoding = "utf-8"  # That guess rests on two bytes, and the rest does not bear it out.
    head = chunk.decode(encoding, "replace")
    if len(_BINARY.findall(head)) * 100 > len(head):
        raise UserError(f"{name}:1: this is binary data, not text. Name the agent's output, as text or JSON.")
    errors = "replace"
    if encoding.startswith("utf-8"):
        errors = "surrogateescape"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    unfinished: list[str] = []
    size, stated_size = 0, os.fstat(file.fileno()).st_size
    while chunk:
        size += len(chunk)
        if max(size, stated_size) > MAX_REPORT_BYTES:
            raise UserError(f"{name}: it is over the limit of {MAX_REPORT_BYTES >> 20} MB. Pass only its end.")
        text = decoder.decode(chunk)
        if end := text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1:
            yield "".join([*unfinished, text[:end]])
            unfinished.clear()
        unfinished.append(text[end:])
        chunk = file.read(_CHUNK)
    yield "".join(unfinished)


def read_task_list(path: Path, *, ticked_too: bool = False) -> TaskList:
    """A task file's open tasks, or each line of a text that has no boxes."""
    text = read_file(path, limit=MAX_BYTES).text
    task_file = parse_tasks(text, str(path))
    if not task_file.items:
        if re.match(r'\s*+(?:\[\s*+)?\{\s*+"|\s*+\[\s*+"', text):
            raise UserError(f"{path}:1: this is JSON. Name a Markdown task file, or plain text with one task a line.")
        if not (tasks := _with_ids(list(_plain_lines(text)))):
            raise UserError(f"{path}: it has no tasks. Write one task a line, or name a task file.")
        return TaskList(tasks, [], ())
    wanted = ["open"]
    if ticked_too:
        wanted.append("done")
    items = [item for item in task_file.items if item.role in ("task", "group")]
    found = TaskList([], [], (*task_file.warnings, *not_run(task_file.items)))
    for item, task in zip(items, _with_ids([item.text for item in items]), strict=True):
        if has_own_id(item):
            task = Assigned(item.id, task.text)
        if item.role == "task" and item.state in wanted:
            found.assigned.append(task)
        else:
            found.not_assigned.append(task)
    if not found.assigned:
        raise UserError(f"{path}: it has no open tasks. If the agent ticked its own boxes, add --all.")
    return found


def _plain_lines(text: str) -> Iterator[str]:
    for line in map(clean, split_lines(text)):
        if not any(map(str.isalnum, line)):
            continue
        if FENCE.match(line) or _HEADING_COMMENT_OR_QUOTE.match(line):
            continue
        if box := read_box(line):
            yield box[1]
        else:
            yield _BULLET.sub("", line, count=1)


def _with_ids(texts: Sequence[str]) -> list[Assigned]:
    """Besides `T1 | Title`, lists have `T1: Title` and `T1 Title`. The last could be `S3 uploads`, unless all agree."""
    lines = [split_fields(text) for text in texts]
    tasks = [Assigned(line.id, line.wording) for line in lines]
    labels = {at: label for at, line in enumerate(lines) if not line.id and (label := _LABEL.match(line.wording))}
    ids = {label["id"] for label in labels.values()}
    if len(ids) < len(labels):
        return tasks  # Labels that repeat are no ids.
    families = {label["family"] for label in labels.values()}
    all_agree = len(families) == 1 and len(labels) == len(lines) > 1
    for at, label in labels.items():
        if label["stop"] or all_agree or families == {"T"}:
            tasks[at] = Assigned(label["id"], lines[at].wording[label.end() :])
    return tasks
