"""Asking the reviewer agent to attest a manual indicator."""

from pathlib import Path

from donegate.agents.choose import agent_for
from donegate.agents.protocol import Call
from donegate.agents.replies import json_reply
from donegate.config import Config
from donegate.errors import UserError
from donegate.judging.indicators.criteria import Indicator
from donegate.judging.indicators.measure import Attestation
from donegate.prompts import render
from donegate.repo.store import Store
from donegate.repo.workspaces import Workspaces
from donegate.text import one_line


def ask_reviewer(
    indicator: Indicator, commit: str, root: Path, state: Path, store: Store, config: Config
) -> Attestation:
    """The agent reads a copy of the tree, so it cannot make true what it is asked about."""
    agent = agent_for(config, "reviewer", root)
    if problem := agent.problem():
        raise UserError(problem)
    log = state / "evaluations" / "reviewer.log"
    with Workspaces(root, state, store, config.sandbox).lease("build") as workspace:
        for again in (False, True):
            workspace.checkout(commit)
            prompt = render("attest", criterion=indicator.name, again=again)
            call = Call("reviewer", "evaluate", "standard", prompt, config.run.agent_timeout, log)
            reply = agent.ask(workspace, call, lambda action: None)
            if reply.failure:
                raise UserError(
                    f"The reviewer {agent.name} failed: {one_line(reply.failure.message, 500)} "
                    "Mend that, or attest it yourself with --attest."
                )
            match json_reply(reply.text):
                case {"holds": bool(holds), "evidence": str(evidence)} if evidence.strip():
                    return Attestation(agent.name, agent=True, holds=holds, note=one_line(evidence, 1000))
    raise UserError(
        f"The reviewer {agent.name} twice gave no readable answer; see {log}. Attest it yourself with --attest."
    )
