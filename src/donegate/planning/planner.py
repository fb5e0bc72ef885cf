"""Asking the planner outside a run. It reads a copy of the working tree, so nothing that it does stays."""

import re
from collections.abc import Callable
from pathlib import Path

from donegate.agents.choose import agent_for
from donegate.agents.protocol import Call
from donegate.config import load_config
from donegate.errors import UserError
from donegate.home import state_folder
from donegate.journal import lock
from donegate.planning.page import Page
from donegate.repo import folder as plain_folder
from donegate.repo.store import Store
from donegate.repo.workspaces import Workspaces
from donegate.text import clipped, one_line, plain

_BUSY = "The planner is at work"


class Planner:
    def __init__(self, root: Path, store: Store | None, say: Callable[[str], None]) -> None:
        """Without a store, `root` is a plain folder."""
        self._config, self._say = load_config(root), say
        self._agent = agent_for(self._config, "planner", root)
        if problem := self._agent.problem():
            raise UserError(problem)
        if store is None:
            with lock.held(root):
                plain_folder.open_history(root)
                plain_folder.record_files(root)
        self._store = store or Store.open(root, state_folder(root))
        self._workspaces = Workspaces(root, state_folder(root), self._store, self._config.sandbox)
        self._log = state_folder(root) / "logs" / "plan.log"

    def ask(self, prompt: str) -> Page:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        call = Call("planner", "plan", "standard", prompt, self._config.run.agent_timeout, self._log)
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(_BUSY) as status, self._workspaces.lease("build") as workspace:
            workspace.checkout(self._store.snapshot_checkout())
            reply = self._agent.ask(workspace, call, lambda act: status.update(Text(f"{_BUSY}: {one_line(act, 50)}")))
        if reply.cost:
            self._say(f"The planner cost ${reply.cost:.2f}.")
        if reply.failure:
            raise UserError(
                f"The planner {self._agent.name} failed: {one_line(reply.failure.message, 500)} "
                "What was agreed is kept, and the same command goes on from here."
            )
        return reply_page(reply.text, prompt)


def reply_page(text: str, prompt: str) -> Page:
    """The Markdown of a reply, without an echo of the prompt and without a fence around all of it."""
    text = clipped(plain(text).replace(prompt.strip(), ""), 100_000).strip()
    wrapped = re.search(r"(?ms)^(`{3,})(?:markdown|md)?\n(#.*)^\1$", text)
    return Page((wrapped[2] if wrapped and not Page(text).sections else text) + "\n")
