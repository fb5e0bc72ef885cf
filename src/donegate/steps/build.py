"""The builder, in a fresh context and a workspace that has never held a hidden check."""

from donegate.agents.protocol import Reply
from donegate.core.decide import Step
from donegate.core.events import Built
from donegate.core.state import Attempt
from donegate.judging.reports.builder import read_builder_report, without_echo
from donegate.judging.reports.check import Assigned, check_report
from donegate.steps.site import Site
from donegate.text import clipped, plain


def build(site: Site, step: Step) -> Built:
    key, a, store = step.progress.task.key, step.progress.attempt, site.store
    # If this very step was cut off, what the builder had done by then is kept under this name.
    name = f"{key}/{step.progress.results}/work"
    site.workspaces.salvage()
    start = store.kept(name) or a.work or a.base
    prompt = site.prompt(
        "builder",
        step,
        commands=site.commands(a.base),
        protected=site.protected,
        started=bool(store.changed(a.base, start)),
        repeated=len(a.rounds) > 1 and a.rounds[-1].feedback == a.rounds[-2].feedback != (),
    )
    with site.workspaces.lease("build") as workspace:
        site.furnish(workspace, step, start)
        workspace.claim(name)
        reply, call = site.ask("builder", step, workspace, prompt)
        original = store.tree(a.base).entries
        work = store.edit(workspace.snapshot(), {path: original.get(path) for path in site.protected}, a.base)
        store.keep(name, work)
        workspace.claim(None)

    report = read_builder_report(reply.text, prompt)
    said = plain(without_echo(reply.text, prompt)).strip()
    skipped, missing = _open_intents(a, said) if report else ((), ())
    return Built(
        key,
        work,
        has_diff=bool(store.changed(a.base, work)),
        status=report.status if report else None,
        fields={name: clipped(plain(text), 8000) for name, text in report.fields.items()} if report else {},
        last_words=_last_words(reply, said),
        skipped=skipped,
        missing=missing,
        calls=(call,),
    )


def _open_intents(a: Attempt, said: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The intents that the checklist marks as not done, and those it leaves out. No checklist says nothing."""
    checked = check_report(said, [Assigned(intent.id, intent.text) for intent in a.checks.intents] if a.checks else [])
    if checked.reason == "CHECKLIST_NOT_FOUND":
        return (), ()
    skipped = tuple(match.task for match in checked.matches if match.state == "skipped")
    # After a send-back or a failed round, a builder rightly lists only what it was asked about.
    done_before = any(built.status == "ready" for built in a.builds)
    missing = tuple(
        m.task for m in checked.matches if m.state == "unticked" or (m.state == "missing" and not done_before)
    )
    return skipped, missing


def _last_words(reply: Reply, said: str) -> str:
    words = said if len(said) <= 600 else "…" + said[-600:]
    if reply.failure:
        return f"{words} ({reply.failure.message})" if words else reply.failure.message
    return words or "the builder made no change, and said nothing"
