"""A run as the commands show it: its opening lines, its end report and its exit code."""

import contextlib
import math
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
from donegate.journal.database import read_state
from donegate.reports.display import Display
from donegate.reports.end_report import Ending
from donegate.reports.wording import cost_text, duration
from donegate.run.locked_project import Limits, LockedProject, locked
from donegate.run.project import Project
from donegate.run.pulls.merged import how_to_catch_up
from donegate.run.pulls.settings import pull_target, require_pull_requests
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
    follows: bool = False
    starts_tasks: bool = True
    watch_minutes: int = 0

    def __post_init__(self) -> None:
        if self.budget is not None and not math.isfinite(self.budget):
            raise UserError("--budget takes a number of US dollars, such as 25.")


def run_projects(projects: Sequence[Project], ids: Sequence[str], options: RunOptions) -> int:
    """`projects` are those of one queue."""
    first = projects[0]
    selected = first.selected(ids) if options.starts_tasks else []
    repos = {task.repo for task in selected if task.item.state != "done"}
    projects = [p for p in projects if p is first or str(p.root) in repos or p.has_spent or _is_followed(p, options)]
    projects, faults = _with_sound_settings(projects)
    if not options.dry_run:
        _require_delivery(projects, options)
    if options.preflight:
        preflight(projects, selected, _limits(projects[0], options), may_ask=not options.as_json)
        return run_projects(first.reread().family, ids, replace(options, preflight=False))
    for warning in first.queue.warnings:
        say(f"warning: {warning}")
    if options.starts_tasks and not options.dry_run:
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
    if options.follows:
        is_left |= report.stopped is not None or ending.has_needy_pull_request
    is_left |= ending.has_changed_task  # Its id may have changed with it.
    return int(is_left or (report.stopped is not None and report.stopped.kind == "urgent"))


def _is_followed(project: Project, options: RunOptions) -> bool:
    return options.follows and bool(read_state(project.state_folder).pulls)


def _require_delivery(projects: Sequence[Project], options: RunOptions) -> None:
    """Before any agent is paid for work that could not be delivered as the settings say."""
    apart = [project for project in projects if pull_target(project)]
    if options.follows and not apart:
        raise UserError("Only a task's own pull request is followed. Set `per_task = true` under [deliver].")
    if apart and options.temporal is not None:
        raise UserError("Workers cannot build a pull request for each task. Run without --temporal, or `per_task`.")
    for project in apart:
        require_pull_requests(project.root, project.rules)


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
    watch_seconds = options.watch_minutes * 60.0
    return Limits(options.jobs or config.run.jobs or 1, budget, options.allow_failing, options.follows, watch_seconds)


def _run(
    projects: Sequence[Project], selected: Sequence[Task], options: RunOptions, display: Display, faults: Sequence[str]
) -> Ending:
    """A broken set-up is exit 2 while nothing has changed. After that it ends the run, with its report."""
    limits = _limits(projects[0], options)
    with contextlib.ExitStack() as stack:
        parts = [stack.enter_context(locked(project)) for project in projects]
        for part in parts:
            _require_caught_up(part, selected)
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
        if run.selected or options.follows:
            run.tell("ended", f"{projects[0].root.name}: {ending.brief(cost_text(display.calls))}", ending.report)
        return ending


def _require_caught_up(part: LockedProject, selected: Sequence[Task]) -> None:
    """Now, so that the new work is gated on what its pull request will stand on."""
    project = part.project
    has_work = any(task.repo == str(project.root) and task.item.state == "open" for task in selected)
    if has_work and not pull_target(project) and (advice := how_to_catch_up(part.context, part.journal.state)):
        raise UserError(advice)


def _require_agents(projects: Sequence[Project]) -> None:
    for agent in (agent for project in projects for agent in project.agents):
        if problem := agent.problem():
            raise UserError(problem)
