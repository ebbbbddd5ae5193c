"""Polling Temporal on a worker, and running each task as an activity with a heartbeat."""

import asyncio
import logging
import os
import socket
from datetime import timedelta
from functools import partial
from typing import NamedTuple, Self

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner
from temporalio.worker import Worker as Poller

from agentevolver.capability import Unavailable
from agentevolver.config import Config
from agentevolver.session import TaskSettings, TaskTurns, TaskWorker, advance_turn, next_task
from agentevolver.store import Row, Store, Transaction, new_id

from .connection import reason_of
from .types import RELEASE, RUN_TASK, ClusterSettings, RunRequest, RunResult, SessionResources
from .workflow import SessionWorkflow

logger = logging.getLogger(__name__)

HEARTBEATS_PER_TAKEOVER = 4
HELD_PER_SLOT = 16
"""A task that waits for a person or for its turn holds no slot, but is still an activity."""
RETRY_S = 1.0
HANDOVER_S = 10
"""How long closing waits for Temporal to hear that our tasks are free. Otherwise it finds out by itself."""
_NO_SHUTDOWN_LIMIT = timedelta(days=1)
"""Temporal would cancel activities after this long. Closing ends them itself."""


class _Attempt(NamedTuple):
    turn: int
    """When Temporal gave it out, by Temporal's clock, in microseconds."""
    work: asyncio.Task[str | None]

    def cancel(self) -> asyncio.Task[str | None]:
        """Stop it, leaving its task resumable. A second cancellation would break into its clean-up."""
        if not self.work.cancelling():
            self.work.cancel()
        return self.work


class ActivityRunner:
    """Use it with `async with`. It polls the cluster's queue, and one that only this process has."""

    def __init__(
        self,
        client: Client,
        queue: str,
        worker: TaskWorker,
        store: Store,
        config: Config,
        resources: SessionResources,
    ) -> None:
        self._worker = worker
        self._store = store
        self._config = config
        self._resources = resources
        self._private = f"{queue}-{new_id('w')}"
        self._heartbeat_s = config.section(ClusterSettings).takeover_s / HEARTBEATS_PER_TAKEOVER
        max_running = config.section(TaskSettings).max_running
        self._turns = TaskTurns(store, config)
        self._attempts: dict[str, _Attempt] = {}
        self._closing = False
        poller = partial(
            Poller,
            client,
            identity=f"{os.getpid()}@{socket.gethostname()}",
            max_concurrent_activities=max_running * HELD_PER_SLOT,
            max_heartbeat_throttle_interval=timedelta(seconds=self._heartbeat_s),
            graceful_shutdown_timeout=_NO_SHUTDOWN_LIMIT,
            # Each open poll of a frozen worker swallows one attempt, for the length of a takeover.
            activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
            # A cached workflow is tied to its worker, and would wait for a dead one.
            max_cached_workflows=0,
            disable_eager_activity_execution=True,
        )
        self._pollers = [
            poller(
                task_queue=queue,
                activities=[self._run_task],
                workflows=[SessionWorkflow],
                workflow_runner=UnsandboxedWorkflowRunner(),
            ),
            poller(task_queue=self._private, activities=[self._run_task, self._release]),
        ]

    async def __aenter__(self) -> Self:
        self._polling = [asyncio.create_task(each.run()) for each in self._pollers]
        self.ended = asyncio.create_task(self._raise_when_refused())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._closing = True
        self.ended.cancel()
        stopping = [asyncio.create_task(each.shutdown()) for each in self._pollers]
        await self._worker.drain(self._config.section(TaskSettings).drain_s)
        if attempts := [each.cancel() for each in self._attempts.values()]:
            await asyncio.wait(attempts)
        await asyncio.wait([*stopping, *self._polling], timeout=HANDOVER_S)

    async def _raise_when_refused(self) -> None:
        done, _ = await asyncio.wait(self._polling, return_when=asyncio.FIRST_COMPLETED)
        if error := done.pop().exception():
            raise Unavailable(f"Temporal gives this worker no more tasks: {reason_of(error)}.")

    @activity.defn(name=RUN_TASK)
    async def _run_task(self, request: RunRequest) -> RunResult:
        if self._closing:
            return RunResult(request.task_id, None)
        info = activity.info()
        turn = round(info.current_attempt_scheduled_time.timestamp() * 1e6)
        earlier = self._attempts.get(request.session_id)
        if earlier and earlier.turn > turn:
            return RunResult(request.task_id, None)
        attempt = asyncio.create_task(self._attempt(request, turn, info.task_queue == self._private, earlier))
        self._attempts[request.session_id] = mine = _Attempt(turn, attempt)
        try:
            await self._send_heartbeats(request, mine)
        finally:
            if self._attempts.get(request.session_id) is mine:
                del self._attempts[request.session_id]
        if attempt.cancelled():
            return RunResult(request.task_id, None)
        return RunResult(attempt.result(), self._private if self._holds(request.session_id) else None)

    async def _send_heartbeats(self, request: RunRequest, attempt: _Attempt) -> None:
        """Send heartbeats until the attempt has ended, and act on what Temporal answers."""
        cancelled = False
        while not attempt.work.done():
            activity.heartbeat()
            if cancelled:
                self._worker.interrupt(request.task_id)  # At each heartbeat, since it may not have begun yet.
            try:
                await asyncio.wait([attempt.work], timeout=self._heartbeat_s)
            except asyncio.CancelledError:
                why = activity.cancellation_details()
                cancelled = bool(why and why.cancel_requested and not (why.not_found or why.timed_out))
                if not cancelled:
                    logger.warning("Task %s is no longer this worker's.", request.task_id)
                    attempt.cancel()

    @activity.defn(name=RELEASE)
    async def _release(self, session_id: str) -> None:
        await self._worker.follow_ups.cancel(session_id)
        await self._resources.release(session_id)

    def _holds(self, session_id: str) -> bool:
        following = session_id in self._worker.follow_ups.running.values()
        return not self._closing and (following or self._resources.exist(session_id))

    async def _attempt(
        self, request: RunRequest, turn: int, stayed: bool, earlier: _Attempt | None
    ) -> str | None:
        """Run the task if it is next, and return the one that is next then. No error reaches Temporal."""
        session_id = request.session_id
        try:
            if earlier:  # Temporal has given up on it, though it may not have said so yet.
                await asyncio.wait([earlier.cancel()])
            if not stayed and self._resources.exist(session_id):
                await self._resources.release(session_id)  # They may be stale: the session has been away.
            # A key or a setting may have been saved on a gateway a moment ago.
            self._config.reload()
            async with self._turns.take(session_id):
                if not self._closing:
                    await self._worker.run_next(session_id, partial(take_turn, request.task_id, turn))
            row = await self._store.read(lambda tx: next_task(tx, session_id))
            if row is None or row["id"] != request.task_id:
                return None if row is None else str(row["id"])
        except asyncio.CancelledError:
            await self._resources.release(session_id)
            raise
        except Unavailable as outage:
            logger.warning("Task %s has to wait. %s", request.task_id, outage)
        except Exception:
            logger.exception("Task %s cannot be run now; trying again", request.task_id)
        await asyncio.sleep(RETRY_S)
        return request.task_id


def take_turn(task_id: str, turn: int, tx: Transaction, task: Row) -> bool:
    """Admit an attempt, unless a later one came first: a worker may freeze before it claims its task."""
    return task["id"] == task_id and advance_turn(tx, task_id, turn)
