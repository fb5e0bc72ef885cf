"""What `run` says before it starts."""

import contextlib
from collections.abc import Sequence

from donegate.agents.protocol import Agent
from donegate.cli.output import say
from donegate.core.events import Landed
from donegate.core.state import Progress
from donegate.errors import UserError
from donegate.git.trees import CommitTree, FolderTree
from donegate.languages.commands import detect_commands
from donegate.reports.rules import rules_summary
from donegate.run.locked_project import LockedProject
from donegate.run.project import Project
from donegate.run.pulls.settings import pull_target


def introduce(parts: Sequence[LockedProject]) -> None:
    for part in parts:
        project, git = part.project, part.project.target.git
        say(summary(project))
        if project.target.branch is None and not pull_target(project):
            say("HEAD is detached, so the commits will be on no branch. Keep them with: git switch -c NAME")
        if project.in_repository and git.nameless_roles:
            say("Git does not know who you are, so commits are made as donegate. Set user.name and user.email.")
        edited = set(git.fields("diff-index", "-z", "--name-only", "HEAD", "--")) - set(part.context.protected)
        if (
            edited
            and not pull_target(project)
            and git.maybe("diff", "--quiet", "HEAD", "--", *sorted(edited)[:200]) is None
        ):
            say("Tasks start from your last commit. Your uncommitted changes are not seen, and not touched.")
    for notice in dict.fromkeys(part.context.workspaces.notice for part in parts):
        if notice:
            say(notice)
    _tell_who_pays(parts)


def _tell_who_pays(parts: Sequence[LockedProject]) -> None:
    agents: dict[str, Agent] = {}
    for part in parts:
        with contextlib.suppress(UserError):  # That there is no agent is said once one is needed.
            agents |= {agent.name: agent for agent in part.project.agents}
    for agent in agents.values():
        if billing := agent.billing():
            say(billing.text)


def explain_ticks(selected: Sequence[Progress]) -> None:
    """Someone who opens the box of a landed task wants it done again, and has to hear why it is only ticked again."""
    for p in selected:
        if isinstance(p.outcome, Landed) and p.logged:
            again = "To do it again, revert that commit or reword the task."
            say(f"{p.task.item.id} has landed as {p.outcome.commit[:7]}, so its box is ticked. {again}")


def summary(project: Project) -> str:
    try:
        agents = " + ".join(agent.name for agent in project.agents)
    except UserError:
        agents = "none found"
    if project.in_repository:
        commands = detect_commands(CommitTree(project.target.git, project.target.tip), project.config.verify)
        place, rules = f"on {project.target.name}", rules_summary(project.rules)
        if pull_target(project) and project.rules.remote:
            place = f"from {project.rules.remote.value}/{pull_target(project)}"
            rules = "a pull request for each task; your branch stays as it is"
    else:
        commands = detect_commands(FolderTree(project.root), project.config.verify)
        place, rules = "(no git repository)", "nothing is committed"
    return f"{project.root.name} {place} · agent: {agents} · {commands.summary()} · {rules}"
