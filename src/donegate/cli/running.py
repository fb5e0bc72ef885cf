"""A run as the commands show it: its opening lines, its end report and its exit code."""

import contextlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import msgspec

from donegate.board.queues import with_other_queues
from donegate.cli.cluster import workers_at
from donegate.cli.dry_run import dry_run
from donegate.cli.opening import explain_ticks, introduce
from donegate.cli.output import print_json, print_text, say
from donegate.cli.preflight import preflight
from donegate.cli.questions import ask_about
from donegate.core.budget import Amounts
from donegate.core.events import Task
from donegate.criteria.sources import project_indicators
from donegate.errors import UserError
from donegate.reports.display import Display
from donegate.reports.end_report import Ending
from donegate.reports.wording import cost_text, duration
from donegate.run.locked_project import Limits, locked
from donegate.run.project import Project
from donegate.run.runner import Run
from donegate.system.terminal import can_confirm


@dataclass(frozen=True)
class RunOptions:
    jobs: int | None = None
    budget: float | None = None
    dry_run: bool = False
    as_json: bool = False
    temporal: str | None = None
    allow_failing: bool = False
    preflight: bool = False


def run_projects(projects: Sequence[Project], ids: Sequence[str], options: RunOptions) -> int:
    """`projects` are those of one queue."""
    first = projects[0]
    selected = first.selected(ids)
    repos = {task.repo for task in selected if task.item.state != "done"}
    projects = [p for p in projects if p is first or str(p.root) in repos or p.has_spent]
    projects, faults = _with_sound_settings(projects)
    if options.preflight:
        preflight(projects, selected, _limits(projects[0], options), may_ask=not options.as_json)
        return run_projects(first.reread().family, ids, replace(options, preflight=False))
    for warning in first.queue.warnings:
        say(f"warning: {warning}")
    if not options.dry_run:
        for line in first.queue.not_run:
            say(line)
    for fault in faults:
        say(fault)
    if options.dry_run:
        return dry_run(projects, selected, options.as_json)

    display, wanted = Display(), {task.item.id for task in selected}
    ending = _run(projects, selected, options, display, faults)
    report = ending.report
    blind = report.stopped if report.stopped and report.stopped.kind == "tests" else None
    if options.as_json and blind:
        print_json({"error": blind.message, **msgspec.to_builtins(report)})
    elif options.as_json:
        print_json(report)
    else:
        say("")
        print_text(ending.brief(f"{duration(time.monotonic() - display.began)} · {cost_text(display.calls)}"))
        if not blind and can_confirm() and ask_about(first.reread(), report, wanted):
            return run_projects(first.reread().family, ids, options)
    if blind:
        return 2
    is_left = any((row.unit or row.id) in wanted and row.state not in ("done", "dropped") for row in report.tasks)
    is_left |= ending.has_changed_task  # Its id may have changed with it.
    return int(is_left or (report.stopped is not None and report.stopped.kind == "urgent"))


def _with_sound_settings(projects: Sequence[Project]) -> tuple[list[Project], list[str]]:
    """Those that can be worked in, and what is wrong with the others. It is found now, and not at the first gate."""
    sound, faults = [], []
    for project in projects:
        try:
            project_indicators(project.root, project.config)
            sound.append(project)
        except UserError as error:
            if project.root == project.here:  # Its settings are also the whole run's.
                raise
            faults.append(f"In {project.root.name}: {error}")
    if not sound:
        raise UserError("\n".join(faults))
    return sound, faults


def _limits(project: Project, options: RunOptions) -> Limits:
    config = project.run_config
    usd = config.budget.run_usd if options.budget is None else options.budget
    budget = Amounts(usd, config.budget.run_tokens, config.budget.run_minutes * 60)
    return Limits(options.jobs or config.run.jobs or 1, budget, options.allow_failing)


def _run(
    projects: Sequence[Project], selected: Sequence[Task], options: RunOptions, display: Display, faults: Sequence[str]
) -> Ending:
    """A broken set-up is exit 2 while nothing has changed. After that it ends the run, with its report."""
    limits = _limits(projects[0], options)
    with contextlib.ExitStack() as stack:
        parts = [stack.enter_context(locked(project)) for project in projects]
        for part in parts:
            part.resume(selected, limits)
        run = Run(parts, display, {task.item.id for task in selected}, left_out=faults)
        if any(not p.ticked for p in run.selected):
            introduce(parts)
        if not run.project.queue.is_plan:
            explain_ticks(run.selected)
        run.recheck_blocked()
        before = {p.task.key: p.entries for p in run.selected}
        unbuilt = {p.task.repo for p in run.selected if not p.outcome and not p.attempt.candidate}
        try:
            executor = None
            if options.temporal is not None:
                executor = stack.enter_context(workers_at(options.temporal, run, options.jobs))
            else:
                _require_agents([project for project in projects if str(project.root) in unbuilt])
            if (stop := run.work(executor)) and stop.kind in ("login", "error", "tests"):
                raise UserError(stop.message)
        except UserError as error:
            if all(p.entries == before.get(p.task.key, ()) for p in run.selected):
                run.tell("needs-you", f"{projects[0].root.name}: the run cannot start. {error}", {"error": str(error)})
                raise
            say(f"The run stops here. {error}")
        ending = run.ending()
        ending = ending._replace(report=with_other_queues(ending.report, projects[0]))
        if run.selected:
            run.tell("ended", f"{projects[0].root.name}: {ending.brief(cost_text(display.calls))}", ending.report)
        return ending


def _require_agents(projects: Sequence[Project]) -> None:
    for agent in (agent for project in projects for agent in project.agents):
        if problem := agent.problem():
            raise UserError(problem)
