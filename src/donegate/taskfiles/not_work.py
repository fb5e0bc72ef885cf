"""Boxes that a plan does not mean as work: those under "Out of scope", in a legend, or on a closing checklist.

These word lists can only keep a box from running, and each answer is a reason that the user is shown.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from donegate.core.task import Item
from donegate.system.markdown.items import read_item
from donegate.system.markdown.source import Section
from donegate.system.text import one_line
from donegate.taskfiles.checkboxes import Checkbox, TaskMarkdown
from donegate.taskfiles.contents import TaskDocument

_NUMBERING = re.compile(r"(?i)^\W*+(?:(?:phase|part|section) [\w.]++\W++|\d[\d.]*+\W++)?")
_LEFT_OUT = r"(?:out[ -]of[ -]scope|not in scope|deferred|postponed|on hold|cancell?ed|won['’]t (?:do|fix))"
# A name has to be the whole of a heading, or its first clause: "Legend for the chart" heads work.
_NAME_ENDS = r"(?=\W*+$|\s?[:(/&,]|\ [-–—]\ |\ and\ )"
_NO_WORK = re.compile(
    rf"""
    ^(?:explicitly\ )?(?:out[ -]of[ -]scope|not\ in\ scope|non[ -]?goals)\b(?!\ (?!for|of|in|items|and)\w)
    | ^(?: {_LEFT_OUT}(?:\ (?:items|tasks|work))? | (?:open|unresolved|outstanding)\ questions
        | future\ (?:work|ideas|enhancements|improvements|considerations|plans)
        | what\ we(?:['’]re|\ are)\ not\ doing | not\ (?:doing|planned) | someday | icebox | parking\ lot
    ){_NAME_ENDS}
    | ^(?:(?:task\ )?(?:status\ )?legend|status\ key|questions|ideas|future)\W*+$
    | (?:\(|\ [-–—]\ )\W*+{_LEFT_OUT}\W*+$
    | \b(?:do\ not|don['’]t)\ (?:implement|build|start|do)(?:\ (?:these|this|them))?
      (?:\ yet\b|\ now\b|[*_]*+(?:$|[).:!]))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CRITERIA = re.compile(
    r"(?i)[\W\d]*+(?:(?:final )?verification(?: (?:checklist|plan|steps|criteria))?"
    r"|(?:acceptance|success|exit) criteria|definition of done|done when|quality gates)(?: ?\(.*\))?\W*+$"
)
_WORK = re.compile(r"(?i)\b(?:tasks?|to[ -]?dos?|steps|progress|implementation|work|backlog|action items)\b")
_STATUS_NAME = re.compile(
    r"(?i)\W*+(?:not started|to[ -]?do|pending|in[ -]progress|blocked|done|completed?|finished)\W*+"
)
_LABEL_ENDS = (":", "**")
_MAX_LABEL = 200
_SHOWN_TITLES = 3


def why_no_work(document: TaskDocument) -> dict[Checkbox, str]:
    """Find the boxes that are not to be built, each with the reason. A nested box goes with the one around it."""
    found: dict[Checkbox, str] = {}
    held = ruled_out(document)
    for box in document.checkboxes.boxes:
        if box.parent in found:
            found[box] = found[box.parent]
        elif box in held:
            found[box] = held[box]
        elif not box.parent and _STATUS_NAME.fullmatch(box.own_text):
            found[box] = "it only names a status, as a legend does; reword it to run it"
    return found


def ruled_out(document: TaskDocument) -> dict[Checkbox, str]:
    """Find the boxes under a heading or a label such as "Out of scope". The label may stand inside a task."""
    found = {}
    inside: dict[int, str] = {}
    for box, names in _names_above(document):
        if not box.parent:
            inside = dict(enumerate(_reasons(document.markdown.prose[box.line : box.end]), box.line + 1))
        if reason := _why_held(names) or inside.get(box.line):
            found[box] = reason
    return found


def without_ruled_out(lines: Sequence[str]) -> list[str]:
    """The lines of a list of criteria, with those emptied that it rules out."""
    return ["" if reason else line for line, reason in zip(lines, _reasons(lines), strict=True)]


def why_no_work_under(markdown: TaskMarkdown, heading: Section) -> str:
    """The same for a task that is a heading. The answer is empty if it is work."""
    return _why_held(_titles(markdown, markdown.paths[heading]))


def criteria_in(description: str, name: str) -> list[str]:
    """The open boxes of a ticket, but for those that it rules out.

    A ticked one is done, or belongs to a form: "I have searched for duplicates".
    """
    document = TaskDocument(description, name, Path())
    held = ruled_out(document)
    return [box.own_text for box in document.checkboxes.boxes if box.state == "open" and box not in held]


def closing_checklists(document: TaskDocument) -> dict[Checkbox, str]:
    """Find the boxes that say what has to hold in the end, each with the name of its list."""
    found = {}
    for box, names in _names_above(document):
        if name := next(filter(names_criteria, names), None):
            found[box] = name
    return found


def names_criteria(title: str) -> bool:
    """Not "Phase 4: Verification", which has steps like any other phase."""
    return bool(_CRITERIA.match(title[:_MAX_LABEL]))


def names_work(title: str) -> bool:
    """Whether a heading says that the boxes under it are what is to be done."""
    return bool(_WORK.search(title)) and not names_criteria(title)


def not_run(items: Sequence[Item]) -> Iterator[str]:
    """Yield a line for each reason for which open items do not run."""
    titles: dict[str, list[str]] = {}
    for item in items:
        if item.is_left_out:
            titles.setdefault(item.reason, []).append(item.title)
    for reason, own in titles.items():
        listed = ", ".join(f'"{one_line(title, 60)}"' for title in own[:_SHOWN_TITLES])
        if len(own) > _SHOWN_TITLES:
            listed += f" and {len(own) - _SHOWN_TITLES} more"
        yield f"Not run: {listed}: {one_line(reason, 300)}."


def _why_held(names: Sequence[str]) -> str:
    for name in names:
        if _NO_WORK.search(_bare(name)):
            return f'it stands under "{one_line(name, 60)}"; move it from there to run it'
    return ""


def _reasons(lines: Sequence[str]) -> Iterator[str]:
    """Yield for each line why it is ruled out, if it is.

    A heading reaches to the next one, a label to the next label or to less indented text, and a bullet over its item.
    """
    by_heading = by_label = ""
    margin = 0
    for line in lines:
        text, item = line.strip(), read_item(line)
        indent = len(line) - len(line.lstrip())
        if text and indent < margin:
            by_label = ""
        if text.startswith("#"):
            by_heading, by_label = _why_held([text.strip("#*_: ")]), ""
        elif not item and text.endswith(_LABEL_ENDS) and (indent <= margin or not by_label):
            by_label, margin = _why_held([text.strip("*_: ")]), indent
        elif item and not item.mark and text.endswith(_LABEL_ENDS) and not by_label:
            by_label, margin = _why_held([item.text.strip("*_: ")]), indent + 1
        yield by_heading or by_label


def _bare(name: str) -> str:
    return _NUMBERING.sub("", name[:_MAX_LABEL]).strip()


def _titles(markdown: TaskMarkdown, headings: Sequence[Section]) -> list[str]:
    """The document's own title is left out: whoever runs a file called "Future work" means it."""
    return [heading.title for heading in headings if not markdown.is_title(heading)]


def _names_above(document: TaskDocument) -> Iterator[tuple[Checkbox, list[str]]]:
    """Yield each box with its headings, and with the line that leads into its list, such as `**Out of scope:**`."""
    markdown = document.markdown
    label, end = "", 0
    for box in document.checkboxes.boxes:
        if not box.parent:
            between = [line for line in markdown.cleaned[end : box.line - 1] if line and not read_item(line)]
            if between and between[-1].startswith("#"):
                label = ""
            elif between:
                label = between[-1].strip("*_: ")
            end = box.end
        yield box, [*_titles(markdown, box.headings), label]
