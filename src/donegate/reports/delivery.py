"""What became of landed work, in words: for the run log, `show` and the end report."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from donegate.core.delivery import Delivery, Deploy, Push, ServiceWarning, WrapUp
from donegate.core.state import State
from donegate.system.text import counted, one_line

_PUSH_OPENINGS = {"pushed": "pushed", "waiting": "the push waits:", "failed": "the push failed:"}


def facts(delivery: Delivery) -> Iterator[str]:
    if delivery.push and delivery.push.is_owed:  # It may have gone since, with the run's end or `donegate push`.
        yield f"PUSH: not at landing: {delivery.push.detail}"
    elif delivery.push:
        yield f"PUSH: {_push_text(delivery.push)}"
    if delivery.note:
        yield f"CHANGE-NOTE: {Path(delivery.note).name}"
    if delivery.ticket:
        yield f"TICKET: {delivery.ticket} moved to review"
    for warning in delivery.warnings:
        yield f"WARNING: {one_line(str(warning), 300)}"


def summary(state: State, *, named: bool = False, in_full: bool = True) -> Iterator[str]:
    """Yield the lines on the work that the latest wrap-up covered. With `named`, they name the repository."""
    wrap_up = latest(state)
    deliveries = [delivery for key in wrap_up.keys if (delivery := state.tasks[key].delivery)]
    done = " · ".join(_what_was_done(wrap_up, deliveries, in_full=in_full))
    if done and (named or not _is_here(wrap_up)):
        yield f"{Path(wrap_up.repository).name}: {done}"
    elif done:
        yield done

    warnings = list(wrap_up.warnings)
    for delivery in deliveries:
        warnings += delivery.warnings
    yield from _one_for_each_cause(warnings)


def you_next(state: State) -> Iterator[str]:
    wrap_up = latest(state)
    push, deploy = wrap_up.push, wrap_up.deploy
    if push is None:
        return
    where = ""
    if not _is_here(wrap_up):
        where = f"cd {shlex.quote(os.path.relpath(wrap_up.repository))} && "
    command = "donegate push"
    if deploy and deploy.state == "left" and push.is_owed:
        command += f" (the deploy follows it: {one_line(deploy.command, 60)})"
        deploy = None

    if push.state == "waiting":
        yield f"{where}{command}"
    elif push.is_behind:
        yield f"{where}git pull --rebase, run the tests, then: {command}"
    elif push.is_protected:
        setting = "set `pull_request = true` under [deliver] in donegate.toml"
        yield f"To send the work as a pull request, {setting}, then: {where}git switch -c BRANCH && {command}"
    elif push.is_detached:
        yield f"{where}git switch -c BRANCH, then: {command}"
    elif set(wrap_up.keys) & set(wrap_up.left):
        stopped = "push" if push.is_owed else "pull request"
        yield f"Mend what stopped the {stopped}, then: {where}{command}"
    if deploy and deploy.state != "done":
        yield _deploy_text(deploy, f"{where}{one_line(deploy.command)}")


def latest(state: State) -> WrapUp:
    """Return the latest wrap-up that covered any task."""
    return next((wrap_up for wrap_up in reversed(state.wrap_ups) if wrap_up.keys), WrapUp())


def _what_was_done(wrap_up: WrapUp, deliveries: Sequence[Delivery], *, in_full: bool) -> Iterator[str]:
    if wrap_up.push and wrap_up.push.has_remote:
        yield _push_text(wrap_up.push)
    if wrap_up.pull_request:
        yield f"pull request {wrap_up.pull_request}"
    tickets = [delivery.ticket for delivery in deliveries if delivery.ticket] + list(wrap_up.tickets)
    if tickets:
        yield f"{one_line(', '.join(dict.fromkeys(tickets)), 40)} in review"
    if wrap_up.deploy and wrap_up.deploy.state == "done":
        yield f"ran `{one_line(wrap_up.deploy.command, 40)}`: {wrap_up.deploy.detail or 'done'}"
    notes = [Path(delivery.note) for delivery in deliveries if delivery.note]
    if notes and in_full:
        yield f"{counted(len(notes), 'change note')} in {_short(notes[0].parent)}"
    elif notes:
        yield counted(len(notes), "change note")


def _one_for_each_cause(warnings: Sequence[ServiceWarning]) -> Iterator[str]:
    by_cause: dict[str, list[ServiceWarning]] = {}
    for warning in warnings:
        by_cause.setdefault(warning.cause, []).append(warning)
    for first, *others in by_cause.values():
        line = f"Warning: {one_line(str(first), 200)}"
        if others:
            line += f" (and {len(others)} more for this cause)"
        yield line


def _is_here(wrap_up: WrapUp) -> bool:
    return Path.cwd().is_relative_to(wrap_up.repository)


def _push_text(push: Push) -> str:
    return f"{_PUSH_OPENINGS.get(push.state, 'not pushed:')} {push.detail}"


def _deploy_text(deploy: Deploy, command: str) -> str:
    return {
        "failed": f"The deploy failed ({deploy.detail}). Mend that, then: {command}",
        "cut off": f"The deploy was cut off (see {deploy.detail}). If it did not finish: {command}",
        "left": f"Deploy it yourself, since {deploy.detail}: {command}",
        "guessed": f"No `deploy` is set under [rules]. If one is needed, {deploy.detail} suggests: {command}",
    }[deploy.state]


def _short(folder: Path) -> str:
    if folder.is_relative_to(Path.cwd()):
        return str(folder.relative_to(Path.cwd()))
    if folder.is_relative_to(Path.home()):
        return f"~/{folder.relative_to(Path.home())}"
    return str(folder)
