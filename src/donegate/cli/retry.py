"""`donegate retry`: reopen a parked task."""

from pathlib import Path

import click

from donegate.cli.output import json_option
from donegate.cli.parked import file_option, parked


@click.command("retry")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: Path | None, as_json: bool) -> int:
    """Reopen a parked task. The next run starts it afresh."""
    with parked(task_id, file) as task:
        task.reopen()
        task.show(f"{task.task.item.id} is open again. `donegate run` takes it up.", as_json)
    return 0
