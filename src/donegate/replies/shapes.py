"""What the roles of a run are asked to reply in JSON. Their readers also take what is only close to it.

A CLI may hold its model to these, so a field that a prompt asks for has to stand here.
"""

from typing import Literal

from msgspec import Struct

from donegate.agents.schemas import Schema, schema_of
from donegate.core.checks import Check, Checks, Intent
from donegate.core.pulls import RemarkKind
from donegate.core.verdict import Severity


class StatedIntent(Intent, frozen=True):
    covers: tuple[str, ...] = ()


class StatedCheck(Check, frozen=True, kw_only=True):
    intent: str = ""  # A guard needs none.


class StatedChecks(Checks, frozen=True):
    intents: tuple[StatedIntent, ...] = ()
    checks: tuple[StatedCheck, ...] = ()
    no_task: str = ""
    needs_person: str = ""
    concerns: tuple[str, ...] = ()


class StatedFinding(Struct, frozen=True, kw_only=True):
    severity: Severity
    about: Literal["code", "intents", "check"] | None = None
    location: str = ""
    issue: str
    remediation: str = ""


class Review(Struct, frozen=True):
    findings: tuple[StatedFinding, ...]
    needs_checks: bool = False
    leave_out: tuple[str, ...] = ()
    concerns: tuple[str, ...] = ()


class Ruling(Struct, frozen=True):
    check_is_wrong: bool
    reason: str
    concerns: tuple[str, ...] = ()


class SortedComment(Struct, frozen=True):
    id: str
    kind: RemarkKind


class Triage(Struct, frozen=True):
    comments: tuple[SortedComment, ...]


# By role, or by the step in which a role is asked something else.
SCHEMAS: dict[str, Schema] = {
    "check-writer": schema_of(StatedChecks, without=["layer"]),
    "reviewer": schema_of(Review),
    "arbiter": schema_of(Ruling),
    "triage": schema_of(Triage),
}
