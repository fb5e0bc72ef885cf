"""What `run` says before it starts, and all that `--dry-run` says."""

from collections.abc import Sequence

import msgspec

from donegate.cli.output import print_json, print_text, say
from donegate.core.events import Landed, Task
from donegate.core.schedule import is_workable
from donegate.core.state import Progress
from donegate.core.task import Item
from donegate.core.tiers import pick_tier
from donegate.errors import UserError
from donegate.journal.database import read_state
from donegate.locked_project import LockedProject
from donegate.project import Project
from donegate.repo.commands import detect_commands
from donegate.repo.trees import CommitTree, FolderTree
from donegate.reporting.end_report import report_on
from donegate.text import counted, one_line


def introduce(parts: Sequence[LockedProject]) -> None:
    for part in parts:
        project, git = part.project, part.project.target.git
        say(_summary(project))
        if project.target.branch is None:
            say("HEAD is detached, so the commits will be on no branch. Keep them with: git switch -c NAME")
        if project.in_repository and git.nameless_roles:
            say("Git does not know who you are, so commits are made as donegate. Set user.name and user.email.")
        edited = set(git.fields("diff-index", "-z", "--name-only", "HEAD", "--")) - set(part.site.protected)
        if edited and git.maybe("diff", "--quiet", "HEAD", "--", *sorted(edited)[:200]) is None:
            say("Tasks start from your last commit. Your uncommitted changes are not seen, and not touched.")
    for notice in dict.fromkeys(part.site.workspaces.notice for part in parts):
        if notice:
            say(notice)


def explain_ticks(selected: Sequence[Progress]) -> None:
    """Someone who opens the box of a landed task wants it done again, and has to hear why it is only ticked again."""
    for p in selected:
        if isinstance(p.outcome, Landed) and p.logged:
            again = "To do it again, revert that commit or reword the task."
            say(f"{p.task.item.id} has landed as {p.outcome.commit[:7]}, so its box is ticked. {again}")


def _summary(project: Project) -> str:
    try:
        agents = " + ".join(agent.name for agent in project.agents)
    except UserError:
        agents = "none found"
    if project.in_repository:
        commands = detect_commands(CommitTree(project.target.git, project.target.tip), project.config.verify)
        place, rules = f"on {project.target.name}", project.rules.summary()
    else:
        commands = detect_commands(FolderTree(project.root), project.config.verify)
        place, rules = "(no git repository)", "nothing is committed"
    return f"{project.root.name} {place} · agent: {agents} · {commands.summary()} · {rules}"


def dry_run(projects: Sequence[Project], selected: Sequence[Task], as_json: bool) -> int:
    results, tiers = projects[0].results(), {}
    done = {result.id for _, _, result in results.units if result.state == "done"}
    parked = {result.id for _, _, result in results.units if result.state in ("blocked", "dropped")}
    for project in projects:
        say(_summary(project))
        known, landed = read_state(project.state_folder).tasks, project.landed()
        for task in project.tasks:
            if task.item.id not in done | parked and is_workable(task, known.get(task.key), landed):
                tiers[task.item.id] = pick_tier(project.rules, task.item)[0]
    waiting = [task.item for task in selected if task.item.id in tiers]
    order = []
    while item := next((item for item in waiting if done.issuperset(item.needs)), None):
        order.append(item)
        waiting.remove(item)
        if not {"decision", "manual"} & set(item.tags):
            done.add(item.id)
    if as_json:
        report = report_on(results, projects[0].queue.items)
        print_json({**msgspec.to_builtins(report), "order": [item.id for item in order]})
        return 0
    lines = [f"{counted(len(order), 'task')} would run" + (", in this order:" if order else ".")]
    lines += [f"  {item.id}  {one_line(item.title)}{_remarks(item, tiers[item.id])}" for item in order]
    lines += [f"{i.id} would wait: it needs {', '.join(n for n in i.needs if n not in done)}." for i in waiting]
    if left := [task.item.id for task in selected if task.item.id in parked]:
        lines.append(f"Parked, until you decide or a blocker clears: {', '.join(left)}. See `donegate report`.")
    print_text("\n".join(lines))
    return 0


def _remarks(item: Item, tier: str) -> str:
    remarks = {
        f"as one: {', '.join(item.members)}": item.members,
        "parked for you": {"decision", "manual"} & set(item.tags),
        "fast tier": tier == "fast",
    }
    return "".join(f"  [{words}]" for words, applies in remarks.items() if applies)
