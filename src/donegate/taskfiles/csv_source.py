"""CSV with the place of each cell. The `csv` module gives none, and a tick has to leave every other byte alone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from donegate.errors import UserError
from donegate.system.whitespace import LINE_END


class Cell(NamedTuple):
    text: str
    start: int  # Inside its quotes, if it has any.
    end: int


class Row(NamedTuple):
    line: int
    cells: list[Cell]


def read_rows(text: str, name: str, start: int, delimiter: str) -> Iterator[Row]:
    """Read the rows from that offset on."""
    quoted, bare = r' *+"(?P<quoted>(?:[^"]++|"")*+)" *+', rf'(?! *+")(?P<bare>[^{delimiter}\r\n]*+)'
    cell = re.compile(rf"(?:{quoted}|{bare})(?P<end>{delimiter}|{LINE_END}|\Z)")
    row = Row(1 + _line_ends(text[:start]), [])
    position = start
    while position < len(text) or row.cells:
        found = cell.match(text, position)
        if not found:
            raise UserError(
                f"{name}:{row.line}: a cell of this row has a quote that is not closed, or not doubled. "
                "Mend it, or export the file again."
            )
        if found["quoted"] is None:
            row.cells.append(Cell(found["bare"], *found.span("bare")))
        else:
            row.cells.append(Cell(found["quoted"].replace('""', '"'), *found.span("quoted")))
        position = found.end()
        if found["end"] != delimiter:
            yield row
            row = Row(row.line + _line_ends(text[start:position]), [])
            start = position


def _line_ends(text: str) -> int:
    return len(re.findall(LINE_END, text))
