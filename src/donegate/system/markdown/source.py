"""A Markdown text as lines, blocks, sections, list items and tables, each with its place in the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from donegate.system.markdown.items import ListItem, read_item
from donegate.system.markdown.parser import Block, read_blocks
from donegate.system.markdown.tables import Table, read_tables
from donegate.system.text import plain
from donegate.system.whitespace import INVISIBLE, LINE_END, ODD_SPACES, indent_of

_LINE = re.compile(rf"[^\r\n]*+(?:{LINE_END})|[^\r\n]+")
_SPACES = dict.fromkeys(map(ord, ODD_SPACES), " ") | dict.fromkeys(map(ord, INVISIBLE))
_FRONT_MATTER_KEY = re.compile(r"[\w\"'][\w\"' .-]*+[:=]")
# `#Title` lacks only a space. `#12` is an issue, and `#!` starts a script.
_TIGHT_HEADING = re.compile(r"#(?=[^#!\d\s])|#{2,6}(?=[^#\s])")


class Heading(NamedTuple):
    start: int
    body_start: int
    level: int
    title: str


@dataclass(frozen=True)
class Section:
    """A heading and all that stands under it."""

    title: str
    level: int
    start: int  # The index of its heading.
    body_start: int  # The index of the line below its heading, and below the heading's underline if it has one.
    end: int  # The index after its last line, subsections included.

    @property
    def line(self) -> int:
        """The number of its heading's line, as an editor counts."""
        return self.start + 1

    def __contains__(self, index: int) -> bool:
        return self.start <= index < self.end


class Markdown:
    """Lines are named by their index, which is the same in `typed`, `lines`, `cleaned` and `prose`.

    The text is read as GitHub renders it, except where that would silently hide what its author meant to be read:
    Markdown between HTML tags counts, `#Title` is a heading, and a list or a table that is indented too far is not
    code. A subclass changes how its kind of file is read through `RULES_LEFT_OUT` and the public methods.
    """

    RULES_LEFT_OUT: tuple[str, ...] = ("html_block",)

    def __init__(self, text: str) -> None:
        self.text = text
        self.typed: list[str] = _LINE.findall(text)  # With their line ends. Joined, they are the text.

    @cached_property
    def lines(self) -> list[str]:
        """The lines as they were typed, without their line ends."""
        return [line.rstrip("\r\n") for line in self.typed]

    @cached_property
    def offsets(self) -> list[int]:
        """Where in the text each line starts."""
        return list(accumulate(map(len, self.typed), initial=0))

    @cached_property
    def cleaned(self) -> list[str]:
        """The lines with plain spaces and no control characters. Those of front matter are empty."""
        lines = [_cleaned(line) for line in self.lines]
        end = _front_matter_end(lines)
        if not self.is_front_matter(lines[:end]):
            return lines
        return [""] * end + lines[end:]

    def is_front_matter(self, lines: list[str]) -> bool:
        """Lines that look like front matter and have a box among them are prose between two rules."""
        items = filter(None, map(read_item, lines))
        return all(item.mark is None for item in items)

    @cached_property
    def blocks(self) -> list[Block]:
        return read_blocks(tuple(map(self.for_parser, self.cleaned)), self.RULES_LEFT_OUT)

    def for_parser(self, line: str) -> str:
        """Mend a cleaned line so that the parser finds the block that its author meant."""
        if hashes := _TIGHT_HEADING.match(line):
            return f"{hashes[0]} {line[hashes.end() :]}"
        return line

    @cached_property
    def code_lines(self) -> set[int]:
        """The lines of code blocks and comments."""
        found: set[int] = set()
        for block in self.blocks:
            if block.kind in ("fence", "indented", "comment"):
                found.update(range(block.start, block.end))
        return found

    @cached_property
    def prose(self) -> list[str]:
        """The cleaned lines. Those of code blocks and comments are empty."""
        hidden = self.code_lines.difference(self._indented_too_far())
        lines = list(self.cleaned)
        for index in hidden:
            lines[index] = ""
        return lines

    def _indented_too_far(self) -> Iterator[int]:
        """The lines of lists and tables that their indent makes code, without any fence or comment among them."""
        for block in self.blocks:
            if block.kind != "indented":
                continue
            lines = self.cleaned[block.start : block.end]
            if read_item(lines[0]) or lines[0].lstrip().startswith("|"):
                code = Markdown("\n".join(line.lstrip() for line in lines)).code_lines
                yield from (block.start + offset for offset in range(len(lines)) if offset not in code)

    def headings(self) -> Iterator[Heading]:
        """The headings that start a section, in order. Those in quotes and deep in lists do not."""
        for block in self.blocks:
            if block.kind == "heading" and self._starts_section(block):
                yield Heading(block.start, block.end, _level(block), block.content[0].strip())

    def _starts_section(self, heading: Block) -> bool:
        line = self.cleaned[heading.start]
        if heading.markup.startswith("#"):
            return indent_of(line) < 4 and line.lstrip().startswith("#")
        # A rule that is drawn directly below a paragraph or a table makes a heading of all of it.
        return not heading.nesting and len(heading.content) == 1 and "|" not in line

    @cached_property
    def sections(self) -> list[Section]:
        """Each section before its subsections."""
        headings = list(self.headings())
        ends = dict.fromkeys(headings, len(self.lines))
        unfinished: list[Heading] = []
        for heading in headings:
            while unfinished and unfinished[-1].level >= heading.level:
                ends[unfinished.pop()] = heading.start
            unfinished.append(heading)
        return [Section(each.title, each.level, each.start, each.body_start, ends[each]) for each in headings]

    def body(self, section: Section | None) -> str:
        """The text below a section's heading, as it was typed but with plain line ends."""
        if not section:
            return ""
        return "\n".join(self.lines[section.body_start : section.end]).strip("\n")

    @cached_property
    def items(self) -> dict[int, ListItem]:
        """The list items outside code, comments and quotes, by the index of their first line."""
        found = {}
        for index, line in enumerate(self.prose):
            if item := read_item(line):
                found[index] = item
        return found

    @cached_property
    def tables(self) -> list[Table]:
        return read_tables(self.prose)

    def unquoted(self) -> list[str]:
        """The typed lines without their indent and their `>` marks. Those of code blocks and comments are empty."""
        lines = [re.sub(r"^[\s>]+", "", line) for line in self.lines]
        for index in self.code_lines:
            lines[index] = ""
        return lines


def _cleaned(line: str) -> str:
    if line.isprintable():  # Then its only space is the plain one.
        return line.rstrip()
    return plain(line).translate(_SPACES).expandtabs(4).rstrip()


def _front_matter_end(lines: list[str]) -> int:
    """The index after the line that closes the front matter, or 0 if there is none."""
    if len(lines) < 2 or lines[0] not in ("---", "+++"):
        return 0
    if not _FRONT_MATTER_KEY.match(lines[1]):
        return 0
    for index in range(1, len(lines)):
        if lines[index] in (lines[0], "..."):
            return index + 1
    return 0


def _level(heading: Block) -> int:
    underlines = {"=": 1, "-": 2}
    return underlines.get(heading.markup, len(heading.markup))
