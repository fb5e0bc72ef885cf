"""Adding a task that follows up another. It quotes an agent, whose words must not become a check, a need or a tag."""

import re
import textwrap
from itertools import count, product
from pathlib import Path

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.system import disk
from donegate.system.text import Decoded, fenced, read_file
from donegate.taskfiles.contents import MAX_BYTES, TaskDocument
from donegate.taskfiles.formats import loop

FILE = "follow-ups.md"  # In another tool's file only statuses ever change, so its follow-ups go here.
_TITLE_WIDTH = 70
_HEADINGS = ("", "\n## Follow-ups\n\n")  # The file may end in a section such as "Out of scope".


def add_follow_up(path: Path, earlier: Item, text: str, repo: str) -> Item:
    """Append an open task to a file in the loop format, which is made if it is not there."""
    before = _read(path)
    items = _items(path, before.text)
    taken = {item.id for item in items}
    stem = re.sub(r"[^\w.-]", "", earlier.id)
    task_id = next(name for number in count(1) if (name := f"{stem}-f{number}") not in taken)
    notes = fenced(f"Left open by the task: {earlier.title}\n{text}")
    titles = (_title_of(text), "Settle what an earlier task has left open")
    for heading, title in product(_HEADINGS, titles):
        entry = f"{heading}- [ ] {task_id} | {repo} | {title}\n{textwrap.indent(notes, '  ')}\n"
        after = _appended(before.text, entry)
        *old, new = _items(path, after) or [earlier]
        if old == list(items) and new.id == task_id and _is_plain(new) and quotes(new, text):
            _write(path, before, after)
            return new
    raise UserError(f"{path}: a task at its end would be misread. Close any open code block or comment, and try again.")


def quotes(item: Item, text: str) -> bool:
    """Whether the task's notes hold that text as a line of their own."""
    return text in item.grounding and text in map(str.strip, item.grounding.split("\n"))


def kept_apart(root: Path) -> tuple[Item, ...]:
    """The follow-ups of a repository's queues that are not in the loop format."""
    try:
        return _items(root / FILE, _read(root / FILE).text)
    except UserError:
        return ()


def _read(path: Path) -> Decoded:
    return read_file(path, limit=MAX_BYTES) if path.exists() else Decoded("")


def _items(path: Path, text: str) -> tuple[Item, ...]:
    return loop.parse(TaskDocument(text, str(path), path)).items


def _title_of(text: str) -> str:
    words = re.sub(r"[`|()\[\]<>]", "", text).replace(" - ", ", ")
    return textwrap.shorten(f"Follow up: {words}", _TITLE_WIDTH, placeholder="")


def _is_plain(item: Item) -> bool:
    return item.role == "task" and not (item.checks or item.needs or item.tags or item.criteria or item.parent)


def _appended(text: str, entry: str) -> str:
    found = re.search(r"\r\n?|\n", text)
    line_end = found[0] if found else "\n"
    if text and not text.endswith(("\n", "\r")):
        text += line_end
    return text + entry.replace("\n", line_end)


def _write(path: Path, before: Decoded, text: str) -> None:
    try:
        data = before.encode(text)
        if not path.exists():
            disk.write(path, data)
        elif not disk.rewrite(path, data, expected=before.encode(before.text)):
            raise UserError(f"{path} changed meanwhile, so nothing was added. Try again.")
    except UnicodeEncodeError:
        raise UserError(f"{path}: its encoding, {before.encoding}, cannot hold this text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"{path}: cannot add to it ({error.strerror}). Make the file writable.") from None
