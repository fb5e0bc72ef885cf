"""`donegate accept`: land a parked task's work on the user's word."""

from pathlib import Path

import click

from donegate.cli.output import json_option
from donegate.cli.parked import Parked, file_option, parked
from donegate.core.events import Accepted
from donegate.core.state import Progress
from donegate.errors import UserError


@click.command("accept")
@click.argument("task_id", metavar="ID")
@file_option
@json_option
def command(task_id: str, file: Path | None, as_json: bool) -> int:
    """Land what is on a parked task's branch, with any commits of yours. It is unproven, unless it was proven."""
    with parked(task_id, file, or_open=True) as task:
        progress = task.progress
        if progress is None or not progress.attempt.work or not (progress.outcome or progress.attempt.accepted):
            raise UserError(
                f"{task_id} has no parked work to accept. `donegate retry {task_id}` reopens a parked task."
            )
        task.session.begin([progress.task], _acceptance(task, progress))
        task.session.work()
        row = task.row
        fate = f"landed as {row.commit[:7]}," if row.state == "done" and row.commit else "is still"
        task.show(f"{row.id} {fate} {row.detail}", as_json)
    return int(row.state != "done")


def _acceptance(task: Parked, progress: Progress) -> Accepted:
    base, work = task.users_work()
    branch, target = progress.parked and progress.parked.branch, task.session.project.target.name
    if work and base == work:
        raise UserError(f"{branch} has nothing to land on {target}. If you merged it, tick its box.")
    if progress.attempt.conflicts and not work:
        raise UserError(f"{branch} conflicts with {target}. Rebase it, then accept it again.")
    return Accepted(progress.task.key, base, work)
