"""`donegate answer`: reopen a parked task with the user's word on it."""

from pathlib import Path

import click

from donegate.cli.output import json_option
from donegate.cli.parked import file_option, parked
from donegate.errors import UserError


@click.command("answer")
@click.argument("task_id", metavar="ID")
@click.argument("text")
@file_option
@json_option
def command(task_id: str, text: str, file: Path | None, as_json: bool) -> int:
    """Answer a parked task's question, and reopen it. The next run writes new checks, and goes on from its work."""
    if not text.strip():
        raise UserError(f"The answer is empty. To reopen the task without one: donegate retry {task_id}")
    with parked(task_id, file) as task:
        task.reopen(text)
        task.show(f"{task.task.item.id} is open again, with your answer. `donegate run` takes it up.", as_json)
    return 0
