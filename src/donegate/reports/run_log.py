"""An entry of the run log. The log may be committed, so it holds nothing that a builder may not see."""

import time
from collections.abc import Iterator, Sequence

from donegate.core import events as e
from donegate.core.attempt import Rival
from donegate.core.claims import stated
from donegate.reports import delivery
from donegate.reports.left_out import left_out_text
from donegate.reports.task_view import TaskView
from donegate.reports.wording import cost_text
from donegate.system.text import fenced, one_line, plain

_ASKED_FOR = (
    "SUMMARY",
    "HOW-TO-TEST",
    "NOT-TRIED",
    "TRIM",
    "CHECK-LOGGING",
    "DRIFT",
    "MANUAL-STEPS",
    "DEFERRED",
    "RECORD-CORRECTIONS",
    "MEMORY-FIX",
    "ASSUMPTION-AUDIT",
)


def header(task_file: str) -> str:
    return f"# Run log of {task_file}\n"


def entry_of(view: TaskView) -> str:
    """The same outcome always gives the same text, which is how a repeated step knows that it is there."""
    parts = [
        _heading(view),
        f"<!-- {view.task.key}/{view.finished_steps} -->",
        fenced(plain("\n".join(_facts(view)))),
    ]
    if view.builds and view.state != "dropped":
        parts += ["By the builder's own report:", fenced("\n".join(_claims(view.builds)))]
    return "\n" + "\n\n".join(parts) + "\n"


def _heading(view: TaskView) -> str:
    assert view.outcome is not None
    day = time.strftime("%Y-%m-%d", time.localtime(view.outcome.at))
    title = one_line(view.task.item.title).replace("<", "&lt;")
    heading = f"## {view.id} - {title} - {day}"
    if _lacks_report(view):
        return f"{heading} (reconstructed)"
    return heading


def _lacks_report(view: TaskView) -> bool:
    if view.builds:
        return view.builds[-1].status is None
    return view.landed is not None


def _facts(view: TaskView) -> Iterator[str]:
    yield f"STATE: {view.state}"
    if view.landed:
        yield f"COMMIT: {view.landed.commit}"
        yield f"PROOF: {view.proof_text}"
        for fault in view.failing:
            yield f"FAILING: {fault}"
    elif view.parked:
        yield f"REASON: {view.parked.reason}"
        yield f"BRANCH: {view.parked.branch or 'none, since nothing was built'}"

    disputes = sum(built.status == "check-dispute" for built in view.builds)
    yield f"CHECKS: {view.checks}, gate rounds {view.rounds}, disputes {disputes}, first pass {_first_pass(view)}"
    yield from builder_facts(view)
    for number, notes in enumerate(view.feedback, 1):
        if notes:
            yield f"ROUND {number}: {one_line(notes[0], 300)}"
    if view.state == "done":
        for finding in view.findings:
            yield f"NOTE: {finding.kind} {finding.location} {one_line(finding.issue.splitlines()[0])}"
    yield f"COST: {cost_text(view.calls)}"


def _first_pass(view: TaskView) -> str:
    """A green first round is not enough, since the reviewer may have sent the work back."""
    if view.first_pass_of_attempt is None:
        return "-"
    return "yes" if view.first_pass_of_attempt and view.rounds == 1 else "no"


def builder_facts(view: TaskView) -> Iterator[str]:
    """Yield the lines on who built the task and why, and on what followed the landing."""
    first = view.first_tier
    if first.reason and first.tier == view.tier:
        yield f"TIER: {view.tier}; {first.reason}"
    elif first.reason:
        yield f"TIER: {view.tier}, at first {first.tier}; {first.reason}"

    builders = dict.fromkeys(f"{call.agent} ({call.model or 'default model'})" for call in view.builder_calls)
    if builders:
        yield f"BUILDER: {', '.join(builders)}"
    for why in view.takeovers:
        yield f"NEW BUILDER: {one_line(why, 300)}"
    for number, rival in enumerate(view.rivals, 1):
        yield f"FORK {number}: {_rival_text(rival, is_picked=number == view.picked_rival)}"

    if view.omitted:
        yield f"LEFT OUT: {left_out_text(view.omitted)}"
    elif dropped := dict.fromkeys(path for built in view.builds for path in built.left_out):
        yield f"LEFT OUT: {one_line(', '.join(dropped), 400)} (scratch files)"
    if view.delivery:
        yield from delivery.facts(view.delivery)


def _rival_text(rival: Rival, *, is_picked: bool) -> str:
    built = rival.built
    parts = [call.agent for call in built.calls[-1:]]
    if rival.gated:
        parts.append("green" if rival.green else "red")
    else:
        parts.append(built.status or "nothing built")
    parts.append(f"{built.size} lines")
    if is_picked:
        parts.append(f"picked; forked since {one_line(built.why)}")
    return ", ".join(parts)


def _claims(builds: Sequence[e.Built]) -> Iterator[str]:
    last = builds[-1]
    yield f"STATUS: {last.status or 'no readable report'}"
    for name in dict.fromkeys([*_ASKED_FOR, *last.fields]):
        text = stated(builds, name) or last.fields.get(name) or "not stated"
        yield f"{name}: " + text.replace("\n", "\n  ")
    if last.status is None:
        yield f"LAST-WORDS: {one_line(last.last_words, 700)}"
