"""A BMAD story: one task, built against its acceptance criteria. Its status decides, and its tasks are its steps."""

import contextlib
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from donegate.core.task import Box, Item
from donegate.errors import UserError
from donegate.system import disk
from donegate.system.markdown.source import Markdown, Section
from donegate.system.text import read_file
from donegate.taskfiles import heading_tasks, not_work, outline, structured
from donegate.taskfiles.contents import MAX_BYTES, Contents, Status, TaskDocument, TickState
from donegate.taskfiles.evidence import commands_in

NAME = "bmad"
PLACES = (
    "_bmad-output/implementation-artifacts/[0-9]*.md",
    "docs/sprint-artifacts/[0-9]*.md",
    "docs/stories/*[0-9]*.md",
)

_TITLE = re.compile(r"(?i)\W*+story[ -]++(?P<id>[\w.-]*\d\w*+)\W*+(?P<title>.*)")
_STATUS = re.compile(
    r"(?im)(?<![^\r\n])(?:#++\s*+status[*_:]*+|[*_]*+status[*_]*+:)[^\w#]*+(?P<value>\w++(?:(?:[-_]|[^\S\r\n])\w++)*+)"
)
_CRITERIA = re.compile(r"(?i)\W*+acceptance criteria")
_TASKS = re.compile(r"(?i)\W*+tasks\b")
# These tell of the work once it is done, and are written by others meanwhile.
_RECORDS = re.compile(r"(?i)\W*+(?:status|dev agent record|change log|file list)\b")
_STATES: dict[str, Box] = {
    **dict.fromkeys(("readyfordev", "readyfordevelopment", "approved"), "open"),
    **dict.fromkeys(("review", "inreview", "readyforreview", "readyfordone"), "done"),
    "backlog": "other",
}
# BMAD's developer leaves a story in review. Its own review, or a person, calls it done.
_MARKS: dict[TickState, str] = {"open": "ready-for-dev", "done": "review"}
_MARKS_UP_TO_V4: dict[TickState, str] = {"open": "Approved", "done": "Ready for Review"}


def recognises(document: TaskDocument) -> bool:
    sections = document.markdown.sections
    if not sections or not _TITLE.match(sections[0].title) or not _STATUS.search(document.text):
        return False
    if sum(heading.level == sections[0].level and bool(_TITLE.match(heading.title)) for heading in sections) > 1:
        return False
    return _section(document.markdown, _CRITERIA) is not None


def parse(document: TaskDocument) -> Contents:
    if not recognises(document):
        raise UserError(
            f"{document.name}:1: a BMAD story starts with `# Story 1.2: Title`, and has a status and a section "
            '"Acceptance Criteria".'
        )
    markdown = document.markdown
    title = _TITLE.match(markdown.sections[0].title)
    status = _STATUS.search(document.text)
    assert title
    assert status
    story = _story(markdown, title, status["value"])

    nodes = outline.read_nodes(document, outline.NO_ID)
    own = (_section(markdown, _TASKS), _section(markdown, _CRITERIA))
    for node in nodes:
        if story.state == "other":
            node.set_aside(story.reason)
        elif not any(heading in own for heading in node.box.headings):
            node.set_aside("it is not among the story's tasks or criteria, so it is yours to tick")
    heading_tasks.adopt(nodes, story.id)
    found = outline.outline_of(document, nodes, [story])

    statuses = {item: _never_parked(box) for item, box in found.statuses.items()}
    statuses[story] = Status(*status.span("value"), _marks(status["value"]))
    items = (story, *found.items.values())
    return Contents(
        format=NAME,
        items=items,
        statuses=statuses,
        warnings=found.warnings,
        sections=structured.singly(items),
        kind="steps",
        headings=frozenset([story.id]),
        tell_tool=partial(_tell_sprint, document.path, story.id),
    )


def _section(markdown: Markdown, title: re.Pattern[str]) -> Section | None:
    return next((section for section in markdown.sections if title.match(section.title)), None)


def _story(markdown: Markdown, title: re.Match[str], status: str) -> Item:
    state = _STATES.get(re.sub(r"[\W_]", "", status.casefold())) or structured.state_of(status)
    reason = ""
    if state == "other":
        reason = f'the story\'s status is "{status}"; set it to {_marks(status)["open"]} to run it'
    grounding = heading_tasks.without_boxes("\n".join(_told(markdown))).strip()
    return Item(
        id=title["id"],
        title=title["title"] or title[0],
        state=state,
        line=markdown.sections[0].line,
        text=title[0],
        grounding=grounding,
        criteria=tuple(_criteria(markdown)),
        checks=commands_in(grounding),
        reason=reason,
    )


def _told(markdown: Markdown) -> Iterator[str]:
    """Yield the lines that say what to build."""
    left_out = set(range(markdown.sections[0].body_start))
    for section in markdown.sections:
        if _RECORDS.match(section.title) and section.level <= 2:
            left_out.update(range(section.start, section.end))
    for index, line in enumerate(markdown.lines):
        if index not in left_out and not _STATUS.match(line):
            yield line


def _criteria(markdown: Markdown) -> list[str]:
    """They are a list, or each has a heading of its own."""
    section = _section(markdown, _CRITERIA)
    assert section
    inner = [each for each in markdown.sections if each.start in section and each.level == section.level + 1]
    lines = not_work.without_ruled_out(markdown.prose)
    if not inner:
        return heading_tasks.entries(lines[section.body_start : section.end])
    found = heading_tasks.entries(lines[section.body_start : inner[0].start])
    for each in inner:
        if lines[each.start]:
            parts = heading_tasks.entries(lines[each.body_start : each.end])
            found.append(f"{each.title}: {' '.join(parts)}".removesuffix(": "))
    return found


def _marks(status: str) -> dict[TickState, str]:
    if status.islower():
        return _MARKS
    return _MARKS_UP_TO_V4


def _never_parked(box: Status) -> Status:
    """BMAD knows no `[~]`."""
    return Status(box.start, box.end, {"open": box.marks["open"], "done": box.marks["done"]})


def _tell_sprint(path: Path, story: str, item: Item, state: TickState) -> None:
    """BMAD picks the next story from `sprint-status.yaml`, and would build this one again."""
    if item.id != story:
        return
    entry = re.compile(rf"(?<![^\r\n])(\s++{re.escape(path.stem)}:\s++[\"']?)(?!done\b)[\w-]++")
    for folder in (path.parent, path.parent.parent):
        sprint = folder / "sprint-status.yaml"
        with contextlib.suppress(UserError):  # Most older projects have none.
            before = read_file(sprint, limit=MAX_BYTES)
            after = entry.sub(rf"\g<1>{_MARKS[state]}", before.text, count=1)
            if after != before.text:
                disk.rewrite(sprint, before.encode(after), expected=before.encode(before.text))
