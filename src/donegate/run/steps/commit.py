"""The one commit of a task: the work with its checks, through the repository's hooks, in the repository's style."""

from donegate.core.attempt import Attempt
from donegate.core.events import Committed
from donegate.core.state import Progress
from donegate.core.step import Step
from donegate.core.verdict import Finding
from donegate.gate.change import Change
from donegate.gate.hidden.evidence import evidence_files
from donegate.gate.hidden.merging import overlay
from donegate.gate.observer import Observer, SetupFailed
from donegate.gate.secrets.scanner import masked
from donegate.git.history import users_commit, with_trailers
from donegate.languages.setup_errors import what_failed
from donegate.run.steps.commit_message import commit_message, with_sign_off
from donegate.run.steps.commit_rules import require_no_sign_off
from donegate.run.steps.context import StepContext
from donegate.run.steps.secrets import judge_secrets, without_secrets
from donegate.workspace.hooks import Hooked, Hooks


def commit_accepted(context: StepContext, step: Step) -> Committed:
    key, a = step.key, step.progress.attempt
    files = without_secrets(context, a.base, without_evidence(context, a, with_checks(context, a)))
    with context.observer(step, a.base, files) as observer:
        try:
            candidate, refusal = make_candidate(context, step.progress, observer, files)
        except SetupFailed as failure:
            return Committed(key, files, f"its set-up fails: {what_failed(failure.result.output, 2)}")
    return Committed(key, candidate, refusal.issue if refusal else None)


def with_checks(context: StepContext, a: Attempt) -> str:
    work = a.work or a.base
    return overlay(context.store, a.base, a.hidden.commit, work, a.base) if a.hidden else work


def without_evidence(context: StepContext, a: Attempt, files: str) -> str:
    """Without the files of the checks that are evidence only."""
    apart = evidence_files(Change(context.store, a.base, a.work or a.base), a.checks, a.hidden)
    return context.store.edit(files, dict.fromkeys(apart))


def make_candidate(
    context: StepContext, progress: Progress, observer: Observer, files: str, onto: str | None = None
) -> tuple[str, Finding | None]:
    """The commit, by default on the task's base, and what a hook said if it refused it."""
    base, task = onto or progress.attempt.base, progress.task
    message, refusal = _completed(context, progress, commit_message(context, progress)), None
    if Hooks.installed(context.store):
        observer.load(files)
        observer.forget()
        observer.workspace.checkout(files, head=base)
        hooked = observer.workspace.commit_through_hooks(message, observer.timeout)
        original = context.store.tree(base).entries
        files = context.store.edit(hooked.commit, {path: original.get(path) for path in context.protected})
        message, refusal = _completed(context, progress, hooked.message), _refusal(context, observer, hooked)
        if (secrets := judge_secrets(context, base, files)).verdict == "FAIL":
            refusal = _of_files(f"After the hooks, {secrets.findings[0].location}: {secrets.findings[0].issue}")
            files = without_secrets(context, base, files)
    candidate = users_commit(context.store, files, base, message)
    context.store.keep(f"{task.key}/{progress.results}/candidate", candidate)
    return candidate, refusal


def _completed(context: StepContext, progress: Progress, message: str) -> str:
    task = progress.task
    return with_sign_off(context, with_trailers(masked(message), task.item.id, task.lands_as))


def _refusal(context: StepContext, observer: Observer, hooked: Hooked) -> Finding | None:
    if hooked.refusal is None:
        return None
    if not hooked.faults_message:
        return _of_files(hooked.refusal)
    if context.new_names is not None:  # A change that exists has its own messages, and this commit goes nowhere.
        return None
    require_no_sign_off(context, observer, hooked.message)
    subject = hooked.message.partition("\n")[0]
    remedy = f"Its subject was `{subject}`. Give another message under COMMIT."
    return Finding("message-refused", "critical", "", hooked.refusal, remedy)


def _of_files(refusal: str) -> Finding:
    return Finding("hook-refused", "critical", "", refusal, "Fix what the hook reports.")
