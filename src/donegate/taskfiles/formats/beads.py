"""beads' `issues.jsonl`: one issue a line. `bd export` prints the same."""

import re

from msgspec.structs import replace

from donegate.core.task import Item, ItemRole
from donegate.system.markdown.items import MARKED_BOX
from donegate.taskfiles import not_work, structured
from donegate.taskfiles.contents import Contents, TaskDocument, TickState
from donegate.taskfiles.graph import unique_ids
from donegate.taskfiles.json_source import JsonObject

NAME = "beads"
PLACES = (".beads/issues.jsonl",)

STATUSES: dict[TickState, str] = {"open": "open", "done": "closed", "blocked": "blocked"}
_NO_WORK = ("message", "event", "agent", "role", "gate", "molecule", "merge-request", "convoy")
_BULLET_AND_BOX = re.compile(rf"^\s*+(?:[-*+]|\d+[.)])\s++(?:{MARKED_BOX} )?")


def recognises(document: TaskDocument) -> bool:
    return any(
        isinstance(issue, JsonObject) and {"id", "title", "status"} <= set(issue) for issue in document.json.values
    )


def parse(document: TaskDocument) -> Contents:
    issues = [issue for issue in document.json.values if isinstance(issue, JsonObject) and issue.text("id")]
    ids, warnings = unique_ids([(issue.text("id"), document.json.line(issue)) for issue in issues], document.name)
    known = set(ids)
    parents = [next((id for id in _parents(issue) if id in known), None) for issue in issues]
    epics = set(parents) & {issue.text("id") for issue in issues if issue.text("issue_type") == "epic"}
    found: dict[Item, JsonObject] = {}
    for issue, id, parent in zip(issues, ids, parents, strict=True):
        item = replace(_item(document, issue, id), parent=parent, role=_role(issue, is_epic=id in epics))
        if item.role == "note":
            item = replace(item, reason=f'its type is "{issue.text("issue_type")}", which is no work')
        found[item] = issue
    return Contents(
        format=NAME,
        items=tuple(found),
        statuses={item: structured.json_status(document, issue, "status", STATUSES) for item, issue in found.items()},
        warnings=tuple(warnings),
        sections=structured.singly(sorted(found, key=lambda item: structured.rank_of(found[item].text("priority")))),
    )


def _item(document: TaskDocument, issue: JsonObject, id: str) -> Item:
    notes = {"": issue.text("description"), "Design": issue.text("design"), "Notes": issue.text("notes")}
    state = structured.state_of(issue.text("status"))
    item = structured.task(id, issue.text("title"), document.json.line(issue), state, notes, issue.texts("labels"))
    wanted = not_work.without_ruled_out(issue.text("acceptance_criteria").split("\n"))
    lines = [_BULLET_AND_BOX.sub("", line) for line in wanted]
    criteria = [line for line in lines if line.strip() and not line.startswith("#")]
    return replace(structured.with_criteria(item, criteria), needs=_linked(issue, "blocks"))


def _role(issue: JsonObject, *, is_epic: bool) -> ItemRole:
    if is_epic:
        return "group"
    if issue.text("issue_type") in _NO_WORK:
        return "note"
    return "task"


def _linked(issue: JsonObject, kind: str) -> tuple[str, ...]:
    return tuple(link.text("depends_on_id") for link in issue.objects("dependencies") if link.text("type") == kind)


def _parents(issue: JsonObject) -> tuple[str, ...]:
    return (*_linked(issue, "parent-child"), issue.text("id").rpartition(".")[0])
