"""`donegate drop`: close a task without landing it."""

import click

from donegate.cli.output import json_option
from donegate.cli.parked import Parked, file_option


@click.command("drop")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: str | None, as_json: bool) -> int:
    """Close a task. Its branch stays, and `retry` can still reopen it."""
    task = Parked.find(task_id, file)
    task.show(task.drop(), as_json)
    return 0
