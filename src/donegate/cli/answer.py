"""`donegate answer`: reopen a parked task with the user's word on it."""

import click

from donegate.cli.named_task import NamedTask, file_option
from donegate.cli.output import json_option
from donegate.errors import UserError


@click.command("answer")
@click.argument("task_id", metavar="ID")
@click.argument("text")
@file_option
@json_option
def command(task_id: str, text: str, file: str | None, as_json: bool) -> int:
    """Answer a parked task's question, and reopen it. The run writes new checks, and goes on from its work."""
    if not text.strip().strip("…"):  # That is how `You next` leaves room for it.
        raise UserError(f"The answer is empty. To reopen the task without one: donegate retry {task_id}")
    task = NamedTask.find(task_id, file)
    task.show(task.reopen(text), as_json)
    return 0
