"""The builder, in a workspace that has never held a hidden check."""

import hashlib
from collections.abc import Sequence

from msgspec.structs import replace

from donegate.agents.protocol import Reply
from donegate.core.claims import open_question, stated
from donegate.core.decide import HANDOFFS
from donegate.core.events import Built, Gated
from donegate.core.step import Step
from donegate.core.wording import note_text, takeover_text
from donegate.gate.change import Change
from donegate.gate.drift import drift
from donegate.git import aside
from donegate.git.commit_style import examples_of
from donegate.git.history import recent_subjects
from donegate.prompts import render
from donegate.replies.builder import as_checklist, read_builder_report, read_done_report, unclear_status, without_echo
from donegate.replies.check import check_report
from donegate.replies.matching import Assigned
from donegate.run.steps import omit
from donegate.run.steps.commit_message import builders_message
from donegate.run.steps.context import StepContext
from donegate.run.steps.turns import TURNS
from donegate.system.text import clipped, plain
from donegate.workspace.workspace import FilesRefused

# What a fresh builder is told of the reports before it, each under its label.
_PASSED_ON = {
    "SUMMARY": "What it built",
    "PLAN": "Its plan",
    "NOT-TRIED": "What it could not try",
    "DEFERRED": "What it put off",
    "ASSUMPTION-AUDIT": "What it assumed",
}


def build(context: StepContext, step: Step) -> Built:
    key, a, store = step.key, step.progress.attempt, context.store
    name = step.work_name  # If this very step was cut off, what the builder had done by then is kept there.
    why = _why_it_takes_over(step)
    context.workspaces.salvage()
    start = store.kept(name) or a.work or a.base
    started = bool(store.changed(a.base, start))
    offered = _lacking(context, step, start, _set_aside_so_far(context, step))
    prompt, follow_up = _prompts(context, step, offered, started=started)
    with context.agents_workspace("build") as workspace:
        context.check_out(workspace, step, start)
        workspace.offer(offered)
        omit.bring_back(context, step, workspace)
        workspace.claim(name)
        reply, _ = context.ask("builder", step, workspace, prompt, follow_up)
        try:
            written, set_aside, ignored = workspace.all_work()
        except FilesRefused as refusal:
            workspace.claim(None)
            as_before = Built(key, start, started, "blocked", {"BLOCKED-ON": f"technical: {refusal}"})
            return replace(as_before, omitted=a.omitted, unadded=a.unadded, tier=step.tier, why=why, rival=step.rival)
        original = store.tree(a.base).entries
        work = store.edit(written, {path: original.get(path) for path in context.protected}, a.base)
        store.keep(name, work)
        aside.keep(store, name, set_aside)
        work, omitted, unadded = omit.after_build(context, step, workspace, work, ignored)

    said = plain(without_echo(reply.text, prompt)).strip()
    report = read_builder_report(reply.text, prompt)
    has_diff = bool(store.changed(a.base, work))
    built = Built(
        key,
        work,
        has_diff,
        status=None,
        fields={},
        last_words=_with_earlier_words(step, _last_words(reply, said, has_diff=has_diff)),
        omitted=omitted,
        unadded=unadded,
        aside=_lacking(context, step, work, set_aside),
        drift=drift(store, a.base, work) if has_diff and not step.rival else (),
        tier=step.tier,
        why=why,
        session=reply.session,
        rival=step.rival,
        was_asked=step.asks_report,
        patch=_patch_digest(Change(store, a.base, work)),
        size=_size(Change(store, a.base, work)) if step.rival else 0,
    )
    if reply.failure and reply.failure.kind == "runaway":
        note = f"It was stopped half-way, and `git diff` shows how far it got. Its last words: {built.last_words}"
        return replace(built, status="handoff", fields={"HANDOFF": note})
    skipped, missing = _open_intents(step, said)
    if report is None and has_diff and not reply.failure:
        report = read_done_report(reply.text, prompt)
    if report:
        fields = {name: clipped(plain(text), 8000) for name, text in report.fields.items()}
        if report.status == "ready":
            built = replace(built, unclear_status=clipped(unclear_status(reply.text, prompt), 600))
        return replace(built, status=report.status, fields=fields, skipped=skipped, missing=missing)
    if has_diff and (question := open_question(built)):
        # The work may land all the same, and then the end report lists the question among the follow-ups.
        return replace(built, fields={"DEFERRED": f"{stated(a.builds, 'DEFERRED')}\nIt asks: {question}".strip()})
    return built


def _why_it_takes_over(step: Step) -> str:
    if step.rival == 2:
        return step.progress.attempt.rivals[0].built.why
    return takeover_text(step.takeover) if step.takeover else ""


def _set_aside_so_far(context: StepContext, step: Step) -> list[str]:
    """By the builder before, or by this very step if it was cut off. Another machine's store is out of reach."""
    builds = step.progress.attempt.builds
    earlier = builds[-1].aside if builds and step.rival != 2 else ()
    return list(
        dict.fromkeys([*filter(context.store.git.commit_id, earlier), *aside.kept(context.store, step.work_name)])
    )


def _lacking(context: StepContext, step: Step, work: str, set_aside: Sequence[str]) -> tuple[str, ...]:
    """Those that change a file which `work` leaves alone. The others it has taken in, or superseded."""
    touched = {*context.store.changed(step.progress.attempt.base, work), *context.protected}
    return tuple(commit for commit in set_aside if not touched.issuperset(aside.paths_of(context.store, commit)))


def _plan_notes(context: StepContext) -> tuple[str, ...]:
    """A deep plan's checks are no secret."""
    if context.deep_plan is None:
        return ()
    checks = context.deep_plan.read().checks
    if not checks:
        return ()
    return (render("layers", checks=checks).strip(),)


def _prompts(context: StepContext, step: Step, offered: Sequence[str], *, started: bool) -> tuple[str, str]:
    """For a fresh context, and for the builder's own conversation if it goes on with that."""
    a = step.progress.attempt
    first = a.rivals[0].built if step.rival == 2 else None
    unadded = a.unadded if step.rival != 2 else ()
    ignored = a.omitted.paths("ignored") if a.omitted and step.rival != 2 else []
    values = {
        "notes": (*map(note_text, step.notes), *_plan_notes(context)),
        "commands": context.commands_by_outcome(a.base),
        "services": context.config.services,
        "has_clashed": TURNS.has_seen_clash,
        "protected": context.protected,
        "started": started,
        "so_far": {label: stated(a.builds, name) for name, label in _PASSED_ON.items()} if step.rival != 2 else {},
        "message": builders_message(a.builds) if step.rival != 2 else "",
        "subjects": examples_of(recent_subjects(context.target.git, a.base)),
        "commit_style": context.rules.commit_style.value,
        "checks_land": step.checks_land,
        "repeated": len(a.rounds) > 1 and _failure(a.rounds[-1]) == _failure(a.rounds[-2]) != (),
        "asks_report": step.asks_report,
        "asks_message": step.asks_report and a.needs_other_message,
        "last_words": (a.builds[-1].unclear_status or a.builds[-1].last_words) if step.asks_report else "",
        "unadded": unadded,
        "ignored": [path for path in ignored if path not in unadded],
        "aside": {aside.branch_of(commit): aside.paths_of(context.store, commit) for commit in offered},
        "tier": step.tier,
        "last_builder": sum(b.status == "handoff" and b.tier == step.tier for b in a.builds) >= HANDOFFS,
        "tool_calls": context.config.run.max_tool_calls,
        "rival": step.rival,
        "taken": (first.fields.get("PLAN") or first.fields.get("SUMMARY") or "") if first else "",
        "language": context.rules.note_language.value,
    }
    return context.prompt("builder", step, **values), context.prompt(
        "builder-again", step, **values
    ) if step.session else ""


def _failure(gated: Gated) -> tuple[str, ...]:
    """What failed, whatever the values were."""
    return tuple(note.partition("\n")[0] for note in gated.feedback)


def _patch_digest(change: Change) -> str:
    """It leaves out where in a file the lines stand, which a rebase alters."""
    parts = []
    for path in change.paths:
        mode, blob = change.new.entries.get(path) or ("", "")
        lines = (change.removed_text(path), change.added_text(path))
        parts.append((path, mode, lines if any(lines) else blob))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def _size(change: Change) -> int:
    return sum(len(old) + len(new) for path in change.paths for old, new in change.hunks(path)) or len(change.paths)


def _open_intents(step: Step, said: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The intents that the checklist marks as not done, and those that it leaves out.

    Where there are no intents, the task is the one item. No checklist says nothing.
    """
    a, item = step.progress.attempt, step.progress.task.item
    intents = [Assigned(intent.id, intent.text) for intent in a.checks.to_build] if a.checks else []
    assigned = intents or [Assigned(item.id, item.title)]
    checked = check_report(said, assigned)
    if checked.reason == "CHECKLIST_NOT_FOUND":
        # Boxes under no header may be about anything, so one is open only if it names its intent.
        matches = check_report(as_checklist(said), assigned).matches
        left = tuple(match.task for match in matches if match.by == "id" and match.state != "done")
        return (), left
    skipped = tuple(match.task for match in checked.matches if match.state == "skipped")
    # After a send-back or a failed round, a builder rightly lists only what it was asked about.
    may_omit = not intents or any(built.status == "ready" for built in a.builds)
    missing = tuple(m.task for m in checked.matches if m.state == "unticked" or (m.state == "missing" and not may_omit))
    return skipped, missing


def _with_earlier_words(step: Step, words: str) -> str:
    """What it said before it was asked for its report may be what the user has to read."""
    earlier = step.progress.attempt.builds[-1].last_words if step.asks_report else words
    return words if earlier == words else f"{earlier} Asked for its report: {words}"


def _last_words(reply: Reply, said: str, *, has_diff: bool) -> str:
    words = said if len(said) <= 600 else "…" + said[-600:]
    if reply.failure:
        return f"{words} ({reply.failure.message})" if words else reply.failure.message
    return words or ("the builder said nothing" if has_diff else "the builder made no change, and said nothing")
