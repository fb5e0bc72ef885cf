"""The pushes of pull requests that wait for the user's word, or that have failed."""

from donegate.core.stacks import beneath, has_its_place, parents, pull_of
from donegate.core.state import Progress, State
from donegate.core.step import Step
from donegate.errors import ServiceError
from donegate.run.delivery.push import Consent
from donegate.run.locked_project import LockedProject
from donegate.run.pulls.publish import publish
from donegate.run.steps.faults import unanswered


def publish_waiting(part: LockedProject, consent: Consent) -> list[str]:
    """Return the keys of the tasks that were tried. One that is stacked has its turn after the one beneath it."""
    journal, tried = part.journal, []
    for key in journal.state.pulls if part.context.pull_target else ():
        state, progress = journal.state, journal.state.tasks[key]
        if not _waits(state, progress) or (consent != "given" and _has_failed(progress)):
            continue
        step = Step("publish", progress, members=tuple(parents(beneath(state, progress))))
        try:
            journal.record(publish(part.context, step, consent))
        except ServiceError as error:
            journal.record(unanswered(step, error))
        tried.append(key)
    return tried


def _waits(state: State, progress: Progress) -> bool:
    pull = pull_of(progress)
    return pull.state == "open" and not (pull.is_published or pull.mending) and has_its_place(state, progress)


def _has_failed(progress: Progress) -> bool:
    """Then the run that has just tried it has nothing to ask."""
    pull = pull_of(progress)
    return pull.failure is not None or (pull.push is not None and pull.push.state != "waiting")
