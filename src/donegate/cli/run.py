"""`donegate run`: work through a task list."""

import contextlib
import importlib
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click

from donegate.cli.opening import introduce, rehearse
from donegate.cli.output import json_option, print_json, print_text, say
from donegate.cli.questions import ask_about, can_ask
from donegate.core.budget import Amounts
from donegate.core.events import Landed
from donegate.errors import UserError
from donegate.judging.indicators.sources import project_indicators
from donegate.project import Project
from donegate.reporting.display import Display
from donegate.reporting.end_report import EndReport
from donegate.reporting.wording import cost_text, duration
from donegate.runner import Run
from donegate.session import Limits, agents_of, session
from donegate.taskfiles.queue import FORMATS

_FILE = click.Path(path_type=Path, readable=False)


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    budget: float | None = None
    dry_run: bool = False
    as_json: bool = False
    temporal: str | None = None


@click.command("run")
@click.argument("file", required=False)
@click.option("--task", "ids", multiple=True, metavar="ID", help="Work on this task only. May be repeated.")
@click.option("--plan", type=_FILE, metavar="FILE", help="Build an approved plan as one task, word for word.")
@click.option("--deep-plan", type=_FILE, metavar="FILE", help="Build a plan from `donegate plan`, with its layers.")
@click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help="Work on so many tasks at once.")
@click.option("--budget", type=click.FloatRange(0), metavar="USD", help="Start no agent once this much is spent.")
@click.option("--format", "form", type=click.Choice(FORMATS), help="Read FILE as this. By default it is detected.")
@click.option("--temporal", metavar="HOST:PORT", help="Hand the steps to the workers of this Temporal server.")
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
    dry_run: bool,
    as_json: bool,
) -> int:
    """Work through FILE (default: loop-tasks.md), and land what is proven. Running it again resumes.

    In place of FILE, a task's id runs that task of the default file, and plan:FILE is --plan FILE.
    """
    options = Options(jobs, budget, dry_run, as_json, temporal)
    if budget is not None and not math.isfinite(budget):
        raise UserError("--budget takes a number of US dollars, such as 25.")
    if file and file.startswith("plan:") and not plan:
        plan, file = Path(file.removeprefix("plan:")).expanduser(), None
    if sum(map(bool, (file or ids or form, plan, deep_plan))) > 1:
        raise UserError("Give a task list, --plan or --deep-plan, and only one of them: a plan is one task.")
    if deep_plan:
        return int(importlib.import_module("donegate.cli.deep_plan").run_deep_plan(deep_plan, options))
    if plan:
        return run_projects([Project.of_plan(plan)], (), options)
    if file == "stats" and not Path(file).exists():
        from donegate.cli.stats import command as stats

        return int(click.get_current_context().invoke(stats, as_json=as_json))
    if file and _is_id(file):
        ids, file = (file, *ids), None
    return run_projects(Project.find(file, ids, form, remembered=False).family, ids, options)


def run_projects(projects: Sequence[Project], ids: Sequence[str], options: Options) -> int:
    """`projects` are those of one queue."""
    first = projects[0]
    selected = first.selected(ids)
    repos = {task.repo for task in selected if task.item.state != "done"}
    projects = [p for p in projects if p is first or str(p.root) in repos or p.has_spent]
    for project in projects:
        project_indicators(project.root, project.config)  # A fault in them is found now, and not at the first gate.
    for warning in first.queue.warnings:
        say(f"warning: {warning}")
    if options.dry_run:
        return rehearse(projects, ids, options.as_json)

    display, wanted = Display(), {task.item.id for task in selected}
    report = _run(projects, ids, options, display)
    if options.as_json:
        print_json(report)
    else:
        say("")
        print_text(report.brief(f"{duration(time.monotonic() - display.began)} · {cost_text(display.calls)}"))
        if can_ask() and ask_about(first.reread(), report, wanted):
            return run_projects(first.reread().family, ids, options)
    is_left = any((row.unit or row.id) in wanted and row.state not in ("done", "dropped") for row in report.tasks)
    return int(is_left or (report.stopped is not None and report.stopped.kind == "urgent"))


def _limits(project: Project, options: Options) -> Limits:
    config = project.run_config
    usd = config.budget.run_usd if options.budget is None else options.budget
    return Limits(
        options.jobs or config.run.jobs or 1, Amounts(usd, config.budget.run_tokens, config.budget.run_minutes * 60)
    )


def _run(projects: Sequence[Project], ids: Sequence[str], options: Options, display: Display) -> EndReport:
    """A broken set-up is exit 2 while nothing has changed. After that it ends the run, with its report."""
    selected = projects[0].selected(ids)
    with contextlib.ExitStack() as stack:
        sessions = [stack.enter_context(session(project)) for project in projects]
        for held in sessions:
            held.resume(selected, _limits(projects[0], options))
        run = Run(sessions, display, {task.item.id for task in selected})
        if any(not p.ticked for p in run.selected):
            introduce(sessions)
        for p in run.selected:
            if isinstance(p.outcome, Landed) and p.logged and projects[0].queue.is_logged:
                again = "To do it again, revert that commit or reword the task."
                say(f"{p.task.item.id} has landed as {p.outcome.commit[:7]}, so its box is ticked. {again}")
        run.recheck_blocked()
        before = {p.task.key: p.entries for p in run.selected}
        unbuilt = {p.task.repo for p in run.selected if not p.outcome and not p.attempt.candidate}
        try:
            executor = None
            if options.temporal is not None:
                workers_at = importlib.import_module("donegate.cli.cluster").workers_at
                executor = stack.enter_context(workers_at(options.temporal, run, options.jobs))
            for project in (project for project in projects if str(project.root) in unbuilt and not executor):
                _require_agents(project)
            if (stop := run.work(executor)) and stop.kind == "login":
                raise UserError(stop.message)
        except UserError as error:
            if all(p.entries == before.get(p.task.key, ()) for p in run.selected):
                run.tell("needs-you", f"{projects[0].root.name}: the run cannot start. {error}", {"error": str(error)})
                raise
            say(f"The run stops here. {error}")
        report = run.report()
        if run.selected:
            run.tell("ended", f"{projects[0].root.name}: {report.brief(cost_text(display.calls))}", report)
        return report


def _require_agents(project: Project) -> None:
    for agent in {agent.name: agent for listed in agents_of(project).values() for agent in listed}.values():
        if problem := agent.problem():
            raise UserError(problem)


def _is_id(argument: str) -> bool:
    looks_like_file = "/" in argument or Path(argument).suffix[1:].isalpha() or argument.startswith("github:")
    return not Path(argument).exists() and not looks_like_file
