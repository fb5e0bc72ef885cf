"""The board's rows under their headings, the most urgent first. Tasks that are done go by how far they are trusted."""

from typing import NamedTuple

from donegate.board.rows import Board, Row, TaskRow
from donegate.reports.trust import LOOKS, Look


class Group(NamedTuple):
    name: str  # One word, for a colour.
    look: Look
    rows: list[Row]

    @property
    def is_quiet(self) -> bool:
        """Whether its rows are a queue's and ask for nothing, so that a long list may be cut."""
        return self.name in ("waiting", "proven", "unjudged", "aside", "closed") and isinstance(self.rows[0], TaskRow)


_LOOKS = {
    "blocked": Look("?", "blocked on operator"),
    "failed": Look("✗", "failed"),
    "missing": LOOKS["missing"],
    "stalled": Look("!", "stalled"),
    "unknown": Look("~", "unknown"),
    "working": Look("▸", "working"),
    "failing": LOOKS["failing"],
    "unproven": LOOKS["unproven"],
    "waiting": Look("·", "waiting"),
    "proven": LOOKS["proven"],
    "unjudged": LOOKS["unjudged"],
    "done": Look("✓", "done"),  # A swarm's child, by its own word.
    "aside": Look("-", "not to be run"),
    "closed": Look("-", "dropped"),
}


def group_of(row: Row) -> Group:
    name = _name(row)
    return Group(name, _LOOKS[name], [row])


def groups_of(board: Board) -> list[Group]:
    rows: dict[str, list[Row]] = {name: [] for name in _LOOKS}
    for row in (*board.children, *board.dropped):
        rows[_name(row)].append(row)
    return [Group(name, look, rows[name]) for name, look in _LOOKS.items() if rows[name]]


def _name(row: Row) -> str:
    if isinstance(row, TaskRow) and row.trust and (row.state == "done" or row.trust == "missing"):
        return row.trust
    if isinstance(row, TaskRow) and row.not_run:
        return "aside"
    return row.state.split()[0]
