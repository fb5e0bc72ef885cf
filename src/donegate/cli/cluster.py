"""What `run --temporal` and `worker` share: the extra that both need, and a run's executor."""

import contextlib
import importlib.util
from collections.abc import Iterator
from typing import TYPE_CHECKING

from donegate.errors import UserError

if TYPE_CHECKING:
    from donegate.executors import Executor
    from donegate.runner import Run
    from donegate.session import Session


def require_temporal() -> None:
    if importlib.util.find_spec("temporalio") is None:
        raise UserError(
            'This needs the extra donegate[temporal]. In a clone of donegate, run: pip install ".[temporal]"'
        )


@contextlib.contextmanager
def workers_at(address: str, run: "Run", jobs: int | None) -> Iterator["Executor"]:
    require_temporal()
    from donegate.executors.temporal.depot import Depot
    from donegate.executors.temporal.executor import temporal_executor

    if run.project.companion:
        raise UserError("A deep plan is one task, whose documents are on this machine. Run it without --temporal.")

    def depot(held: "Session") -> Depot:
        def results(key: str) -> int:
            return progress.results if (progress := held.journal.state.tasks.get(key)) else 0

        own = held.project.config.cluster
        return Depot(held.site, own if own.code or own.checks else run.project.run_config.cluster, results)

    depots = {str(held.project.root): depot(held) for held in run.sessions}
    with temporal_executor(address, depots, run.display.say, jobs or run.project.run_config.run.jobs) as executor:
        yield executor
