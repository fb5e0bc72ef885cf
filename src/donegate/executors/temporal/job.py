"""One step on a worker: its order is fetched, its lease is kept alive, and its outcome is pushed."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from temporalio.api.common.v1 import Payloads
from temporalio.api.failure.v1 import ApplicationFailureInfo, Failure
from temporalio.api.workflowservice import v1 as api
from temporalio.converter import PayloadConverter
from temporalio.service import RPCError, RPCStatusCode

from donegate import process
from donegate.core.events import AgentUnavailable
from donegate.core.step import Step
from donegate.errors import UserError
from donegate.executors.temporal.messages import Kind, Order, Outcome, Ticket, commits_of
from donegate.executors.temporal.outpost import Machine, Outpost
from donegate.executors.temporal.remote import Remote, Unreachable, pack, unpack, without_password
from donegate.executors.temporal.server import RPC, Server
from donegate.repo.objects import parents_of
from donegate.text import one_line

_NEWS_BYTES = 64 * 1024
_DELIVERIES = 120  # Tries, five seconds apart, at pushing an outcome.


class Lease:
    """A worker's hold on a step, which Temporal gives to another once the heartbeats stop."""

    def __init__(self, server: Server, task: api.PollActivityTaskQueueResponse, worker: str) -> None:
        self.over = threading.Event()
        self.is_lost = False
        self.news = ""
        self.seconds = task.heartbeat_timeout.ToMilliseconds() / 1000
        self._server, self._task, self._service = server, task, server.client.workflow_service
        self._ours: dict[str, Any] = {
            "task_token": task.task_token,
            "namespace": server.client.namespace,
            "identity": worker,
        }

    def input(self) -> str:
        (text,) = PayloadConverter.default.from_payloads(self._task.input.payloads)
        return str(text)

    def give_up(self) -> None:
        self.over.set()

    def lose(self) -> None:
        self.is_lost = True
        self.over.set()

    @contextlib.contextmanager
    def kept_alive(self) -> Iterator[None]:
        async def beat_on() -> None:
            while not self.is_lost:
                await asyncio.sleep(self.seconds / 6)
                await self._beat()

        beating = self._server.start(beat_on())
        try:
            yield
        finally:
            beating.cancel()

    def still_holds(self) -> bool:
        """In doubt it does: the server may be down."""
        self._server.call(self._beat())
        return not self.is_lost

    async def _beat(self) -> None:
        request = api.RecordActivityTaskHeartbeatRequest(
            **self._ours, details=(self.news and _payloads(self.news)) or None
        )
        try:
            if (await self._service.record_activity_task_heartbeat(request, timeout=RPC)).cancel_requested:
                self.lose()
        except RPCError as error:
            if error.status == RPCStatusCode.NOT_FOUND:
                self.lose()

    async def complete(self, answer: str) -> None:
        request = api.RespondActivityTaskCompletedRequest(**self._ours, result=_payloads(answer))
        await self._service.respond_activity_task_completed(request, retry=True, timeout=RPC)

    async def fail(self, why: str) -> None:
        failure = Failure(message=one_line(why, 600), application_failure_info=ApplicationFailureInfo())
        request = api.RespondActivityTaskFailedRequest(**self._ours, failure=failure)
        await self._service.respond_activity_task_failed(request, timeout=RPC)


def _payloads(text: str) -> Payloads:
    return Payloads(payloads=PayloadConverter.default.to_payloads([text]))


class Job:
    def __init__(self, machine: Machine, outpost: Outpost, ticket: Ticket, url: str, lease: Lease) -> None:
        self._machine, self._outpost, self._name, self._lease = machine, outpost, ticket.step, lease
        self._store, self._remote = outpost.store, Remote(url, ticket.project, outpost.store)
        self._action = ""

    def do(self) -> Kind:
        """The parcel that the coordinator is to fetch. Raises KeyboardInterrupt if the lease ends first."""
        with process.abandoned_when(self._lease.over):
            parcels = self._remote.receive(self._name, self._outpost.known, ("order", "result", "unfinished"))
        if "result" in parcels:
            return "result"
        if "order" not in parcels:
            raise UserError(f"{without_password(self._remote.url)} does not have the step. Check [cluster] there.")
        order, files = unpack(self._store, parcels["order"], Order)
        step, title = order.step, f"{one_line(order.step.progress.task.item.id)}    {order.step.name}"
        self._machine.say(title)
        if "unfinished" in parcels:
            self._outpost.go_on_from(step, parents_of(self._store.objects.read(parcels["unfinished"]))[0])
        try:
            # This machine may have finished it before, and then failed to say so.
            kind: Kind
            kept = self._store.kept(self._name)
            kind, parcel = ("result", kept) if kept else self._perform(order, files)
            self._deliver(kind, parcel)
        except KeyboardInterrupt:
            self._machine.say(
                f"{title} is {'dropped: another worker has it' if self._lease.is_lost else 'handed back'}"
            )
            self._hand_back(step)
            raise
        for log in self._outpost.logs(step):
            log.unlink()
        return kind

    def _perform(self, order: Order, files: dict[str, bytes]) -> tuple[Kind, str]:
        done = threading.Event()
        threading.Thread(target=self._send_news, args=(order.step, done), daemon=True).start()
        try:
            with process.abandoned_when(self._lease.over):
                outcome = self._outpost.perform(order, files, lambda action: setattr(self, "_action", action))
        finally:
            done.set()
        logs = {log.name: log.read_bytes() for log in self._outpost.logs(order.step)}
        # With the tip as a parent, git finds at once what the remote has.
        parcel = pack(self._store, outcome, [order.tip, *commits_of(outcome.event)], logs)
        if outcome.event is None or isinstance(outcome.event, AgentUnavailable):
            return "setback", parcel
        self._store.keep(self._name, parcel)
        return "result", parcel

    def _deliver(self, kind: Kind, parcel: str) -> None:
        for left in reversed(range(_DELIVERIES)):
            if not self._lease.still_holds():
                raise KeyboardInterrupt
            try:
                return self._remote.send(self._name, kind, parcel)
            except Unreachable as error:
                if left == _DELIVERIES - 1:
                    self._machine.say(f"{error}. Trying again.")
                if not left or self._lease.over.wait(5):
                    raise
        return None

    def _hand_back(self, step: Step) -> None:
        if step.name == "build" and not self._lease.is_lost and (work := self._outpost.unfinished(step)):
            with contextlib.suppress(Unreachable):
                self._remote.send(self._name, "unfinished", pack(self._store, Outcome(self._machine.name), [work], {}))

    def _send_news(self, step: Step, done: threading.Event) -> None:
        """The end of the log, for the board. The heartbeat only says that there is some."""
        sent = None
        with contextlib.suppress(KeyboardInterrupt), process.abandoned_when(done):
            while not done.wait(self._lease.seconds / 2):
                with contextlib.suppress(Unreachable, OSError):
                    logs = {log.name: log.read_bytes()[-_NEWS_BYTES:] for log in self._outpost.logs(step)}
                    if logs != sent:
                        parcel = pack(self._store, Outcome(self._machine.name, action=self._action), [], logs)
                        self._remote.send(self._name, "news", parcel)
                        sent, self._lease.news = logs, parcel
