"""Telling Temporal of tasks, from the `tasks` table, until they have finished.

A task is accepted by one commit, with `remind_ms` at 0. Whichever node next finds it due announces it and
sets it to be due again later. So neither a gateway's death, nor an outage or loss of Temporal, strands one.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from itertools import islice
from typing import Self

from temporalio.client import Client, WorkflowFailureError
from temporalio.service import RPCError, RPCStatusCode

from agentevolver.capability import Unavailable
from agentevolver.config import Config
from agentevolver.session import DueTask, due_tasks, due_tasks_in, postpone_reminders
from agentevolver.store import Store, Transaction

from .connection import REQUEST_TIMEOUT, reason_of
from .types import ClusterSettings, WorkflowState
from .workflow import RELEASE_TIMEOUT, SessionWorkflow

logger = logging.getLogger(__name__)

SWEEP_S = 2.0
REMIND_MS = 5 * 60 * 1000
BATCH = 100


class Outbox:
    def __init__(self, client: Client, queue: str, store: Store, config: Config) -> None:
        self._client = client
        self._queue = queue
        self._store = store
        self._takeover_s = config.section(ClusterSettings).takeover_s
        self._sessions: set[str] = set()
        self._woken = asyncio.Event()
        self._last_warning: str | None = None

    async def __aenter__(self) -> Self:
        self._loops = [asyncio.create_task(self._send_when_woken()), asyncio.create_task(self._sweep())]
        return self

    async def __aexit__(self, *_: object) -> None:
        for loop in self._loops:
            loop.cancel()
        await asyncio.wait(self._loops)

    def send_soon(self, session_id: str) -> None:
        """Announce what is due in one session, without waiting for a sweep to find it."""
        self._sessions.add(session_id)
        self._woken.set()

    async def release(self, session_id: str) -> None:
        """End a session's workflow, and wait until its worker has let go of what it held."""
        handle = self._client.get_workflow_handle(self._workflow_id(session_id))
        try:
            await handle.signal(SessionWorkflow.delete, rpc_timeout=REQUEST_TIMEOUT)
            with suppress(WorkflowFailureError):
                await asyncio.wait_for(handle.result(), RELEASE_TIMEOUT.total_seconds())
        except (RPCError, TimeoutError) as error:
            if not (isinstance(error, RPCError) and error.status == RPCStatusCode.NOT_FOUND):
                logger.warning(
                    "A worker may still have jobs of session %s: %s.", session_id, reason_of(error)
                )

    async def _send_when_woken(self) -> None:
        while await self._woken.wait():
            chosen = [*islice(self._sessions, BATCH)]
            self._sessions.difference_update(chosen)
            if not self._sessions:
                self._woken.clear()
            await self._send(partial(due_tasks_in, session_ids=chosen))

    async def _sweep(self) -> None:
        while True:
            if await self._send(partial(due_tasks, limit=BATCH)) < BATCH:
                await asyncio.sleep(SWEEP_S)

    async def _send(self, find_due: Callable[[Transaction], list[DueTask]]) -> int:
        """Announce some of the tasks that are due, and return how many Temporal took."""
        try:
            due = await self._store.read(find_due)
            taken = await asyncio.gather(*map(self._announce, due))
            if sent := [task for task, ok in zip(due, taken, strict=True) if ok]:
                await self._store.write(lambda tx: postpone_reminders(tx, sent, REMIND_MS))
        except Unavailable as outage:
            self._warn_once(outage.message)
        except Exception:
            logger.exception("Tasks could not be announced; trying again")
        else:
            return len(sent)
        return 0

    async def _announce(self, task: DueTask) -> bool:
        try:
            await self._client.start_workflow(
                SessionWorkflow.run,
                WorkflowState(task.session_id, self._takeover_s),
                id=self._workflow_id(task.session_id),
                task_queue=self._queue,
                task_timeout=timedelta(seconds=self._takeover_s),
                start_signal="announce",
                start_signal_args=[task.id, task.cancel_requested],
                rpc_timeout=REQUEST_TIMEOUT,
            )
        except RPCError as error:
            self._warn_once(f"Temporal cannot be reached: {reason_of(error)}.")
            return False
        self._last_warning = None
        return True

    def _workflow_id(self, session_id: str) -> str:
        return f"{self._queue}/{session_id}"

    def _warn_once(self, warning: str) -> None:
        if warning != self._last_warning:
            logger.warning("New tasks have to wait. %s", warning)
        self._last_warning = warning
