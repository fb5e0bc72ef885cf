"""The end report: what became of each task, and what needs the user. It is built from the record alone."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec import Struct

from donegate.core import events as e
from donegate.core.schedule import record_of
from donegate.core.state import Progress, State, TaskState
from donegate.core.verdict import Proof
from donegate.judging.gate import ALLOWED
from donegate.reporting.wording import proof_text
from donegate.taskfiles.queue import DEFAULT_FILE
from donegate.text import one_line

_MARKS = {"done": "✓", "held": "!", "blocked": "?", "dropped": "-", "open": "·"}
_NOTHING = re.compile(
    r"(?i)[\W_]*(none( needed| required)?|no(thing| manual steps)?( needed| required)?|n/?a|not stated)?[\W_]*"
)


class Row(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    state: TaskState
    proof: Proof | None = None
    commit: str | None = None
    reason: str | None = None
    rounds: int = 0
    tier: str = "standard"
    branch: str | None = None
    cost: float | None = None
    detail: str = ""
    changed_tests: tuple[str, ...] = ()  # Old tests that were allowed to change or to fail.


@dataclass(frozen=True)
class EndReport:
    tasks: tuple[Row, ...]
    manual_steps: tuple[str, ...]
    you_next: tuple[str, ...]

    def text(self, spent: str = "") -> str:
        counts = Counter(row.state for row in self.tasks)
        needing = counts["held"] + counts["blocked"]
        parts = {f"{counts['done']} done": True, f"{needing} need{'s' * (needing == 1)} you": needing}
        parts |= {f"{counts[state]} {state}": counts[state] for state in ("open", "dropped")}
        lines = [", ".join(part for part, shown in parts.items() if shown) + (f" · {spent}" if spent else ""), ""]
        id_width = max((len(row.id) for row in self.tasks), default=0)
        title_width = min(max((len(row.title) for row in self.tasks), default=0), 36)
        for row in self.tasks:
            commit = f"{row.commit[:7]}  " if row.commit and row.state == "done" else ""
            title = one_line(row.title, title_width).ljust(title_width)
            lines.append(f"{_MARKS[row.state]} {row.id:<{id_width}}  {title}  {commit}{row.detail}".rstrip())
            lines += [f"  {'':<{id_width}}  {change}" for change in row.changed_tests]
        if self.manual_steps:
            lines += ["", "Manual steps, by the builders' own reports", *(f"- {step}" for step in self.manual_steps)]
        if self.you_next:
            lines += ["", "You next", *(f"{number}. {action}" for number, action in enumerate(self.you_next, 1))]
        else:
            lines += ["", "You next", "The manual steps above." if self.manual_steps else "Nothing needs you."]
        return "\n".join(lines)


def end_report(tasks: Sequence[e.Task], state: State, landed: Mapping[str, e.Landed], file: str) -> EndReport:
    records = [record_of(state, task) for task in tasks]
    done = {t.item.id for t, p in zip(tasks, records, strict=True) if _state(t, p, landed) == "done"}
    rows = tuple(_row(task, p, landed, done) for task, p in zip(tasks, records, strict=True))
    manual = (
        step for row, p in zip(rows, records, strict=True) if p and row.state == "done" for step in _manual_steps(p)
    )
    return EndReport(rows, tuple(manual), tuple(_you_next(rows, records, state, file)))


def _state(task: e.Task, progress: Progress | None, landed: Mapping[str, e.Landed]) -> TaskState:
    if task.key in landed or task.item.state == "done":
        return "done"
    is_reopened = progress is not None and progress.ticked and task.item.state == "open"
    if progress and progress.state != "done" and not is_reopened and (progress.outcome or progress.entries):
        return progress.state
    return "blocked" if task.item.state == "blocked" else "open"


def _row(task: e.Task, progress: Progress | None, landed: Mapping[str, e.Landed], done: set[str]) -> Row:
    item, state = task.item, _state(task, progress, landed)
    progress = progress or Progress(task=task)
    a, outcome, found = progress.attempt, progress.outcome, landed.get(task.key)
    proof: Proof | None = None
    commit = reason = branch = None
    if state == "done" and isinstance(outcome, e.Landed):
        proof, commit, detail = a.proof, found.commit if found else outcome.commit, proof_text(a)
    elif found:
        proof, commit, detail = found.proof or "unproven", found.commit, f"{found.proof or 'unproven'}, by its receipt"
    elif state == "done":
        detail = "ticked in the file; not judged"
    elif state == "open":
        waits = [need for need in item.needs if need not in done]
        reason = f"needs {', '.join(waits)}" if waits else "marked [-] in the file" if item.state == "other" else None
        detail = f"open: {reason}" if reason else "open"
    else:
        parked = outcome if isinstance(outcome, e.Parked) else progress.parked if state == "dropped" else None
        reason = "dropped by you" if state == "dropped" else parked.reason if parked else "marked [~] in the file"
        branch = parked.branch if parked else None
        proof, commit = (a.proof, parked.commit) if parked and state == "held" else (None, None)
        detail = "dropped" if state == "dropped" else f"{state}: {one_line(reason, 300)}"
    allowed = [f for f in a.gated.evaluation.findings if f.remediation == ALLOWED] if a.gated and commit else []
    return Row(
        id=item.id,
        title=item.title,
        state=state,
        proof=proof,
        commit=commit,
        reason=reason,
        rounds=len(a.rounds),
        branch=branch,
        cost=e.total_cost(progress.calls),
        detail=detail,
        changed_tests=tuple(f"{finding.kind}, allowed: {finding.test or finding.location}" for finding in allowed),
    )


def _manual_steps(progress: Progress) -> Iterator[str]:
    # A repair round's report rarely repeats the steps of the first.
    stated = (built.fields.get("MANUAL-STEPS", "") for built in reversed(progress.attempt.builds))
    text = next((text for text in stated if not _NOTHING.fullmatch(text)), "")
    for step in filter(str.strip, re.split(r"(?m)^\s*[-*] (?:\[ \] )?", text)):
        yield f"{progress.task.item.id}: {one_line(step, 8000)}"


def _you_next(rows: Sequence[Row], records: Sequence[Progress | None], state: State, file: str) -> Iterator[str]:
    run = "donegate run" + ("" if file == DEFAULT_FILE else f" {shlex.quote(file)}")
    if state.unavailable:
        yield f"{one_line(state.unavailable.message, 400)} Then: {run}"
    for row, progress in zip(rows, records, strict=True):
        task, outcome = shlex.quote(row.id), progress.outcome if progress else None
        if row.state == "held" and isinstance(outcome, e.Parked) and outcome.by_git:
            yield f"Clear what is in the way of {row.id}, then: {run}"
        elif row.state == "held":
            yield f"git show {row.branch}, then: donegate accept {task} (or retry, or drop)"
        elif row.state == "blocked":
            yield f'donegate answer {task} "…" (or retry, or drop)' + (
                f"; its work is on {row.branch}" if row.branch else ""
            )
    recent = [p for p in records if p and p.state == "done" and state.run and p.task.key in state.run.selected]
    yield from _after_landing(recent)
    if not state.unavailable and any(row.state == "open" and not row.reason for row in rows):
        yield run


def _after_landing(landed: Sequence[Progress]) -> Iterator[str]:
    gates = [(p.task.item.id, p.attempt.gated) for p in landed if p.attempt.gated]
    if manifests := dict.fromkeys(path for _, gated in gates for path in gated.manifests):
        yield f"Install the dependencies again in your checkout: {', '.join(manifests)} changed."
    for task_id, gated in gates:
        kinds = {finding.kind: finding.location for finding in gated.evaluation.findings}
        if "regression" in kinds:
            yield f"Update {kinds['regression'] or 'the tests'}: {task_id} outdates it, and it fails now."
        if "lint-failed" in kinds:
            yield f"Fix a lint error in the checks of {task_id}, at {kinds['lint-failed']}."
