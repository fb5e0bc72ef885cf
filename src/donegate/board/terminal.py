"""The board as lines of text. Other people's words lose their control characters before any colour is added."""

from collections.abc import Iterator
from itertools import groupby

from click import style

from donegate.board.lines import CLAIM, MARKS, child_lines, headline, nothing_to_do
from donegate.board.rows import Board, Child, Row
from donegate.text import one_line

_COLOURS = {"blocked on operator": "yellow", "failed": "red", "stalled": "magenta", "working": "cyan", "done": "green"}


def board_lines(board: Board) -> Iterator[str]:
    if board.counts:
        yield style(headline(board), bold=True)
    yield from (one_line(note, 1000) for note in board.notes)
    if not board.counts:
        return
    for state, rows in groupby(board.children, key=lambda row: row.state):
        yield from ("", style(state.capitalize(), fg=_COLOURS.get(state), bold=True))
        for row in rows:
            yield from _child(row) if isinstance(row, Child) else ()
    if board.closed:
        yield from ("", f"Closed: {board.closed}")
    yield from ("", style("You next", bold=True) + ("" if board.you_next else f": {nothing_to_do(board)}"))
    yield from (f"{number}. {one_line(action, 4000)}" for number, action in enumerate(board.you_next, 1))


def _mark(row: Row) -> str:
    return style(MARKS[row.state], fg=_COLOURS.get(row.state))


def _child(row: Child) -> Iterator[str]:
    session = f" · session {one_line(row.session)}" if row.session else ""
    yield f"{_mark(row)} {style(one_line(row.title), bold=True)}{session}"
    for is_claim, lines in groupby(child_lines(row), key=lambda line: line.is_claim):
        for number, line in enumerate(lines):
            text = style(f"{line.label}: {line.text}", fg="red" if line.label == "Contradiction" else None)
            source = style(f" ({CLAIM})", dim=True) if is_claim and not number else ""
            yield f"  {style('│', dim=True) if is_claim else ' '} {text}{source}"
