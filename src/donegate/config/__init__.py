"""donegate.toml: its keys and their defaults."""

import posixpath
import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from donegate.config.errors import check_types, dotted
from donegate.config.toml_source import TomlSource
from donegate.errors import did_you_mean
from donegate.system.text import decode, one_line, read_file

FILE_NAME = "donegate.toml"
VERSION = 1
BUILT_IN_AGENTS = ("claude", "codex", "gemini", "opencode", "copilot", "qwen")

Kind = Literal["claude", "codex", "gemini", "opencode", "copilot", "qwen", "acp", "command"]
_Seconds = Annotated[float, Meta(gt=0, le=10**9)]
_Amount = Annotated[float, Meta(gt=0, le=10**15)]
_Words = tuple[str, ...]


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class FolderConfig(_Table, frozen=True):
    """One project's commands, which run in its folder. Each is detected where absent; an empty one is turned off."""

    setup: Annotated[str | None, Meta(description="Prepares this project.")] = None
    build: Annotated[str | None, Meta(description="Builds it.")] = None
    lint: Annotated[str | None, Meta(description="Lints it.")] = None
    typecheck: Annotated[str | None, Meta(description="Checks its types.")] = None
    test: Annotated[str | None, Meta(description="Runs its tests once.")] = None
    format: Annotated[str | None, Meta(description="Formats its files, given as paths from the folder.")] = None


class VerifyConfig(_Table, frozen=True):
    """Shell commands. Each is detected where absent; an empty one is turned off."""

    setup: Annotated[str | None, Meta(description="Prepares a workspace.")] = None
    build: Annotated[str | None, Meta(description="Builds the project.")] = None
    lint: Annotated[str | None, Meta(description="Lints, and changes no file.")] = None
    typecheck: Annotated[str | None, Meta(description="Checks types.")] = None
    test: Annotated[str | None, Meta(description="Runs the whole suite once.")] = None
    format: Annotated[str | None, Meta(description="Formats the files given as further arguments.")] = None
    known_failures: Annotated[
        _Words, Meta(description="Tests that may fail on the base: ids, files or globs. They guard nothing.")
    ] = ()
    made_up_keys: Annotated[
        _Words, Meta(description="Globs of files, besides tests, that may hold keys which are not your own.")
    ] = ()
    folders: Annotated[dict[str, FolderConfig], Meta(description="Commands for one project, by its folder.")] = {}


class RunConfig(_Table, frozen=True):
    """How a task list is worked."""

    agent: Annotated[str | None, Meta(description="The agent; by default the first built-in one on PATH.")] = None
    fallback: Annotated[
        _Words, Meta(description="Further agents, in order: for when one is at its limit, and for a fork.")
    ] = ()
    jobs: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(description="Tasks worked at once: 1, or with --temporal the workers' slots."),
    ] = None
    agent_timeout: Annotated[_Seconds, Meta(description="Seconds for one call of an agent.")] = 3600.0
    silence_timeout: Annotated[_Seconds, Meta(description="Seconds that an agent may show no sign of life.")] = 900.0
    max_tool_calls: Annotated[
        int, Meta(ge=1, description="Tool calls after which a builder hands off to a fresh one.")
    ] = 200
    check_timeout: Annotated[_Seconds, Meta(description="Seconds for one command or check.")] = 600.0
    push: Annotated[
        Literal["safe", "auto", "never"],
        Meta(description="With safe, a push needs push_branch, pull_request or your yes."),
    ] = "safe"
    land_unproven: Annotated[
        Literal["declared", "always", "never"], Meta(description="When work that no check proves may land.")
    ] = "declared"
    client_orgs: Annotated[
        _Words | None, Meta(description="Origins that never get the fast tier. Without this key, no task gets it.")
    ] = None
    critical_words: Annotated[_Words, Meta(description="They put a task on `check-report`'s critical path.")] = (
        "implementation",
        "security",
        "database",
    )
    mutation_seconds: Annotated[
        float, Meta(ge=0, le=10**9, description="Seconds for mutating a change; 0 turns mutation off.")
    ] = 20.0


class BudgetConfig(_Table, frozen=True):
    """What a task, and a run with its resumptions, may spend."""

    task_usd: Annotated[_Amount, Meta(description="US dollars for one task.")] = 20.0
    task_tokens: Annotated[_Amount, Meta(description="Tokens for one task, cached ones included.")] = 50e6
    task_minutes: Annotated[_Amount, Meta(description="Minutes of work on one task.")] = 240.0
    run_usd: Annotated[_Amount, Meta(description="US dollars for the run.")] = 200.0
    run_tokens: Annotated[_Amount, Meta(description="Tokens for the run, cached ones included.")] = 500e6
    run_minutes: Annotated[_Amount, Meta(description="Minutes of work in the run; waits do not count.")] = 960.0


class RulesConfig(_Table, frozen=True):
    """The repository's rules. Bans and conventions are also read from its other files; permissions never are."""

    remote: Annotated[str | None, Meta(description="The remote to push to.")] = None
    push_branch: Annotated[str | None, Meta(description="The one branch, or glob, that is pushed unasked.")] = None
    never_push: Annotated[
        _Words | None, Meta(description="More branches, or globs, never to push; [] lifts all bans.")
    ] = None
    commit_style: Annotated[
        Literal["conventional", "plain", "log"] | None, Meta(description="With log, subjects follow the history.")
    ] = None
    sign_off: Annotated[bool, Meta(description="Give every commit your Signed-off-by trailer.")] = False
    review: Annotated[Literal["normal", "deep"] | None, Meta(description="How far the reviewer looks.")] = None
    note_language: Annotated[str | None, Meta(description="The language of change notes.")] = None
    deploy: Annotated[str | None, Meta(description="The build or deploy for the end of a run. No other is run.")] = None
    fast_tier: Annotated[bool | None, Meta(description="With false, no task here gets the fast tier.")] = None


class DeliverConfig(_Table, frozen=True):
    """What follows a landing."""

    pull_request: Annotated[bool, Meta(description="Open one pull request per run, with the receipts.")] = False
    per_task: Annotated[
        bool, Meta(description="Open a pull request for each task instead, and leave your branch as it is.")
    ] = False
    notes: Annotated[
        str | None, Meta(description="The folder for change notes; by default in the state folder. Empty: none.")
    ] = None
    tracker: Annotated[
        str | None, Meta(description="A command that reads and moves tickets, for trackers other than GitHub.")
    ] = None
    review_label: Annotated[
        str | None, Meta(description="The label of a GitHub issue in review. Unset: `in review`, only after a push.")
    ] = None


class NotifyConfig(_Table, frozen=True):
    """Who is told when a run ends or needs you."""

    command: Annotated[str | None, Meta(description="A shell command that gets the news as JSON on stdin.")] = None
    webhook: Annotated[str | None, Meta(description="A URL to which the news is posted as JSON.")] = None


class RolesConfig(_Table, frozen=True):
    """Another agent than `run.agent`, per role."""

    check_writer: Annotated[str | None, Meta(description="Writes the hidden checks.")] = None
    builder: Annotated[str | None, Meta(description="Does the task.")] = None
    reviewer: Annotated[str | None, Meta(description="Reviews the gated change.")] = None
    arbiter: Annotated[str | None, Meta(description="Settles a dispute over a check.")] = None
    planner: Annotated[str | None, Meta(description="Plans a goal.")] = None


class AgentConfig(_Table, frozen=True):
    """One agent."""

    kind: Annotated[Kind, Meta(description="Needed unless the table is named after a built-in agent.")] = "command"
    command: Annotated[_Words, Meta(description="The program and its arguments. Built-in kinds need none.")] = ()
    standard: Annotated[str | None, Meta(description="The model of the standard tier.")] = None
    fast: Annotated[str | None, Meta(description="The model of the fast tier.")] = None


class SandboxConfig(_Table, frozen=True):
    """What confines agents and checks."""

    mode: Annotated[Literal["auto", "on", "off"], Meta(description="With on, a sandbox is required.")] = "auto"
    writable: Annotated[_Words, Meta(description="Further paths that agents and checks may write.")] = ()
    readable: Annotated[_Words, Meta(description="Hidden paths of the home that agents and checks may read.")] = ()


class ServicesConfig(_Table, frozen=True):
    """Shell lines that give each workspace its own database, or other servers."""

    up: Annotated[str, Meta(description="Starts them. Agents and tests get the variables that it exports.")] = ""
    reset: Annotated[str, Meta(description="Empties them before each run of tests or checks.")] = ""
    down: Annotated[str, Meta(description="Stops them when the run ends, also after a crash.")] = ""


class StatusConfig(_Table, frozen=True):
    """The status board."""

    sessions: Annotated[str | None, Meta(description="A command that prints the sessions' states as JSON.")] = None


class ClusterConfig(_Table, frozen=True):
    """The git remotes through which commits travel between machines."""

    code: Annotated[str | None, Meta(description="The remote for code.")] = None
    checks: Annotated[str | None, Meta(description="The remote for hidden checks.")] = None


class Config(_Table, frozen=True):
    """donegate.toml"""

    version: Annotated[int, Meta(ge=1, description="The version of this file's format.")] = VERSION
    verify: VerifyConfig = VerifyConfig()
    run: RunConfig = RunConfig()
    budget: BudgetConfig = BudgetConfig()
    rules: RulesConfig = RulesConfig()
    deliver: DeliverConfig = DeliverConfig()
    notify: NotifyConfig = NotifyConfig()
    roles: RolesConfig = RolesConfig()
    agents: Annotated[dict[str, AgentConfig], Meta(description="Agents, by name.")] = {}
    sandbox: SandboxConfig = SandboxConfig()
    services: ServicesConfig = ServicesConfig()
    status: StatusConfig = StatusConfig()
    cluster: ClusterConfig = ClusterConfig()
    indicator: Annotated[tuple[dict[str, Any], ...], Meta(description="Criteria for the gate and `evaluate`.")] = ()


def load_config(root: Path) -> Config:
    """The settings of the folder `root`: the defaults, where it has no file."""
    path = root / FILE_NAME
    if not path.exists() and not path.is_symlink():
        return Config()
    return parse_config(read_file(path, limit=2**20, name=FILE_NAME).text, FILE_NAME)


def parse_config(text: str, name: str) -> Config:
    """`text` may come straight from a Tree, whatever its encoding. Errors call it `name`."""
    source = TomlSource(_clean(text, name), name)
    document = source.parse()
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        source.fail(
            ("version",), f"this file is version {version}, and this donegate reads {VERSION}. Upgrade donegate."
        )
    check_types(source, document, Config)
    for agent, table in document.get("agents", {}).items():
        _complete_agent(source, agent, table)
    config = msgspec.convert(document, Config)
    _check_agent_names(source, config)
    _check_folders(source, config)
    return config


def _clean(text: str, name: str) -> str:
    decoded = decode(text.encode(errors="surrogateescape"), name).text
    return re.sub(r"\r+\n?", "\n", decoded.lstrip("\ufeff"))


def _complete_agent(source: TomlSource, name: str, table: dict[str, Any]) -> None:
    key = ("agents", name)
    if "kind" not in table and name not in get_args(Kind):
        kinds = ", ".join(get_args(Kind))
        source.fail(key, f'[{dotted(key)}] has no kind. Add kind = "command", or another of: {kinds}.')
    kind = table.setdefault("kind", name)
    command = table.get("command")
    if (command and not command[0].strip()) or (not command and kind not in BUILT_IN_AGENTS):
        source.fail(
            key if command is None else (*key, "command"),
            f'[{dotted(key)}] is of kind {kind}, and names no program. Add command = ["program", "argument"].',
        )


def _check_agent_names(source: TomlSource, config: Config) -> None:
    known = list(dict.fromkeys([*config.agents, *BUILT_IN_AGENTS]))
    named = {("roles", role): agent for role, agent in msgspec.structs.asdict(config.roles).items()}
    further = [(("run", "fallback"), agent) for agent in config.run.fallback]
    for key, agent in [(("run", "agent"), config.run.agent), *named.items(), *further]:
        if agent is not None and agent not in known:
            source.fail(
                key,
                f"{dotted(key)} names {one_line(agent)!r}, which is no agent.{did_you_mean(agent, known)} "
                f"Name one of {', '.join(known)}, or add an [{dotted(('agents', agent or 'NAME'))}] table.",
            )


def _check_folders(source: TomlSource, config: Config) -> None:
    seen = set()
    for name in config.verify.folders:
        key, folder = ("verify", "folders", name), posixpath.normpath(name)
        if folder == ".":
            source.fail(key, f"[{dotted(key)}] is the whole repository. Move its keys under [verify].")
        if folder.split("/")[0] in ("", "..") or "\0" in folder:
            source.fail(key, f"[{dotted(key)}] is not in the repository. Write the folder's path from the root.")
        if folder in seen:
            source.fail(key, f"[{dotted(key)}] names the same folder as an earlier table. Join the two.")
        seen.add(folder)
