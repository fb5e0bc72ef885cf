"""The loop format: `- [ ] ID | repo | Title - notes`, or a plain `- [ ] Title`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from donegate.core.task import Item, ItemRole
from donegate.taskfiles import not_work
from donegate.taskfiles.checkboxes import Checkbox
from donegate.taskfiles.contents import Contents, TaskDocument, box_status
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.graph import MAX_GROUNDING, MAX_NEEDS, order_errors, too_large
from donegate.taskfiles.needs import Ids
from donegate.taskfiles.task_line import (
    Namer,
    TaskLine,
    code_masked,
    split_fields,
    tags_of,
    title_of,
    without_markers,
)

NAME = "loop"
PLACES = ("loop-tasks.md",)

_MAX_ERRORS = 10
_FIELDS = re.compile(r"[^\s|]++ \| |[^|]++\| [^|]*+\| ")


@dataclass(eq=False)
class _Node:
    box: Checkbox
    fields: TaskLine
    parent: "_Node | None"
    id: str = ""
    role: ItemRole = "task"
    reason: str = ""  # Why it is a note.
    descendants: "list[_Node]" = field(default_factory=list)
    criteria: "list[_Node]" = field(default_factory=list)

    @property
    def parent_id(self) -> str | None:
        if self.parent:
            return self.parent.id
        return None

    def ancestors(self) -> "Iterator[_Node]":
        node = self.parent
        while node:
            yield node
            node = node.parent


def recognises(document: TaskDocument) -> bool:
    return any("|" in box.text[0] and split_fields(box.own_text).id for box in document.checkboxes.boxes)


def parse(document: TaskDocument) -> Contents:
    name, nodes = document.name, _outline(document.checkboxes.boxes, not_work.why_no_work(document))
    namer = Namer({node.fields.id for node in nodes})
    for node in nodes:
        node.id = node.fields.id or namer.after(node.fields.wording, node.parent_id)
    items = _items(nodes, name)
    doubts = (f"{name}:{node.box.line}: {doubt}" for node in nodes for doubt in _doubts(node))
    return Contents(
        format=NAME,
        items=items,
        statuses={item: box_status(node.box) for item, node in zip(items, nodes, strict=True)},
        warnings=(*document.checkboxes.warnings, *doubts),
        errors=tuple(islice(order_errors(items, name), _MAX_ERRORS)),
    )


def _outline(boxes: Sequence[Checkbox], no_work: Mapping[Checkbox, str]) -> list[_Node]:
    """A nested box with an id is a task, and makes the boxes around it groups. Other nested boxes are criteria."""
    nodes: dict[Checkbox | None, _Node] = {}
    for box in boxes:
        node = nodes[box] = _Node(box, split_fields("\n".join(box.text)), nodes.get(box.parent))
        is_met = box.state == "done" and node.fields.id  # Another task may need it.
        if box in no_work and not is_met:
            node.role, node.reason = "note", no_work[box]
        elif node.fields.id:
            for ancestor in node.ancestors():
                ancestor.role = "group"
                ancestor.descendants.append(node)
        elif node.parent:
            node.role = "criterion"
    for node in nodes.values():
        if node.role == "criterion":
            next(ancestor for ancestor in node.ancestors() if ancestor.role != "criterion").criteria.append(node)
    return list(nodes.values())


def _items(nodes: Sequence[_Node], name: str) -> tuple[Item, ...]:
    ids = Ids([node.id for node in nodes if node.role != "criterion"])
    members = {
        node.id: dict.fromkeys(member.id for member in node.descendants if member.role == "task")
        for node in nodes
        if node.role == "group"
    }
    items: dict[_Node | None, Item] = {}
    all_needs = all_grounding = 0
    for node in nodes:
        group = None
        needs: dict[str, None] = {}
        if node.role != "criterion":
            group = items.get(node.parent)
            needs = _needs(node, group, ids, members)
        own_members = members.get(node.id, ())
        items[node] = _item(node, group, tuple(need for need in needs if need not in own_members))
        all_needs += len(needs)
        all_grounding += len(items[node].grounding)
        if all_needs > MAX_NEEDS or all_grounding > MAX_GROUNDING:
            raise too_large(name, node.box.line)
    return tuple(items.values())


def _needs(node: _Node, group: Item | None, ids: Ids, members: dict[str, dict[str, None]]) -> dict[str, None]:
    """A task needs what its group needs. To need a group is to need each of its tasks."""
    needs: dict[str, None] = {}
    if group:
        needs = dict.fromkeys(group.needs)
    for need in ids.stated(node.fields.wording, node.box.details):
        needs.update(members.get(need, {need: None}))
    return needs


def _item(node: _Node, group: Item | None, needs: tuple[str, ...]) -> Item:
    """A group never runs, so its tasks get its repo and notes."""
    repo = node.fields.repo
    notes = [each.box.notes for each in (node, *node.criteria)]
    if group:
        repo = repo or group.repo
        notes.insert(0, group.grounding)
    return Item(
        id=node.id,
        title=title_of(without_markers(node.fields.wording)) or node.id,
        state=node.box.state,
        role=node.role,
        parent=node.parent_id,
        needs=needs,
        line=node.box.line,
        repo=repo,
        text=node.box.own_text,
        grounding="\n".join(filter(None, notes)),
        criteria=tuple(criterion.box.own_text for criterion in node.criteria),
        checks=commands_in(node.box.own_text, node.box.notes),
        tags=tags_of(node.fields.wording),
        reason=node.reason,
    )


def _doubts(node: _Node) -> Iterator[str]:
    if node.role == "criterion" and node.parent and node.parent.role == "group":
        yield f"this box has no id and {node.parent.id} is a group, so no task covers it. Write `ID | Title` to run it."
    elif node.role == "group" and commands_in(node.box.own_text, node.box.notes):
        yield f"{node.id} is a group, which does not run, and so neither does its check. Move that under a task."
    elif node.role != "criterion" and not node.fields.id and _FIELDS.match(code_masked(node.fields.wording)):
        yield "all of this is read as the title. To give it an id, write `ID | . | Title`, with one word as the id."
