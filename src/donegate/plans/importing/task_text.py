"""The text of an imported task file. Neither the document's words nor the planner's may become its syntax.

Nothing here knows what that syntax is: the text is read back as a run would read it, and compared.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from donegate.core.task import Item
from donegate.gate.secrets.scanner import masked
from donegate.plans.importing.source import Passage, Uncovered
from donegate.plans.planner import BadReply
from donegate.system.text import one_line
from donegate.taskfiles import formats
from donegate.taskfiles.clauses import blockers_of
from donegate.taskfiles.contents import TaskDocument
from donegate.taskfiles.evidence import commands_in
from donegate.taskfiles.formats import loop
from donegate.taskfiles.task_line import split_fields

_HEADING = "# Imported tasks\n"
_ACTIVE_IN_CODE = re.compile(r"(?i)<(?=!--)|\((?=(?:un)?blocked)")  # These count even inside a code span.


class Entry(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    details: str = ""
    criteria: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    is_manual: bool = False
    passages: tuple[Passage, ...] = ()

    @property
    def wording(self) -> str:
        words = [self.title]
        if self.needs:
            words.append(f"(needs {', '.join(self.needs)})")
        if self.is_manual:
            words.append("(manual)")
        if self.details:
            words.append(f"- {self.details}")
        return " ".join(words)


def task_file_text(entries: Sequence[Entry], uncovered: Sequence[Uncovered], document: str, path: Path) -> str:
    """Raises BadReply if a file at `path` cannot be made to say just that."""
    entries = [_as_plain_words(entry) for entry in entries]
    parts = [_HEADING, *(_text(entry, document) for entry in entries)]
    if uncovered:
        parts += ["## What no task covers\n", _block(uncovered_lines(uncovered), "")]
    text = "\n".join(parts)

    whole = TaskDocument(text, path.name, path)
    contents = formats.of(whole).parse(whole)
    tasks = [item for item in contents.items if item.role != "criterion"]
    is_sound = contents.format == loop.NAME and not (contents.errors or contents.warnings)
    if not (is_sound and len(tasks) == len(entries) and all(map(_says_just, tasks, entries))):
        raise BadReply("The tasks would be misread as a task file. Word them more plainly, without Markdown.")
    return text


def uncovered_lines(uncovered: Sequence[Uncovered]) -> list[str]:
    """Under the planner's reasons. What it may have overlooked comes first."""
    lines = []
    in_order = sorted(uncovered, key=lambda each: each.why is not None)
    for why, group in groupby(in_order, key=lambda each: each.why):
        lines.append(f"Left out: {why}" if why else "Left out, with no reason given")
        lines += [f"{each.line:>5}  {each.text}" for each in group]
    return lines


def _as_plain_words(entry: Entry) -> Entry:
    """The entry as it is, or with its words in code spans if they would mean more than they say."""
    needed = "".join(_text(Entry(id=need, title="Needed"), "") for need in entry.needs)
    contents = loop.parse(TaskDocument(_text(entry, "") + needed, "", Path()))
    if _says_just(contents.items[0], entry) and not (contents.errors or contents.warnings):
        return entry
    criteria = tuple(map(_in_code_span, entry.criteria))
    return replace(entry, title=_in_code_span(entry.title), details=_in_code_span(entry.details), criteria=criteria)


def _in_code_span(words: str) -> str:
    if not words:
        return ""
    inert = _ACTIVE_IN_CODE.sub(r"\g<0> ", words).replace("`", "'")
    return f"`{inert}`"


def _says_just(item: Item, entry: Entry) -> bool:
    tags = ("manual",) if entry.is_manual else ()
    found = (item.id, item.role, item.state, item.repo, item.title, item.needs, item.tags, item.criteria)
    if found != (entry.id, "task", "open", ".", entry.title, entry.needs, tags, entry.criteria):
        return False
    if item.checks or commands_in(*item.criteria) or blockers_of(item):
        return False
    return split_fields(item.text).wording == entry.wording


def _text(entry: Entry, document: str) -> str:
    text = f"- [ ] {entry.id} | . | {entry.wording}\n"
    quoted = []
    for passage in entry.passages:
        quoted += [f"From {one_line(document)}, line {passage.line}:", *passage.text.split("\n")]
    if quoted:
        text += _block(quoted, "  ")
    return text + "".join(f"  - [ ] {criterion}\n" for criterion in entry.criteria)


def _block(lines: Sequence[str], indent: str) -> str:
    """The bar keeps a line from closing the fence, or from looking like a box or a check."""
    barred = (f"│ {line}".rstrip() for line in masked("\n".join(lines)).splitlines())
    return "".join(f"{indent}{line}\n" for line in ("```text", *barred, "```"))
