"""`donegate doctor`: what a run needs, what of it is missing, and how to get it. It changes no file of the user's."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import click

from donegate.agents.choose import agent_for
from donegate.agents.protocol import RUN_ROLES, Agent
from donegate.cli.doctor_try import try_commands
from donegate.cli.output import json_option, print_json, print_text
from donegate.cli.requirement import Requirement
from donegate.config import FILE_NAME, Config, load_config
from donegate.core.push_verdict import push_verdict
from donegate.core.rules import Rules
from donegate.criteria.sources import project_indicators
from donegate.errors import UserError
from donegate.gate.trials import last_trial
from donegate.git.branches import TargetBranch
from donegate.git.command import MINIMUM_VERSION, Git, find_root
from donegate.git.trees import FolderTree
from donegate.github.api import GitHubError
from donegate.languages.commands import NAMES, Commands, detect_commands
from donegate.languages.registry import all_of
from donegate.reports.rules import rules_in_force
from donegate.rules import read_rules
from donegate.run.pulls.settings import require_pushes, require_repository, target_by
from donegate.system.home import state_folder
from donegate.system.text import counted, one_line
from donegate.taskfiles.discovery import DEFAULT_FILE
from donegate.taskfiles.queue import NoTasks, Queue
from donegate.workspace import sandbox
from donegate.workspace.programs import missing_programs

_MARKS = {"ok": "✓", "warning": "!", "missing": "✗"}


@click.command("doctor")
@click.argument("file", required=False)
@click.option("--try", "tries", is_flag=True, help="Also run the repository's commands once, as a run would.")
@json_option
def command(file: str | None, tries: bool, as_json: bool) -> int:
    """Say what a run of FILE (default: loop-tasks.md) lacks, and how to get it. Exit 1 if anything is missing."""
    rows = list(_requirements(file, tries))
    missing = sum(row.state == "missing" for row in rows)
    if as_json:
        print_json({"ok": not missing, "requirements": rows})
    else:
        print_text(f"{_headline(rows, missing, tries)}\n")
        for row in rows:
            print_text(f"{_MARKS[row.state]} {row.name:<11}{row.detail}".replace("\n", "\n" + " " * 13))
    return 1 if missing else 0


def _headline(rows: list[Requirement], missing: int, has_tried: bool) -> str:
    if missing:
        return f"{counted(missing, 'thing')} to mend before a run."
    if has_tried or all(row.state == "ok" for row in rows if row.name in NAMES):
        return "Ready to run."
    return "Nothing is missing. To see whether the commands work, run `donegate doctor --try`."


def _requirements(file: str | None, tries: bool) -> Iterator[Requirement]:
    has_git = bool(shutil.which("git"))
    repository = find_root(Path.cwd()) if has_git else None
    root = repository or Path.cwd()
    yield _git(root)
    if has_git:
        yield _repository(repository)
    if repository:
        yield _identity(root)
    try:
        config = load_config(root)
        project_indicators(root, config)
    except UserError as error:
        yield Requirement(
            "config", "missing", f"{error}\nAgents, commands and the sandbox are checked once it is mended."
        )
    else:
        yield Requirement("config", "ok", FILE_NAME if (root / FILE_NAME).exists() else "none, so the defaults hold")
        yield from _agents(config, root)
        if tries and has_git:
            in_repository = repository is not None and (repository / ".git").exists()
            yield from try_commands(root, config, in_repository=in_repository)
        else:
            yield from _commands(detect_commands(FolderTree(root), config.verify), root)
        yield _sandbox(config)
        if repository:
            yield from _rules(root, config)
    yield _tasks(file, repository)


def _git(root: Path) -> Requirement:
    wanted = "Install git {}.{} or newer.".format(*MINIMUM_VERSION)
    said = (Git(root).maybe("--version") or "") if shutil.which("git") else ""
    if not (found := re.search(r"(\d+)\.(\d+)\S*", said)):
        return Requirement("git", "missing", f"git is not on PATH. {wanted}")
    if (int(found[1]), int(found[2])) < MINIMUM_VERSION:
        return Requirement("git", "missing", f"{found[0]} is too old. {wanted}")
    return Requirement("git", "ok", found[0])


def _repository(root: Path | None) -> Requirement:
    if root is None:
        return Requirement(
            "repository", "warning", "This is no git repository, so nothing is committed. `git init` makes one."
        )
    if not Git(root).commit_id("HEAD"):
        return Requirement("repository", "missing", "It has no commit yet. Run `git add . && git commit -m Start`.")
    if busy := TargetBranch.current(Git(root)).busy_with:
        return Requirement("repository", "missing", f"A {busy} is under way. Finish or abort it.")
    return Requirement("repository", "ok", str(root))


def _identity(root: Path) -> Requirement:
    author, committer = (Git(root).maybe("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER"))
    if author and committer:
        return Requirement("identity", "ok", author.rsplit(" ", 2)[0])
    fix = 'Run `git config --global user.name "Your Name"` and `git config --global user.email ADDRESS`.'
    return Requirement("identity", "warning", f"Git does not know who you are, so commits are made as donegate. {fix}")


def _agents(config: Config, root: Path) -> Iterator[Requirement]:
    """One line per agent, and per reason for having none."""
    roles: dict[str, list[str]] = {}
    errors = []
    for role in RUN_ROLES:
        try:
            roles.setdefault(agent_for(config, role, root).name, []).append(role)
        except UserError as error:
            errors.append(str(error))
    yield from (Requirement("agent", "missing", error) for error in dict.fromkeys(errors))
    for name in config.run.fallback:
        roles.setdefault(name, []).append("fallback")
    for name, played in roles.items():
        yield _agent(agent_for(config, "builder", root, name), played)


def _agent(agent: Agent, roles: list[str]) -> Requirement:
    if problem := agent.problem():
        return Requirement("agent", "missing", problem)
    installed = f"{agent.name} is installed: {', '.join(roles)}"
    if billing := agent.billing():
        return Requirement("agent", "warning" if billing.is_warning else "ok", f"{installed}\n{billing.text}")
    return Requirement("agent", "ok", installed)


def _commands(commands: Commands, root: Path) -> Iterator[Requirement]:
    for name in NAMES:
        if line := getattr(commands, name):
            lacking = [p for p in missing_programs(line, root) if not _comes_with_setup(p, name, commands, root)]
            if not lacking:
                yield _as_last_seen(name, line, root)
            for program in lacking:
                fix = _install_hints().get(program, "Install it.")
                detail = f"`{one_line(line, 60)}` needs {program}, which is not installed. {fix}"
                other = f"\nOr set another `{name}` under [verify] in {FILE_NAME}."
                yield Requirement(name, "warning" if name == "format" else "missing", detail + other)
    if not commands.test:
        fix = f"If the project has tests, set `test` under [verify] in {FILE_NAME}."
        yield Requirement("test", "warning", f"There is no test command. {fix}")


def _as_last_seen(name: str, line: str, root: Path) -> Requirement:
    """That a command's programs are there, or may come with the set-up, does not show that it works."""
    trial, shown = last_trial(state_folder(root) / "results", name, line), one_line(line, 100)
    if trial is None or trial.outcome == "idle":
        return Requirement(name, "warning", f"{shown} (not tried yet)")
    if trial.outcome == "works":
        return Requirement(name, "ok", f"{shown} (worked on {trial.commit[:7]})")
    return Requirement(name, "warning", f"{shown} (failed on {trial.commit[:7]}; `donegate doctor --try` says why)")


def _install_hints() -> dict[str, str]:
    """For each program that no set-up command brings."""
    return dict(all_of(lambda language: language.tools.install_hints.items()))


def _comes_with_setup(program: str, name: str, commands: Commands, root: Path) -> bool:
    if not commands.setup or name == "setup" or program in _install_hints():
        return False
    if "setup" in commands.configured or name not in commands.configured:
        return True
    detected = detect_commands(FolderTree(root), Config().verify)
    declared = [FolderTree(root).read(path) for path in all_of(lambda language: language.tools.declared_in)]
    texts = filter(None, [*declared, *(getattr(detected, other) for other in NAMES)])
    return any(re.search(rf"(?<![\w-]){re.escape(program)}(?![\w-])", text) for text in texts)


def _rules(root: Path, config: Config) -> Iterator[Requirement]:
    rules = read_rules(root, config)
    if config.deliver.per_task:
        yield from _pull_requests(root, rules)
    else:
        verdict = push_verdict(rules, rules.branch)
        yield Requirement("push", "warning" if verdict.action == "unclear" else "ok", str(verdict))
    listed = (f"{name}: {one_line(rule.value, 100)} ({rule.source})" for name, rule in rules_in_force(rules))
    yield Requirement("rules", "ok", "\n".join(listed))
    if config.deliver.pull_request and not config.deliver.per_task and not shutil.which("gh"):
        yield Requirement(
            "gh", "warning", "No pull request can be opened without it. Install it: https://cli.github.com"
        )


def _pull_requests(root: Path, rules: Rules) -> Iterator[Requirement]:
    """What a run with `per_task` asks before it starts. The user's own branch is then never pushed."""
    try:
        verdict = require_pushes(rules)
    except UserError as error:
        yield Requirement("push", "missing", str(error))
        return
    if verdict.action == "ask":
        yield Requirement("push", "warning", f"a branch for each task, once you run `donegate push`: {verdict.why}")
    else:
        yield Requirement("push", "ok", "a branch for each task, without asking (per_task = true)")
    try:
        name = require_repository(root, rules, patience=0)
    except GitHubError as error:
        yield Requirement(
            "gh", "warning", f"A run would start, but cannot open a pull request while this lasts: {error}"
        )
    except UserError as error:
        yield Requirement("gh", "missing", str(error))
    else:
        yield Requirement("gh", "ok", f"a pull request for each task, for {target_by(rules)} of {name}")


def _sandbox(config: Config) -> Requirement:
    if config.sandbox.mode == "off":
        return Requirement("sandbox", "warning", f"Turned off in {FILE_NAME}, so an agent can read the hidden checks.")
    if backend := sandbox.working_backend():
        return Requirement("sandbox", "ok", "\n".join([backend.name, *backend.limits()]))
    reason = sandbox.why_unavailable()
    fix = sandbox.HOW_TO_GET_ONE
    if config.sandbox.mode == "on":
        return Requirement("sandbox", "missing", f'{reason}, and mode is "on". {fix} Or set mode = "auto".')
    return Requirement("sandbox", "warning", f"{reason}, so an agent can read the hidden checks. {fix}")


def _tasks(file: str | None, repository: Path | None) -> Requirement:
    """The file is found and read as a run would."""
    try:
        queue = Queue.find(file, repository)
        queue.require_tasks()
    except NoTasks as error:
        return Requirement("tasks", "missing" if file else "warning", str(error))  # `init` leaves such a file.
    except UserError as error:
        if file or any((folder / DEFAULT_FILE).exists() for folder in (Path(), repository or Path())):
            return Requirement("tasks", "missing", str(error))
        return Requirement("tasks", "warning", f"{error}\n`donegate verify` needs none.")
    waiting = sum(item.state == "open" for item in queue.runnable)
    detail = "\n".join([f"{queue.name}: {counted(waiting, 'open task')}", *queue.warnings])
    return Requirement("tasks", "warning" if queue.warnings and waiting else "ok", detail)
