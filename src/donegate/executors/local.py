"""Runs each step in this process."""

from collections.abc import Callable
from dataclasses import dataclass

from donegate.core.decide import Step
from donegate.core.events import Event, StepName
from donegate.steps import arbitrate, build, commit, gate, land, prepare, record, review, wait, write_checks
from donegate.steps.site import Site, Unavailable

_STEPS: dict[StepName, Callable[[Site, Step], Event]] = {
    "prepare": prepare.prepare,
    "write-checks": write_checks.write_checks,
    "red-run": write_checks.see_red,
    "build": build.build,
    "gate": gate.gate,
    "arbitrate": arbitrate.arbitrate,
    "review": review.review,
    "commit": commit.commit_accepted,
    "land": land.land,
    "rebase": land.rebase,
    "park": land.park,
    "log": record.log,
    "tick": record.tick,
    "wait": wait.wait,
}


@dataclass(frozen=True)
class LocalExecutor:
    site: Site

    def execute(self, step: Step) -> Event:
        try:
            return _STEPS[step.name](self.site, step)
        except Unavailable as unavailable:
            return unavailable.event
