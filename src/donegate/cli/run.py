"""`donegate run`: work through a task list."""

from pathlib import Path

import click

from donegate.cli.output import PATH, json_option
from donegate.cli.running import RunOptions, run_projects
from donegate.errors import UserError
from donegate.run.project import Project
from donegate.taskfiles.queue import FORMATS, is_tracker


@click.command("run")
@click.argument("file", required=False)
@click.option("--task", "ids", multiple=True, metavar="ID", help="Work on this task only. May be repeated.")
@click.option("--plan", type=PATH, metavar="FILE", help="Build an approved plan as one task, word for word.")
@click.option("--deep-plan", type=PATH, metavar="FILE", help="Build a plan from `donegate plan`, with its layers.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Work on so many tasks at once.")
@click.option("--budget", type=click.FloatRange(0), metavar="USD", help="Start no agent once this much is spent.")
@click.option("--format", "form", type=click.Choice(FORMATS), help="Read FILE as this. By default it is detected.")
@click.option("--temporal", metavar="HOST:PORT", help="Hand the steps to the workers of this Temporal server.")
@click.option("--allow-failing", is_flag=True, help="Go on although some tests fail before any change.")
@click.option("--preflight", is_flag=True, help="First have the planner ask what would stop a task at night.")
@click.option("--follow", is_flag=True, help="Also see each pull request through, as `donegate follow` does.")
@click.option("--dry-run", is_flag=True, help="Show what would run, and change nothing.")
@json_option
def command(
    file: str | None,
    ids: tuple[str, ...],
    plan: Path | None,
    deep_plan: Path | None,
    jobs: int | None,
    budget: float | None,
    form: str | None,
    temporal: str | None,
    allow_failing: bool,
    follow: bool,
    preflight: bool,
    dry_run: bool,
    as_json: bool,
) -> int:
    """Work through FILE (default: loop-tasks.md), and land what is proven. Running it again resumes.

    In place of FILE, a task's id runs that task of the default file, and plan:FILE is --plan FILE.
    """
    options = RunOptions(jobs, budget, dry_run, as_json, temporal, allow_failing, preflight, follows=follow)
    if preflight and dry_run:
        raise UserError("--preflight pays an agent and keeps its questions, so it is no dry run. Leave one out.")
    if preflight and deep_plan:
        raise UserError("A deep plan has had its questions in `donegate plan`. Leave --preflight out.")
    if file and file.startswith("plan:") and not plan:
        plan, file = Path(file.removeprefix("plan:")).expanduser(), None
    if sum(map(bool, (file or ids or form, plan, deep_plan))) > 1:
        raise UserError("Give a task list, --plan or --deep-plan, and only one of them: a plan is one task.")
    if deep_plan:
        from donegate.cli.deep_plan import run_deep_plan

        return run_deep_plan(deep_plan, options)
    if plan:
        return run_projects([Project.of_plan(plan)], (), options)
    if file == "stats" and not Path(file).exists():
        from donegate.cli.stats import command as stats

        return int(click.get_current_context().invoke(stats, as_json=as_json))
    if file and _is_id(file):
        ids, file = (file, *ids), None
    return run_projects(Project.find(file, ids, form, remembered=False).family, ids, options)


def _is_id(argument: str) -> bool:
    looks_like_file = "/" in argument or Path(argument).suffix[1:].isalpha() or is_tracker(argument)
    return not Path(argument).exists() and not looks_like_file
