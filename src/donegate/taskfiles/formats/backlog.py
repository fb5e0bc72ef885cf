"""Backlog.md: one task a file, with front matter. Its status decides, and its boxes are criteria."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from donegate.core.task import Box, Item, ItemRole
from donegate.errors import UserError
from donegate.system.markdown.items import MARKED_BOX
from donegate.system.text import read_file
from donegate.system.whitespace import LINE_END
from donegate.taskfiles import not_work, structured
from donegate.taskfiles.contents import MAX_BYTES, Contents, Status, TaskDocument
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.front_matter import Field, fields_of, front_matter
from donegate.taskfiles.graph import unique_ids

NAME = "backlog-md"
PLACES = ("backlog/tasks", ".backlog/tasks")

_NUMBER = re.compile(r"(?i)(?:[a-z]++-)?(\d{1,9}(?:\.\d{1,9})*+)(?: |\.md$|$)")
_NOISE = re.compile(rf"(?m)^<!-- [A-Z:]+ -->\n?|(?<=^[-*+] ){MARKED_BOX} ")


def recognises(document: TaskDocument) -> bool:
    keys = set(fields_of(front_matter(document.text)))
    if not {"id", "status"} <= keys:
        return False
    if keys & {"dependencies", "created_date"}:
        return True
    if document.path.parent.parent.name.lstrip(".") == "backlog":
        return True
    return "AC:BEGIN" in document.text


def parse(document: TaskDocument) -> Contents:
    front = front_matter(document.text)
    fields = fields_of(front)
    if not {"id", "status"} <= set(fields):
        raise UserError(f"{document.name}:1: a Backlog.md task starts with front matter that has `id` and `status`.")
    id = _value(fields, "id")
    statuses = _statuses(document.path.parent.parent)
    state = _state(_value(fields, "status"), statuses)
    boxes = list(_boxes(document, id))
    body = _NOISE.sub("", re.sub(LINE_END, "\n", document.text[len(front) :])).strip()
    line = len(front[: fields["id"].start].splitlines())
    item = structured.task(id, _value(fields, "title"), line, state, {"": body}, _values(fields, "labels"))
    item = replace(
        item,
        parent=_value(fields, "parent_task_id") or None,
        needs=tuple(_values(fields, "dependencies")),
        criteria=tuple(box.text for box in boxes if box.role == "criterion"),
    )
    if priority := _value(fields, "priority"):
        item = replace(item, tags=(*item.tags, f"priority: {priority.casefold()}"))
    return Contents(
        format=NAME,
        items=(item, *boxes),
        statuses={item: _status(front, fields, statuses)},
        warnings=tuple(document.checkboxes.warnings),
    )


def _status(front: str, fields: dict[str, Field], statuses: tuple[str, str]) -> Status:
    """A new status goes inside any quotes around the old one, and after a space."""
    old = _value(fields, "status")
    start = fields["status"].start
    if fields["status"].written.startswith(("'", '"')):
        start += 1
    gap = ""
    if not old and not front[start - 1].isspace():
        gap = " "
    return Status(start, start + len(old), {"open": gap + statuses[0], "done": gap + statuses[1]})


def gather(files: Sequence[Contents], folder: Path, name: str, skipped: Sequence[str]) -> Contents:
    """The tasks of several files as one list. A parent comes after its subtasks, and is a group if it asks no more."""
    ids, warnings = unique_ids([(file.items[0].id, file.items[0].line) for file in files], name)
    by_number = {number_of(id) or id: id for id in reversed(ids)}
    tasks, children = [], dict[str | None, list[str]]()
    for file, id in zip(files, ids, strict=True):
        task = file.items[0]
        needs = tuple(by_number.get(number_of(need) or need, need) for need in task.needs)
        tasks.append(replace(task, id=id, needs=needs, parent=by_number.get(number_of(task.parent or ""))))
        children.setdefault(tasks[-1].parent, []).append(id)
    items: list[Item] = []
    for file, task in zip(files, tasks, strict=True):
        if task.id in children and task.criteria:
            task = replace(task, needs=(*task.needs, *children[task.id]))
        elif task.id in children:
            task = replace(task, role="group")
        items.append(task)
        items += (replace(box, id=f"{task.id}#{n}", parent=task.id) for n, box in enumerate(file.items[1:], 1))
    return Contents(
        format=NAME,
        items=tuple(items),
        warnings=(*(warning for file in files for warning in file.warnings), *skipped, *warnings),
        sections=structured.singly(sorted(items, key=_rank)),
        met=_finished(folder, {need for task in tasks for need in task.needs} - set(ids)),
    )


def number_of(id_or_file: str) -> tuple[int, ...]:
    """`BACK-3`, `task-03` and `task-3 - Title.md` are one task."""
    found = _NUMBER.match(id_or_file)
    if not found:
        return ()
    return tuple(map(int, found[1].split(".")))


def _rank(item: Item) -> float:
    return structured.rank_of(next((tag[10:] for tag in item.tags if tag.startswith("priority: ")), ""))


def _values(fields: dict[str, Field], key: str) -> list[str]:
    if key not in fields:
        return []
    return fields[key].values


def _value(fields: dict[str, Field], key: str) -> str:
    return next(iter(_values(fields, key)), "")


def _boxes(document: TaskDocument, id: str) -> Iterator[Item]:
    start = document.text.find("AC:BEGIN")
    marked = range(0)
    if start >= 0:
        marked = range(start, document.text.find("AC:END", start))
    ruled_out = not_work.ruled_out(document)
    for number, box in enumerate(document.checkboxes.boxes, 1):
        role: ItemRole = "note"
        is_listed = box.offset in marked or any("acceptance" in above.title.casefold() for above in box.headings)
        if is_listed and box not in ruled_out:
            role = "criterion"
        text = re.sub(r"^#\d+\s+", "", box.own_text)
        yield Item(
            id=f"{id}#{number}",
            title=" ".join(text.split()),
            state=box.state,
            role=role,
            parent=id,
            line=box.line,
            text=text,
            checks=commands_in(text, box.notes),
        )


def _statuses(backlog: Path) -> tuple[str, str]:
    """The project's words for open and for done."""
    for path in filter(Path.is_file, (backlog / "config.yml", backlog.parent / "backlog.config.yml")):
        with contextlib.suppress(UserError):
            fields = fields_of(read_file(path, limit=MAX_BYTES).text)
            if listed := _values(fields, "statuses"):
                done = next((status for status in listed if structured.state_of(status) == "done"), listed[-1])
                return (_values(fields, "default_status") or listed)[0], done
    return "To Do", "Done"


def _state(status: str, statuses: tuple[str, str]) -> Box:
    known: dict[str, Box] = {statuses[0].casefold(): "open", statuses[1].casefold(): "done"}
    return known.get(status.casefold()) or structured.state_of(status)


def _finished(folder: Path, ids: set[str]) -> frozenset[str]:
    """Find the ids that were put away as completed or archived, or are done in a file that was not asked for."""
    wanted = {number_of(id) for id in ids} - {()}
    if not wanted:
        return frozenset()
    found = set()
    for place in ("completed", "archive/tasks", "tasks"):
        for path in (folder.parent / place).glob("*.md"):
            if number_of(path.name) in wanted and _is_finished(path, place, folder.parent):
                found.add(number_of(path.name))
    return frozenset(id for id in ids if number_of(id) in found)


def _is_finished(path: Path, place: str, backlog: Path) -> bool:
    try:
        text = read_file(path, limit=MAX_BYTES).text
    except UserError:
        return False
    if place != "tasks":
        return True
    status = _values(fields_of(front_matter(text)), "status")
    return _state("".join(status), _statuses(backlog)) == "done"
