"""The board as lines of text. Other people's words lose their control characters before any colour is added."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from click import style, unstyle

from donegate.board.groups import Group, groups_of
from donegate.board.lines import (
    CLAIM,
    child_lines,
    closed_children,
    headline,
    more_actions,
    nothing_to_do,
    places,
    task_facts,
)
from donegate.board.rows import Board, ChildRow, TaskRow
from donegate.reports.wording import first_actions
from donegate.system.text import one_line

_COLOURS = {
    "blocked": "yellow",
    "failed": "red",
    "missing": "magenta",
    "stalled": "magenta",
    "working": "cyan",
    "failing": "red",
    "unproven": "yellow",
    "proven": "green",
    "done": "green",
}
_QUIET_ROWS = 15  # Of each group that asks for nothing.
_MOST_POINTS = 5  # With more concerns and findings than this, the rows only count them.


class Screen(NamedTuple):
    rows: list[str]
    you_next: list[str]

    @property
    def lines(self) -> list[str]:
        return self.rows + self.you_next

    def fitted(self, height: int) -> list[str]:
        """Return the most urgent rows and all of `You next`, where the whole does not fit."""
        room = max(height - len(self.you_next) - 1, 1)
        if len(self.lines) <= height or len(self.rows) <= room:
            return self.lines
        return [*self.rows[:room], style(f"  … {len(self.rows) - room} more lines", dim=True), *self.you_next]


def screen_of(board: Board) -> Screen:
    notes = [one_line(note, 1000) for note in board.notes]
    if not board.counts:
        return Screen(notes, [])
    lines = [style(headline(board), bold=True), *notes]
    place_of = places(board)
    for group in groups_of(board):
        lines += ["", style(group.look.words.capitalize(), fg=_COLOURS.get(group.name), bold=True)]
        lines += _group(group, place_of)
    if closed := closed_children(board):
        lines += ["", f"Closed: {closed}"]
    return Screen([*lines, *_open_points(board), ""], _you_next(board))


def _group(group: Group, place_of: dict[tuple[str, str], str]) -> Iterator[str]:
    mark = style(group.look.mark, fg=_COLOURS.get(group.name))
    shown = tasks = [row for row in group.rows if isinstance(row, TaskRow)]
    if group.name == "waiting":
        shown = tasks[:_QUIET_ROWS]
    elif group.is_quiet:
        shown = tasks[-_QUIET_ROWS:]
    yield from _tasks(shown, mark, place_of)
    if len(shown) < len(tasks):
        yield style(f"  and {len(tasks) - len(shown):,} more; --json lists them all", dim=True)
    for row in group.rows:
        if isinstance(row, ChildRow):
            yield from _child(row, mark)
        elif not isinstance(row, TaskRow):
            yield f"{mark} {one_line(row.title)}: {one_line(row.reason or '', 4000)}"


def _open_points(board: Board) -> list[str]:
    points = [point for row in board.children if isinstance(row, TaskRow) for point in row.open_points]
    if not points or len(points) > _MOST_POINTS:
        return []
    return ["", style("Concerns and open findings", bold=True), *(f"- {one_line(point, 600)}" for point in points)]


def _you_next(board: Board) -> list[str]:
    heading = style("You next", bold=True)
    if not board.you_next:
        return [f"{heading}: {nothing_to_do(board)}"]
    actions = [one_line(action, 4000) for action in board.you_next]
    lines = [heading, *first_actions(actions, "donegate report, or donegate status --json")]
    if board.more_actions:
        lines.append(more_actions(board))
    return lines


def _tasks(rows: Sequence[TaskRow], mark: str, place_of: dict[tuple[str, str], str]) -> Iterator[str]:
    names = [one_line(f"{place_of[row.repository, row.file]} {row.id}", 80) for row in rows]
    name_width = max(map(len, names), default=0)
    title_width = min(max((len(row.title) for row in rows), default=0), 40)
    for row, name in zip(rows, names, strict=True):
        title = one_line(row.title, max(title_width, 1)).ljust(title_width)
        start = f"{mark} {style(name.ljust(name_width), bold=True)}  {title}"
        reason, facts = one_line(row.reason or "", 4000), style(" · ".join(task_facts(row)), dim=True)
        if row.state in ("blocked on operator", "failed"):  # The reason is long, and is there to be read.
            yield from (f"{start}  {facts}", f"    {reason}")
        else:
            yield f"{start}  {' · '.join(filter(unstyle, [reason, facts]))}".rstrip()
        if row.next_command:
            yield f"    {style('$', dim=True)} {one_line(row.next_command, 4000)}"


def _child(row: ChildRow, mark: str) -> Iterator[str]:
    heading = f"{mark} {style(one_line(row.title), bold=True)}"
    if row.session:
        heading += f" · session {one_line(row.session)}"
    yield heading
    for is_claim, lines in groupby(child_lines(row), key=lambda line: line.is_claim):
        texts = [style(f"{line.label}: {line.text}", fg="red" if line.is_alarm else None) for line in lines]
        margin = " "
        if is_claim:
            margin = style("│", dim=True)
            texts[0] += style(f" ({CLAIM})", dim=True)
        for text in texts:
            yield f"  {margin} {text}"
