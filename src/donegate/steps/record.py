"""Writing a task's outcome down: first in the run log, then in its box."""

import os

from donegate.core.decide import Step
from donegate.core.events import Logged, Ticked
from donegate.errors import UserError
from donegate.reporting.run_log import entry_of, header
from donegate.steps.site import Site
from donegate.taskfiles import read


def log(site: Site, step: Step) -> Logged:
    path, entry = site.queue.log, entry_of(step.progress)
    if site.queue.format == "document":
        return Logged(step.progress.task.key, entry)
    with path.open("a+b", buffering=0) as file:
        file.seek(0)
        present = file.read()
        if entry.encode(errors="replace") not in present:
            opening = "" if present else header(site.queue.path.name)
            file.write((opening + entry).encode(errors="replace"))
            os.fsync(file.fileno())
    return Logged(step.progress.task.key, entry)


def tick(site: Site, step: Step) -> Ticked:
    item = step.progress.task.item
    found = site.queue.tick(item, "done" if step.progress.state == "done" else "blocked")
    if found and item.parent:
        _tick_groups(site, item.parent)
    return Ticked(step.progress.task.key, found)


def _tick_groups(site: Site, parent: str | None) -> None:
    while parent:
        try:
            items = read.read_tasks(site.queue.path).items
        except UserError:
            return  # The user is half-way through an edit. A group's box decides nothing.
        group = next((item for item in items if item.id == parent and item.role == "group"), None)
        children = [item for item in items if item.parent == parent and item.role in ("task", "group")]
        if group is None or any(child.state != "done" for child in children):
            return
        read.tick(site.queue.path, group, "done")
        parent = group.parent
