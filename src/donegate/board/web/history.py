"""Each step of a task with what came of it, and the user's decisions, for the task's page."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from donegate.board.web.logs import log_text
from donegate.board.web.timeline import Span
from donegate.core import events as e
from donegate.core.verdict import Finding
from donegate.reports.news import batch_news
from donegate.reports.pulls import step_news
from donegate.reports.wording import POSTPONED, step_text
from donegate.system.text import counted

_ROUTINE = ("pick", "commit", "deliver", "log", "tick", "find-base")


@dataclass
class HistoryEntry:
    at: float
    title: str
    tone: str = "other"
    span: Span | None = None
    facts: list[str] = field(default_factory=list)
    claims: dict[str, str] = field(default_factory=dict)  # An agent's own words.
    findings: tuple[Finding, ...] = ()
    calls: tuple[e.AgentCall, ...] = ()
    log: str = ""


def history_of(events: list[e.Event], steps: list[Span], logs: Path, *, is_withheld: bool) -> list[HistoryEntry]:
    """With `is_withheld`, the entries show nothing of the hidden checks."""
    entries = [*_decisions(events), *_steps(steps, logs, is_withheld)]
    return sorted(entries, key=lambda entry: entry.at)


def _decisions(events: list[e.Event]) -> Iterator[HistoryEntry]:
    titles = {e.Reopened: "Reopened", e.Accepted: "You accepted it", e.Acknowledged: "You did its urgent steps"}
    for event in events:
        if isinstance(event, e.Reopened) and event.answer:
            yield HistoryEntry(event.at, "You answered", facts=[event.answer])
        elif type(event) in titles:
            yield HistoryEntry(event.at, titles[type(event)])


def _steps(steps: list[Span], logs: Path, is_withheld: bool) -> Iterator[HistoryEntry]:
    rounds, is_submitted = 0, False
    for span in steps:
        step, result = span.started.step, span.result
        if step in _ROUTINE and not _has_push(result):
            continue
        is_round = step == "build" or (step == "gate" and is_submitted)
        rival = getattr(result, "rival", 0)
        title = step_text(step, rounds + 1 if is_round else 0, rival).capitalize()
        entry = HistoryEntry(span.started.at, title, span.kind, span, calls=getattr(result, "calls", ()))
        if result:
            _tell(entry, result, is_withheld)
        elif not span.in_flight:
            entry.facts = ["Cut off: the run ended here."]
        if span.started.log and (step == "build" or not is_withheld):
            entry.log = log_text(logs / Path(span.started.log).name)
        if isinstance(result, e.Built) and result.was_asked:
            entry.title = "Asked for its report"
        elif isinstance(result, e.Built):
            is_submitted = True
        elif isinstance(result, e.Gated) and result.evaluation.has("message-refused"):
            entry.title = "The hook refused its message"
        elif isinstance(result, e.Gated) and is_submitted and rival != 1:
            rounds, is_submitted = rounds + 1, False
        yield entry


def _has_push(result: e.TaskFact | None) -> bool:
    if not isinstance(result, e.Delivered) or result.delivery.push is None:
        return False
    return result.delivery.push.state != "kept"


def _tell(entry: HistoryEntry, result: e.TaskFact, is_withheld: bool) -> None:
    match result:
        case e.Prepared():
            why = f": {result.tier_reason}" if result.tier_reason else ""
            entry.facts = [f"From {result.base[:7]}, on the {result.tier} tier{why}"]
        case e.ChecksWritten(checks=checks):
            entry.facts = [f"{counted(len(checks.checks), 'check')} for {counted(len(checks.intents), 'intent')}"]
            entry.facts += [f"Needs no proof, it says: {checks.no_proof}"] if checks.no_proof else []
        case e.ChecksRejected():
            entry.tone, entry.facts = "red", ["Sent back" + ("." if is_withheld else f": {result.reason}")]
        case e.Declined():
            entry.facts = [f"Nothing for a builder, it says: {result.reason}"]
        case e.RedSeen():
            entry.facts = [f"{counted(sum(red.cause != 'guard' for red in result.reds), 'check')} seen red"]
        case e.Built():
            _tell_build(entry, result)
        case e.Gated():
            entry.title += f": {entry.tone}"
            entry.facts = list(result.feedback)
            if not is_withheld:
                entry.findings = tuple(finding for finding in result.evaluation.findings if not finding.blocks)
        case e.Arbitrated():
            side = "Sides with the builder" if result.upheld else "Lets the check stand"
            entry.facts = [side + ("." if is_withheld else f": {result.reason}")]
        case e.Reviewed():
            _tell_review(entry, result, is_withheld)
        case _:
            _tell_ending(entry, result)


def _tell_build(entry: HistoryEntry, built: e.Built) -> None:
    if built.why:
        entry.facts.append(built.why)
    if not built.has_diff:
        entry.facts.append("No change.")
    stated = {name: text for name, text in built.fields.items() if text and text != "not stated"}
    entry.claims = stated or {"Last words": built.last_words}


def _tell_review(entry: HistoryEntry, review: e.Reviewed, is_withheld: bool) -> None:
    if review.readable:
        entry.facts = [counted(len(review.findings), "finding")]
    else:
        entry.facts = ["No readable review."]
    if is_withheld:
        entry.facts += review.objections
    else:
        entry.findings = review.findings
    if review.omitted:
        entry.facts.append(f"Asks to leave out: {', '.join(review.omitted.paths('reviewer'))}")


def _tell_ending(entry: HistoryEntry, result: e.TaskFact) -> None:
    match result:
        case e.AgentUnavailable():
            entry.facts = [result.message]
        case e.BranchMoved():
            entry.facts = ["The branch had moved on."]
        case e.Batched():
            entry.tone, entry.facts = "green" if result.is_green else "red", [batch_news(result)]
        case e.Rebased():
            entry.facts = [f"Onto {result.base[:7]}", *(f"Conflict in {path}" for path in result.conflicts)]
        case e.LandRefused():
            entry.tone, entry.facts = "red", [result.reason]
        case e.Landed():
            entry.title, entry.tone = f"Landed as {result.commit[:7]}", "green"
        case e.Parked():
            entry.title, entry.tone, entry.facts = result.state.capitalize(), "parked", [result.reason]
        case e.Postponed():
            entry.facts = [f"Left for a later run: {POSTPONED[result.why]}."]
        case e.PullFact():
            entry.facts = list(filter(None, [step_news(result)]))
        case e.Delivered(delivery=delivery) if delivery.push:
            entry.title = f"Push: {delivery.push.state}"
            entry.facts = [delivery.push.detail, *map(str, delivery.warnings)]
