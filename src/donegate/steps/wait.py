"""Sitting out a usage limit or an outage. No attempt is spent on it."""

import time

from donegate.core.decide import Step
from donegate.core.events import Waited
from donegate.steps.site import Site


def wait(site: Site, step: Step) -> Waited:
    # By the clock and in short naps, since a laptop may sleep meanwhile.
    while (left := step.until - time.time()) > 0:
        time.sleep(min(left, 30))
    return Waited(step.progress.task.key)
