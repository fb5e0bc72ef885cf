"""What `answer`, `retry`, `accept` and `drop` share: finding the parked task, and showing where it stands after."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from donegate.cli.output import print_json, print_text
from donegate.core.events import Reopened, Task
from donegate.core.schedule import record_of
from donegate.core.state import Progress
from donegate.errors import UserError
from donegate.reporting.display import Display
from donegate.reporting.end_report import Row
from donegate.session import Project, Session, session
from donegate.taskfiles.read import tick

file_option = click.option(
    "--file", type=click.Path(path_type=Path, readable=False), help="The task file. Default: that of the last run."
)


@dataclass(frozen=True)
class Parked:
    session: Session
    task: Task
    progress: Progress | None

    @property
    def row(self) -> Row:
        return next(row for row in self.session.report().tasks if row.id == self.task.item.id)

    def users_work(self) -> tuple[str, str] | tuple[None, None]:
        """The base and the tip of the task's branch, if the user has changed it."""
        left, target = self.progress.parked if self.progress else None, self.session.project.target
        tip = target.git.commit_id(f"refs/heads/{left.branch}") if left else None
        base = target.git.maybe("merge-base", tip, target.tip) if left and tip and tip != left.commit else None
        return (base, tip) if base and tip else (None, None)

    def reopen(self, answer: str = "") -> None:
        self.session.begin([self.task], Reopened(self.task.key, answer, *self.users_work()))
        tick(self.session.project.queue.path, self.task.item, "open")

    def show(self, message: str, as_json: bool) -> None:
        if as_json:
            print_json(self.row)
        else:
            print_text(message)


def one_task(project: Project, task_id: str) -> Task:
    tasks = project.selected([task_id])
    if len(tasks) != 1:
        raise UserError(f"{task_id} is a group. Name one of its tasks: {', '.join(task.item.id for task in tasks)}.")
    return tasks[0]


@contextlib.contextmanager
def parked(task_id: str, file: Path | None, *, or_open: bool = False) -> Iterator[Parked]:
    project = Project.find(file or Project.last_file(), [task_id])
    task = one_task(project, task_id)
    with session(project, Display()) as held:
        row = next(row for row in project.report().tasks if row.id == task.item.id)
        state = row.state
        if state == "done" or (state == "open" and not or_open):
            raise UserError(
                f"{task.item.id} is {state}, not parked. `donegate report` shows the tasks that wait for you."
            )
        yield Parked(held, task, record_of(held.journal.state, task))
