"""All that follows a landing, in order. Each part is safe to repeat, and none can undo the landing or stop the run."""

import contextlib
from collections.abc import Iterator

from donegate.core.delivery import Delivery, Push, ServiceWarning, WrapUp
from donegate.core.events import Delivered
from donegate.core.push_verdict import push_verdict
from donegate.core.state import Progress, State
from donegate.core.step import Step
from donegate.errors import ServiceError
from donegate.git.history import landed_keys
from donegate.run.delivery.deploy import deploy
from donegate.run.delivery.issues import close_if_delivered
from donegate.run.delivery.notes import write_note
from donegate.run.delivery.pull_request import open_pull_request
from donegate.run.delivery.push import Consent, push
from donegate.run.delivery.repository import Repository
from donegate.run.delivery.tracker import Tracker
from donegate.run.pulls.merged import how_to_catch_up
from donegate.run.steps.context import StepContext

_RUN_BRANCH = "donegate/run-"


def deliver(context: StepContext, step: Step) -> Delivered:
    if not context.in_repository:
        return Delivered(step.key, Delivery())
    repository, progress = repository_of(context), step.progress
    warnings: list[ServiceWarning] = []
    if progress.pull:
        pushed = None  # That is a step of its own, and the ticket follows it.
    elif not repository.needs_own_branch:
        pushed = push(repository, repository.branch)
    elif push_verdict(repository.rules, _RUN_BRANCH).action == "never":
        pushed = push(repository, _RUN_BRANCH)  # It only says why not.
    else:
        pushed = Push("waiting", "it goes with the run's pull request")
    note = None
    with _warning(warnings, f"{progress.task.item.id} has no change note"):
        note = write_note(repository, progress)
    ticket = move_ticket(repository, progress, pushed, warnings) if pushed else ""
    return Delivered(step.key, Delivery(push=pushed, note=str(note or ""), ticket=ticket, warnings=tuple(warnings)))


def wrap_up(context: StepContext, state: State, consent: Consent = "ask") -> WrapUp:
    """At the end of a run: for the tasks that landed since the last wrap-up, and those that it left."""
    repository = repository_of(context)
    owed = dict.fromkeys([*(state.wrap_ups[-1].left if state.wrap_ups else ()), *state.awaiting_wrap_up])
    commits = landed_keys(repository.target.git, repository.target.ref) if owed else {}
    # Without a delivery, a task was only found on the branch: someone else's run landed it.
    landed = [state.tasks[key] for key in owed if key in commits and state.tasks[key].delivery]
    keys, elsewhere = tuple(p.task.key for p in landed), tuple(key for key in owed if key not in commits)
    if not landed:
        return WrapUp(left=elsewhere)

    if advice := how_to_catch_up(context, state):
        return WrapUp(repository=str(repository.root), keys=keys, left=elsewhere + keys, push=Push("failed", advice))

    warnings: list[ServiceWarning] = []
    branch = _RUN_BRANCH + commits[keys[0]][:7] if repository.needs_own_branch else repository.branch
    pushed, address = push(repository, branch, consent), ""
    wants_request = repository.config.deliver.pull_request and pushed.state == "pushed"
    if wants_request and branch:
        with _warning(warnings, "No pull request was opened"):
            address = open_pull_request(repository, branch, landed, commits)
    if pushed.state == "pushed" and not wants_request:
        with _warning(warnings, "The issues were not closed"):
            close_if_delivered(repository.target, landed)
    waited = [p for p in landed if p.delivery and p.delivery.push and p.delivery.push.holds_back]
    tickets = tuple(filter(None, [move_ticket(repository, progress, pushed, warnings) for progress in waited]))
    is_unfinished = pushed.is_owed or (wants_request and not address)
    return WrapUp(
        repository=str(repository.root),
        keys=keys,
        left=elsewhere + (keys if is_unfinished else ()),
        push=pushed,
        pull_request=address,
        tickets=tickets,
        deploy=deploy(repository, (f"{p.task.key}/{p.outcome and p.outcome.at}" for p in landed), pushed),
        warnings=tuple(warnings),
    )


def repository_of(context: StepContext) -> Repository:
    return Repository(
        context.root, context.state_folder, context.config, context.rules, context.target, context.bookkeeping
    )


def move_ticket(repository: Repository, progress: Progress, pushed: Push, warnings: list[ServiceWarning]) -> str:
    tracker = Tracker(repository.root, repository.config.deliver)
    if pushed.holds_back:
        return ""
    if pushed.state != "pushed" and not tracker.is_configured:
        return ""
    if ticket := tracker.ticket_of(progress.task.item):
        with _warning(warnings, f"{ticket} was not moved to review"):
            tracker.move_to_review(ticket)
            return ticket
    return ""


@contextlib.contextmanager
def _warning(warnings: list[ServiceWarning], consequence: str) -> Iterator[None]:
    try:
        yield
    except (ServiceError, OSError, RuntimeError) as error:
        warnings.append(ServiceWarning(consequence, str(error)))
