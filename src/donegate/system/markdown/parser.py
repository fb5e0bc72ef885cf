"""The one set-up of markdown-it, and the blocks that it finds. It is slow to load, so it is loaded on first use."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

MAX_DEPTH = 40  # Of lists. The parser drops whatever is nested deeper, without a word.

Kind = Literal["heading", "paragraph", "list", "item", "fence", "indented", "comment", "html"]

_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "fence": "fence",
    "code_block": "indented",
    "html_block": "html",
}
_UP_TO_FIRST_WORD = re.compile(r"(?:[^\w\[]|[\d_])*+.?")


class Block(NamedTuple):
    kind: Kind
    start: int  # The index of its first line.
    end: int  # The index after its last line.
    nesting: int  # A quote around it adds one, and a list item two.
    markup: str  # What makes it a heading or a fence, such as `##`, `=` or three backticks.
    content: list[str]  # Its lines without the marks of the blocks around it. Lists and items have none.

    @property
    def content_start(self) -> int:
        """The index of the first line of its content."""
        if self.kind == "fence":
            return self.start + 1
        return self.start


@cache
def parser(without: tuple[str, ...] = ()) -> "MarkdownIt":
    """CommonMark without the named rules. `comment` reads an HTML comment where `html_block` is left out."""
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    def comment(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
        first_character = state.bMarks[start] + state.tShift[start]
        return state.src.startswith("<!--", first_character) and html_block(state, start, end, silent)

    made = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH + 4})
    made.block.ruler.after("html_block", "comment", comment, {"alt": ["paragraph", "reference", "blockquote"]})
    return made.disable(list(without))


@lru_cache(maxsize=4)  # Each view of a document asks anew.
def read_blocks(lines: tuple[str, ...], without: tuple[str, ...]) -> list[Block]:
    """Find the blocks of the lines, each before the blocks inside it."""
    openings = [_opening(line) for line in lines]
    tokens = parser(("inline", "text_join", "reference", *without)).parse("\n".join(openings) + "\n")
    blocks = []
    for position, token in enumerate(tokens):
        kind = _KINDS.get(token.type)
        if not kind or not token.map:
            continue
        start, end = token.map
        if kind == "html" and token.content.lstrip().startswith("<!--"):
            kind = "comment"
        block = Block(kind, start, end, token.level, token.markup, _content(kind, tokens, position))
        for offset in range(len(block.content)):
            index = block.content_start + offset
            block.content[offset] += lines[index][len(openings[index]) :]
        blocks.append(block)
    return blocks


def _opening(line: str) -> str:
    """The part of a line that decides its block. The parser's time grows with each character that it is given."""
    found = _UP_TO_FIRST_WORD.match(line)
    assert found
    opening = found[0]
    if "#" in opening or "<" in opening or "```" in opening:
        return line
    if line.find(">", len(opening)) >= 0:  # It may end a comment or an HTML block.
        return line
    return opening


def _content(kind: Kind, tokens: "Sequence[Token]", position: int) -> list[str]:
    if kind in ("heading", "paragraph"):
        return tokens[position + 1].content.split("\n")
    if text := tokens[position].content:
        return text.removesuffix("\n").split("\n")
    return []
