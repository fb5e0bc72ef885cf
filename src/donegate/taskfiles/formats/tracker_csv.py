"""A CSV export from Linear or Jira: one ticket a row. The open ones are the tasks."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from donegate.core.task import Box, Item
from donegate.errors import UserError
from donegate.system.whitespace import LINE_END
from donegate.taskfiles import structured
from donegate.taskfiles.contents import Contents, Status, TaskDocument
from donegate.taskfiles.csv_source import Cell, Row, read_rows
from donegate.taskfiles.graph import unique_ids
from donegate.taskfiles.not_work import criteria_in

NAME = "csv"
PLACES = ()

_ID = ("issue key", "key", "id")
_TITLE = ("summary", "title")
_PARENT = ("parent key", "parent issue", "parent", "parent id", "custom field (epic link)")
_NEEDS = ("blocked by", "inward issue link (blocks)")
_CRITERIA = ("acceptance criteria", "custom field (acceptance criteria)")
_WITHDRAWN = ("canceled", "archived", "duplicate of")  # Linear fills these in, whatever a team calls its statuses.
_RESOLVED = ("", "unresolved", "done", "fixed", "resolved")  # Jira's other resolutions are ways of not doing it.
_LINES_ABOVE_HEADER = 10


@dataclass(frozen=True)
class _Ticket:
    line: int
    cells: dict[str, list[Cell]]  # By column. Jira repeats a column for each of its values.

    def values(self, *columns: str) -> list[str]:
        texts = (cell.text.strip() for column in columns for cell in self.cells.get(column, ()))
        return [re.sub(LINE_END, "\n", text) for text in texts if text]

    def value(self, *columns: str) -> str:
        return next(iter(self.values(*columns)), "")

    def listed(self, *columns: str) -> list[str]:
        """Linear puts several values in one cell."""
        return [part.strip() for value in self.values(*columns) for part in value.split(",") if part.strip()]


def recognises(document: TaskDocument) -> bool:
    return document.path.suffix.lower() != ".md" and _header(document.text) is not None


def parse(document: TaskDocument) -> Contents:
    tickets = list(_tickets(document))
    ids, warnings = unique_ids([(ticket.value(*_ID), ticket.line) for ticket in tickets], document.name)
    by_id = dict(zip(ids, tickets, strict=True))
    names = {ticket.value("issue id"): id for id, ticket in by_id.items() if ticket.value("issue id")}
    names.update(zip(ids, ids, strict=True))
    items = _related([_item(ticket, id, names) for id, ticket in by_id.items()], by_id)
    return Contents(
        format=NAME,
        items=tuple(items),
        statuses={item: _status(by_id[item.id], item.state) for item in items},
        warnings=tuple(warnings),
        sections=structured.singly(sorted(items, key=lambda item: _rank(by_id[item.id]))),
    )


def _header(text: str) -> tuple[int, str] | None:
    """Where the header starts, and its delimiter. A spreadsheet may have put a title above it."""
    for _, line in zip(range(_LINES_ABOVE_HEADER), re.finditer(r"[^\r\n]++", text), strict=False):
        for delimiter in ",;\t":
            names = {_name(cell) for cell in line[0].split(delimiter)}
            if "status" in names and names.intersection(_ID) and names.intersection(_TITLE):
                return line.start(), delimiter
    return None


def _name(cell: str) -> str:
    return " ".join(cell.replace('"', "").casefold().split())


def _tickets(document: TaskDocument) -> Iterator[_Ticket]:
    found = _header(document.text)
    if not found:
        raise UserError(
            f"{document.name}:1: an export from Linear or Jira has the columns ID or Issue key, Title or Summary, and "
            "Status. Export it with those."
        )
    header, *rows = read_rows(document.text, document.name, *found)
    columns = [_name(cell.text) for cell in header.cells]
    for row in rows:
        texts = [cell.text for cell in row.cells]
        if any(map(str.strip, texts)) and list(map(_name, texts)) != columns:
            yield _ticket(row, columns, document.name)


def _ticket(row: Row, columns: Sequence[str], name: str) -> _Ticket:
    ticket = _Ticket(row.line, {})
    for column, cell in zip(columns, row.cells, strict=False):
        ticket.cells.setdefault(column, []).append(cell)
    if any(cell.text.strip() for cell in row.cells[len(columns) :]):
        problem = "has more cells than the header. Put quotes around a cell that holds the delimiter"
    elif "status" not in ticket.cells or not ticket.value(*_ID):
        problem = "lacks its id or its status. Fill it in, or remove the row"
    else:
        return ticket
    raise UserError(f"{name}:{row.line}: this row {problem}.")


def _item(ticket: _Ticket, id: str, names: dict[str, str]) -> Item:
    description = ticket.value("description")
    state, reason = _state(ticket)
    notes = {"": description, "Environment": ticket.value("environment")}
    item = structured.task(id, ticket.value(*_TITLE), ticket.line, state, notes, ticket.listed("labels"))
    criteria = ticket.values(*_CRITERIA)
    if "[" in description:
        criteria += criteria_in(description, id)
    parent = next((names[name] for name in ticket.values(*_PARENT) if name in names), None)
    needs = tuple(names.get(name, name) for name in ticket.listed(*_NEEDS))
    return replace(structured.with_criteria(item, criteria), parent=parent, needs=needs, reason=reason)


def _state(ticket: _Ticket) -> tuple[Box, str]:
    """A team names its own statuses, so what the tracker adds to one counts too."""
    status, resolution = ticket.value("status"), ticket.value("resolution")
    state = structured.state_of(status)
    category = structured.state_of(ticket.value("status category") or "unknown")
    if resolution.casefold() not in _RESOLVED:
        return "other", f'its resolution is "{resolution}"'
    if state == "done" or category == "done" or ticket.value("completed"):
        return "done", ""
    if withdrawn := next((column for column in _WITHDRAWN if ticket.value(column)), None):
        return "other", f'the column "{withdrawn.capitalize()}" is filled in'
    if state != "other" and status:
        return state, ""
    if category == "open":
        return "open", ""
    return "other", f'its status is "{status}"; set that to Todo to run it'


def _related(items: Sequence[Item], tickets: dict[str, _Ticket]) -> list[Item]:
    """A ticket with children only gathers them, and an epic is never built as one task."""
    by_id = {item.id: item for item in items}
    parents = {item.parent for item in items}
    found = []
    for item in items:
        own = item
        parent = by_id.get(item.parent or "")
        if item.id in parents and item.parent != item.id:
            own = replace(item, role="group", reason="")
        elif item.state == "open" and parent and _is_withdrawn(tickets[parent.id]):
            own = replace(item, state="other", reason=f"its parent {parent.id} is withdrawn")
        elif item.state == "open" and tickets[item.id].value("issue type").casefold() == "epic":
            own = replace(item, state="other", reason="it is an epic; export its tickets with it")
        found.append(own)
    return found


def _is_withdrawn(ticket: _Ticket) -> bool:
    if ticket.value("status").casefold() in ("canceled", "cancelled"):
        return True
    return bool(ticket.value("canceled")) or ticket.value("resolution").casefold() not in _RESOLVED


def _status(ticket: _Ticket, state: Box) -> Status:
    cell = ticket.cells["status"][0]
    reopened = "Todo"
    if state == "open":
        reopened = cell.text
    elif "issue key" in ticket.cells:
        reopened = "To Do"
    return Status(cell.start, cell.end, {"open": reopened, "done": "Done"})


def _rank(ticket: _Ticket) -> float:
    return structured.rank_of(ticket.value("priority"))
