"""Asking the planner outside a task's cycle, and reading its reply."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec

from donegate.agents.replies import json_reply
from donegate.agents.schemas import Schema, schema_of, without_nulls
from donegate.core.concerns import Concern, joined
from donegate.core.events import AgentCall
from donegate.criteria.read_only_agent import ReadOnlyAgent, concerns_in
from donegate.criteria.working_tree import WorkingTree
from donegate.errors import UserError
from donegate.gate.secrets.scanner import masked
from donegate.git import plain_folder
from donegate.git.store import Store
from donegate.journal import lock
from donegate.plans.markdown import PlanMarkdown
from donegate.prompts import render
from donegate.system.home import state_folder
from donegate.system.text import clipped, one_line, plain

_Shape = TypeVar("_Shape")
_Result = TypeVar("_Result")

_BUSY = "The planner is at work"
_SHOWN_PROBLEMS = 20


class BadReply(Exception):
    """What is wrong with a reply, in words for its writer."""

    def __init__(self, *problems: str) -> None:
        self.problems = problems[:_SHOWN_PROBLEMS]


@dataclass
class Planner:
    agent: ReadOnlyAgent
    store: Store
    commit: Callable[[], str]  # Gives the files that it is to read.
    say: Callable[[str], None]
    advice: str  # What the user can do if it fails.
    calls: list[AgentCall] = field(default_factory=list)
    concerns: tuple[Concern, ...] = ()

    @classmethod
    def of(cls, tree: WorkingTree, command: str, say: Callable[[str], None], advice: str) -> "Planner":
        """One that reads the user's files as they are."""
        agent = ReadOnlyAgent("planner", command, tree.root, tree.config)
        if not tree.in_git:
            with lock.held(tree.root):
                plain_folder.open_history(tree.root)
                plain_folder.record_files(tree.root)
        store = tree.store or Store.open(tree.root, state_folder(tree.root))
        return cls(agent, store, store.snapshot_checkout, say, advice)

    def ask(self, prompt: str) -> PlanMarkdown:
        return reply_markdown(self._call(prompt), prompt)

    def ask_for(self, shape: type[_Shape], prompt: str, check: Callable[[_Shape], _Result]) -> _Result:
        """What `check` makes of a JSON reply. One that is bad goes back once, and is then refused."""
        schema = schema_of(shape)
        schema["properties"]["concerns"] = {"type": "array", "items": {"type": "string"}}
        text = self._call(prompt, schema)
        try:
            return check(_shaped(text, shape))
        except BadReply as bad:
            self.say(f"The planner's reply goes back: {one_line(masked(bad.problems[0]))}")
            again = render("sent-back", prompt=prompt, problems=bad.problems, reply=clipped(text, 300_000))
        self.concerns = ()  # They may be about what it now takes back.
        text = self._call(again, schema)
        try:
            return check(_shaped(text, shape))
        except BadReply as bad:
            listed = "".join(f"\n- {one_line(masked(problem), 400)}" for problem in bad.problems)
            raise UserError(
                f"The planner {self.agent.name} twice gave a reply that cannot be used; see {self.agent.log}."
                f"{listed}\n{self.advice}"
            ) from None

    def _call(self, prompt: str, schema: Schema | None = None) -> str:
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(_BUSY) as status:

            def show(action: str) -> None:
                status.update(Text(f"{_BUSY}: {one_line(action, 50)}"))

            reply = self.agent.ask(self.store, self.commit(), prompt, self.advice, show, schema)
        self.calls.append(AgentCall("planner", self.agent.name, reply.model, reply.cost, tokens=reply.tokens))
        if reply.cost:
            self.say(f"The planner cost ${reply.cost:.2f}.")
        self.concerns = joined(self.concerns, (Concern("planner", text) for text in concerns_in(reply, prompt)))
        return reply.text


def _shaped(text: str, shape: type[_Shape]) -> _Shape:
    reply = json_reply(text)
    if not isinstance(reply, dict):
        raise BadReply("The reply held no readable JSON object.")
    try:
        return msgspec.convert(_without_nulls(reply), shape, strict=False)
    except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
        raise BadReply(f"The JSON has the wrong shape: {error}.") from None


def _without_nulls(value: object) -> object:
    """Models write null for a field that they have nothing for."""
    if isinstance(value, dict):
        return {name: _without_nulls(inner) for name, inner in without_nulls(value).items()}
    if isinstance(value, list):
        return [_without_nulls(inner) for inner in value]
    return value


def reply_markdown(text: str, prompt: str) -> PlanMarkdown:
    """The Markdown of a reply, without an echo of the prompt and without a fence around all of it."""
    text = clipped(plain(text).replace(prompt.strip(), ""), 100_000).strip()
    wrapped = re.search(r"(?ms)^(`{3,})(?:markdown|md)?\n(#.*)^\1$", text)
    if wrapped and not PlanMarkdown(text).sections:
        text = wrapped[2]
    return PlanMarkdown(text + "\n")
