"""A GSD plan: `<task>` elements in Markdown. They hold code and bare `<`, so it is no XML that a parser would take."""

import html
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from donegate.core.task import Item
from donegate.errors import UserError
from donegate.taskfiles import heading_tasks, outline, specs, structured
from donegate.taskfiles.contents import Contents, TaskDocument, state_of_all
from donegate.taskfiles.formats import plain, steps
from donegate.taskfiles.front_matter import fields_of, front_matter

NAME = "gsd"
PLACES = (".planning/phases/*/*-PLAN.md", ".planning/quick/*/*PLAN.md")

_TASK = re.compile(r" *+<(?P<tag>task|feature)(?P<attributes> [^<>]*+)?>")
_CHECKPOINT = re.compile(r"""type=["']checkpoint:?([\w-]*+)""")
_NUMBERED = re.compile(r"(?i)^task [\w.]++\W++")
_CRITERIA = ("done", "acceptance_criteria", "behavior")
_SPAN = re.compile(r"`([^`\n]++)`")
# Not to be run as it stands: GSD's placeholder, and a command that leaves the workspace for its author's checkout.
_NOT_FOR_US = re.compile(r"^MISSING\b|\bcd [\"']?(?:[/~]|[A-Za-z]:)")


@dataclass(frozen=True)
class _Element:
    attributes: str
    body: str
    lines: range


def recognises(document: TaskDocument) -> bool:
    """In GSD's folder, a plan with no task at all is one too: its boxes only verify."""
    has_its_tags = "<objective>" in document.text or "<tasks>" in document.text
    if has_its_tags and any(map(_TASK.match, document.markdown.prose)):
        return True
    return document.is_at(PLACES) and not plain.recognises(document) and not steps.recognises(document)


def parse(document: TaskDocument) -> Contents:
    elements = list(_elements(document))
    tasks = list(_tasks(elements))
    built = [task for task in tasks if "manual" not in task.tags]
    whole = "\n".join(document.markdown.lines)
    checklist = _only_verification(document, elements)
    nodes = []
    if built:
        nodes = outline.read_nodes(checklist, outline.NO_ID)
        tasks = _with_closing(tasks, built[-1], checklist, heading_tasks.adopt(nodes, built[-1].id))
    if summary := _summary(document):
        tasks = [replace(task, state="done", reason=f"{summary} says that it was carried out") for task in tasks]
        nodes = []
    found = outline.outline_of(checklist, nodes, tasks)
    statuses = {_after_its_task(item): status for item, status in found.statuses.items()}
    items = sorted([*tasks, *statuses], key=lambda item: item.line)

    def explain(unit: Item, limit: int) -> Item:
        parts = [front_matter(whole), *(_inside(tag, whole) for tag in ("objective", "context", "success_criteria"))]
        return replace(unit, spec=specs.quoted("the plan", "\n\n".join(filter(None, parts)), limit))

    return Contents(
        format=NAME,
        items=tuple(items),
        statuses=statuses,
        warnings=(*found.warnings, *_unfinished_plans(document)),
        sections=structured.singly(items),
        headings=frozenset(task.id for task in tasks),
        explain=explain,
    )


def _elements(document: TaskDocument) -> Iterator[_Element]:
    lines = document.markdown.cleaned
    index = 0
    hidden_until = ""  # What ends the fence or the comment that is open between two tasks.
    while index < len(lines):
        start = index
        index += 1
        opening = _TASK.match(lines[start])
        if hidden_until or not opening:
            hidden_until = _still_open(lines[start].strip(), hidden_until)
            continue
        closing = f"</{opening['tag']}>"
        while not lines[index - 1].endswith(closing):
            if index == len(lines) or lines[index].lstrip().startswith("<task type="):
                raise UserError(f"{document.name}:{start + 1}: this <{opening['tag']}> is never closed. Add {closing}.")
            index += 1
        body = "\n".join(lines[start:index])[opening.end() : -len(closing)]
        yield _Element(opening["attributes"] or "", body, range(start, index))


def _still_open(line: str, until: str) -> str:
    if until:
        if until in line:
            return ""
        return until
    if line.startswith("```") and line.count("```") == 1:
        return "```"
    if line.startswith("<!--") and "-->" not in line:
        return "-->"
    return ""


def _only_verification(document: TaskDocument, elements: Sequence[_Element]) -> TaskDocument:
    """The document with all else blanked out, since Markdown sees no box between tags. Each place stays as it is."""
    text = document.text
    start = end = 0
    if elements:
        start = text.find("<verification>", document.markdown.offsets[elements[-1].lines.stop])
        end = text.find("</verification>", start)
    if min(start, end) <= 0:
        return TaskDocument("", document.name, document.path)
    start += len("<verification>")
    return TaskDocument(re.sub(r"[^\r\n]", " ", text[:start]) + text[start:end], document.name, document.path)


def _inside(tag: str, text: str) -> str:
    _, found, rest = text.partition(f"<{tag}>")
    content, closed, _ = rest.partition(f"</{tag}>")
    if not found or not closed:
        return ""
    return textwrap.dedent(content).strip()


def _tasks(elements: Sequence[_Element]) -> Iterator[Item]:
    """Each needs the one before it. A decision has nothing to build, so the task after it waits for the answer."""
    needs: tuple[str, ...] = ()
    decision = ""
    for number, element in enumerate(elements, 1):
        task = replace(_task(element, str(number)), needs=needs)
        checkpoint = _CHECKPOINT.search(element.attributes)
        is_before_work = number < len(elements) and not _CHECKPOINT.search(elements[number].attributes)
        if checkpoint and checkpoint[1] == "decision" and is_before_work:
            decision = task.grounding
            continue
        if checkpoint:
            task = replace(task, tags=("manual",), criteria=(), checks=())
        elif decision:
            grounding = f"{task.grounding}\n\nThe user decides this first:\n{decision}"
            task = replace(task, tags=("decision",), grounding=grounding)
        yield task
        needs, decision = (task.id,), ""


def _task(element: _Element, id: str) -> Item:
    body = element.body
    names = (_inside(tag, body) for tag in ("decision", "name", "what-built", "action"))
    name = " ".join(html.unescape(next(filter(None, names), f"Task {id}")).split())
    criteria = [entry for tag in _CRITERIA for entry in heading_tasks.entries(_inside(tag, body).split("\n"))]
    return Item(
        id=id,
        title=_NUMBERED.sub("", name) or name,
        line=element.lines.start + 1,
        text=name,
        grounding=heading_tasks.without_boxes(textwrap.dedent(body).strip()),
        criteria=tuple(criteria or [name]),
        checks=_checks(_inside("verify", body)),
    )


def _checks(verify: str) -> tuple[str, ...]:
    """Only what is marked as a command is run. "curl localhost returns 200" is for the agents to read."""
    command = _inside("automated", verify)
    if span := _SPAN.fullmatch(command or verify):
        command = span[1]
    command = re.sub(r"&(?:amp|lt|gt|quot);", lambda entity: html.unescape(entity[0]), command)
    if not command or "\n" in command or _NOT_FOR_US.search(command):
        return ()
    return (command,)


def _with_closing(
    tasks: list[Item], last: Item, checklist: TaskDocument, boxes: Sequence[outline.BoxNode]
) -> list[Item]:
    """The plan's `<verification>` has to hold after its last task. Its ticks stand for all the tasks up to that."""
    criteria = [node.box.own_text for node in boxes]
    if not checklist.checkboxes.boxes:
        criteria = [entry for entry in heading_tasks.entries(checklist.markdown.prose) if not entry.endswith(":")]
    position = tasks.index(last)
    found = [*tasks[:position], replace(last, criteria=(*last.criteria, *criteria))]
    state = state_of_all({node.box.state for node in boxes} or {"open"})
    if state == "done":
        found = [replace(task, state="done") for task in found]
    found[-1] = replace(found[-1], state=state)
    return [*found, *tasks[position + 1 :]]


def _after_its_task(item: Item) -> Item:
    """A box that a person has to check waits for the work."""
    if item.role == "task" and item.parent:
        return replace(item, needs=(item.parent,))
    return item


def _summary(document: TaskDocument) -> str:
    """GSD keeps no status in a plan. It writes a summary beside one that it has carried out."""
    name = document.path.name.replace("PLAN", "SUMMARY")
    if name != document.path.name and document.path.with_name(name).is_file():
        return name
    return ""


def _unfinished_plans(document: TaskDocument) -> Iterator[str]:
    field = fields_of(front_matter(document.text)).get("depends_on")
    if not field or _summary(document):
        return
    finished = [path.name for path in document.path.parent.parent.glob("*/*SUMMARY.md")]
    for plan in field.values:
        if not any(f"{plan}-SUMMARY" in name for name in finished):
            yield f"{document.name}:1: it depends on the plan {plan}, which has no summary. See that it is built."
