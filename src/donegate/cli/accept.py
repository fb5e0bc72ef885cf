"""`donegate accept`: land a parked task's work on the user's word."""

from pathlib import Path

import click

from donegate.cli.output import json_option
from donegate.cli.parked import file_option, parked
from donegate.core.events import Accepted
from donegate.core.state import Progress
from donegate.errors import UserError
from donegate.repo.branches import Target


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
        task.session.begin([progress.task], _acceptance(progress, task.session.project.target))
        task.session.work()
        row = task.row
        fate = f"landed as {row.commit[:7]}," if row.state == "done" and row.commit else "is still"
        task.show(f"{row.id} {fate} {row.detail}", as_json)
    return int(row.state != "done")


def _acceptance(progress: Progress, target: Target) -> Accepted:
    key, left = progress.task.key, progress.parked
    tip = target.git.commit_id(f"refs/heads/{left.branch}") if left else None
    if left and tip and tip != left.commit:
        base = target.git.maybe("merge-base", tip, target.tip)
        if base is None or base == tip:
            raise UserError(f"{left.branch} has nothing to land on {target.name}. If you merged it, tick its box.")
        return Accepted(key, base, tip)
    if progress.attempt.conflicts and left:
        raise UserError(f"{left.branch} conflicts with {target.name}. Rebase it, then accept it again.")
    return Accepted(key)
