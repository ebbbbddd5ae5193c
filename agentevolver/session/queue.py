"""The embedded queue: one asyncio task for each session that has work."""

import asyncio
import logging

from agentevolver.capability import Unavailable
from agentevolver.config import Config
from agentevolver.store import Store

from .turns import TaskTurns
from .types import TaskSettings
from .worker import TaskWorker

logger = logging.getLogger(__name__)

RETRY_S = 2.0


class EmbeddedQueue:
    """The `TaskQueue` of a single process."""

    def __init__(self, worker: TaskWorker, store: Store, config: Config) -> None:
        self._worker = worker
        self._store = store
        self._config = config
        self._turns = TaskTurns(store, config)
        self._runners: dict[str, asyncio.Task[None]] = {}
        self._woken: set[str] = set()
        self._closing = False

    async def start(self) -> None:
        for row in await self._store.all("SELECT DISTINCT session_id FROM tasks WHERE finished_ms IS NULL"):
            await self.wake(row["session_id"])

    async def wake(self, session_id: str) -> None:
        self._woken.add(session_id)
        if session_id not in self._runners and not self._closing:
            self._runners[session_id] = asyncio.create_task(self._serve(session_id))

    async def interrupt(self, session_id: str, task_id: str) -> None:
        self._worker.interrupt(task_id)

    async def release(self, session_id: str) -> None:
        await self._worker.follow_ups.cancel(session_id)

    async def close(self) -> None:
        self._closing = True
        await self._worker.drain(self._config.section(TaskSettings).drain_s)
        if runners := [*self._runners.values()]:
            for runner in runners:
                runner.cancel()
            await asyncio.wait(runners)
        await self._worker.close()

    async def _serve(self, session_id: str) -> None:
        try:
            while session_id in self._woken and not self._closing:
                self._woken.discard(session_id)
                if await self._run_next(session_id):
                    self._woken.add(session_id)
        finally:
            del self._runners[session_id]

    async def _run_next(self, session_id: str) -> bool:
        try:
            async with self._turns.take(session_id):
                return not self._closing and await self._worker.run_next(session_id)
        except Unavailable as outage:
            logger.warning("Session %s has to wait. %s", session_id, outage)
        except Exception:
            logger.exception("Session %s cannot be served now; trying again", session_id)
        await asyncio.sleep(RETRY_S)
        return True
