"""The check-writer's reply, read with the slack that a model's JSON needs."""

import math
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from donegate.agents.replies import json_reply
from donegate.core.checks import GUARDED, Check, Checks
from donegate.core.claims import says_nothing
from donegate.core.events import Unfit
from donegate.gate.hidden.intents import uncovered

_UNFIT: dict[str, Unfit] = {"no_task": "no-task", "needs_person": "needs-person"}


def read_unfit(text: str) -> tuple[Unfit, str] | None:
    """Why the writer declines the task. One that gives checks as well has found something to build."""
    reply = json_reply(text)
    if not isinstance(reply, dict) or reply.get("checks"):
        return None
    for name, unfit in _UNFIT.items():
        reason = reply.get(name)
        if reason is True:
            return unfit, "no reason given"
        if isinstance(reason, str) and reason.strip() and not says_nothing(reason):
            return unfit, reason
    return None


def read_checks(text: str, criteria: dict[str, str] | None = None, *, is_first: bool = True) -> Checks | str:
    """The checks, or what is wrong with the reply. `criteria` are those that its intents have to cover."""
    reply = json_reply(text)
    if not isinstance(reply, dict):
        return "Your reply held no readable JSON object."
    try:
        checks = msgspec.convert(_tidied(reply), Checks, strict=False)
    except msgspec.ValidationError as error:
        return f"Your JSON has the wrong shape: {error}."
    spelling = {intent.id.casefold(): intent.id for intent in checks.intents}
    named = tuple(replace(c, intent=spelling.get(c.intent.casefold(), c.intent)) for c in checks.checks)
    checks = _with_guards_apart(replace(checks, checks=named))
    return _problem(checks) or _gaps(reply, checks, criteria or {}, is_first) or checks


def _with_guards_apart(checks: Checks) -> Checks:
    """A guard needs no intent. Those that have none share one, so that their failure is told like any other."""
    own = tuple(intent for intent in checks.intents if intent.id != GUARDED.id)
    ids = {intent.id for intent in own}

    def placed(check: Check) -> Check:
        if check.is_guard and check.intent not in ids:
            return replace(check, intent=GUARDED.id)
        return check

    listed = tuple(map(placed, checks.checks))
    if any(check.is_guard and check.intent == GUARDED.id for check in listed):
        return replace(checks, intents=(*own, GUARDED), checks=listed)
    return checks


def _gaps(reply: dict[str, Any], checks: Checks, criteria: dict[str, str], is_first: bool) -> str | None:
    covers = " ".join(str(intent.get("covers") or "") for intent in reply.get("intents") or ())
    claimed = {f"C{number}" for number in re.findall(r"(?i)\bC?(\d+)\b", covers)}
    left = uncovered(criteria, checks.intents, claimed)
    # `covers` is optional. From a second reply that is all in words of its own, only the reviewer can tell.
    if not left or checks.no_proof.strip() or not (is_first or claimed or len(left) < len(criteria)):
        return None
    listed = "".join(f"\n- {label}: {text}" for label, text in left.items())
    return f'No intent covers these acceptance criteria. Give each an intent, and name it in "covers":{listed}'


def _tidied(reply: dict[str, Any]) -> dict[str, Any]:
    tidy = {key: value for key, value in reply.items() if value is not None and value is not False}
    for key in ("interface", "exists"):
        if isinstance(tidy.get(key), list):
            tidy[key] = "\n".join(map(str, tidy[key]))
    if isinstance(tidy.get("may_change"), str):
        tidy["may_change"] = [tidy["may_change"]]
    if "no_proof" in tidy:
        tidy = {"intents": [], "checks": [], **tidy}
        tidy["no_proof"] = "no reason given" if tidy["no_proof"] is True else tidy["no_proof"]
    for check in tidy["checks"] if isinstance(tidy.get("checks"), list) else []:
        if isinstance(check, dict):
            _tidy_check(check, needs_proof=not tidy.get("no_proof"))
    return tidy


def _tidy_check(check: dict[str, Any], needs_proof: bool) -> None:
    default_before = "fail" if needs_proof or check.get("intent") else "pass"
    check["layer"] = str(check.get("layer") or "L2")[:2].upper()
    check["intent"] = check.get("intent") or ""
    check["before"] = str(check.get("before") or default_before).lower()
    check["sealed"] = check.get("sealed") or False
    check["evidence_only"] = check.get("evidence_only") or False
    check["faster"] = check.get("faster") or 0
    if check["faster"]:
        check["before"] = "pass"
        check["evidence_only"] = True  # In the suite it would take time, and assert nothing about time.


def _problem(checks: Checks) -> str | None:
    ids = [intent.id for intent in checks.intents]
    if len({i.casefold() for i in ids}) < len(ids) or not all(i.id.strip() and i.text.strip() for i in checks.intents):
        return "Each intent needs an id of its own, and a text."
    if unknown := [check.intent for check in checks.checks if check.intent not in ids]:
        if not unknown[0]:
            return 'A check names no intent. Only a guard, with "before": "pass", needs none.'
        return f"A check names the intent {unknown[0]}, which is not in the list."
    if not all(1 < check.faster < math.inf for check in checks.checks if check.faster):
        return '"faster" is how many times as fast the change has to be, so it is a number above 1.'
    if not all(check.run.strip() and "\0" not in check.run for check in checks.checks):
        return "A check has no command."
    if checks.no_proof.strip():
        return None
    if unchecked := [i for i in ids if all(check.intent != i for check in checks.checks)]:
        return f"These intents have no check: {', '.join(unchecked)}. Write one for each."
    if all(check.is_guard for check in checks.checks):
        return 'No check is meant to fail first, so nothing would be proven. Add one, or say why in "no_proof".'
    return None
