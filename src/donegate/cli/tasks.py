"""`donegate tasks`: show how a task file was read."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from donegate.cli.output import json_option, print_json, print_text, say
from donegate.core.task import Box, Item
from donegate.taskfiles.read import TaskFile, read_tasks
from donegate.text import counted, one_line

_BOXES: dict[Box, str] = {"open": "[ ]", "done": "[x]", "blocked": "[~]", "other": "[-]"}


@click.command("tasks")
@click.argument("file", default="loop-tasks.md", type=click.Path(path_type=Path, readable=False))
@json_option
def command(file: Path, as_json: bool) -> int:
    """Show how FILE (default: loop-tasks.md) was read: its tasks, their state and what they need."""
    task_file = read_tasks(file)
    if as_json:
        print_json(task_file)
        return 0
    print_text("\n".join(_lines(task_file, file)))
    for warning in task_file.warnings:
        say(f"warning: {warning}")
    return 0


def _lines(task_file: TaskFile, file: Path) -> Iterator[str]:
    states = Counter(item.state for item in task_file.items if item.role == "task")
    if not states:
        yield f"{file} has no tasks. A task is a line such as `- [ ] T1 | . | Title - notes`, or `- [ ] Title`."
        return
    counts = ", ".join(f"{states[state]} {state}" for state in _BOXES if state in states)
    yield f"{file}: {counted(states.total(), 'task')} ({counts}), {task_file.format} format\n"
    depths: dict[str | None, int] = {None: -1}
    width = len(str(task_file.items[-1].line))
    for item in task_file.items:
        depths[item.id] = depths[item.parent] + 1
        label = "" if item.role == "criterion" else f"{item.id}  "
        remarks = "".join(f" · {one_line(remark)}" for remark in _remarks(item))
        box = "  " * depths[item.id] + _BOXES[item.state]
        yield f"{item.line:>{width}}  {box} {label}{one_line(item.title)}{remarks}"


def _remarks(item: Item) -> Iterator[str]:
    if item.role != "task":
        yield item.role
    if item.repo not in ("", "."):
        yield f"in {item.repo}"
    if item.needs:
        yield f"needs {', '.join(item.needs)}"
    yield from item.tags
    if item.grounding:
        yield f"{counted(len(item.grounding.splitlines()), 'line')} of grounding"
