"""Signs that a document's work is not in its boxes, so that running those would build the wrong thing."""

import re
import shlex
from collections.abc import Sequence

from donegate.system.markdown.source import Section
from donegate.system.text import one_line
from donegate.taskfiles import not_work, structured
from donegate.taskfiles.checkboxes import Checkbox
from donegate.taskfiles.contents import TaskDocument

_DATA = (".csv", ".tsv", ".yaml", ".yml", ".toml", ".xml", ".html", ".htm")
_COUNTED = re.compile(r"\W*+(?P<word>[^\W\d]++) ?(?P<number>\d{1,3})\b")


def import_advice(name: str) -> str:
    return f"To have the planner make a task file of it: donegate tasks {one_line(shlex.quote(name), 1000)} --import"


def doubt_about(document: TaskDocument, tasks: Sequence[Checkbox]) -> str:
    """Say why a list with these tasks cannot be trusted. The answer is empty if it can."""
    suffix = document.path.suffix.lower()
    if suffix in _DATA:
        return f"it is a {suffix} file of no known shape"
    if not tasks or any(box.state != "open" for box in tasks):
        return ""  # Someone keeps track of the work in these boxes.
    if all(box.headings and not_work.names_work(box.headings[-1].title) for box in tasks):
        return ""
    return _table_of_work(document, tasks) or _headings_of_work(document, tasks)


def _table_of_work(document: TaskDocument, tasks: Sequence[Checkbox]) -> str:
    lines = []
    for table in document.markdown.tables:
        column = table.column(r"^\W*+status\W*+$")
        if column is None:
            continue
        for index, cells in table.rows.items():
            if cells[column].strip() and structured.state_of(cells[column]) == "open":
                lines.append(index + 1)
    if len(lines) < max(len(tasks), 2):
        return ""
    return f"its tables have {len(lines)} open rows, from line {lines[0]} on, and only its boxes would run"


def _headings_of_work(document: TaskDocument, tasks: Sequence[Checkbox]) -> str:
    """Look for a series such as "Phase 1", "Phase 2", in any language, with one list of boxes after it."""
    if len({box.headings[-1:] for box in tasks}) > 1:
        return ""
    series: dict[str, list[Section]] = {}
    for heading in document.markdown.sections:
        if label := _COUNTED.match(heading.title):
            own = series.setdefault(label["word"].casefold(), [])
            if int(label["number"]) == len(own) + 1 or own:
                own.append(heading)
    for headings in series.values():
        if len(headings) > 1 and headings[-1].end < tasks[0].line:
            first = one_line(headings[0].title, 40)
            return f'"{first}" and the headings that follow it have no boxes, and only the list after them would run'
    return ""
