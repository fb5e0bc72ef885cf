"""`donegate push`: the consent for one push, and then whatever waited for that push."""

import click
from msgspec.structs import replace

from donegate.cli.output import json_option, print_json, print_text
from donegate.core.delivery import WrapUp
from donegate.core.events import WrappedUp
from donegate.core.stacks import pull_of
from donegate.core.state import Progress, State
from donegate.git.command import require_checkout
from donegate.journal.database import read_state
from donegate.journal.moved import follow_move
from donegate.reports.delivery import latest, summary, you_next
from donegate.reports.pulls import push_news
from donegate.run.locked_project import locked
from donegate.run.project import Project
from donegate.run.pulls.consent import publish_waiting
from donegate.run.steps.deliver import wrap_up
from donegate.system.home import state_folder
from donegate.taskfiles.queue import Queue


@click.command("push")
@json_option
def command(as_json: bool) -> int:
    """Push the landed work that waits in this repository, once and never forced. Exit 1 if it is not pushed.

    The pull request, the tickets and the deploy that waited for the push follow it. A branch that the rules say is
    never pushed stays where it is.
    """
    root = require_checkout()
    follow_move(root)
    done, lines, actions = WrapUp(), ["No landed work waits for a push on this branch."], []
    if run := read_state(state_folder(root)).run:
        # The journal knows the tasks, so the file may be gone by now.
        with locked(Project(Queue.empty(root / run.file, run.file), root, True, root)) as part:
            if tried := publish_waiting(part, "given"):
                return _show_pulls([part.journal.state.tasks[key] for key in tried], as_json)
            done = wrap_up(part.context, _with_kept_work(part.journal.state), consent="given")
            if done.keys:
                part.journal.record(WrappedUp(done))
                lines, actions = list(summary(part.journal.state)), list(you_next(part.journal.state))
    if done.push and done.push.is_banned:
        actions.insert(0, "If that ban is not meant for donegate, set `never_push = []` under [rules].")
    is_pushed = done.push is not None and done.push.state == "pushed"
    if as_json:
        _print_json(done, _why_not_pushed(done, lines[0]), actions)
    else:
        print_text("\n".join([*lines, *actions]))
    return int(bool(done.keys) and not is_pushed)


def _show_pulls(tried: list[Progress], as_json: bool) -> int:
    lines = {each.task.key: f"{each.task.item.id}: {push_news(pull_of(each))}" for each in tried}
    failures = [lines[each.task.key] for each in tried if not pull_of(each).is_published]
    if as_json:
        _print_json(WrapUp(pull_request=pull_of(tried[-1]).url), "; ".join(failures) or None, [])
    else:
        print_text("\n".join(lines.values()))
    return int(bool(failures))


def _print_json(done: WrapUp, why_not: str | None, actions: list[str]) -> None:
    print_json(
        {
            "pushed": why_not is None,
            "reason": why_not,
            "pull_request": done.pull_request or None,
            "deployed": done.deploy is not None and done.deploy.state == "done",
            "warnings": [str(warning) for warning in done.warnings],
            "you_next": actions,
        }
    )


def _why_not_pushed(done: WrapUp, otherwise: str) -> str | None:
    if done.push is None:
        return otherwise
    if done.push.state == "pushed":
        return None
    return done.push.detail


def _with_kept_work(state: State) -> State:
    """Work that a rule kept back gets another look, since the user may have put it on another branch."""
    last = latest(state)
    is_kept = last.push is not None and last.push.state == "kept"
    return replace(state, awaiting_wrap_up=(*last.keys, *state.awaiting_wrap_up)) if is_kept else state
