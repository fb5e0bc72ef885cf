"""`donegate run`: work through a task list."""

import time
from pathlib import Path

import click

from donegate.agents.choose import agent_for
from donegate.agents.protocol import Role
from donegate.cli.output import json_option, print_json, print_text, say
from donegate.core.decide import decide
from donegate.core.schedule import is_workable
from donegate.errors import UserError
from donegate.journal.database import read_state
from donegate.judging.indicators.sources import project_indicators
from donegate.repo.commands import detect_commands
from donegate.repo.trees import CommitTree
from donegate.reporting.display import Display
from donegate.reporting.wording import cost_text, duration
from donegate.session import Project, Session, session
from donegate.text import counted, one_line

_ROLES: tuple[Role, ...] = ("builder", "check-writer", "reviewer", "arbiter")


@click.command("run")
@click.argument("file", required=False)
@click.option("--task", "ids", multiple=True, metavar="ID", help="Work on this task only. May be repeated.")
@click.option("--dry-run", is_flag=True, help="Show what would run, and change nothing.")
@json_option
def command(file: str | None, ids: tuple[str, ...], dry_run: bool, as_json: bool) -> int:
    """Work through FILE (default: loop-tasks.md), and land what is proven. Running it again resumes.

    In place of FILE, a task's id runs that task of the default file.
    """
    if file and _is_id(file):
        ids = (file, *ids)
        file = None
    project = Project.find(Path(file) if file else None, ids)
    project_indicators(project.root, project.config)  # A fault in them is found now, and not at the first gate.
    for warning in project.queue.warnings:
        say(f"warning: {warning}")
    return _rehearse(project, ids, as_json) if dry_run else run_queue(project, ids, as_json)


def run_queue(project: Project, ids: tuple[str, ...], as_json: bool) -> int:
    display, selected = Display(), project.selected(ids)
    with session(project, display) as held:
        held.resume(selected)
        _work(held)
        report = held.report()
    if as_json:
        print_json(report)
    else:
        say("")
        print_text(report.text(f"{duration(time.monotonic() - display.began)} · {cost_text(display.calls)}"))
    wanted = {task.item.id for task in selected}
    return int(any(row.id in wanted and row.state not in ("done", "dropped") for row in report.tasks))


def _work(held: Session) -> None:
    """A broken set-up is exit 2 while nothing has changed. After that it ends the run, with its report."""
    project, before = held.project, held.journal.state
    selected = before.run.selected if before.run else ()
    if any(not before.tasks[key].outcome and not before.tasks[key].attempt.candidate for key in selected):
        agents = {agent.name: agent for agent in (agent_for(project.config, role, project.root) for role in _ROLES)}
        if problem := next(filter(None, (agent.problem() for agent in agents.values())), None):
            raise UserError(problem)
    if decide(before):
        _introduce(held)
    try:
        held.work()
        setback = held.journal.state.unavailable
        if setback and setback.kind == "login":
            raise UserError(setback.message)
    except UserError as error:
        if all(held.journal.state.tasks[key].entries == before.tasks[key].entries for key in selected):
            raise
        say(f"The run stops here. {error}")


def _introduce(held: Session) -> None:
    project = held.project
    say(_summary(project))
    if notice := held.site.workspaces.notice:
        say(notice)
    if project.target.ref == "HEAD":
        say("HEAD is detached, so the commits will be on no branch. Keep them with: git switch -c NAME")
    edited = set(project.target.git.fields("diff-index", "-z", "--name-only", "HEAD", "--")) - set(held.site.protected)
    if edited and project.target.git.maybe("diff", "--quiet", "HEAD", "--", *sorted(edited)[:200]) is None:
        say("Tasks start from your last commit. Your uncommitted changes are not seen, and not touched.")


def _summary(project: Project) -> str:
    commands = detect_commands(CommitTree(project.target.git, project.target.tip), project.config.verify)
    try:
        agents = " + ".join(dict.fromkeys(agent_for(project.config, role, project.root).name for role in _ROLES))
    except UserError:
        agents = "none found"
    return f"{project.root.name} on {project.target.name} · agent: {agents} · {commands.summary()}"


def _rehearse(project: Project, ids: tuple[str, ...], as_json: bool) -> int:
    state, landed = read_state(project.state_folder), project.landed()
    report = project.report()
    done = {row.id for row in report.tasks if row.state == "done"}
    waiting = [
        t.item
        for t in project.selected(ids)
        if is_workable(t, state.tasks.get(t.key), landed) and t.item.id not in done
    ]
    order = []
    while item := next((item for item in waiting if done.issuperset(item.needs)), None):
        order.append(item)
        waiting.remove(item)
        done.add(item.id)
    say(_summary(project))
    if as_json:
        print_json({**vars(report), "order": [item.id for item in order]})
        return 0
    lines = [f"{counted(len(order), 'task')} would run" + (", in this order:" if order else ".")]
    lines += [f"  {item.id}  {one_line(item.title)}" for item in order]
    lines += [
        f"{item.id} would wait: it needs {', '.join(n for n in item.needs if n not in done)}." for item in waiting
    ]
    print_text("\n".join(lines))
    return 0


def _is_id(argument: str) -> bool:
    looks_like_file = "/" in argument or Path(argument).suffix[1:].isalpha()
    return not Path(argument).is_file() and not looks_like_file
