"""The executor of `run --temporal`."""

import contextlib
from collections.abc import Iterator

from donegate.errors import require_extra
from donegate.executors import Executor
from donegate.runner import Run
from donegate.session import Session


@contextlib.contextmanager
def workers_at(address: str, run: Run, jobs: int | None) -> Iterator[Executor]:
    require_extra("temporal", "temporalio")
    from donegate.executors.temporal.exchange import Exchange
    from donegate.executors.temporal.executor import temporal_executor

    def exchange(held: Session) -> Exchange:
        def results(key: str) -> int:
            return progress.results if (progress := held.journal.state.tasks.get(key)) else 0

        own = held.project.config.cluster
        return Exchange(held.site, own if own.code or own.checks else run.project.run_config.cluster, results)

    exchanges = {str(held.project.root): exchange(held) for held in run.sessions}
    with temporal_executor(address, exchanges, run.display.say, jobs or run.project.run_config.run.jobs) as executor:
        yield executor
