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
    from donegate.executors.temporal.exchange import Exchange
    from donegate.executors.temporal.executor import temporal_executor

    def exchange(held: "Session") -> Exchange:
        def results(key: str) -> int:
            return progress.results if (progress := held.journal.state.tasks.get(key)) else 0

        own = held.project.config.cluster
        return Exchange(held.site, own if own.code or own.checks else run.project.run_config.cluster, results)

    exchanges = {str(held.project.root): exchange(held) for held in run.sessions}
    with temporal_executor(address, exchanges, run.display.say, jobs or run.project.run_config.run.jobs) as executor:
        yield executor
