"""What other tools' Markdown plans share: boxes that start with an id, nested by indentation or by number."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from donegate.core.task import Item, ItemRole
from donegate.system.markdown.items import MARKED_BOX
from donegate.system.markdown.source import Section
from donegate.taskfiles import not_work
from donegate.taskfiles.checkboxes import Checkbox
from donegate.taskfiles.contents import Contents, Status, TaskDocument, TaskGroup, box_status
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.graph import MAX_NEEDS, too_large, unique_ids
from donegate.taskfiles.needs import Ids
from donegate.taskfiles.task_line import Namer, flattened, tags_of, title_of, without_markers

NUMBER = re.compile(
    r"[*`]*+(?P<id>\d{1,6}(?:\.\d{1,6}[a-z]?)++|\d{1,6}(?=\.)|\d\d?(?= [A-Z][a-z]))\.?"
    r"(?P<star>\\?\*(?!\*))?[*`:]*+ (?!\|)"
)
NO_ID = re.compile("(?!)")  # For a plan whose boxes have none.

_MARKER = re.compile(
    r"(?i)[*`]{0,2}(?:[\[(](?P<parallel>P)[\])]|\[(?P<stories>US-?\d++(?:[,/+ ]++US-?\d++)*+)\])[*`]{0,2} ?"
)
_OPTIONAL = re.compile(r"(?i)[(\[]optional[)\]]|^\W*+optional\W*?:")
# Struck out with nothing in its place, unlike "~~Use Redis~~ Use SQLite".
_STRUCK_OUT = re.compile(
    r"(?i)\**+~~[^~]++~~\W*+(?:$|(?:dropped|removed|deleted|cancell?ed|superseded|obsolete|skipped|deferred|moved"
    r"|replaced by|out of scope|not needed|no longer|won't|n/a)\b)"
)
_HEADING_OR_BOX = re.compile(rf"#|\s*+[-*+] {MARKED_BOX}")
_MAX_NUMBER_PARTS = 8
_MAX_NOTES = 4000
_MAX_NOTE_LINES = 60


@dataclass(eq=False)
class BoxNode:
    box: Checkbox
    stated: str | None  # Its id, as written.
    wording: str  # What follows the id and the markers.
    tags: list[str]
    parent: "BoxNode | None" = None
    role: ItemRole = "task"
    reason: str = ""  # Why it is a note.
    id: str = ""
    under: str | None = None  # The id of the heading that it belongs to, where that is an item.
    criteria: "list[BoxNode]" = field(default_factory=list)

    @property
    def root(self) -> "BoxNode":
        node = self
        while node.parent:
            node = node.parent
        return node

    @property
    def parent_id(self) -> str | None:
        if self.parent:
            return self.parent.id
        return self.under

    def set_aside(self, reason: str) -> None:
        """Make it a note. One that is a note already keeps its reason."""
        self.role, self.reason = "note", self.reason or reason

    def ancestors(self) -> "Iterator[BoxNode]":
        """The innermost comes first."""
        node = self.parent
        while node:
            yield node
            node = node.parent


@dataclass(frozen=True)
class BoxOutline:
    items: dict[BoxNode, Item]
    statuses: dict[Item, Status]
    warnings: tuple[str, ...]

    def tasks(self, key: Callable[[BoxNode], object]) -> Iterable[list[BoxNode]]:
        """The tasks that share a key, in the order of the first of each."""
        found: dict[object, list[BoxNode]] = {}
        for node in self.items:
            if node.role == "task":
                found.setdefault(key(node), []).append(node)
        return found.values()

    def steps(self, nodes: Iterable[BoxNode]) -> tuple[Item, ...]:
        return tuple(self.items[node] for node in nodes)

    def as_plan(self, format: str, sections: Iterable[TaskGroup], explain: Callable[[Item, int], Item]) -> Contents:
        """A plan in which each step builds on those before it."""
        return Contents(
            format=format,
            items=tuple(self.items.values()),
            statuses=self.statuses,
            warnings=self.warnings,
            sections=tuple(sections),
            kind="steps",
            explain=explain,
        )


def share_with_id(document: TaskDocument, label: re.Pattern[str]) -> float:
    """The share of the outermost boxes that start with such an id."""
    outer = [box for box in document.checkboxes.boxes if not box.parent]
    if not outer:
        return 0
    with_id = [box for box in outer if label.match(flattened(box.text[0][:80]) + " ")]
    return len(with_id) / len(outer)


def read_nodes(document: TaskDocument, label: re.Pattern[str], *, nested: ItemRole = "criterion") -> list[BoxNode]:
    """`label` matches an id. `nested` is the role of a nested box that has none."""
    nodes: dict[Checkbox | None, BoxNode] = {}
    by_id: dict[str, BoxNode] = {}
    no_work = not_work.why_no_work(document)
    for box in document.checkboxes.boxes:
        node = nodes[box] = _node(box, label)
        node.parent = _parent_by_number(node, by_id) or nodes.get(box.parent)
        if box in no_work:
            node.set_aside(no_work[box])
        elif node.parent and node.parent.reason:
            node.set_aside(node.parent.reason)
        elif _is_struck_out(node, label):
            node.set_aside("it is struck out")
        elif node.parent and not node.stated:
            node.role = nested
        if node.role == "task":
            for ancestor in node.ancestors():
                ancestor.role = "group"
        if node.stated and node.stated.count(".") < _MAX_NUMBER_PARTS:
            by_id[node.stated] = node
    return list(nodes.values())


def _parent_by_number(node: BoxNode, by_id: dict[str, BoxNode]) -> BoxNode | None:
    """`2.1` is under `2`, however it is indented."""
    if node.stated and node.stated[0].isdigit():
        return by_id.get(node.stated.rpartition(".")[0])
    return None


def _node(box: Checkbox, label: re.Pattern[str]) -> BoxNode:
    wording = flattened(box.own_text)
    stated, is_starred = None, box.starred
    if found := label.match(wording):
        stated, wording = found["id"], wording[found.end() :]
        is_starred = is_starred or bool(found.groupdict().get("star"))
    wording, tags = _split_markers(wording)
    if is_starred or _OPTIONAL.search(wording):
        tags.append("optional")
    return BoxNode(box, stated, wording, [*tags, *tags_of(wording)])


def _split_markers(wording: str) -> tuple[str, list[str]]:
    """Take markers such as `[P]` and `[US1]` off the wording, and return it with the tags that they stand for."""
    tags = []
    while marker := _MARKER.match(wording):
        if marker["stories"]:
            tags += [f"story: US{number.lstrip('0')}" for number in re.findall(r"\d+", marker["stories"])]
        else:
            tags.append("parallel")
        wording = wording[marker.end() :]
    if wording.endswith(" (P)"):
        wording = wording.removesuffix(" (P)")
        tags.append("parallel")
    return wording, tags


def _is_struck_out(node: BoxNode, label: re.Pattern[str]) -> bool:
    """Whether its id or its whole wording is struck out. A ticked box that is struck out is just done."""
    if node.box.state != "open" or not node.wording.lstrip("*").startswith("~~"):
        return False
    if _STRUCK_OUT.match(node.wording):
        return True
    return not node.stated and bool(label.match(node.wording.replace("~~", "")))


def set_aside_checklists(nodes: Sequence[BoxNode]) -> None:
    """In a plan whose tasks have ids, a heading with none is a list of prerequisites or of things to validate."""
    with_ids = {node.box.headings[-1:] for node in nodes if node.stated}
    if not with_ids:
        return
    for node in nodes:
        if node.root.stated or node.root.role == "group":
            continue
        if node.box.headings[-1:] not in with_ids:
            node.set_aside("it is in a checklist beside the tasks; give it an id like theirs to run it")


def outline_of(document: TaskDocument, nodes: Sequence[BoxNode], headings: Sequence[Item] = ()) -> BoxOutline:
    """Make an item of each node. `headings` are the items that headings add."""
    ids, warnings = _give_ids(nodes, headings, document.name)
    for node in nodes:
        if node.role == "criterion":
            _add_to_owner(node)
    known = Ids(ids, any_wording=True)
    items = {}
    all_needs = 0
    for node in nodes:
        items[node] = _item(node, known)
        all_needs += len(items[node].needs)
        if all_needs > MAX_NEEDS:
            raise too_large(document.name, node.box.line)
    statuses = {item: box_status(node.box) for node, item in items.items()}
    return BoxOutline(items, statuses, (*document.checkboxes.warnings, *warnings))


def _give_ids(nodes: Sequence[BoxNode], headings: Sequence[Item], name: str) -> tuple[list[str], list[str]]:
    """Returns the ids that the file states, and a warning for each that it states twice."""
    listed = [(item.id, item.line) for item in headings]
    listed += [(node.stated, node.box.line) for node in nodes if node.stated]
    ids, warnings = unique_ids(listed, name)
    stated = iter(ids[len(headings) :])
    namer = Namer(set(ids))
    for node in nodes:
        if node.stated:
            node.id = next(stated)
        else:
            node.id = namer.after(node.wording, node.parent_id)
    return ids, warnings


def _add_to_owner(criterion: BoxNode) -> None:
    for ancestor in criterion.ancestors():
        if ancestor.role != "criterion":
            ancestor.criteria.append(criterion)
            return


def _item(node: BoxNode, known: Ids) -> Item:
    box = node.box
    title = title_of(without_markers(node.wording))
    if title.count("**") % 2 or title.startswith("**"):
        title = title.replace("**", "")
    needs: tuple[str, ...] = ()
    if node.role in ("task", "group"):
        needs = tuple(need for need in known.stated(node.wording, box.details) if need != node.id)
    return Item(
        id=node.id,
        title=title or node.id,
        state=box.state,
        role=node.role,
        parent=node.parent_id,
        needs=needs,
        line=box.line,
        text=box.own_text,
        grounding="\n".join(filter(None, (each.box.notes for each in (node, *node.criteria)))),
        criteria=tuple(criterion.box.own_text for criterion in node.criteria),
        checks=commands_in(box.own_text, box.notes),
        tags=tuple(dict.fromkeys(node.tags)),
        reason=node.reason,
    )


def introduction(document: TaskDocument, heading: Section | None, nodes: Sequence[BoxNode]) -> str:
    """What stands between a heading and its first task."""
    if not heading:
        return ""
    end = min(nodes[0].root.box.line, heading.line + _MAX_NOTE_LINES) - 1
    lines = []
    for line in document.markdown.lines[heading.body_start : end]:
        if _HEADING_OR_BOX.match(line):
            break
        lines.append(line)
    return "\n".join(lines).strip()[:_MAX_NOTES]


def numbered_sections(document: TaskDocument, outline: BoxOutline) -> tuple[TaskGroup, ...]:
    """`2.1` and `2.2` belong together, whether `2.` is a box or a heading."""
    last: dict[tuple[Section, ...], object] = {}  # The key of the latest numbered box under each heading.

    def key(node: BoxNode) -> object:
        root, place = node.root, node.box.headings[-1:]
        if root.stated and "." in root.stated:
            last[place] = (root.stated.partition(".")[0], place)
        elif root.stated:
            last[place] = root
        return last.get(place) or place or root

    return tuple(_numbered_section(document, outline, nodes) for nodes in outline.tasks(key))


def _numbered_section(document: TaskDocument, outline: BoxOutline, nodes: Sequence[BoxNode]) -> TaskGroup:
    root, steps = nodes[0].root, outline.steps(nodes)
    whole = any(node.parent and not node.stated for node in nodes)
    title = outline.items[root].title
    if _heads_its_own_section(root):
        stage = None
        if "parallel" in root.tags:
            stage = "parallel"
        return TaskGroup(root.id, title, steps, whole, stage=stage)
    heading = None
    if root.box.headings:
        heading = root.box.headings[-1]
        title = re.sub(r"^\d+\.?\s+", "", heading.title)
    id, title = _id_and_title(root.stated, title)
    return TaskGroup(id, title, steps, whole, introduction(document, heading, nodes))


def _heads_its_own_section(root: BoxNode) -> bool:
    """A box such as `2.` does, and so does one without a number that stands under no heading."""
    if root.stated:
        return "." not in root.stated
    return not root.box.headings


def _id_and_title(first_id: str | None, title: str) -> tuple[str, str]:
    if not first_id:
        return slug(title), title
    own = NUMBER.match(title)
    if own and first_id.startswith(f"{own['id']}."):  # `### 2.1 Group`, above `2.1.1` and `2.1.2`.
        return own["id"], title[own.end() :]
    return first_id.partition(".")[0], title


def slug(title: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", title.casefold())[:4]) or "tasks"
