"""The document: where a quote stands in it, and what no quote covers."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from msgspec import Struct

from donegate.plans.importing.reply import LeftOut, Quote
from donegate.system.markdown.items import read_item
from donegate.system.text import one_line, plain
from donegate.system.whitespace import INVISIBLE

_FEWEST_LETTERS = 8  # Of a quote that is not its whole line. A shorter one could be found anywhere.
_LINE_END = re.compile("\r\n|[\r\n\v\f\x85\u2028\u2029]")


class Passage(NamedTuple):
    """A stretch of the document, in its own words."""

    start: int
    end: int
    line: int
    text: str


class Uncovered(Struct, frozen=True):
    line: int
    text: str
    why: str | None  # The planner's reason. None: it gave none, so it may have overlooked this.


class Source:
    def __init__(self, text: str) -> None:
        self.lines = [_cleaned(line) for line in _LINE_END.split(text)]
        self._text = "\n".join(self.lines)
        self._starts = list(accumulate((len(line) + 1 for line in self.lines), initial=0))
        # A model wraps and indents as it likes, so quotes are looked up without their white space.
        self._positions = [position for position, character in enumerate(self._text) if _counts(character)]
        self._dense = "".join(filter(_counts, self._text))

    @property
    def is_empty(self) -> bool:
        return not _letters(self._dense)

    def numbered(self) -> str:
        return "\n".join(f"{number}│{line}" for number, line in enumerate(self.lines, 1) if line.strip())

    def find(self, quote: Quote) -> Passage | None:
        """The place with those words that is nearest to the quote's line."""
        wanted = "".join(filter(_counts, _cleaned(quote.text)))
        if not wanted:
            return None
        line = min(max(quote.line, 1), len(self.lines))
        hint = bisect_right(self._positions, self._starts[line - 1] - 1)
        nearby = (self._dense.find(wanted, hint), self._dense.rfind(wanted, 0, hint + len(wanted) - 1))
        found = [self._passage(index, len(wanted)) for index in nearby if index >= 0]
        return min(found, key=lambda passage: abs(passage.line - line), default=None)

    def is_too_short(self, passage: Passage) -> bool:
        item = read_item(self.lines[passage.line - 1])
        whole = item.text if item else self.lines[passage.line - 1]
        return _letters(passage.text) < max(min(_FEWEST_LETTERS, _letters(whole)), 1)

    def is_ticked(self, passage: Passage) -> bool:
        items = map(read_item, self.lines[passage.line - 1 : self._line_at(passage.end - 1)])
        return all(item and item.ticked for item in items)

    def uncovered(self, quoted: Iterable[Passage], left_out: Sequence[LeftOut]) -> list[Uncovered]:
        """What is left of each line once the quotes are taken out, if that still has a word."""
        is_quoted = bytearray(len(self._text))
        for passage in quoted:
            is_quoted[passage.start : passage.end] = b"\1" * (passage.end - passage.start)
        reasons = self._reasons(left_out)
        found = []
        for number, line in enumerate(self.lines, 1):
            start = self._starts[number - 1]
            if rest := list(_unquoted(line, is_quoted[start : start + len(line)])):
                found.append(Uncovered(number, " … ".join(rest), reasons[number]))
        return found

    def _reasons(self, left_out: Sequence[LeftOut]) -> list[str | None]:
        """By line. The reason for a narrow stretch outranks that for a wide one."""
        reasons: list[str | None] = [None] * (len(self.lines) + 1)
        for each in sorted(left_out, key=lambda each: each.first - each.last):
            lines = range(max(each.first, 1), min(each.last, len(self.lines)) + 1)
            if lines:
                reasons[lines.start : lines.stop] = [one_line(each.why) or None] * len(lines)
        return reasons

    def _passage(self, index: int, length: int) -> Passage:
        start, end = self._positions[index], self._positions[index + length - 1] + 1
        return Passage(start, end, self._line_at(start), self._text[start:end])

    def _line_at(self, position: int) -> int:
        return bisect_right(self._starts, position)


def _unquoted(line: str, is_quoted: bytearray) -> Iterator[str]:
    for stretch in re.finditer(b"\0+", is_quoted):
        words = line[stretch.start() : stretch.end()]
        if any(map(str.isalpha, words)):
            yield words.strip()


def _cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", plain(text))


def _counts(character: str) -> bool:
    return not character.isspace() and character not in INVISIBLE


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
