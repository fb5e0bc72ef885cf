"""Asking an agent that may see the hidden checks, in a workspace that no builder ever gets."""

import contextlib
from collections.abc import Iterator

from donegate.agents.protocol import Role
from donegate.agents.replies import json_reply
from donegate.core.step import Step
from donegate.gate.change import Change
from donegate.run.steps.context import StepContext
from donegate.run.steps.on_base import provide_base
from donegate.system.text import clipped
from donegate.workspace.workspace import Workspace

_DIFF_CHARACTERS = 150_000


@contextlib.contextmanager
def checks_workspace(context: StepContext, step: Step, commit: str) -> Iterator[Workspace]:
    must_not_see_change = context.new_names is not None and step.role == "check-writer"
    with context.agents_workspace("blind" if must_not_see_change else "checks") as workspace:
        context.check_out(workspace, step, commit)
        yield workspace
        workspace.wipe(step.progress.attempt.base)


def ask_about(
    context: StepContext,
    step: Step,
    role: Role,
    commit: str,
    before: str | None = None,
    template: str | None = None,
    **values: object,
) -> dict[str, object]:
    """The agent's JSON reply to its role's prompt, on the change up to `commit`. Empty if there is none to read.

    `before` is a commit on which the agent can run commands too.
    """
    diff = clipped(Change(context.store, step.progress.attempt.base, commit).diff(), _DIFF_CHARACTERS)
    prompt = context.prompt(template or role, step, diff=diff, **values)
    with checks_workspace(context, step, commit) as workspace:
        if before:
            provide_base(context, workspace, before, commit)
        said, _ = context.ask(role, step, workspace, prompt)
    reply = json_reply(said.text)
    return reply if isinstance(reply, dict) else {}
