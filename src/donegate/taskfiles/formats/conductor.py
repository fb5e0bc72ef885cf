"""A Conductor track's `plan.md`: `- [ ] Task: …` under `## Phase N`, beside its `spec.md`."""

import re
from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.taskfiles import outline, specs
from donegate.taskfiles.contents import Contents, TaskDocument, TaskGroup
from donegate.taskfiles.outline import BoxNode

NAME = "conductor"
PLACES = ("conductor/tracks/*/plan.md",)

_TASK = re.compile(r"(?i)\**+(?:sub-?)?task(?: [\d.]++)?\**+:\**+ ")
# Conductor ends each phase with this task, in which it asks the user to try the result.
_FOR_THE_USER = re.compile(r"(?i)conductor\W++user manual verification|\((?:protocol in|refer to) `?workflow\.md`?\)")
_PHASE = re.compile(r"(?i)\W*+phase ?(\d[\w.]*+)?\W*+")
_CHECKPOINT = re.compile(r" ?\[checkpoint:[^\]]*+\]")


def recognises(document: TaskDocument) -> bool:
    if document.is_at([*PLACES, "conductor/archive/*/plan.md"]):
        return True
    return any(_FOR_THE_USER.search(box.own_text) for box in document.checkboxes.boxes)


def parse(document: TaskDocument) -> Contents:
    nodes = outline.read_nodes(document, outline.NO_ID, nested="task")
    for node in nodes:
        if label := _TASK.match(node.wording):
            node.wording = node.wording[label.end() :] or node.wording
        if _FOR_THE_USER.search(node.wording):
            node.wording = node.wording.removeprefix("Conductor - ")
            node.tags.append("manual")
    found = outline.outline_of(document, nodes)

    @cache
    def spec() -> str:
        return "\n".join(specs.read_spec(document.path.with_name("spec.md")).lines)

    def explain(unit: Item, limit: int) -> Item:
        return replace(unit, spec=specs.quoted("spec.md", spec(), limit))

    phases = found.tasks(lambda node: node.box.headings[-1:] or node.root)
    return found.as_plan(NAME, (_phase(document, found, own) for own in phases), explain)


def _phase(document: TaskDocument, found: outline.BoxOutline, nodes: Sequence[BoxNode]) -> TaskGroup:
    """A phase runs as one unit, since Conductor makes a task of the failing tests and another of their code."""
    steps, root = found.steps(nodes), nodes[0].root
    if not root.box.headings:
        return TaskGroup(root.id, found.items[root].title, steps, whole=True)
    heading = root.box.headings[-1]
    title = _CHECKPOINT.sub("", heading.title)
    id = outline.slug(title)
    if label := _PHASE.match(title):
        title = title[label.end() :] or title
        if label[1]:
            id = f"phase-{label[1]}"
    return TaskGroup(id, title, steps, True, outline.introduction(document, heading, nodes))
