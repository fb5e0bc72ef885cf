"""Asking an agent outside a run. It is given a copy of the tree, so nothing that it does there stays."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from donegate.agents.choose import agent_for
from donegate.agents.protocol import Call, Reply, Role
from donegate.agents.schemas import Schema
from donegate.config import Config
from donegate.errors import UserError
from donegate.gate.secrets.scanner import masked
from donegate.git.store import Store
from donegate.replies.concerns import read_concerns
from donegate.rules.claude_settings import project_restrictions
from donegate.system.home import state_folder
from donegate.system.text import one_line
from donegate.workspace.workspaces import Workspaces


class ReadOnlyAgent:
    def __init__(self, role: Role, command: str, root: Path, config: Config, agents_from: Path | None = None) -> None:
        """`command` is the one of donegate's that asks. An agent that plainly cannot work is refused here."""
        self._agent = agent_for(config, role, agents_from or root)
        if problem := self._agent.problem():
            raise UserError(problem)
        self._role, self._command, self._root, self._config = role, command, root, config
        self.name, self.log = self._agent.name, state_folder(root) / "logs" / f"{command}.log"

    def ask(
        self,
        store: Store,
        commit: str,
        prompt: str,
        advice: str,
        on_action: Callable[[str], None] = lambda _: None,
        schema: Schema | None = None,
    ) -> Reply:
        """If the agent fails, that is a UserError which ends with `advice`."""
        self.log.parent.mkdir(parents=True, exist_ok=True)
        timeout, restrictions = self._config.run.agent_timeout, project_restrictions(self._root)
        call = Call(
            self._role, self._command, "standard", prompt, timeout, self.log, restrictions=restrictions, schema=schema
        )
        workspaces = Workspaces(store, self._config.sandbox)
        with contextlib.closing(workspaces), workspaces.lease("build") as workspace:
            workspace.checkout(commit)
            reply = self._agent.ask(workspace, call, on_action)
        if reply.failure:
            raise UserError(f"The {self._role} {self.name} failed: {one_line(reply.failure.message, 500)} {advice}")
        return reply


def concerns_in(reply: Reply, prompt: str) -> tuple[str, ...]:
    return tuple(map(masked, read_concerns(reply.text, prompt, has_report=False)))
