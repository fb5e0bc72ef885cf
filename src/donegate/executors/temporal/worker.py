"""Takes steps from Temporal's queues while it has a free slot.

It polls by itself: the SDK's worker sets a slot aside for each poll, so five queues could not share one slot.
"""

import asyncio
import contextlib
import fcntl
import itertools
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice import v1 as api
from temporalio.service import RPCError

from donegate import process
from donegate.config import load_config
from donegate.errors import UserError
from donegate.executors.temporal.job import Job, Lease
from donegate.executors.temporal.messages import BUSY, PROTOCOL, WORKER_ROLES, Member, Ticket, decode
from donegate.executors.temporal.outpost import Machine, Outpost
from donegate.executors.temporal.remote import Unreachable, located
from donegate.executors.temporal.server import Server, connected, queue_of
from donegate.home import home, state_folder
from donegate.text import counted, one_line

_STAGGER = 0.02  # Between the polls of a slot that has come free, so that the first queue with a step gets it.
_REST = 10.0  # After a remote was out of reach. Another worker may do better.


class Worker:
    def __init__(self, server: Server, machine: Machine, state: Path, member: Member) -> None:
        self._server, self._machine, self._state, self._member = server, machine, state, member
        self._held: dict[str, tuple[Lease, threading.Thread]] = {}  # By step. Only the event loop adds to it.
        self._outposts: dict[str, Outpost] = {}
        self._opening = threading.Lock()
        self._rests_until = 0.0

    def run(self) -> None:
        """Until it is interrupted. Then its steps are handed back, a builder's with the work so far."""
        polling = self._server.start(self._poll())
        try:
            polling.result()
        finally:
            self._rests_until = float("inf")
            polling.cancel()
            held = list(self._held.values())
            for lease, _ in held:
                lease.give_up()
            for _, thread in held:
                thread.join()

    @property
    def _has_room(self) -> bool:
        return len(self._held) < self._member.slots and time.monotonic() >= self._rests_until

    async def _poll(self) -> None:
        await asyncio.gather(self._be_present(), *map(self._poll_for, self._member.roles))

    async def _be_present(self) -> None:
        is_cut_off = False
        while True:
            try:
                await self._server.answer_roll_call(self._member)
                is_cut_off = False
            except RPCError as error:
                if not is_cut_off:
                    self._machine.say(f"Temporal does not answer, and is asked until it does: {one_line(str(error))}")
                is_cut_off = True
                await asyncio.sleep(1)

    async def _poll_for(self, role: str) -> None:
        while True:
            while not self._has_room:
                await asyncio.sleep(_STAGGER)
            await asyncio.sleep(_STAGGER * 2 * WORKER_ROLES.index(role))
            try:
                if self._has_room:
                    task = await self._server.poll(TaskQueue(name=queue_of(role)), self._member.name)
                    if task.task_token:
                        await self._take(task, role)
            except RPCError:
                await asyncio.sleep(1)

    async def _take(self, task: api.PollActivityTaskQueueResponse, role: str) -> None:
        lease = Lease(self._server, task, self._member.name)
        try:
            ticket = msgspec.structs.replace(decode(lease.input(), Ticket), role=role)
        except (ValueError, TypeError, msgspec.ValidationError):
            return await lease.fail("its ticket cannot be read")
        name = f"{ticket.project}/{ticket.step}"
        if earlier := self._held.get(name):
            earlier[0].lose()
        # A poll cannot be called off without the risk of losing a step, so one may be answered with no slot left.
        if earlier or not self._has_room:
            return await lease.complete(BUSY)
        thread = threading.Thread(target=self._work, args=(name, lease, ticket), daemon=True)
        self._held[name] = lease, thread
        return thread.start()

    def _work(self, name: str, lease: Lease, ticket: Ticket) -> None:
        machine = self._machine
        own = machine.config.cluster.code if ticket.role == "builder" else machine.config.cluster.checks
        url = located(own, machine.folder) if own else ticket.remote
        try:
            with lease.kept_alive():
                answer = Job(machine, self._outpost(ticket, url, lease), ticket, url, lease).do()
            last_word = lease.complete(answer)
        except KeyboardInterrupt:
            last_word = lease.fail(f"{machine.name} was stopped")
        except Exception as error:
            said = str(error) if isinstance(error, UserError | OSError) else f"a bug ({type(error).__name__})"
            machine.say(said)
            if isinstance(error, Unreachable):
                self._rests_until = max(self._rests_until, time.monotonic() + _REST)
            last_word = lease.fail(f"{machine.name} failed: {said}")
        try:
            with contextlib.suppress(RPCError):  # Its lease runs out, and the next worker finds the result.
                self._server.call(last_word)
        finally:
            del self._held[name]

    def _outpost(self, ticket: Ticket, url: str, lease: Lease) -> Outpost:
        with self._opening, process.abandoned_when(lease.over):
            if ticket.project not in self._outposts:
                self._outposts[ticket.project] = Outpost(self._machine, self._state / ticket.project, ticket, url)
            return self._outposts[ticket.project]


def serve(address: str, folder: Path, slots: int, roles: Sequence[str], say: Callable[[str], None]) -> None:
    roles = tuple(role for role in WORKER_ROLES if role in roles or not roles)
    machine = Machine(folder, load_config(folder), f"{os.getpid()}@{socket.gethostname()}", say)
    with connected(address) as server, _own_folder("builder" if roles == ("builder",) else "worker") as state:
        for name in ("TEMPORAL_API_KEY", "TEMPORAL_TLS_CLIENT_KEY_DATA", "TEMPORAL_TLS_CLIENT_KEY_PATH"):
            os.environ.pop(name, None)  # Agents and checks inherit the rest.
        process.take_over(state_folder(state).name[-10:])
        say(f"Worker {machine.name} has {counted(slots, 'slot')} for: {', '.join(roles)}. Its files are in {state}")
        Worker(server, machine, state, Member(machine.name, PROTOCOL, slots, roles)).run()


@contextlib.contextmanager
def _own_folder(kind: str) -> Iterator[Path]:
    """The first that no other worker holds. One that only builds never gets a folder that has held a check."""
    for number in itertools.count(1):
        folder = home() / "workers" / f"{kind}-{number}"
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with (folder / "lock").open("ab") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield folder
            return
