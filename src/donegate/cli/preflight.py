"""`run --preflight`: putting the planner's questions to the user. No lock is held meanwhile."""

import contextlib
import shlex
import sys
import termios
from collections.abc import Iterator, Sequence

from donegate.cli.named_task import NamedTask
from donegate.cli.output import say
from donegate.cli.questions import typed_reply
from donegate.core.events import Parked, Task
from donegate.errors import UserError
from donegate.run.locked_project import Limits
from donegate.run.preflight.reading import read_queue
from donegate.run.project import Project
from donegate.system.terminal import can_confirm
from donegate.system.text import counted

_PATIENCE = 300  # Seconds for each reply. The night is not lost if the user has left half-way.


def preflight(projects: Sequence[Project], selected: Sequence[Task], limits: Limits, *, may_ask: bool) -> None:
    """Questions that an earlier preflight has left open are asked again, at no cost."""
    read_queue(projects, selected, limits, say)
    waiting = list(_waiting(projects, selected))
    if not waiting:
        say("No question is open.")
        return
    say(f"{counted(len(waiting), 'task')} will not run without your word.")
    is_there = may_ask and can_confirm()
    if is_there:
        with contextlib.suppress(termios.error):
            termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed meanwhile answers nothing.
    for task, question in waiting:
        task_id = task.item.id
        say(f"\n{task_id}  {task.item.title}\n{question[0].upper()}{question[1:]}")
        reply = typed_reply("Type your answer, retry to run it as it is, or drop.", _PATIENCE) if is_there else None
        is_there = reply is not None
        if not (reply and _act(projects[0], task_id, reply)):
            say(f'It waits for: donegate answer {shlex.quote(task_id)} "…" (or retry, or drop)')
    say("")


def _waiting(projects: Sequence[Project], selected: Sequence[Task]) -> Iterator[tuple[Task, str]]:
    states = {str(project.root): project.state() for project in projects}
    for task in selected:
        progress = states[task.repo].tasks.get(task.key) if task.repo in states else None
        parked = progress.outcome if progress and task.item.state != "done" else None
        if isinstance(parked, Parked) and parked.by_planner:
            yield task, parked.reason


def _act(project: Project, task_id: str, reply: str) -> bool:
    try:
        task = NamedTask.of(project.reread(), task_id)
        if task.result.state == "open":
            say(f"{task_id} has changed meanwhile, and runs as the file has it now.")
        elif reply.lower() == "drop":
            say(task.drop())
        else:
            say(task.reopen("" if reply.lower() == "retry" else reply, is_run_next=True))
    except UserError as error:
        say(str(error))
        return False
    return True
