"""The end report: what became of each task, and what needs the user. It is built from the record alone."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from donegate.core import events as e
from donegate.core.claims import manual_steps, stated
from donegate.core.schedule import records_of
from donegate.core.state import Progress, State
from donegate.core.task import Item
from donegate.reporting import delivery
from donegate.reporting.end_text import EndReport
from donegate.reporting.rows import Row, row_of, state_of
from donegate.taskfiles.queue import DEFAULT_FILE
from donegate.taskfiles.step_kinds import kind_of
from donegate.text import one_line

__all__ = ["EndReport", "Row", "end_report", "run_command"]


def end_report(
    tasks: Sequence[e.Task],
    state: State,
    landed: Mapping[str, e.Landed],
    file: str,
    *,
    others: Sequence[State] = (),
    items: Sequence[Item] = (),
    is_plain: Mapping[str, Path] | None = None,
) -> EndReport:
    """`others`: the states of the queue's other repositories. `is_plain`: the git folder of each that is none."""
    states, is_plain = (state, *others), is_plain or {}
    known = replace(state, tasks={key: p for part in states for key, p in part.tasks.items()}) if others else state
    records = records_of(known, tasks)
    done = {t.item.id for t, p in zip(tasks, records, strict=True) if state_of(t, p, landed) == "done"}
    rows = [row_of(task, p, landed, done) for task, p in zip(tasks, records, strict=True)]
    rows = [replace(row, commit=None) if t.repo in is_plain else row for t, row in zip(tasks, rows, strict=True)]
    settled = [(row, p) for row, p in zip(rows, records, strict=True) if p]
    since = max(part.since for part in states)
    fresh = {row.id for row, p in settled if not p.outcome or p.outcome.at >= since}
    built = [p for row, p in settled if row.state == "done"]
    ended = max(
        (part for part in states if part.ended), key=lambda part: part.ended.at if part.ended else 0, default=None
    )
    is_ours = ended is not None and ended.run is not None and ended.run.file in {task.file for task in tasks}
    stop = ended.ended.stop if is_ours and ended and ended.ended else None
    run = run_command(file, state.readings.get(tasks[0].file, (None,))[0] if tasks else None)
    listed = tuple(_with_members(tasks, rows, items))
    fixes = delivery.memory_fixes(built)
    notes = [
        f"Nothing is committed in {folder}: it is no git repository. The gated changes are in its files."
        for folder in is_plain
    ]
    return EndReport(
        tasks=listed,
        manual_steps=(
            *(f"{row.id}: [!] {step}" for row in rows for step in row.urgent_steps),
            *(f"{p.task.item.id}: {step}" for p in built for step in manual_steps(p.attempt.builds)),
            *(
                f"{p.task.item.id}: {c} (the task asks for it)"
                for p in built
                for c in p.task.item.criteria
                if kind_of(c) == "manual"
            ),
        ),
        you_next=(
            *_you_next(rows, records, stop, run, is_plain),
            *_dead_ends(tasks, rows),
            *_after_landing([p for p in built if p.task.item.id in fresh]),
            *(action for part in states for action in delivery.you_next(part)),
        ),
        stopped=stop,
        earlier=tuple(row.id for row in listed if row.state != "open" and (row.unit or row.id) not in fresh),
        notes=(*notes, *(line for part in states for line in delivery.summary(part, named=bool(others)))),
        deferred=_claims(built, "DEFERRED"),
        not_tried=_claims(built, "NOT-TRIED") + _claims(built, "BATTLE-TEST"),
        corrections=_claims(built, "RECORD-CORRECTIONS"),
        memory_fixes=tuple(one_line(f"{fix.file}: {fix.old} → {fix.new}", 2000) for fix in fixes),
    )


def run_command(file: str, form: str | None) -> str:
    flag = {"document": "--plan ", "deep-plan": "--deep-plan "}.get(form or "", "")
    return "donegate run" + ("" if file == DEFAULT_FILE else f" {flag}{shlex.quote(file)}")


def _claims(built: Sequence[Progress], field: str) -> tuple[str, ...]:
    texts = ((p.task.item.id, stated(p.attempt.builds, field)) for p in built)
    return tuple(f"{task}: {one_line(text, 2000)}" for task, text in texts if text)


def _with_members(tasks: Sequence[e.Task], rows: Sequence[Row], items: Sequence[Item]) -> Iterator[Row]:
    """A row for each task of the file, in the file's order. Tasks that ran as one unit share its result."""
    by_id = {row.id: row for row in rows}
    units = {member: row for task, row in zip(tasks, rows, strict=True) for member in task.item.members}
    closing = {member for task in tasks for member in task.item.closing}
    shown = set()
    for item in (item for item in items if item.role == "task"):
        # Once the rest has landed, a closing step is a unit of its own.
        if not (item.id in closing and item.id in by_id) and (row := units.get(item.id)):
            is_own = item.state == "done" and row.state != "done"
            shared = Row(id="", title="", state="done", detail="ticked in the file; not judged") if is_own else row
            if item.id in closing and item.state != "done" and row.state == "done":
                shared = Row(id="", title="", state="open", detail="open until all before it is done")
            yield replace(shared, id=item.id, title=item.title, unit=row.id, repo=row.repo)
        elif row := by_id.get(item.id):
            yield row
        shown.add(row.id if row else "")
    yield from (row for row in rows if row.id not in shown)


def _you_next(
    rows: Sequence[Row],
    records: Sequence[Progress | None],
    stop: e.Stop | None,
    run: str,
    is_plain: Mapping[str, Path],
) -> Iterator[str]:
    is_open = any(row.state == "open" and not row.reason for row in rows)
    for row in (row for row in rows if row.urgent_steps):
        yield f"Do the urgent step of {row.id}, marked [!] above, then: donegate accept {shlex.quote(row.id)}"
    if stop and stop.kind != "urgent" and is_open:
        yield f"The run stopped. {one_line(stop.message, 400)} Then: {run}"
    several = len({row.repo for row in rows}) > 1
    for row, progress in zip(rows, records, strict=True):
        task, outcome = shlex.quote(row.id), progress.outcome if progress else None
        repo = progress.task.repo if progress else ""
        place = f" --git-dir {shlex.quote(str(is_plain[repo]))}" if repo in is_plain else ""
        git = f"git{place or (f' -C {shlex.quote(repo)}' if several else '')}"
        if row.state == "held" and isinstance(outcome, e.Parked) and outcome.by_git:
            # In a plain folder the next run records the user's edits, and merges with them.
            yield (
                f"{run}, to merge {row.id} with your edits"
                if place
                else f"Clear what is in the way of {row.id}, then: {run}"
            )
        elif row.state in ("held", "blocked") and isinstance(outcome, e.Parked) and outcome.by_budget:
            yield f"donegate retry {task}, to go on with more budget (or {'accept, or ' * bool(row.branch)}drop)"
        elif row.state == "held":
            yield f"{git} show {row.branch}, then: donegate accept {task} (or retry, or drop)"
        elif row.state == "blocked" and progress and "manual" in progress.task.item.tags and not row.branch:
            yield f"Do {row.id} yourself, then: donegate accept {task}"
        elif row.state == "blocked" and isinstance(outcome, e.Parked) and outcome.cause and not row.branch:
            yield f"Mend what stopped {row.id}, then: donegate retry {task} (or answer, or drop)"
        elif row.state == "blocked":
            kept = f"; its work: {git} show {row.branch}" if place else f"; its work is on {row.branch}"
            yield f'donegate answer {task} "…" (or retry, or drop)' + (kept if row.branch else "")
    if is_open and (stop is None or stop.kind == "urgent"):
        yield run


def _dead_ends(tasks: Sequence[e.Task], rows: Sequence[Row]) -> Iterator[str]:
    """Open tasks that wait for one that no run will take up."""
    pairs = list(zip(tasks, rows, strict=True))
    closed = {
        row.id: row for t, row in pairs if row.state == "dropped" or (row.state, t.item.state) == ("open", "other")
    }
    waiting: dict[str, list[str]] = {}
    for task, row in pairs:
        for need in task.item.needs if row.state == "open" and row.id not in closed else ():
            waiting.setdefault(need, []).append(row.id)
    for need in (need for need in closed if need in waiting):
        is_dropped, ids = closed[need].state == "dropped", ", ".join(waiting[need])
        why, fix = ("dropped", f"donegate retry {shlex.quote(need)}") if is_dropped else ("not open", "open its box")
        yield f"{ids} cannot start, since {need} is {why}: {fix}, tick it, or take it out of the needs."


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
