"""`donegate drop`: close a task without landing it."""

from pathlib import Path

import click

from donegate.cli.output import json_option
from donegate.cli.parked import file_option, parked
from donegate.core.events import Dropped


@click.command("drop")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: Path | None, as_json: bool) -> int:
    """Close a task. Its branch stays, and `retry` can still reopen it."""
    with parked(task_id, file, or_open=True) as task:
        record = task.progress.task if task.progress else task.task
        is_dropped = task.progress is not None and task.progress.state == "dropped"
        task.session.begin([record], *([] if is_dropped else [Dropped(record.key)]))
        task.session.work()
        branch = task.row.branch
        task.show(f"{record.item.id} is dropped." + (f" Its work stays on {branch}." if branch else ""), as_json)
    return 0
