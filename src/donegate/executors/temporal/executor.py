"""Hands each step that needs no checkout of the user's to a worker, and waits for it whatever fails in between."""

import asyncio
import contextlib
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from datetime import timedelta
from functools import partial
from typing import TypeVar

from temporalio.api.enums.v1 import PendingActivityState
from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ActivityError, RetryState
from temporalio.service import RPCError
from temporalio.worker import Worker

from donegate import process
from donegate.core.events import Event
from donegate.core.step import Step
from donegate.errors import UserError
from donegate.executors.local import LocalExecutor
from donegate.executors.temporal.depot import Depot
from donegate.executors.temporal.flight import Flight
from donegate.executors.temporal.messages import PROTOCOL, ROLE_OF, Kind, Member, encode
from donegate.executors.temporal.remote import Unreachable
from donegate.executors.temporal.server import RPC, Server, connected, queue_of
from donegate.executors.temporal.workflow import CarryStep
from donegate.text import counted, one_line

SILENCE = 30.0  # Seconds without a heartbeat, after which a worker's step is taken over.
FIRST_WAIT = 30.0  # For a kind of worker that this run has not seen.
PATIENCE = 600.0  # For a worker, a server or a remote that was there before.
_TIDY_EVERY = 100  # Steps. Each push reads the list of all the remote's refs.
_BETWEEN_STEPS = 0.3  # Seconds in which the coordinator starts the next.
_T = TypeVar("_T")


class TemporalExecutor:
    def __init__(
        self, server: Server, depots: Mapping[str, Depot], say: Callable[[str], None], jobs: int | None
    ) -> None:
        """`depots` are by a task's `repo`. Without `jobs`, the workers' slots decide."""
        self._server, self._depots, self._say, self._jobs = server, depots, say, jobs
        self._local = LocalExecutor({repo: depot.site for repo, depot in depots.items()})
        self._queue = f"donegate-{PROTOCOL}-run-{min(depot.project for depot in depots.values())}"
        self._members: list[Member] = []
        self._served: set[str] = set()  # Roles for which a worker was there when another step had been taken.
        self._met: set[str] = set()  # Only a task's first step here can have been left in flight by an earlier run.
        self._flights: dict[str, Flight] = {}
        self._merging: dict[str, float] = {}  # For each repository, until when its merge queue is at work.
        self._said: dict[str, float] = {}
        self._steps, self._tidying = itertools.count(1), threading.Lock()

    @property
    def jobs(self) -> int | None:
        """A merge queue at work has a slot kept for it. Else each of its steps would wait for some build to end."""
        slots = sum(member.slots for member in self._ours())
        kept = sum(time.monotonic() < until for until in list(self._merging.values()))
        return self._jobs or max(slots - kept, min(slots, 2), 1)

    def execute(self, step: Step, on_action: Callable[[str], None]) -> Event:
        repo, is_merging = step.progress.task.repo, step.name == "land" or step.progress.attempt.merging
        if is_merging:
            self._merging[repo] = math.inf
        try:
            return self._hand_out(step, on_action) if step.name in ROLE_OF else self._local.execute(step, on_action)
        finally:
            if is_merging:
                self._merging[repo] = time.monotonic() + _BETWEEN_STEPS

    def _hand_out(self, step: Step, on_action: Callable[[str], None]) -> Event:
        depot = self._depots[step.progress.task.repo]
        flight = Flight(depot, step, on_action, self._tell)
        self._flights[flight.id] = flight
        kind: Kind | None = None if step.key in self._met else "result"
        self._met.add(step.key)
        while not (kind and (found := self._insist(partial(depot.receive, step, kind)))):
            self._insist(partial(depot.send, step))
            kind = self._insist(partial(self._follow, flight))
        del self._flights[flight.id]
        self._note_served()
        if next(self._steps) % _TIDY_EVERY == 0:
            self.tidy()
        return flight.end(*found)

    def tidy(self) -> None:
        with self._tidying, contextlib.suppress(Unreachable):
            for depot in self._depots.values():
                depot.tidy()

    def _follow(self, flight: Flight) -> Kind:
        """Start the step's workflow, or join the one that is running. The result is the parcel to look for."""
        server = self._server
        try:
            handle = server.call(
                server.client.start_workflow(
                    CarryStep.run,
                    args=[encode(flight.ticket), queue_of(flight.ticket.role), SILENCE],
                    id=flight.id,
                    task_queue=self._queue,
                    id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                    execution_timeout=timedelta(days=8),
                    rpc_timeout=RPC,
                )
            )
        except RPCError as error:
            raise Unreachable(f"Temporal at {server.address} does not answer: {one_line(str(error))}") from None
        answer = server.start(handle.result())
        began = served = due = time.monotonic()
        try:
            while not wait([answer], 0.2).done:
                process.pause(0)
                if time.monotonic() > due + min(1 + (due - began) / 10, 5):
                    self._look(flight)
                    due = time.monotonic()
                    served = due if flight.worker or self._serves(flight.ticket.role) else served
                    self._require_worker(flight, due - served)
            return "setback" if answer.result() == "setback" else "result"
        except (RPCError, WorkflowFailureError) as error:
            cause = error.__cause__
            if isinstance(cause, ActivityError) and cause.retry_state == RetryState.MAXIMUM_ATTEMPTS_REACHED:
                raise UserError(f"No worker gets through {flight.title}. The last one: {cause.cause}") from None
            process.pause(1)
            return "result"  # The server may have lost the workflow, but not the result.
        finally:
            answer.cancel()

    def _look(self, flight: Flight) -> None:
        described = self._server.call(self._server.client.get_workflow_handle(flight.id).describe(rpc_timeout=RPC))
        for activity in described.raw_description.pending_activities:
            if activity.HasField("last_failure"):
                failure = activity.last_failure
                flight.fails(activity.attempt, "" if failure.HasField("timeout_failure_info") else failure.message)
            if activity.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED:
                flight.runs(activity.last_worker_identity, activity.heartbeat_details.SerializeToString())
                return self._note_served()
        return flight.waits()

    def _ours(self) -> list[Member]:
        return [member for member in self._members if member.protocol == PROTOCOL]

    def _serves(self, role: str) -> bool:
        return any(role in member.roles for member in self._ours())

    def _note_served(self) -> None:
        self._served.update(role for member in self._ours() for role in member.roles)

    def _require_worker(self, flight: Flight, waited: float) -> None:
        if waited < 2:
            return
        role, server = flight.ticket.role, self._server
        lack = f"No worker serves the role {role} at {server.address} (namespace {server.client.namespace})."
        fix = f"Start one with `donegate worker --temporal {server.address}`."
        if other := next((member for member in self._members if role in member.roles), None):
            fix = _mismatch(other)
        patience = PATIENCE if role in self._served else FIRST_WAIT
        if waited > patience:
            raise UserError(f"{lack} {fix}")
        self._tell(f"{lack} {fix} Waiting up to {patience:.0f} s.")

    def _insist(self, action: Callable[[], _T]) -> _T:
        deadline = None
        while True:
            try:
                return action()
            except Unreachable as error:
                deadline = deadline or time.monotonic() + PATIENCE
                if time.monotonic() > deadline:
                    raise UserError(f"{error}\nMend that, then run this again.") from None
                self._tell(f"{error}. Trying again for up to {PATIENCE:.0f} s.")
                process.pause(2)

    def _tell(self, line: str) -> None:
        """Many steps meet the same trouble, many times."""
        about = line.partition(": ")[0]
        if time.monotonic() - self._said.get(about, -PATIENCE) >= PATIENCE:
            self._said[about] = time.monotonic()
            self._say(line)

    async def take_roll_call(self) -> None:
        before = set(self._members)
        with contextlib.suppress(RPCError):
            self._members = await self._server.members()
        for member in set(self._members) - before - set(self._ours()):
            self._say(_mismatch(member))
        if (ours := self._ours()) and set(ours) != {member for member in before if member.protocol == PROTOCOL}:
            self._say(f"{counted(len(ours), 'worker')} with {counted(sum(member.slots for member in ours), 'slot')}")

    async def watch_workers(self) -> None:
        while True:
            await asyncio.sleep(1)
            await self.take_roll_call()

    async def host_workflows(self) -> None:
        while True:
            with contextlib.suppress(RuntimeError):  # It gives up on a server that comes back as another.
                await Worker(
                    self._server.client,
                    task_queue=self._queue,
                    workflows=[CarryStep],
                    sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
                ).run()
            await asyncio.sleep(1)

    async def withdraw(self) -> None:
        """What no worker has begun is taken back. What one has begun is paid for, and goes on for the next run."""

        async def goes_on(flight: Flight) -> bool:
            handle = self._server.client.get_workflow_handle(flight.id)
            pending = (await handle.describe(rpc_timeout=RPC)).raw_description.pending_activities
            if any(activity.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED for activity in pending):
                return True
            await handle.terminate(reason="The run has ended.", rpc_timeout=RPC)
            return False

        with contextlib.suppress(TimeoutError):
            all_known = asyncio.gather(*map(goes_on, self._flights.values()), return_exceptions=True)
            if left := (await asyncio.wait_for(all_known, 3)).count(True):
                self._say(f"Workers finish {counted(left, 'step')} for the next run. To end those too, stop them.")


def _mismatch(member: Member) -> str:
    return (
        f"Worker {one_line(member.name)} speaks protocol version {one_line(member.protocol)} and this donegate "
        f"{PROTOCOL}, so it gets no step. Install the same donegate on both."
    )


@contextlib.contextmanager
def temporal_executor(
    address: str, depots: Mapping[str, Depot], say: Callable[[str], None], jobs: int | None = None
) -> Iterator[TemporalExecutor]:
    with connected(address) as server:
        try:
            for depot in depots.values():
                depot.tidy()
        except Unreachable as error:
            raise UserError(f"{error}\nCorrect [cluster] in donegate.toml, or this machine's access.") from None
        executor = TemporalExecutor(server, depots, say, jobs)
        server.call(executor.take_roll_call())
        server.start(executor.watch_workers())
        server.start(executor.host_workflows())
        try:
            yield executor
        finally:
            server.start(executor.withdraw()).result()
        executor.tidy()
