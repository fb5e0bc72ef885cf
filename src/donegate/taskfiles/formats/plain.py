"""Any other Markdown list. A box is a task, unless it stands under a heading that is one, such as `### Task 3`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Literal

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.system.markdown.source import Section
from donegate.taskfiles import heading_tasks, not_work, outline, specs, structured
from donegate.taskfiles.contents import Contents, TaskDocument, TaskGroup, state_of_all
from donegate.taskfiles.doubts import doubt_about
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.graph import unique_ids
from donegate.taskfiles.needs import Ids
from donegate.taskfiles.outline import BoxNode
from donegate.taskfiles.task_line import tags_of, without_markers

NAME = "plain"
PLACES = (
    *("TODO.md", "todo.md", "TASKS.md", "tasks.md", "PLAN.md", "plan.md", "IMPLEMENTATION_PLAN.md"),
    *("docs/plans/*.md", "docs/superpowers/plans/*.md", "tasks/prd-*.md", "tasks/tasks-*.md"),
)

_ID = re.compile(r"[*`\[]*+(?P<id>[A-Z]++-?\d++(?:\.\d++)*+)(?:[*`\]]*+(?:[:.)]| [-–—])[*`]*+|\*\*|\]) ")
_TASK_HEADING = re.compile(
    r"\W*+(?:(?i:(?P<word>task|(?:user )?story)) #?(?P<number>[A-Z]{0,3}\d++(?:\.\d++)*+[a-z]?)"
    r"|(?P<id>(?:US|TASK|T)-?\d++))\**+(?: ?[:.)–—-] ?| |$)(?P<title>.*)"
)
_CRITERIA = re.compile(r"(?im)^[#*_ ]*+(?:acceptance|success) criteria")
_PHASE = re.compile(r"(?i)\W*+(?:phase|milestone|stage) \d")
_PRIORITY = re.compile(
    r"(?i)\b(?:(critical|urgent|high|medium|low)[ -]priority"
    r"|priority\W{0,2}(p?\d++|critical|urgent|(?:high|low)(?:est)?|medium|normal)\b)|^\W*+(p\d)\b"
)
_OPTIONAL = re.compile(r"(?i)\W*+(?:optional|nice[ -]to[ -]have|stretch)\b|.*\(optional\)")
_ON_A_CHECKLIST = "which says what has to hold in the end; move it from there to run it"


def recognises(document: TaskDocument) -> bool:
    """Whether it is a plan with tasks as headings. A list that no format recognises is read by this one too."""
    return bool(_task_headings(document))


def parse(document: TaskDocument) -> Contents:
    nodes = outline.read_nodes(document, _ID)
    heads = _task_headings(document)
    ids, warnings = unique_ids([(id, heading.line) for heading, id in heads.items()], document.name)
    heads = dict(zip(heads, ids, strict=True))
    under_heads = [node for node in nodes if _task_heading_above(node, heads)]
    is_plan = bool(heads) and len(under_heads) * 2 >= len(nodes)
    boxes = _give_roles(document, nodes, heads, is_plan)

    known = Ids(ids, any_wording=True)
    added = {heading: _task(document, heading, heads[heading], own, known) for heading, own in boxes.items()}
    found = outline.outline_of(document, nodes, list(added.values()))
    places = _places(found, added, boxes)

    is_ranked = any(_PRIORITY.search(heading.title) for heading in document.markdown.sections if heading not in heads)
    in_order = is_plan and not is_ranked
    kind: Literal["list", "steps"] = "list"
    if in_order or any(map(_phase, places.values())):
        kind = "steps"
    opening = ""
    if is_plan:
        opening = "\n".join(document.markdown.lines[: next(iter(heads)).start])
    doubt = ""
    if not heads:
        doubt = doubt_about(document, [node.box for node in nodes if node.role == "task"])
    checklist = [f"- {node.box.own_text}" for node in nodes if node.reason.endswith(_ON_A_CHECKLIST)]
    return Contents(
        format=NAME,
        items=tuple(sorted([*added.values(), *found.items.values()], key=lambda item: item.line)),
        statuses=found.statuses,
        warnings=(*found.warnings, *warnings),
        sections=tuple(_sections(places, in_order)),
        kind=kind,
        headings=frozenset(ids),
        explain=_explainer(document, {"the top of the plan": opening, "its closing checklist": "\n".join(checklist)}),
        doubt=doubt,
    )


def _places(
    found: outline.BoxOutline, added: dict[Section, Item], boxes: dict[Section, list[BoxNode]]
) -> dict[Item, tuple[Section, ...]]:
    """The headings that each task stands under."""
    places = {item: node.box.headings for node, item in found.items.items() if item.role == "task"}
    for heading, item in added.items():
        if boxes[heading]:
            places[item] = boxes[heading][0].box.headings
        else:
            places[item] = (heading,)
    return places


def _task_heading_above(node: BoxNode, heads: dict[Section, str]) -> Section | None:
    for heading in node.box.headings:
        if heading in heads:
            return heading
    return None


def _give_roles(
    document: TaskDocument, nodes: Sequence[BoxNode], heads: dict[Section, str], is_plan: bool
) -> dict[Section, list[BoxNode]]:
    """Set the role of each box by its heading. Returns the boxes that are ticked with each heading that is a task."""
    under: dict[Section, list[BoxNode]] = {heading: [] for heading in heads}
    checklists = not_work.closing_checklists(document)
    for node in nodes:
        if heading := _task_heading_above(node, heads):
            under[heading].append(node)
        elif node.box in checklists and not node.root.stated:
            node.set_aside(f'it stands under "{checklists[node.box]}", {_ON_A_CHECKLIST}')
        elif is_plan:
            node.set_aside("it stands beside the plan's tasks; move it under one to have it built")
        if any(_OPTIONAL.match(above.title) for above in node.box.headings):
            node.tags.append("optional")
    return {heading: heading_tasks.adopt(own, heads[heading]) for heading, own in under.items()}


def _explainer(document: TaskDocument, own: dict[str, str]) -> Callable[[Item, int], Item]:
    @cache
    def spec(limit: int) -> str:
        texts = dict(own)
        if document.path.name == "tasks.md":
            for name in ("spec.md", "requirements.md", "proposal.md"):
                texts[name] = "\n".join(specs.read_spec(document.path.with_name(name)).lines)
        return "".join(specs.quoted(name, text, limit) for name, text in texts.items())

    return lambda unit, limit: replace(unit, spec=spec(limit))


def _task_headings(document: TaskDocument) -> dict[Section, str]:
    """Find the headings that are tasks, with their ids. One that has no box under it has to say "Task"."""
    found: dict[Section, str] = {}
    with_boxes = {heading for box in document.checkboxes.boxes for heading in box.headings}
    end = 0
    for heading in document.markdown.sections:
        if heading.start < end:
            continue  # It is only a part of the task above it.
        if not found and heading.level == 1 and heading.end == len(document.markdown.lines):
            continue  # It is the document's title.
        label = _TASK_HEADING.match(heading.title)
        if not label:
            continue
        if heading in with_boxes or (label["word"] or "").lower() == "task":
            found[heading] = label["number"] or label["id"]
            end = heading.end
    return found


def _task(document: TaskDocument, heading: Section, id: str, boxes: Sequence[BoxNode], known: Ids) -> Item:
    text = document.markdown.body(heading)
    title = ""
    if label := _TASK_HEADING.match(heading.title):
        title = without_markers(label["title"].replace("**", "").strip())
    tags = tags_of(heading.title)
    if _OPTIONAL.match(title):
        tags += ("optional",)
    if boxes:
        state, reason = state_of_all({node.box.state for node in boxes}), ""
    else:
        state, reason = heading_tasks.state_in_words(document.markdown, heading)
    return Item(
        id=id,
        title=title or heading.title,
        state=state,
        needs=tuple(need for need in known.stated(heading.title, text.split("\n")) if need != id),
        line=heading.line,
        text=heading.title,
        grounding=heading_tasks.without_boxes(text),
        criteria=_criteria(heading, text, boxes),
        checks=commands_in(text),
        tags=tags,
        reason=reason,
    )


def _criteria(heading: Section, text: str, boxes: Sequence[BoxNode]) -> tuple[str, ...]:
    """The boxes below "Acceptance criteria" say what has to hold. Those above it are steps."""
    label = _CRITERIA.search(text)
    if not label:
        return ()
    line = heading.line + text.count("\n", 0, label.start())
    return tuple(node.box.own_text for node in boxes if node.box.line > line)


def _sections(places: dict[Item, tuple[Section, ...]], in_order: bool) -> Iterator[TaskGroup]:
    """Order the tasks by priority, then as in the file. A task under no priority keeps that of the one above it."""
    ranks = {}
    rank = 0.0
    for item in sorted(places, key=lambda item: item.line):
        rank = _rank(places[item], rank)
        ranks[item] = rank
    for item in sorted(ranks, key=ranks.__getitem__):
        stage = None
        if not in_order:
            stage = _phase(places[item])
        yield TaskGroup(item.id, item.title, (item,), stage=stage)


def _rank(headings: Sequence[Section], default: float) -> float:
    for heading in headings:
        if stated := _PRIORITY.search(heading.title):
            return structured.rank_of(stated[stated.lastindex or 0], default)
    return default


def _phase(headings: Sequence[Section]) -> str:
    for heading in headings:
        if _PHASE.match(heading.title):
            return heading.title
    return ""
