"""What is said of the board and of each row, in the terminal and in the page."""

from collections.abc import Iterator
from typing import NamedTuple

from donegate.board.rows import Board, Child, Queued
from donegate.text import counted, one_line

CLAIM = "by the child's report"
MARKS = {
    "blocked on operator": "?",
    "failed": "✗",
    "stalled": "!",
    "unknown": "~",
    "working": "▸",
    "waiting": "·",
    "done": "✓",
}


class Line(NamedTuple):
    label: str
    text: str
    is_claim: bool = False


def headline(board: Board) -> str:
    total = len(board.children) + board.closed
    is_queue = any(isinstance(row, Queued) for row in board.children)
    whole = counted(total, "task") if is_queue else f"{total} {'child' if total == 1 else 'children'}"
    return f"{whole}: " + ", ".join(f"{count} {state}" for state, count in board.counts.items())


def nothing_to_do(board: Board) -> str:
    working = [row for row in board.children if row.state == "working"]
    if not working:
        return "nothing."
    return "nothing — the children are working." if isinstance(working[0], Child) else "nothing — the run goes on."


def child_lines(row: Child) -> Iterator[Line]:
    progress = f"{row.done}/{row.total} done" if row.total else ""
    # Without a branch of its own, git has nothing to set against the child's line.
    is_line_shown = row.contradictions or not row.branch
    lines = (
        Line("State", f"{row.state}: {row.reason}" if row.reason else ""),
        Line("Says" if row.reason else "State", ", ".join(filter(None, [row.reported_state, progress])), True),
        Line("Left", "; ".join(row.left), True),
        Line("Needs from you", row.needs or "", True),
        Line("Not verified", row.not_verified or "", True),
        Line("Told directly", row.told or "", True),
        Line("Branch", row.reported_branch or "" if is_line_shown else "", True),
        Line("Git", f"{row.branch.name}: {row.branch.summary}" if row.branch else ""),
        *(Line("Contradiction", text) for text in row.contradictions),
        Line("Follow-ups", "; ".join(row.follow_ups), True),
        Line("Updated", row.updated or "", True),
    )
    return (line._replace(text=one_line(line.text, 4000)) for line in lines if line.text)
