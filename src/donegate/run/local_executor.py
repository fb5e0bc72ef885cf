"""Runs each step in this process."""

import dataclasses
from collections.abc import Callable, Mapping

from msgspec.structs import replace

from donegate.core.events import PULL_STEPS, Event, Paid, Picked, StepName
from donegate.core.step import Step
from donegate.errors import ServiceError
from donegate.run.pulls import comments, follow_up, footing, look, publish
from donegate.run.steps import (
    arbitrate,
    batch,
    build,
    commit,
    deliver,
    gate,
    land,
    prepare,
    record,
    review,
    survey,
    write_checks,
)
from donegate.run.steps.context import StepContext, Unavailable
from donegate.run.steps.faults import faulted, unanswered
from donegate.workspace.environments.sharing import SharedFileEdited

_STEPS: dict[StepName, Callable[[StepContext, Step], Event]] = {
    "survey": survey.survey,
    "prepare": prepare.prepare,
    "write-checks": write_checks.write_checks,
    "red-run": write_checks.see_red,
    "build": build.build,
    "gate": gate.gate,
    "pick": lambda _, step: Picked(step.key, step.rival),
    "arbitrate": arbitrate.arbitrate,
    "review": review.review,
    "commit": commit.commit_accepted,
    "batch": batch.batch,
    "land": footing.land_apart,
    "rebase": land.rebase,
    "park": land.park,
    "deliver": deliver.deliver,
    "log": record.log,
    "tick": record.tick,
    "find-base": footing.find_base,
    "publish": publish.publish,
    "look": look.look,
    "rerun": follow_up.rerun,
    "triage": comments.triage,
    "follow-up": follow_up.follow_up,
    "reply": comments.reply,
}


def _take(context: StepContext, step: Step) -> Event:
    try:
        return _STEPS[step.name](context, step)
    except SharedFileEdited:
        return _STEPS[step.name](context, step)


@dataclasses.dataclass(frozen=True)
class LocalExecutor:
    contexts: Mapping[str, StepContext]  # By a task's `repo`.
    jobs: int | None = None

    def execute(self, step: Step, on_action: Callable[[str], None]) -> Event:
        shared = footing.on_footing(self.contexts[step.progress.task.repo], step)
        context = dataclasses.replace(shared, on_action=on_action, calls=[], concerns=[], denials=[])
        try:
            event = _take(context, step)
        except Unavailable as unavailable:
            event = unavailable.event
        except Exception as error:
            if isinstance(error, ServiceError) and step.name in PULL_STEPS:
                event = unanswered(step, error)
            else:
                event = faulted(context, step, error)
        if isinstance(event, Paid):
            concerns, denials = tuple(context.concerns), tuple(context.denials)
            return replace(event, calls=tuple(context.calls), concerns=concerns, denials=denials)
        return event
