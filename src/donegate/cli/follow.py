"""`donegate follow`: see each task's pull request through CI and review."""

import click

from donegate.cli.output import json_option
from donegate.cli.running import RunOptions, run_projects
from donegate.git.command import require_checkout
from donegate.journal.database import read_state
from donegate.run.project import Project
from donegate.system.home import state_folder
from donegate.taskfiles.queue import NoTasks, Queue


@click.command("follow")
@click.argument("file", required=False)
@click.option("--minutes", type=click.IntRange(0, 10**6), default=0, metavar="N", help="Wait so long for reviews too.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Mend so many pull requests at once.")
@click.option("--budget", type=click.FloatRange(0), metavar="USD", help="Start no agent once this much is spent.")
@click.option("--allow-failing", is_flag=True, help="Go on although some tests fail on the target branch.")
@json_option
def command(
    file: str | None, minutes: int, jobs: int | None, budget: float | None, allow_failing: bool, as_json: bool
) -> int:
    """See the pull requests of FILE's tasks through (default: the file of the last run). It starts no task.

    It mends red jobs, makes the changes that reviews ask for, and keeps each branch up to date. It never merges. It
    ends when each pull request is merged, is closed or waits for a person. Exit 1 if one needs you.
    """
    options = RunOptions(
        jobs,
        budget,
        as_json=as_json,
        allow_failing=allow_failing,
        follows=True,
        starts_tasks=False,
        watch_minutes=minutes,
    )
    return run_projects(_project(file).family, (), options)


def _project(file: str | None) -> Project:
    """The list may have been emptied since its tasks were done. The journal knows their pull requests."""
    try:
        return Project.latest(file)
    except NoTasks:
        root = require_checkout()
        state = read_state(state_folder(root))
        if file or state.run is None or not state.pulls:
            raise
        return Project(Queue.empty(root / state.run.file, state.run.file), root, True, root)
