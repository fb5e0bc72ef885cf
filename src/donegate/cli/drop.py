"""`donegate drop`: close a task without landing it."""

import click

from donegate.cli.named_task import NamedTask, file_option
from donegate.cli.output import json_option


@click.command("drop")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: str | None, as_json: bool) -> int:
    """Close a task. Its branch stays, and `retry` can still reopen it."""
    task = NamedTask.find(task_id, file)
    task.show(task.drop(), as_json)
    return 0
