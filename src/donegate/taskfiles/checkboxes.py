"""The checkboxes of a task file, with what is written under each. What they mean is up to a format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from donegate.core.task import Box
from donegate.errors import UserError
from donegate.system.markdown.items import BULLET, TICKS, ListItem, read_item
from donegate.system.markdown.parser import MAX_DEPTH, Block, Kind
from donegate.system.markdown.source import Heading, Markdown, Section
from donegate.system.whitespace import INVISIBLE, ODD_SPACES

# With any other mark, as in `- [P] Title` or `- [1] Smith`, a line is no task.
_STATES: dict[str | None, Box] = {" ": "open", "~": "blocked"}
_STATES.update(dict.fromkeys(TICKS, "done"))
_STATES.update(dict.fromkeys("/?!>*oO-", "other"))

_NEAR_MISS = re.compile(
    rf"[ >#]*+(?:<!-- *+)?(?:{BULLET}|[–—])? *+(?:\*\*|\\)?(?:\[ *+(?:[xX~] *+)?\\?\](?![(\[:])|\[-\] |[☐☑☒])",
)
_ONE_SPACE_EACH = dict.fromkeys(map(ord, f"\t{ODD_SPACES}{INVISIBLE}"), " ")
_LABELLED = re.compile(r"(?i) *+(?:_\w+ ?[:：]|[*_]*+evidence[*_]*+:)")


@dataclass(eq=False)
class Checkbox:
    line: int
    offset: int  # Of the character between the brackets, in the text.
    indent: int
    state: Box
    parent: "Checkbox | None"
    text: list[str]  # What follows the box, and the lines that it wraps onto.
    starred: bool  # `[ ]*`
    headings: tuple[Section, ...]  # The sections that it stands in, the outermost first.
    end: int  # The index after the last line of its list item.
    details: list[str] = field(default_factory=list)  # The other lines under it, except those of nested boxes.

    @property
    def own_text(self) -> str:
        return "\n".join(self.text).rstrip()

    @property
    def notes(self) -> str:
        """The details without the empty lines around them."""
        filled = [index for index, line in enumerate(self.details) if line.strip()]
        if not filled:
            return ""
        return "\n".join(self.details[filled[0] : filled[-1] + 1])


class TaskMarkdown(Markdown):
    """A task's key is made of its text and stored in commits, so what counts as that text must stay as it is.

    A `> ` line is a note of the task above it, and no box or fence in it counts. A box in an HTML block is no task.
    Only a line of `#` outside any list is a heading, and its title is all that follows those marks.
    """

    RULES_LEFT_OUT = ("blockquote", "lheading", "comment")

    @cached_property
    def cleaned(self) -> list[str]:
        """A margin that the whole list shares is removed too."""
        lines = super().cleaned
        margin = min((_indent(line) for line in lines if line and not line.startswith("#")), default=0)
        if not margin:
            return lines
        return [line.removeprefix(" " * margin) for line in lines]

    def is_front_matter(self, lines: list[str]) -> bool:
        """A box in front matter is no task."""
        return True

    def for_parser(self, line: str) -> str:
        """Every box gets the bullet `- `, so that two spaces nest under `10.` too. Any `#` starts a heading."""
        if item := _task_item(line):
            return f"{' ' * item.indent}- [ ] {item.text}"
        if line.startswith("#"):
            return f"# {line}"
        return line

    @cached_property
    def paths(self) -> dict[Section, tuple[Section, ...]]:
        """Each section with those around it, the outermost first and itself last."""
        found = {}
        path: tuple[Section, ...] = ()
        for section in self.sections:
            outer = [each for each in path if section.start in each]
            path = found[section] = (*outer, section)
        return found

    def is_title(self, heading: Section) -> bool:
        """Whether it is the first heading, and all the others stand under it."""
        return heading.level == 1 and heading == self.sections[0] and heading.end == len(self.lines)

    def headings(self) -> Iterator[Heading]:
        for block in self.blocks:
            if block.kind != "heading" or block.nesting:
                continue
            line = self.cleaned[block.start].lstrip()
            title = line.lstrip("#")
            level = len(line) - len(title)
            if 0 < level <= 6:
                yield Heading(block.start, block.end, level, title.strip())


class Checkboxes:
    """The boxes of a text, and a warning for each line that looks like a box and is none."""

    def __init__(self, markdown: TaskMarkdown, name: str) -> None:
        self.boxes: list[Checkbox] = []
        self._markdown = markdown
        self._name = name
        self._doubts: list[tuple[int, str]] = []  # Each with the index of its line.
        self._item_ends: dict[int, int] = {}  # By the index of the line on which a list item starts.
        self._places: dict[int, Kind] = {}  # The kind of block that goes on in each line.
        self._enclosing: list[Checkbox] = []  # The boxes around the line that is being read, the outermost first.
        for block in markdown.blocks:
            self._note_block(block)
        self._read_lines()

    @property
    def warnings(self) -> list[str]:
        return [f"{self._name}:{index + 1}: {doubt}" for index, doubt in sorted(self._doubts)]

    def _note_block(self, block: Block) -> None:
        if block.kind == "item":
            if block.nesting > 2 * MAX_DEPTH:
                where = f"{self._name}:{block.start + 1}"
                raise UserError(f"{where}: lists nest over {MAX_DEPTH} deep here. Indent this line less.")
            self._item_ends.setdefault(block.start, block.end)
        elif block.kind == "paragraph":
            for index in range(block.start + 1, block.end):
                self._places[index] = block.kind
        elif block.kind not in ("heading", "list"):
            self._places.update(dict.fromkeys(range(block.start, block.end), block.kind))
            if doubt := _left_open(block):
                self._doubts.append((block.start, doubt))

    def _read_lines(self) -> None:
        starting = {section.start: section for section in self._markdown.sections}
        sections: tuple[Section, ...] = ()
        for index, line in enumerate(self._markdown.lines):
            while self._enclosing and self._enclosing[-1].end <= index:
                self._enclosing.pop()
            if index in starting:
                sections = self._markdown.paths[starting[index]]
            if index in self._item_ends and (item := _task_item(_same_length_with_plain_spaces(line))):
                self._add_box(index, item, sections)
            else:
                self._add_other_line(index)

    def _add_box(self, index: int, item: ListItem, sections: tuple[Section, ...]) -> None:
        parent = None
        if self._enclosing:
            parent = self._enclosing[-1]
        box = Checkbox(
            line=index + 1,
            offset=self._markdown.offsets[index] + item.mark_column,
            indent=_indent(self._markdown.cleaned[index]),
            state=_STATES[item.mark],
            parent=parent,
            text=[self._markdown.lines[index][-len(item.text) :]],
            starred=item.is_starred,
            headings=sections,
            end=self._item_ends[index],
        )
        self.boxes.append(box)
        self._enclosing.append(box)

    def _add_other_line(self, index: int) -> None:
        line = self._markdown.cleaned[index]
        is_quoted = line.lstrip().startswith(">")
        if is_quoted and self._enclosing:
            self._add_detail(index)
        elif _NEAR_MISS.match(line):
            self._doubts.append((index, _why_no_task(line, self._places.get(index))))
            if self._enclosing and _indent(line) > self._enclosing[0].indent:
                self._add_detail(index)
        elif self._enclosing and self._wraps_onto(index):
            self._enclosing[-1].text.append(self._markdown.lines[index])
        elif self._enclosing:
            self._add_detail(index)

    def _wraps_onto(self, index: int) -> bool:
        """Whether the text of the innermost box goes on in that line."""
        box = self._enclosing[-1]
        line = self._markdown.cleaned[index]
        if self._places.get(index) != "paragraph":
            return False
        if not line or _LABELLED.match(line):
            return False
        return index + 1 == box.line + len(box.text)

    def _add_detail(self, index: int) -> None:
        owner = _owner(self._enclosing, _indent(self._markdown.cleaned[index]))
        owner.details.append(self._markdown.lines[index])


def _task_item(line: str) -> ListItem | None:
    item = read_item(line)
    if item and item.mark in _STATES and item.text:
        return item
    return None


def _same_length_with_plain_spaces(line: str) -> str:
    if line.isprintable():
        return line
    return line.translate(_ONE_SPACE_EACH)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _owner(enclosing: Sequence[Checkbox], indent: int) -> Checkbox:
    """A line belongs to the innermost box that is indented less than it is, or else to the innermost of all."""
    for box in reversed(enclosing):
        if box.indent < indent:
            return box
    return enclosing[-1]


def _left_open(block: Block) -> str | None:
    if block.kind == "fence" and block.content_start + len(block.content) == block.end:
        return f"this code fence is never closed, so what follows it is code. Close it with {block.markup}."
    if block.kind == "comment" and "-->" not in block.content[-1]:
        return "this comment is never closed, so what follows it is not read. Close it with -->."
    return None


def _why_no_task(line: str, place: Kind | None) -> str:
    if place == "fence":
        return "this box is in a code fence, so it is not a task. Move it out if it is one."
    if place == "comment":
        return "this box is in an HTML comment, so it is not a task. Move it out if it is one."
    if place == "html":
        return "this box is in an HTML block, so it is not a task. Put an empty line above it if it is one."
    if line.lstrip().startswith(">"):
        return "this box is in a quote, so it is not a task. Remove the > if it is one."
    if place and _task_item(line):
        return "this box is indented too far to be a list item, so it is not a task. Indent it less if it is one."
    return "this looks like a box, but is not a task. Write it as `- [ ] Title` if it is one."
