"""`donegate tasks`: show how a task file was read."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from donegate.cli.output import json_option, print_json, print_text, say
from donegate.core.task import Box, Item
from donegate.errors import UserError
from donegate.git.command import find_root
from donegate.system.text import counted, one_line
from donegate.taskfiles.queue import FORMATS, Queue

_BOXES: dict[Box, str] = {"open": "[ ]", "done": "[x]", "blocked": "[~]", "other": "[-]"}
_FIELDS = (
    "id",
    "title",
    "state",
    "role",
    "parent",
    "needs",
    "line",
    "repo",
    "text",
    "grounding",
    "criteria",
    "checks",
    "tags",
    "reason",
)


@click.command("tasks")
@click.argument("file", required=False)
@click.option(
    "--format", type=click.Choice(FORMATS), metavar="FORMAT", help="Read FILE as this. Default: told from the file."
)
@click.option("--add", metavar="ID:N", help="Make a task of this concern or open finding of a landed task.")
@click.option("--import", "imports", is_flag=True, help="Have the planner turn FILE, any text, into a new task file.")
@json_option
def command(file: str | None, format: str | None, add: str | None, imports: bool, as_json: bool) -> int:
    """Show how FILE was read: its tasks, their state and what they need.

    The default is loop-tasks.md, or else the one plan that the repository has.
    With --add, it is the file of the last run.
    """
    if imports:
        if not file or format or add is not None:
            raise UserError("--import takes one document, and neither --format nor --add: donegate tasks FILE --import")
        return _import(Path(file), as_json)
    if add is not None:
        return _add(add, file, as_json)
    root = None if file and Path(file).is_file() else find_root(Path.cwd())  # A file can be read without git.
    queue = Queue.find(file, root, format)
    queue.require_tasks()
    if as_json:
        items = [{field: getattr(item, field) for field in _FIELDS} for item in queue.as_they_run]
        print_json({"format": queue.format, "items": items, "warnings": [*queue.warnings, *queue.not_run]})
        return 0
    print_text("\n".join(_lines(queue)))
    for warning in queue.warnings:
        say(f"warning: {warning}")
    return 0


def _add(label: str, file: str | None, as_json: bool) -> int:
    from donegate.cli import follow_up  # It loads all of a run, which reading a file does not need.

    item, news = follow_up.add(label, file)
    if as_json:
        say(news)
        print_json({"format": "loop", "items": [{field: getattr(item, field) for field in _FIELDS}], "warnings": []})
    else:
        print_text(news)
    return 0


def _import(document: Path, as_json: bool) -> int:
    from donegate.cli.imported import summary
    from donegate.plans.importing.command import import_document

    imported = import_document(document, say)
    queue = Queue.read(imported.file) if imported.file else None
    if as_json:
        items = [{field: getattr(item, field) for field in _FIELDS} for item in (queue.items if queue else ())]
        file = imported.file and str(imported.file)
        found = {"file": file, "uncovered": imported.uncovered, "concerns": imported.concerns}
        print_json({"format": "loop", "items": items, "warnings": [], **found})
    else:
        listed = [*_lines(queue), ""] if queue else []
        print_text("\n".join([*listed, *summary(document, imported)]))
    return 0 if queue else 1


def _lines(queue: Queue) -> Iterator[str]:
    states = Counter(item.state for item in queue.items if item.role == "task")
    counts = ", ".join(f"{states[state]} {state}" for state in _BOXES if state in states)
    yield f"{one_line(queue.name)}: {counted(states.total(), 'task')} ({counts}), {queue.format} format\n"
    depths: dict[str | None, int] = {None: -1}
    width = len(str(max((item.line for item in queue.items), default=0)))
    with_boxes = {item.parent for item in queue.items if item.role == "criterion"}
    for item in queue.as_they_run:
        depths[item.id] = depths.get(item.parent, 0) + 1
        label = "" if item.role == "criterion" else f"{one_line(item.id)}  "
        remarks = "".join(f" · {one_line(remark, 300)}" for remark in _remarks(item))
        box = "  " * depths[item.id] + _BOXES[item.state]
        yield f"{item.line:>{width}}  {box} {label}{one_line(item.title)}{remarks}"
        if item.id not in with_boxes:  # As in a ticket, where they have no line of their own.
            for criterion in item.criteria:
                yield f"{'':>{width}}  {'  ' * depths[item.id]}  - {one_line(criterion, 300)} · criterion"


def _remarks(item: Item) -> Iterator[str]:
    if item.is_left_out:
        yield f"not run: {item.reason}"
        return
    if item.role != "task":
        yield item.role
    if item.repo not in ("", "."):
        yield f"in {item.repo}"
    if item.needs:
        yield f"needs {', '.join(item.needs)}"
    yield from item.tags
    yield from (f"check: {check}" for check in item.checks)
    if item.grounding:
        yield f"{counted(len(item.grounding.splitlines()), 'line')} of grounding"
    if item.reason:
        yield item.reason
