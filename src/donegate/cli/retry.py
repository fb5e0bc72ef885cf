"""`donegate retry`: reopen a parked task."""

import click

from donegate.cli.named_task import NamedTask, file_option
from donegate.cli.output import json_option


@click.command("retry")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: str | None, as_json: bool) -> int:
    """Reopen a parked task. The run starts it afresh."""
    task = NamedTask.find(task_id, file)
    task.show(task.reopen(), as_json)
    return 0
