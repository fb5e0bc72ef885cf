"""Which agent plays a role. A new kind of agent is one module, and one line in `_KINDS`."""

import shutil
from pathlib import Path

import msgspec

from donegate.agents.acp import AcpAgent
from donegate.agents.claude import ClaudeCode
from donegate.agents.codex import Codex
from donegate.agents.command import CommandAgent
from donegate.agents.copilot import Copilot
from donegate.agents.gemini import Gemini
from donegate.agents.opencode import OpenCode
from donegate.agents.program import Program
from donegate.agents.protocol import Agent, Role
from donegate.agents.qwen import Qwen
from donegate.config import BUILT_IN_AGENTS, FILE_NAME, AgentConfig, Config
from donegate.errors import UserError, did_you_mean

_KINDS: dict[str, type[Program]] = {
    kind.kind: kind for kind in (ClaudeCode, Codex, Gemini, OpenCode, Copilot, Qwen, AcpAgent, CommandAgent)
}


def agent_for(config: Config, role: Role, root: Path, name: str | None = None) -> Agent:
    """The named agent, else the role's own, else the run's, else the first built-in one that is installed."""
    agents = {name: msgspec.convert({"kind": name}, AgentConfig) for name in BUILT_IN_AGENTS} | config.agents
    name = name or getattr(config.roles, role.replace("-", "_")) or config.run.agent or _detect(agents)
    if name not in agents:
        raise UserError(f"{FILE_NAME}: there is no agent {name}. Add [agents.{name}].{did_you_mean(name, agents)}")
    agent = agents[name]
    writable = tuple(root / Path(path).expanduser() for path in config.sandbox.writable)
    return _KINDS[agent.kind](name, agent, root, writable)


def _detect(agents: dict[str, AgentConfig]) -> str:
    for name in BUILT_IN_AGENTS:
        if agents[name].command or shutil.which(agents[name].kind):
            return name
    if own := [name for name in agents if name not in BUILT_IN_AGENTS]:
        raise UserError(f'{FILE_NAME}: no agent is chosen. Add agent = "{own[0]}" under [run].')
    raise UserError(
        f"No agent found: none of {', '.join(BUILT_IN_AGENTS)} is on PATH. Install one, for example with "
        f"`npm install -g {ClaudeCode.package}`, or name your own in {FILE_NAME}."
    )
