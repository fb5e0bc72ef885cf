"""The loop format: `- [ ] ID | repo | Title - notes`, or a plain `- [ ] Title`."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from donegate.core.task import Item, ItemRole
from donegate.errors import UserError
from donegate.taskfiles.checkboxes import Checkbox, find_checkboxes
from donegate.taskfiles.graph import order_errors
from donegate.taskfiles.listing import Listing
from donegate.taskfiles.needs import Ids
from donegate.taskfiles.task_line import TaskLine, split_fields, tags_of, title_of, without_code, without_markers

MAX_NEEDS = 1_000_000  # Groups and ranges multiply them, as groups do their notes.
MAX_GROUNDING = 64 * 2**20

_MAX_ERRORS = 10
_FIELDS = re.compile(r"[^\s|]++ \| |[^|]++\| [^|]*+\| ")
_NEEDS_BULLET = re.compile(r"\s++[-*+]\s++[(*_]*+needs\b", re.IGNORECASE)


@dataclass(eq=False)
class _Node:
    box: Checkbox
    fields: TaskLine
    parent: "_Node | None"
    id: str = ""
    role: ItemRole = "task"
    descendants: "list[_Node]" = field(default_factory=list)
    criteria: "list[_Node]" = field(default_factory=list)

    def ancestors(self) -> "Iterator[_Node]":
        node = self.parent
        while node:
            yield node
            node = node.parent


def parse(text: str, name: str) -> Listing:
    boxes, warnings = find_checkboxes(text, name)
    nodes = _outline(boxes)
    _assign_ids(nodes)
    items = _items(nodes, name)
    warnings += (f"{name}:{node.box.line}: {doubt}" for node in nodes for doubt in _doubts(node))
    errors = tuple(islice(order_errors(items, name), _MAX_ERRORS))
    return Listing("loop", items, {box.line: box.offset for box in boxes}, tuple(warnings), errors)


def _outline(boxes: Sequence[Checkbox]) -> list[_Node]:
    """A nested box with an id is a task, and makes the boxes around it groups. Other nested boxes are criteria."""
    nodes: dict[Checkbox | None, _Node] = {}
    for box in boxes:
        node = nodes[box] = _Node(box, split_fields("\n".join(box.text)), nodes.get(box.parent))
        if node.parent and not node.fields.id:
            node.role = "criterion"
        for ancestor in node.ancestors() if node.fields.id else ():
            ancestor.role = "group"
            ancestor.descendants.append(node)
    for node in nodes.values():
        if node.role == "criterion":
            next(ancestor for ancestor in node.ancestors() if ancestor.role != "criterion").criteria.append(node)
    return list(nodes.values())


def _assign_ids(nodes: Sequence[_Node]) -> None:
    """A box without an id is named after its own words, so that no edit to another line renames it."""
    taken = {node.fields.id for node in nodes}
    uses: Counter[str] = Counter()
    for node in nodes:
        node.id = node.fields.id or ""
        words = f"{node.parent.id if node.parent else ''} {without_markers(node.fields.wording).casefold()}"
        stem = f"t-{hashlib.sha256(unicodedata.normalize('NFC', words).encode()).hexdigest()[:6]}"
        while not node.id or (not node.fields.id and node.id in taken):
            uses[stem] += 1
            node.id = stem if uses[stem] == 1 else f"{stem}-{uses[stem]}"


def _items(nodes: Sequence[_Node], name: str) -> tuple[Item, ...]:
    """A group never runs, so its tasks get its repo, needs and notes."""
    ids = Ids([node.id for node in nodes if node.role != "criterion"])
    members = {
        node.id: dict.fromkeys(member.id for member in node.descendants if member.role == "task")
        for node in nodes
        if node.role == "group"
    }
    items: dict[_Node | None, Item] = {}
    all_needs = all_grounding = 0
    for node in nodes:
        group = items.get(node.parent) if node.role != "criterion" else None
        needs = dict.fromkeys(group.needs if group else ())
        for need in _stated_needs(node, ids):
            needs.update(members.get(need, {need: None}))
        grounding = "\n".join(filter(None, [group.grounding if group else "", *map(_details, [node, *node.criteria])]))
        all_needs += len(needs)
        all_grounding += len(grounding)
        if all_needs > MAX_NEEDS or all_grounding > MAX_GROUNDING:
            raise UserError(f"{name}:{node.box.line}: groups pass on too many needs or notes by here. Split the file.")
        items[node] = Item(
            id=node.id,
            title=title_of(without_markers(node.fields.wording)) or node.id,
            state=node.box.state,
            role=node.role,
            parent=node.parent.id if node.parent else None,
            needs=tuple(need for need in needs if need not in members.get(node.id, ())),
            line=node.box.line,
            repo=node.fields.repo or (group.repo if group else ""),
            text=_text(node),
            grounding=grounding,
            criteria=tuple(map(_text, node.criteria)),
            tags=tags_of(node.fields.wording),
        )
    return tuple(items.values())


def _stated_needs(node: _Node, ids: Ids) -> Iterator[str]:
    if node.role != "criterion":
        bullets = (" ".join(line.split()) for line in node.box.details if _NEEDS_BULLET.match(line))
        yield from dict.fromkeys(need for text in (node.fields.wording, *bullets) for need in ids.needed_by(text))


def _text(node: _Node) -> str:
    return "\n".join(node.box.text).rstrip()


def _details(node: _Node) -> str:
    filled = [index for index, line in enumerate(node.box.details) if line.strip()]
    return "\n".join(node.box.details[filled[0] : filled[-1] + 1]) if filled else ""


def _doubts(node: _Node) -> Iterator[str]:
    if node.role == "criterion" and node.parent and node.parent.role == "group":
        yield f"this box has no id and {node.parent.id} is a group, so no task covers it. Write `ID | Title` to run it."
    elif node.role != "criterion" and not node.fields.id and _FIELDS.match(without_code(node.fields.wording)):
        yield "all of this is read as the title. To give it an id, write `ID | . | Title`, with one word as the id."
