"""The check-writer, in a fresh context, and the red run of what it wrote."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from donegate.core.checks import Checks, Hidden
from donegate.core.events import ChecksRejected, ChecksWritten, Declined, RedSeen
from donegate.core.step import Step
from donegate.gate.baseline import observe_base, observe_base_anew
from donegate.gate.change import Change
from donegate.gate.hidden.extraction import extract
from donegate.gate.hidden.intents import to_cover
from donegate.gate.hidden.named_files import abandoned
from donegate.gate.hidden.red import Rejection, red_run
from donegate.gate.hidden.reply import read_checks, read_unfit
from donegate.gate.hidden.users_checks import in_builders_hands, with_users_checks
from donegate.gate.observer import SetupFailed
from donegate.gate.outages import require_own_fault, says_port_taken
from donegate.languages.commands import detect_commands, fix_command, format_command
from donegate.languages.setup_errors import what_failed
from donegate.run.steps.consult import checks_workspace
from donegate.run.steps.context import StepContext
from donegate.run.steps.omit import with_ignored_fixtures
from donegate.run.steps.turns import TURNS
from donegate.workspace.hooks import Hooks
from donegate.workspace.workspace import FilesRefused, Workspace

_NOT_TO_DECLINE = "The user wants this task done, so it cannot be declined. Give its intents and checks."


def write_checks(context: StepContext, step: Step) -> ChecksWritten | ChecksRejected | Declined:
    task, a = step.progress.task, step.progress.attempt
    item = task.item
    loose = (
        in_builders_hands(item, context.store.tree(a.base), context.commands(a.base).values()) if item.checks else []
    )
    if item.checks_cover and not loose and not step.notes:
        own = _with_users_checks(context, step, Checks((), ()), a.base)
        if any(check.before == "fail" for check in own.checks):
            return ChecksWritten(task.key, own, Hidden(a.base, {}))
    written = _ask(context, step, loose)
    if isinstance(written, ChecksWritten) and item.checks:
        return replace(written, checks=_with_users_checks(context, step, written.checks, written.hidden.commit))
    return written


def _with_users_checks(context: StepContext, step: Step, checks: Checks, commit: str) -> Checks:
    item, base = step.progress.task.item, step.progress.attempt.base
    with context.observer(step, base, base) as observer:
        observer.names[commit] = "the base with the hidden checks (may fail)"
        try:
            passes = {command: observer.tests(commit, command).exit_code == 0 for command in item.checks}
        except SetupFailed:  # The red run reports it.
            passes = dict.fromkeys(item.checks, False)
    return with_users_checks(checks, item, context.store.tree(base), passes)


def _ask(context: StepContext, step: Step, loose: list[str]) -> ChecksWritten | ChecksRejected | Declined:
    key, a = step.key, step.progress.attempt
    criteria = to_cover(step.progress.task.item)
    draft = a.draft if a.draft and context.store.git.commit_id(a.draft) else a.base
    may_decline = step.progress.may_be_declined and context.new_names is None
    prompt = context.prompt(
        "check-writer",
        step,
        commands=context.commands_by_outcome(a.base),
        previous=_as_reply(a.checks) if a.checks else "",
        restored=context.store.changed(a.base, draft),
        criteria=criteria,
        loose=loose,
        may_decline=may_decline,
        is_overruled=step.progress.was_declined,
    )
    with checks_workspace(context, step, draft) as workspace:
        reply, call = context.ask("check-writer", step, workspace, prompt)
        if unfit := read_unfit(reply.text):
            if may_decline:
                return Declined(key, *unfit, calls=(call,))
            return ChecksRejected(key, _NOT_TO_DECLINE, calls=(call,))
        # The checks will run in another folder than the one that the writer knows.
        checks = read_checks(reply.text.replace(str(workspace.path), "."), criteria, is_first=not a.writes)
        if isinstance(checks, str):
            return ChecksRejected(key, reply.failure.message if reply.failure else checks, calls=(call,))
        try:
            hidden = _tidied(context, step, workspace, checks, draft)
        except FilesRefused as refusal:
            return ChecksRejected(key, str(refusal), calls=(call,))
    context.store.keep(f"{key}/{step.progress.results}/checks", hidden.commit)
    return ChecksWritten(key, checks, hidden, calls=(call,))


def _as_reply(checks: Checks) -> str:
    """As their writer would have put them, without the fields that say nothing."""
    reply = msgspec.to_builtins(checks)
    reply["checks"] = [
        {name: value for name, value in check.items() if value and name != "layer"} for check in reply["checks"]
    ]
    return json.dumps({name: value for name, value in reply.items() if value}, indent=1, ensure_ascii=False)


def _without_abandoned(context: StepContext, step: Step, files: str, checks: Checks, draft: str) -> str:
    """Take back each restored file that its writer has left as it was, and no longer runs."""
    store, attempt = context.store, step.progress.attempt
    if attempt.checks is None:
        return files
    untouched = set(store.changed(attempt.base, draft)).difference(store.changed(draft, files))
    unused = abandoned(untouched, store.changed(attempt.base, files), store.tree(files), attempt.checks, checks)
    return store.edit(files, {path: store.tree(attempt.base).entries.get(path) for path in unused})


def _tidied(context: StepContext, step: Step, workspace: Workspace, checks: Checks, draft: str) -> Hidden:
    """The files as the linter, formatter and hooks leave them, so that none changes them after they are hashed."""
    base, text, timeout = step.progress.attempt.base, context.task_text(step.progress), context.config.run.check_timeout
    # With no check to run them, tests would land without ever having been seen to pass.
    files = with_ignored_fixtures(context, step, workspace, checks) if checks.checks else base
    files = _without_abandoned(context, step, files, checks, draft)
    written = extract(context.store, base, files, checks, text, context.protected)
    if not written.hashes:
        return written
    untidy = _untidy_on_base(context, step, workspace, written.hashes)
    lines = _tidying(context, base, [path for path in written.hashes if path not in untidy])
    if not lines and not Hooks.installed(context.store):
        return written
    workspace.checkout(written.commit, head=base)
    for line in lines:
        workspace.run(line, timeout=timeout, log=context.log(step, "-format"))
    # A hook that runs the tests refuses these red ones. That is no fault: only its rewrites matter here.
    hooked = workspace.commit_through_hooks("test: add checks", timeout).commit
    tidy = context.store.edit(written.commit, {p: context.store.tree(hooked).entries.get(p) for p in written.hashes})
    return replace(extract(context.store, base, tidy, checks, text, context.protected), discarded=written.discarded)


def _tidying(context: StepContext, base: str, paths: list[str]) -> list[str]:
    """The shell lines by which the linter and the formatter mend those files."""
    if not paths:
        return []
    commands = detect_commands(context.store.tree(base), context.config.verify)
    return list(filter(None, (fix_command(commands, paths), format_command(commands, paths))))


def _untidy_on_base(context: StepContext, step: Step, workspace: Workspace, paths: Iterable[str]) -> list[str]:
    """The old files that those tools would rewrite anyway, which would put unrelated edits into the commit."""
    base = step.progress.attempt.base
    old = [path for path in paths if path in context.store.tree(base).paths]
    lines = _tidying(context, base, old)
    if not lines:
        return []
    workspace.checkout(base)
    for line in lines:
        workspace.run(line, timeout=context.config.run.check_timeout, log=context.log(step, "-format"))
    return workspace.edited(old)


def see_red(context: StepContext, step: Step) -> RedSeen | ChecksRejected:
    return TURNS.undisturbed(
        lambda _: _red_run(context, step), lambda seen: seen.may_be_a_clash, context.on_action
    ).event


class _RedRun(NamedTuple):
    event: RedSeen | ChecksRejected
    may_be_a_clash: bool = False  # Another job's tests may have sent the checks back, or made them red.


def _red_run(context: StepContext, step: Step) -> _RedRun:
    key, a = step.key, step.progress.attempt
    assert a.checks is not None
    assert a.hidden is not None
    if not a.checks.checks:
        return _RedRun(RedSeen(key, ()))
    with context.observer(step, a.base, a.base) as observer:
        baseline = observe_base(observer, a.base)
        try:
            reds = red_run(observer, a.base, baseline, a.checks, a.hidden, context.task_text(step.progress))
        except SetupFailed as failure:
            require_own_fault(observer, Change(context.store, a.base, a.hidden.commit), failure)
            reds = Rejection(f"Your test dependencies do not install:\n{what_failed(failure.result.output)}")
        if isinstance(reds, Rejection):
            if reds.may_be_the_environment:
                observe_base_anew(observer, a.base)
            return _RedRun(ChecksRejected(key, reds.reason, reds.already_green), may_be_a_clash=True)
        outputs = [observer.tests(a.hidden.commit, check.run).output for check in a.checks.checks]
    return _RedRun(RedSeen(key, reds), any(map(says_port_taken, outputs)))
