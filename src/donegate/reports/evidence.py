"""What a person needs to judge a parked task: the checks that stand in its way, and its work."""

from collections.abc import Sequence

from msgspec import Struct

from donegate.gate.receipts import CheckRecord, Receipt
from donegate.git.command import Git
from donegate.languages.diagnostics import file_of
from donegate.reports.diff import FileDiff, diff_of
from donegate.reports.task_view import TaskView
from donegate.system.process import known_secrets


class FailingCheck(Struct, frozen=True):
    """An entry of `failing_checks` in the JSON of `show`: add fields, and rename none."""

    intent: str
    text: str  # The intent's.
    run: str
    failure: str  # Empty for a check that the builder disputed before it had run.
    source: dict[str, list[str]]  # By path: the lines of a diff, which are what the check-writer wrote there.


def failing_checks(view: TaskView, receipt: Receipt, store: Git) -> list[FailingCheck]:
    """A builder must never see these."""
    if view.state == "done" or not view.may_show_checks:
        return []
    is_disputed = bool(view.builds) and view.builds[-1].status == "check-dispute"
    written = diff_of(store, view.work.base, view.hidden.commit) if view.hidden else ()
    intents = {intent.id: intent.text for intent in receipt.intents}
    found = []
    for record in receipt.checks:
        check, green = record.check, record.green
        if green is None and not is_disputed:
            continue
        if green is None or not green.passed:
            failure = known_secrets().mask(green.failure) if green else ""
            source = {file.path: file.lines for file in _files_of(record, written)}
            found.append(FailingCheck(check.intent, intents.get(check.intent, ""), check.run, failure, source))
    return found


def _files_of(record: CheckRecord, written: Sequence[FileDiff]) -> Sequence[FileDiff]:
    """All that were written, unless the check is known to be in some of them."""
    named = set()
    if record.red:
        named = {file_of(test) for test in (*record.red.tests, *record.red.unloadable)}
    own = [file for file in written if file.path in named or file.path in record.check.run]
    return own or written


def kept_work(view: TaskView, store: Git, checkout: Git) -> tuple[FileDiff, ...]:
    """The work as it was put on the task's branch, so with no secret in it."""
    kept = view.kept
    if kept is None or kept.commit is None:
        return ()
    if kept.is_found:
        return diff_of(checkout, view.work.base or f"{kept.commit}^", kept.commit)
    return diff_of(store, f"{kept.commit}^", kept.commit)
