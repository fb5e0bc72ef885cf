"""`donegate accept`: land a parked task's work on the user's word."""

import click

from donegate.cli.named_task import NamedTask, file_option
from donegate.cli.output import json_option


@click.command("accept")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: str | None, as_json: bool) -> int:
    """Land what is on a parked task's branch, with any commits of yours. It is unproven, unless it was proven.

    It also closes a manual task that you have done, and acknowledges a landed task's urgent step.
    """
    task = NamedTask.find(task_id, file)
    task.show(task.accept(), as_json)
    return int(not task.is_handed_over and task.result.state != "done")
