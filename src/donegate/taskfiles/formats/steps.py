"""A plan of `### Step 1` headings, as agents' plan modes write it. The steps are the work, judged by its checklist."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from donegate.core.task import Box, Item
from donegate.system.markdown.source import Section
from donegate.taskfiles import heading_tasks, not_work, outline, specs
from donegate.taskfiles.checkboxes import TaskMarkdown
from donegate.taskfiles.contents import Contents, Status, TaskDocument, TaskGroup, state_of_all
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.formats import plain
from donegate.taskfiles.graph import unique_ids
from donegate.taskfiles.outline import BoxNode
from donegate.taskfiles.step_kinds import kind_of
from donegate.taskfiles.task_line import tags_of, without_markers

NAME = "steps"
PLACES = ()

_STEP = re.compile(r"(?i)\W*+step (?P<id>\d++(?:\.\d++)*+[a-z]?)\**+(?: ?[:.)–—-] ?| |$)(?P<title>.*)")
_TESTING = re.compile(r"(?i)[\W\d]*+(?:verify|validation|test(?:ing| plan)?)(?: (?:checklist|plan|strategy))?\W*+$")
_DONE = " (done)"


def recognises(document: TaskDocument) -> bool:
    """Where the steps have boxes of their own, or the plan has a list of tasks besides, those boxes are the work."""
    steps = set(_steps(document.markdown))
    if len(steps) < 2 or plain.recognises(document):
        return False
    with_boxes = set()
    for box in document.checkboxes.boxes:
        with_boxes |= steps.intersection(box.headings)
        is_beside = steps.isdisjoint(box.headings)
        if is_beside and (not box.headings or not_work.names_work(box.headings[-1].title)):
            return False
    return len(with_boxes) * 2 <= len(steps)


def parse(document: TaskDocument) -> Contents:
    markdown = document.markdown
    labels = _steps(markdown)
    ids, warnings = unique_ids([(label["id"], heading.line) for heading, label in labels.items()], document.name)
    steps = {heading: _step(markdown, heading, labels[heading], id) for heading, id in zip(labels, ids, strict=True)}
    parts = _parts(markdown, steps)

    nodes = outline.read_nodes(document, outline.NO_ID)
    checklists = _checklists(markdown, steps)
    under = _by_heading(nodes, {*steps, *checklists})
    boxes = {heading: heading_tasks.adopt(under.get(heading, ()), step.id) for heading, step in steps.items()}
    for heading, own in boxes.items():
        steps[heading] = _in_state_of(steps[heading], own)
    closing = [node for heading in checklists for node in under.get(heading, ())]
    unmarked = _close(markdown, steps, parts, checklists, closing)
    found = outline.outline_of(document, nodes, list(steps.values()))

    statuses = dict(found.statuses)
    for heading, step in steps.items():
        if not boxes[heading] and heading not in unmarked:
            statuses[step] = _status(markdown, heading)
    sections = [_section(markdown, headings, steps) for headings in parts]
    sections += (TaskGroup(item.id, item.title, (item,)) for item in found.items.values() if item.role == "task")
    around = _around(markdown, steps)
    return Contents(
        format=NAME,
        items=tuple(sorted([*steps.values(), *found.items.values()], key=lambda item: item.line)),
        statuses=statuses,
        warnings=(*found.warnings, *warnings),
        sections=tuple(sections),
        kind="steps",
        headings=frozenset(ids),
        explain=lambda unit, limit: replace(unit, spec=specs.quoted("the rest of the plan", around, limit)),
    )


def _steps(markdown: TaskMarkdown) -> dict[Section, re.Match[str]]:
    """Steps inside a step are only parts of it, and those under "Verification" say how to try the result."""
    found: dict[Section, re.Match[str]] = {}
    for heading in markdown.sections:
        above = markdown.paths[heading][:-1]
        if any(each in found or not_work.names_criteria(each.title) for each in above):
            continue
        if label := _STEP.match(heading.title.removesuffix(_DONE)):
            found[heading] = label
    return found


def _step(markdown: TaskMarkdown, heading: Section, label: re.Match[str], id: str) -> Item:
    text = markdown.body(heading)
    state, reason = heading_tasks.state_in_words(markdown, heading)
    if state == "done" and heading.title.endswith(_DONE):
        reason = ""
    return Item(
        id=id,
        title=without_markers(label["title"].replace("**", "").strip()) or label[0],
        state=state,
        line=heading.line,
        text=label[0],
        grounding=heading_tasks.without_boxes(text),
        checks=commands_in(text),
        tags=tags_of(label[0]),
        reason=reason,
    )


def _parts(markdown: TaskMarkdown, steps: dict[Section, Item]) -> list[list[Section]]:
    """The steps under one heading make one change: the first often adds no more than a type."""
    parts: dict[tuple[Section, ...], list[Section]] = {}
    for heading in steps:
        parts.setdefault(markdown.paths[heading][:-1], []).append(heading)
    return list(parts.values())


def _checklists(markdown: TaskMarkdown, steps: dict[Section, Item]) -> list[Section]:
    found: list[Section] = []
    with_steps = {above for heading in steps for above in markdown.paths[heading]}
    for heading in markdown.sections:
        if heading in with_steps or any(above in steps or above in found[-1:] for above in markdown.paths[heading]):
            continue
        if not_work.names_criteria(heading.title) or _TESTING.match(heading.title):
            found.append(heading)
    return found


def _by_heading(nodes: Sequence[BoxNode], headings: set[Section]) -> dict[Section, list[BoxNode]]:
    """A box under none of those headings is set aside."""
    found: dict[Section, list[BoxNode]] = {}
    for node in nodes:
        if own := headings.intersection(node.box.headings):
            found.setdefault(own.pop(), []).append(node)
        else:
            node.set_aside("it stands beside the plan's steps; move it under one to have it built")
    return found


def _in_state_of(step: Item, boxes: Sequence[BoxNode]) -> Item:
    if not boxes:
        return step
    return replace(step, state=state_of_all({node.box.state for node in boxes}), reason="")


def _close(
    markdown: TaskMarkdown,
    steps: dict[Section, Item],
    parts: Sequence[Sequence[Section]],
    checklists: Sequence[Section],
    nodes: Sequence[BoxNode],
) -> list[Section]:
    """Give the checklists to the last step that an agent builds. Returns the steps whose status their boxes are."""
    for part in reversed(parts):
        if built := [heading for heading in part if _is_for_agents(steps[heading])]:
            break
    else:
        for node in nodes:
            node.set_aside("the plan has no step for an agent")
        return []
    last = next((heading for heading in reversed(built) if steps[heading].state != "done"), built[-1])
    boxes = heading_tasks.adopt(nodes, steps[last].id)
    criteria = [node.box.own_text for node in boxes]
    if not nodes:
        criteria = list(_listed(markdown, checklists))
    steps[last] = replace(steps[last], criteria=tuple(criteria))
    if not boxes:
        return []
    state = state_of_all({node.box.state for node in boxes})
    for heading in built:
        steps[heading] = _judged(steps[heading], state)
    return built


def _is_for_agents(step: Item) -> bool:
    is_manual = "manual" in step.tags or (kind_of(step.title) == "manual" and not step.checks)
    return step.state != "other" and not is_manual and "decision" not in step.tags


def _judged(step: Item, checklist: Box) -> Item:
    if step.state == "open":
        return replace(step, state=checklist)
    return step


def _listed(markdown: TaskMarkdown, checklists: Sequence[Section]) -> Iterator[str]:
    """A checklist without boxes is read for its list items."""
    for section in checklists:
        lines = not_work.without_ruled_out(markdown.prose[section.body_start : section.end])
        start = section.body_start
        own = (line if index in markdown.items or line[:1] == " " else "" for index, line in enumerate(lines, start))
        yield from heading_tasks.entries(list(own))


def _status(markdown: TaskMarkdown, heading: Section) -> Status:
    """A step that has no box to tick is marked in its heading."""
    line = markdown.lines[heading.start].rstrip()
    start = markdown.offsets[heading.start]
    return Status(start + len(line.removesuffix(_DONE)), start + len(line), {"open": "", "done": _DONE})


def _section(markdown: TaskMarkdown, headings: Sequence[Section], steps: dict[Section, Item]) -> TaskGroup:
    """It is named after its phase, or after the plan if it has all the steps."""
    own = tuple(steps[heading] for heading in headings)
    above = markdown.paths[headings[0]][:-1]
    title = own[0].title
    if above and len(own) < len(steps):
        title = above[-1].title
    elif above and markdown.is_title(above[0]):
        title = re.sub(r"(?i)^(?:implementation )?plan: ", "", above[0].title)
    return TaskGroup(outline.slug(title), title, own, whole=True)


def _around(markdown: TaskMarkdown, steps: dict[Section, Item]) -> str:
    inside = {index for heading in steps for index in range(heading.body_start, heading.end)}
    return "\n".join(line for index, line in enumerate(markdown.lines) if index not in inside)
