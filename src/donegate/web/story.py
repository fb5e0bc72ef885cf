"""What a task's page tells: its intents and checks, each step with what came of it, and the change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from donegate.board.git import Onlooker
from donegate.board.queues import Entry
from donegate.core import events as e
from donegate.core.verdict import Finding
from donegate.judging.receipts import Receipt, read_receipt, receipt_of
from donegate.reporting.places import log_folder
from donegate.reporting.wording import step_text
from donegate.text import counted
from donegate.web.logs import log_text
from donegate.web.timeline import Span, Timeline, spans

_DIFF_LINES, _DIFF_WIDTH = 3000, 500
_ROUTINE = ("pick", "commit", "deliver", "log", "tick")


@dataclass
class Scene:
    at: float
    title: str
    tone: str = "other"
    span: Span | None = None
    facts: list[str] = field(default_factory=list)
    claims: dict[str, str] = field(default_factory=dict)  # An agent's own words.
    findings: tuple[Finding, ...] = ()
    calls: tuple[e.AgentCall, ...] = ()
    log: str = ""


@dataclass(frozen=True)
class Story:
    entry: Entry
    receipt: Receipt
    is_withheld: bool
    scenes: list[Scene]
    timeline: Timeline | None
    seconds: float
    diff: dict[str, list[str]]  # The lines of each file.

    @classmethod
    def of(cls, entry: Entry, events: list[e.Event]) -> "Story":
        progress, a = entry.progress, entry.progress.attempt
        store, checkout = Onlooker(entry.folder / "store.git"), Onlooker(Path(entry.row.repository))
        # A builder can reach loopback too, so what it must not see is not served while it may still build.
        is_withheld = progress.outcome is None and entry.row.state != "done"
        steps = list(spans(events, is_working=entry.row.state == "working"))
        scenes = [*_decisions(events), *_scenes(steps, log_folder(entry.folder, progress.task), is_withheld)]
        commit = entry.row.commit if entry.row.state == "done" else None
        receipt = read_receipt(checkout, commit) if commit and not a.builds else None
        work = a.work if is_withheld else a.candidate or a.work
        diff = _diff(checkout, f"{commit}^", commit) if commit else _diff(store, a.base, work) if work else {}
        return cls(
            entry,
            receipt or receipt_of(progress, store),
            is_withheld,
            sorted(scenes, key=lambda scene: scene.at),
            Timeline.of({"": steps}),
            sum(span.seconds for span in steps),
            diff,
        )


def _decisions(events: list[e.Event]) -> Iterator[Scene]:
    titles = {e.Reopened: "Reopened", e.Accepted: "You accepted it", e.Acknowledged: "You did its urgent steps"}
    for event in events:
        if isinstance(event, e.Reopened) and event.answer:
            yield Scene(event.at, "You answered", facts=[event.answer])
        elif type(event) in titles:
            yield Scene(event.at, titles[type(event)])


def _scenes(steps: list[Span], logs: Path, is_withheld: bool) -> Iterator[Scene]:
    rounds, is_submitted = 0, False
    for span in steps:
        step, result = span.started.step, span.result
        push = result.delivery.push if isinstance(result, e.Delivered) else None
        if step in _ROUTINE and not (push and push.state != "kept"):
            continue
        is_round, rival = step == "build" or (step == "gate" and is_submitted), getattr(result, "rival", 0)
        title = step_text(step, rounds + 1 if is_round else 0, rival).capitalize()
        scene = Scene(span.started.at, title, span.kind, span, calls=getattr(result, "calls", ()))
        if result:
            _tell(scene, result, is_withheld)
        elif not span.in_flight:
            scene.facts = ["Cut off: the run ended here."]
        if span.started.log and (step == "build" or not is_withheld):
            scene.log = log_text(logs / Path(span.started.log).name)
        if isinstance(result, e.Built):
            is_submitted = True
        elif isinstance(result, e.Gated) and is_submitted and rival != 1:
            rounds, is_submitted = rounds + 1, False
        yield scene


def _tell(scene: Scene, result: e.TaskFact, is_withheld: bool) -> None:
    match result:
        case e.Prepared():
            scene.facts = [
                f"From {result.base[:7]}, on the {result.tier} tier" + f", by {result.rung}" * bool(result.rung)
            ]
        case e.ChecksWritten(checks=checks):
            scene.facts = [f"{counted(len(checks.checks), 'check')} for {counted(len(checks.intents), 'intent')}"]
            scene.facts += [f"Needs no proof, it says: {checks.no_proof}"] if checks.no_proof else []
        case e.ChecksRejected():
            scene.tone, scene.facts = "red", ["Sent back" + ("." if is_withheld else f": {result.reason}")]
        case e.RedSeen():
            scene.facts = [f"{counted(sum(red.cause != 'guard' for red in result.reds), 'check')} seen red"]
        case e.Built():
            scene.facts = [text for text in (result.why, "No change." * (not result.has_diff)) if text]
            stated = {name: text for name, text in result.fields.items() if text and text != "not stated"}
            scene.claims = stated or {"Last words": result.last_words}
        case e.Gated():
            scene.title += f": {scene.tone}"
            scene.facts = list(result.feedback)
            scene.findings = () if is_withheld else tuple(f for f in result.evaluation.findings if not f.blocks)
        case e.Arbitrated():
            side = "Sides with the builder" if result.check_is_wrong else "Lets the check stand"
            scene.facts = [side + ("." if is_withheld else f": {result.reason}")]
        case e.Reviewed():
            scene.findings = () if is_withheld else result.findings
            verdict = counted(len(result.findings), "finding") if result.readable else "No readable review."
            scene.facts = [verdict, *(result.feedback if is_withheld else ())]
        case _:
            _tell_ending(scene, result)


def _tell_ending(scene: Scene, result: e.TaskFact) -> None:
    match result:
        case e.AgentUnavailable():
            scene.facts = [result.message]
        case e.BranchMoved():
            scene.facts = ["The branch had moved on."]
        case e.Rebased():
            scene.facts = [f"Onto {result.base[:7]}", *(f"Conflict in {path}" for path in result.conflicts)]
        case e.LandRefused():
            scene.tone, scene.facts = "red", [result.reason]
        case e.Landed():
            scene.title, scene.tone = f"Landed as {result.commit[:7]}", "green"
        case e.Parked():
            scene.title, scene.tone, scene.facts = result.state.capitalize(), "parked", [result.reason]
        case e.Delivered(delivery=delivery) if delivery.push:
            scene.title, scene.facts = f"Push: {delivery.push.state}", [delivery.push.detail, *delivery.warnings]


def _diff(git: Onlooker, old: str, new: str) -> dict[str, list[str]]:
    options = ("-p", "-M", "--no-ext-diff", "--no-textconv", "--no-prefix")
    patch = git.maybe("-c", "core.quotePath=false", "diff-tree", *options, old, new, "--") or ""
    files, room = {}, _DIFF_LINES
    for text in re.split(r"(?m)^diff --git ", patch)[1:]:
        head, at, hunks = text.removesuffix("\n").partition("\n@@")
        first, *details = head.split("\n")
        renamed = re.search(r"\nrename from (.*)\nrename to (.*)", head)
        lines = (at + hunks).split("\n")[1:] or [line for line in details if not line.startswith("index ")]
        rest = [f"… {counted(len(lines) - room, 'more line')}"] if len(lines) > room else []
        name = f"{renamed[1]} → {renamed[2]}" if renamed else first[: len(first) // 2]
        files[name] = [line[:_DIFF_WIDTH] for line in lines[:room]] + rest
        room = max(room - len(lines), 20)
    return files
