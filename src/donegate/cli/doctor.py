"""`donegate doctor`: what a run needs, what of it is missing, and how to get it. It changes nothing."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import click
import msgspec

from donegate import sandbox
from donegate.agents.choose import agent_for
from donegate.agents.protocol import Role
from donegate.cli.init import TASK_FILE
from donegate.cli.output import json_option, print_json, print_text
from donegate.config import FILE_NAME, Config, load_config
from donegate.core.rules import Rules, push_verdict
from donegate.errors import UserError
from donegate.repo.commands import NAMES, Commands, detect_commands
from donegate.repo.git import MINIMUM_VERSION, Git, find_root
from donegate.repo.programs import missing_programs
from donegate.repo.rules import read_rules
from donegate.repo.trees import FolderTree
from donegate.taskfiles.read import read_tasks
from donegate.text import counted, one_line

_ROLES: tuple[Role, ...] = ("check-writer", "builder", "reviewer", "arbiter")
_MARKS = {"ok": "✓", "warning": "!", "missing": "✗"}
# Programs that no set-up command brings.
_TOOLCHAINS = {
    **dict.fromkeys(("node", "npm", "npx"), "Install Node.js: https://nodejs.org"),
    **dict.fromkeys(("cargo", "rustfmt"), "Install Rust: https://rustup.rs"),
    **dict.fromkeys(("go", "gofmt"), "Install Go: https://go.dev/dl"),
    **{name: f"Run `npm install -g {name}`." for name in ("pnpm", "bun")},
    "yarn": "Run `npm install -g corepack`.",
    "make": "Install make with your system's package manager.",
    "php": "Install PHP with your system's package manager.",
    "composer": "Install Composer: https://getcomposer.org",
    "golangci-lint": "Install it: https://golangci-lint.run",
}


class Need(msgspec.Struct, frozen=True):
    name: str
    state: Literal["ok", "warning", "missing"]  # A run works in spite of a warning.
    detail: str


@click.command("doctor")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@json_option
def command(file: Path | None, as_json: bool) -> int:
    """Say what a run of FILE (default: loop-tasks.md) lacks, and how to get it. Exit 1 if anything is missing."""
    needs = list(_needs(file))
    missing = sum(need.state == "missing" for need in needs)
    if as_json:
        print_json({"ok": not missing, "needs": needs})
    else:
        print_text(f"{counted(missing, 'thing')} to mend before a run.\n" if missing else "Ready to run.\n")
        for need in needs:
            print_text(f"{_MARKS[need.state]} {need.name:<11}{need.detail}".replace("\n", "\n" + " " * 13))
    return 1 if missing else 0


def _needs(file: Path | None) -> Iterator[Need]:
    has_git = bool(shutil.which("git"))
    repository = find_root(Path.cwd()) if has_git else None
    root = repository or Path.cwd()
    yield _git(root)
    if has_git:
        yield _repository(repository)
        yield _identity(root)
    try:
        config = load_config(root)
    except UserError as error:
        yield Need("config", "missing", f"{error}\nAgents, commands and the sandbox are checked once it is mended.")
    else:
        yield Need("config", "ok", FILE_NAME if (root / FILE_NAME).exists() else "none, and none is needed")
        yield from _agents(config, root)
        if repository:
            yield from _commands(detect_commands(FolderTree(root), config.verify), root)
        yield _sandbox(config)
        if repository:
            yield from _rules(read_rules(root, config), config)
    yield _tasks(file or root / TASK_FILE, str(file or TASK_FILE), named=file is not None)


def _git(root: Path) -> Need:
    wanted = "Install git {}.{} or newer.".format(*MINIMUM_VERSION)
    said = (Git(root).maybe("--version") or "") if shutil.which("git") else ""
    if not (found := re.search(r"(\d+)\.(\d+)\S*", said)):
        return Need("git", "missing", f"git is not on PATH. {wanted}")
    if (int(found[1]), int(found[2])) < MINIMUM_VERSION:
        return Need("git", "missing", f"{found[0]} is too old. {wanted}")
    return Need("git", "ok", found[0])


def _repository(root: Path | None) -> Need:
    if root is None:
        return Need(
            "repository", "warning", "This is no git repository, so nothing is committed. `git init` makes one."
        )
    if not Git(root).commit_id("HEAD"):
        return Need("repository", "missing", "It has no commit yet. Run `git add . && git commit -m Start`.")
    return Need("repository", "ok", str(root))


def _identity(root: Path) -> Need:
    author, committer = (Git(root).maybe("var", f"GIT_{role}_IDENT") for role in ("AUTHOR", "COMMITTER"))
    if author and committer:
        return Need("identity", "ok", author.rsplit(" ", 2)[0])
    fix = 'Run `git config --global user.name "Your Name"` and `git config --global user.email ADDRESS`.'
    return Need("identity", "missing", f"Git does not know who commits. {fix}")


def _agents(config: Config, root: Path) -> Iterator[Need]:
    """One line per agent, and per reason for having none."""
    roles: dict[str, list[str]] = {}
    errors = []
    for role in _ROLES:
        try:
            roles.setdefault(agent_for(config, role, root).name, []).append(role)
        except UserError as error:
            errors.append(str(error))
    yield from (Need("agent", "missing", error) for error in dict.fromkeys(errors))
    for name in config.run.fallback:
        roles.setdefault(name, []).append("fallback")
    for name, played in roles.items():
        problem = agent_for(config, "builder", root, name).problem()
        yield Need("agent", "missing", problem) if problem else Need("agent", "ok", f"{name}: {', '.join(played)}")


def _commands(commands: Commands, root: Path) -> Iterator[Need]:
    for name in NAMES:
        if line := getattr(commands, name):
            lacking = [p for p in missing_programs(line, root) if not _comes_with_setup(p, name, commands, root)]
            if not lacking:
                yield Need(name, "ok", one_line(line, 100))
            for program in lacking:
                fix = _TOOLCHAINS.get(program, "Install it.")
                detail = f"`{one_line(line, 60)}` needs {program}, which is not installed. {fix}"
                other = f"\nOr set another `{name}` under [verify] in {FILE_NAME}."
                yield Need(name, "warning" if name == "format" else "missing", detail + other)
    if not commands.test:
        fix = f"If the project has tests, set `test` under [verify] in {FILE_NAME}."
        yield Need("test", "warning", f"There is no test command. {fix}")


def _comes_with_setup(program: str, name: str, commands: Commands, root: Path) -> bool:
    if not commands.setup or name == "setup" or program in _TOOLCHAINS:
        return False
    if "setup" in commands.configured or name not in commands.configured:
        return True
    detected = detect_commands(FolderTree(root), Config().verify)
    declared = [FolderTree(root).read(path) for path in ("package.json", "composer.json", "pyproject.toml")]
    texts = filter(None, [*declared, *(getattr(detected, other) for other in NAMES)])
    return any(re.search(rf"(?<![\w-]){re.escape(program)}(?![\w-])", text) for text in texts)


def _rules(rules: Rules, config: Config) -> Iterator[Need]:
    verdict = push_verdict(rules, rules.branch)
    yield Need("push", "warning" if verdict.action == "unclear" else "ok", str(verdict))
    listed = (f"{name}: {one_line(rule.value, 100)} ({rule.source})" for name, rule in rules.listed())
    yield Need("rules", "ok", "\n".join(listed))
    if config.deliver.pull_request and not shutil.which("gh"):
        yield Need("gh", "warning", "No pull request can be opened without it. Install it: https://cli.github.com")


def _sandbox(config: Config) -> Need:
    if config.sandbox.mode == "off":
        return Need("sandbox", "warning", f"Turned off in {FILE_NAME}, so an agent can read the hidden checks.")
    if (reason := sandbox.why_unavailable()) is None:
        return Need("sandbox", "ok", "bubblewrap")
    fix = "On Linux, install the package bubblewrap and allow user namespaces."
    if config.sandbox.mode == "on":
        return Need("sandbox", "missing", f'{reason}, and mode is "on". {fix} Or set mode = "auto".')
    return Need("sandbox", "warning", f"{reason}, so an agent can read the hidden checks. {fix}")


def _tasks(path: Path, name: str, *, named: bool) -> Need:
    if not named and not path.exists():
        return Need("tasks", "warning", f"There is no {name}. `donegate init` starts one; `verify` needs none.")
    try:
        tasks = read_tasks(path, name)
    except UserError as error:
        return Need("tasks", "missing", str(error))
    waiting = sum(item.role == "task" and item.state == "open" for item in tasks.items)
    detail = "\n".join([f"{name}: {counted(waiting, 'open task')}", *tasks.warnings])
    return Need("tasks", "warning" if tasks.warnings and waiting else "ok", detail)
