"""Asking the reviewer agent to attest a manual indicator."""

import contextlib

import msgspec

from donegate.agents.replies import json_reply
from donegate.agents.schemas import schema_of
from donegate.criteria.measure import Attestation
from donegate.criteria.read_only_agent import ReadOnlyAgent, concerns_in
from donegate.criteria.working_tree import Snapshot, WorkingTree
from donegate.errors import UserError
from donegate.prompts import render
from donegate.system.text import one_line


class _Answer(msgspec.Struct, frozen=True):
    holds: bool
    evidence: str


class _Asked(_Answer, frozen=True):
    concerns: tuple[str, ...] = ()  # In another shape they spoil no answer.


def ask_reviewer(name: str, tree: WorkingTree, now: Snapshot) -> Attestation:
    """The agent reads a copy of the tree, so it cannot make true what it is asked about."""
    assert tree.store
    assert now.commit
    agent = ReadOnlyAgent("reviewer", "evaluate", tree.root, tree.config)
    for again in (False, True):
        prompt = render("attest", criterion=name, again=again)
        advice = "Mend that, or attest it yourself with --attest."
        reply = agent.ask(tree.store, now.commit, prompt, advice, schema=schema_of(_Asked))
        with contextlib.suppress(msgspec.ValidationError):
            answer = msgspec.convert(json_reply(reply.text), _Answer)
            if answer.evidence.strip():
                note, concerns = one_line(answer.evidence, 1000), concerns_in(reply, prompt)
                return Attestation(agent.name, agent=True, holds=answer.holds, note=note, concerns=concerns)
    raise UserError(
        f"The reviewer {agent.name} twice gave no readable answer; see {agent.log}. Attest it yourself with --attest."
    )
