"""The end report's rows as lines of text."""

import textwrap
from collections.abc import Container, Iterator, Sequence
from pathlib import PurePath

from donegate.core.state import TaskState
from donegate.reports.result import Result
from donegate.reports.trust import LOOKS
from donegate.reports.wording import spent_text
from donegate.system.text import counted, one_line

COLUMNS = 80
_TITLE_WIDTH = 36
_MARKS: dict[TaskState, str] = {"held": "!", "blocked": "?", "dropped": "-", "open": "·"}


def shown_state(row: Result) -> TaskState:
    """A tick is for work that the branch has."""
    return "held" if row.is_lost else row.state


def table_lines(
    rows: Sequence[Result], earlier: Container[str], *, in_full: bool, names_repositories: bool
) -> Iterator[str]:
    """`earlier` are the ids of the tasks that were settled before the latest run."""
    id_width = max((len(row.id) for row in rows), default=0)
    title_width = min(max((len(row.title) for row in rows), default=0), _TITLE_WIDTH)
    names = {path: PurePath(path).name for path in {row.repository for row in rows}}
    name_width = max(map(len, names.values()), default=0)
    told = set()
    for row in rows:
        columns = [row.id.ljust(id_width)]
        if names_repositories:
            columns.append(names[row.repository].ljust(name_width))
        columns.append(one_line(row.title, title_width).ljust(title_width))
        if row.commit and row.state == "done":
            columns.append(row.commit[:7])
        start = f"{_mark(row)} {'  '.join(filter(None, columns))}"

        # The members of a unit share one result, which is told once.
        shared = (row.unit, row.state, row.commit, row.reason)
        if row.unit and shared in told:
            yield f"{start}  with {row.unit}"
            continue
        told.add(shared)

        parts = [f"{start}  {row.detail}"]
        if row.pull_request:
            parts.append(str(row.pull_request))
        if row.state == "dropped" and row.branch:
            parts.append(f"its work is on {row.branch}")
        if row.concerns:
            parts.append(counted(len(row.concerns), "concern"))
        if row.open_findings:
            parts.append(counted(len(row.open_findings), "open finding"))
        if row.proof and row.id in earlier:
            parts.append("before this run")
        if not in_full:
            parts += row.interventions
        yield " · ".join(parts)
        for line in _lines_below(row, in_full=in_full):
            yield f"  {'':<{id_width}}  {line}"


def _mark(row: Result) -> str:
    if row.trust:
        return LOOKS[row.trust].mark
    return _MARKS[row.state]


def is_routine(row: Result) -> bool:
    """Tell whether there is no more to say of a task than that it is proven. `You next` names those with concerns."""
    if row.pull_request and row.pull_request.state != "merged":
        return False
    return row.trust == "proven" and not (row.changed_tests or row.left_out)


def folded_lines(rows: Sequence[Result]) -> list[str]:
    """Return routine tasks, several to a line."""
    entries = []
    for name, row in {row.unit or row.id: row for row in rows}.items():
        entry = name
        if row.commit:
            entry += f" {row.commit[:7]}"
        if row.interventions:
            entry += f" ({', '.join(row.interventions)})"
        entries.append(entry.replace(" ", "\0"))  # So that it stays on one line.
    lines = textwrap.wrap(
        ", ".join(entries), COLUMNS, initial_indent="✓ proven: ", subsequent_indent="  ", break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]


def _lines_below(row: Result, *, in_full: bool) -> Iterator[str]:
    yield from row.changed_tests
    if in_full and row.pull_request and row.pull_request.url:
        yield row.pull_request.url
    if in_full and _was_worked_on(row):
        yield _course(row)
    for fault in row.failing:
        yield f"failing: {fault}"
    if row.left_out:
        names = ", ".join(one_line(path, 1000) for path in row.left_out)
        if in_full:
            yield f"left out: {names}"
            yield f"to restore: {row.restore}"
        else:
            yield f"left out: {one_line(names, 200)}"


def _was_worked_on(row: Result) -> bool:
    return bool(row.rounds or row.calls_without_cost) or row.cost is not None


def _course(row: Result) -> str:
    """Return words such as "3 rounds, escalated · builder: opus · $1.20"."""
    parts = []
    if row.rounds:
        parts.append(", ".join([counted(row.rounds, "round"), *row.interventions]))
    if row.model:
        parts.append(f"builder: {row.model}")
    if row.tier == "fast":
        parts.append("fast tier")
    return " · ".join([*parts, spent_text(row.cost, row.calls_without_cost)])
