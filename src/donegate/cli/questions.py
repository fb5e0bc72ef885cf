"""Before a run and after it, on a terminal: asking about what waits for the user. No lock is held meanwhile."""

import select
import sys
from collections.abc import Collection

import click

from donegate.cli.named_task import NamedTask
from donegate.cli.output import say
from donegate.errors import UserError
from donegate.reports.end_text import EndReport
from donegate.reports.result import Result
from donegate.run.project import Project
from donegate.system.text import plain

_PATIENCE = 60  # Seconds for the first reply: a terminal may have been left open for the night.


def ask_about(project: Project, report: EndReport, wanted: Collection[str]) -> bool:
    """Whether the queue should go on."""
    results = {result.unit or result.id: result for result in report.tasks if (result.unit or result.id) in wanted}
    patience: float | None = _PATIENCE
    goes_on = False
    for task_id, result in results.items():
        if not result.urgent_steps and result.state not in ("held", "blocked"):
            continue
        question = "Type your answer, or accept, retry or drop"
        if result.urgent_steps:
            question = "Have you seen to it? Type yes"
        line = typed_reply(f"\n{task_id}: {question}.", patience)
        if line is None:
            break
        patience = None
        try:
            goes_on |= bool(line) and _act(NamedTask.of(project.reread(), task_id), result, line)
        except UserError as error:
            say(str(error))
    return goes_on


def typed_reply(question: str, patience: float | None) -> str | None:
    """None: nobody is there."""
    click.echo(f"{plain(question)} Enter leaves it for later.\n> ", err=True, nl=False)
    if not select.select([sys.stdin], [], [], patience)[0] or not (line := sys.stdin.readline()):
        say("\nLeft for later.")
        return None
    return line.strip()


def _act(task: NamedTask, result: Result, reply: str) -> bool:
    word = reply.lower()
    if result.urgent_steps and word not in ("y", "yes"):
        return False
    if result.urgent_steps or word == "accept":
        say(task.accept())
    elif word == "drop":
        say(task.drop())
        return False
    else:
        task.reopen("" if word == "retry" else reply)
    return True
