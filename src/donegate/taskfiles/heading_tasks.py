"""What the plans share in which a task is a heading or a whole section, and the boxes in it are ticked with it."""

import re
from collections.abc import Iterable, Sequence

from donegate.core.task import Box
from donegate.system.markdown.items import MARKED_BOX, read_item
from donegate.system.markdown.source import Section
from donegate.system.markdown.tables import read_tables
from donegate.taskfiles import not_work
from donegate.taskfiles.checkboxes import TaskMarkdown
from donegate.taskfiles.outline import BoxNode
from donegate.taskfiles.step_kinds import kind_of

_BULLET_AND_BOX = re.compile(rf"(?m)^([ \t]*+(?:[-*+]|\d++[.)])\s++){MARKED_BOX}[^\S\n]++")
# A mark stands apart from the title's words, unlike the one in "Add a DONE column".
_FINISHED = re.compile(
    r"^\W*?✅|✅\W*+(?i:done|completed?)?\W*+(?:\([^()]*+\)\W*+)?$"
    r"|(?:[-–—:|] |[\[(])\**+(?:DONE|COMPLETED?)\W*+$|\((?:done|completed?)\)|: ✅"
)
_FINISHED_STATUS = re.compile(r"(?im)^[^\w\n]*+status[^\w\n]*+(?:done|completed?)[^\w\n]*+$")


def adopt(nodes: Iterable[BoxNode], task: str) -> list[BoxNode]:
    """Put the boxes under that task, and return those that are ticked with it.

    A step that only a person can take becomes a task of its own, so that it is not ticked along with the others.
    """
    ticked_with_it = []
    for node in nodes:
        if node.reason:
            continue
        node.role, node.under, node.stated = "criterion", task, None
        is_manual = "manual" in node.tags or kind_of(node.wording) == "manual"
        if is_manual and node.root.role == "criterion":
            node.role, node.parent = "task", None
        if node.root.role == "criterion":
            ticked_with_it.append(node)
    return ticked_with_it


def without_boxes(text: str) -> str:
    """A tick must not change what a task says."""
    return _BULLET_AND_BOX.sub(r"\1", text)


def state_in_words(markdown: TaskMarkdown, heading: Section) -> tuple[Box, str]:
    """The state of a heading that has no box to tell it, and the reason if that is not open."""
    if mark := _FINISHED.search(heading.title[:300]) or _FINISHED_STATUS.search(markdown.body(heading)):
        return "done", f'it is marked "{mark[0].strip(" -–—:|")}"; remove that to run it'
    if re.fullmatch("~~[^~]++~~", heading.title):
        return "other", "it is struck out"
    if reason := not_work.why_no_work_under(markdown, heading):
        return "other", reason
    return "open", ""


def _rows_as_items(lines: Sequence[str]) -> list[str]:
    found = list(lines)
    for table in read_tables(lines):
        if lines[table.start].startswith(" "):
            continue  # It is a part of the item above it.
        found[table.start] = ""
        for index, cells in table.rows.items():
            found[index] = f"- {' | '.join(filter(None, cells))}"
    return found


def entries(lines: Sequence[str]) -> list[str]:
    """Split a list of criteria into its outermost items, each on one line.

    An item goes on through whatever is indented under it. Text outside any item is split at its empty lines, and
    each row of a table is an item.
    """
    found: list[list[str]] = []
    margin = None  # The indent of the item that is being read.
    is_open = False
    for line in _rows_as_items(lines):
        item, indent = read_item(line), len(line) - len(line.lstrip())
        if not any(map(str.isalnum, line)):
            is_open = False
        elif margin is not None and indent > margin:
            found[-1].append(without_boxes(line).strip())
        elif item:
            found.append([item.text])
            margin, is_open = indent, True
        elif is_open:
            found[-1].append(line.strip())
        else:
            found.append([line.strip()])
            margin, is_open = None, True
    return [" ".join(parts).replace("**", "") for parts in found]
