"""The only loop: decide, journal, dispatch, journal."""

from donegate.core.decide import decide
from donegate.core.events import StepStarted
from donegate.executors import Executor
from donegate.journal.database import Journal
from donegate.reporting.display import Display


def coordinate(journal: Journal, executor: Executor, display: Display) -> None:
    """Work until nothing is left to do. After a crash anywhere in here, `decide` names the same step again."""
    while steps := decide(journal.state):
        for step in steps:
            journal.record(StepStarted(step.progress.task.key, step.name))
            display.started(step)
            event = journal.record(executor.execute(step))
            display.finished(event, journal.state)
