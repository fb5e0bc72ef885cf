"""Writing a task's outcome down: first in the run log, then in its status."""

import contextlib
import os
from pathlib import Path

from donegate.core.events import Landed, Logged, Parked, Postponed, Ticked
from donegate.core.state import Progress
from donegate.core.step import Step
from donegate.errors import ServiceError
from donegate.gate.secrets.scanner import masked
from donegate.git.branches import is_in_use
from donegate.reports.run_log import entry_of, header
from donegate.reports.task_view import TaskView
from donegate.run.delivery.blockers import blocker_words
from donegate.run.delivery.issues import close_if_delivered
from donegate.run.steps.context import StepContext
from donegate.taskfiles.clauses import blockers_of
from donegate.taskfiles.queue import Queue, is_tracker


class _Log:
    """A run log as this process last saw it. It is read again only if someone else has changed it."""

    def __init__(self) -> None:
        self._version: tuple[int, int, int] | None = None
        self._read = b""
        self._added: set[bytes] = set()

    def add_once(self, path: Path, opening: bytes, entry: bytes) -> None:
        with path.open("a+b", buffering=0) as file:
            if _version(file.fileno()) != self._version:
                file.seek(0)
                self._read, self._added = file.read(), set()
            if entry not in self._added and entry not in self._read:
                file.write(entry if self._read or self._added else opening + entry)
                os.fsync(file.fileno())
                self._added.add(entry)
            self._version = _version(file.fileno())


_logs: dict[Path, _Log] = {}


def has_to_wait(queue: Queue) -> bool:
    """Whether writing to the task file or the run log now would stop the user's rebase, merge or the like."""
    return not queue.is_plan and is_in_use([queue.path, queue.log])


def log(context: StepContext, step: Step) -> Logged | Postponed:
    queue, entry = context.queue, masked(entry_of(TaskView(step.progress)))
    if has_to_wait(queue):
        return Postponed(step.key, "busy")
    if not queue.is_plan:
        opening, text = (each.encode(errors="replace") for each in (header(queue.path.name), entry))
        _logs.setdefault(queue.log, _Log()).add_once(queue.log, opening, text)
    return Logged(step.key, entry)


def tick(context: StepContext, step: Step) -> Ticked | Postponed:
    progress, queue = step.progress, context.queue
    if has_to_wait(queue):
        return Postponed(step.key, "busy")
    standing = queue.standing(progress.task.item)
    if standing == "changed":
        return Postponed(step.key, standing)
    if standing != "same":
        return Ticked(step.key, found=False, shows=queue.marks_blocked)
    if isinstance(progress.outcome, Landed) and is_tracker(progress.task.file):
        with contextlib.suppress(ServiceError):  # The issue stays open, and so the next run looks again.
            close_if_delivered(context.target, [progress])
        return Ticked(step.key, found=True, shows=queue.marks_blocked)
    found = queue.tick(progress.task.item, "done" if progress.state == "done" else "blocked")
    _say_what_it_waits_for(queue, progress)
    return Ticked(step.key, found, shows=queue.marks_blocked)


def _say_what_it_waits_for(queue: Queue, p: Progress) -> None:
    item = p.task.item
    if isinstance(p.outcome, Parked) and not p.outcome.by_git:
        queue.set_clause(item, f"blocked: {blocker_words(p.outcome.brief or p.outcome.reason, item)}")
    elif p.state == "dropped" and (p.entries[1:] or blockers_of(item)):
        queue.set_clause(item, "blocked: dropped by you")
    elif p.state == "done" and (p.parked or blockers_of(item)) and "(unblocked" not in item.text:
        queue.set_clause(item, None)


def _version(handle: int) -> tuple[int, int, int]:
    stat = os.fstat(handle)
    return stat.st_ino, stat.st_size, stat.st_mtime_ns
