"""What is said of the board and of each row, in the terminal and in the page."""

import time
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from donegate.board.groups import groups_of
from donegate.board.rows import Board, ChildRow, TaskRow
from donegate.reports.wording import duration
from donegate.system.text import counted, one_line

CLAIM = "by the child's report"


class Line(NamedTuple):
    label: str
    text: str
    is_claim: bool = False  # It is the child's own word.
    is_alarm: bool = False


def headline(board: Board) -> str:
    total = len(board.children) + board.closed
    if board.dropped or not all(isinstance(row, ChildRow) for row in board.children):
        whole = counted(total, "task")
    elif total == 1:
        whole = "1 child"
    else:
        whole = f"{total} children"
    counts = [f"{len(group.rows)} {group.look.words}" for group in groups_of(board)]
    if closed := closed_children(board):
        counts.append(f"{closed} closed")
    return f"{whole}: {', '.join(counts)}"


def closed_children(board: Board) -> int:
    return board.closed - len(board.dropped)


def more_actions(board: Board) -> str:
    return f"and {board.more_actions} more, for the children that need you"


def nothing_to_do(board: Board) -> str:
    working = [row for row in board.children if row.state == "working"]
    if not working:
        return "nothing."
    if isinstance(working[0], ChildRow):
        return "nothing — the children are working."
    return "nothing — the run goes on."


def child_lines(row: ChildRow) -> Iterator[Line]:
    for line in _child_lines(row):
        if line.text:
            yield line._replace(text=one_line(line.text, 4000))


def _child_lines(row: ChildRow) -> Iterator[Line]:
    label, reported = "State", [row.reported_state]
    if row.reason:
        yield Line("State", f"{row.state} — {row.reason}")
        label = "Says"
    if row.total:
        reported.append(f"{row.done}/{row.total} items done")
    yield Line(label, ", ".join(filter(None, reported)), is_claim=True)
    yield Line("Left", "; ".join(row.left), is_claim=True)
    yield Line("Needs from you", row.needs_from_operator or "", is_claim=True)
    yield Line("Not verified", row.not_verified or "", is_claim=True)
    yield Line("Told directly", row.told_directly or "", is_claim=True)
    # Without a branch of its own, git has nothing to set against the child's line.
    if row.contradictions or not row.git:
        yield Line("Branch", row.reported_branch or "", is_claim=True)
    if row.git:
        yield Line("Git", f"{row.branch}: {row.git.summary}")
    for text in row.contradictions:
        yield Line("Contradiction", text, is_alarm=True)
    yield Line("Follow-ups", "; ".join(row.follow_ups), is_claim=True)
    yield Line("Updated", row.updated or "", is_claim=True)


def task_facts(row: TaskRow) -> list[str]:
    facts = []
    if row.commit and row.state == "done":
        facts.append(row.commit[:7])
    elif row.branch:
        facts.append(row.branch)
    if row.pull_request:
        facts.append(str(row.pull_request))
    if row.step_started:
        facts.append(_time_spent(row, time.time() - row.step_started))
    if row.total and not row.trust:
        facts.append(f"{row.done}/{row.total} intents green")
    if row.worker:
        facts.append(f"on {row.worker}")
    if row.open_points:
        facts.append(f"{len(row.open_points)} to read")
    if row.updated and not row.step_started:
        today = time.strftime("%Y-%m-%d ")
        facts.append(row.updated.removeprefix(today))
    return [one_line(fact) for fact in facts]


def _time_spent(row: TaskRow, in_step: float) -> str:
    step, task = duration(max(in_step, 0)), duration(max(in_step, 0) + row.seconds)
    if step == task:
        return f"for {step}"
    return f"for {step} ({task} in all)"


def places(board: Board) -> dict[tuple[str, str], str]:
    """Return, for each repository and file, as much of their names as tells them from the board's others."""
    queues = {(row.repository, row.file) for row in (*board.children, *board.dropped) if isinstance(row, TaskRow)}
    repositories = {repository for repository, _ in queues}
    names = {repository: PurePath(repository).name for repository in repositories}
    if len(set(names.values())) < len(names):
        names = {repository: repository for repository in repositories}

    found = {}
    for repository, file in queues:
        parts = []
        if len(repositories) > 1:
            parts.append(names[repository])
        if len(queues) > len(repositories):
            parts.append(file)
        found[repository, file] = " ".join(parts)
    return found
