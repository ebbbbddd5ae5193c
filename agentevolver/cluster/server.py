"""`Node`: one process's part in the cluster. Temporal's SDK is imported only once one starts."""

import asyncio
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from agentevolver.capability import needing_extra
from agentevolver.config import Config, ConfigError
from agentevolver.session import TaskWorker
from agentevolver.store import Store

from .types import SessionResources
from .volume import join

if TYPE_CHECKING:
    from temporalio.client import Client

_CANCELLED = "cancelled:"


class Node:
    """The `TaskQueue` of a cluster. Every node hands tasks to Temporal; a worker also takes them."""

    def __init__(self, worker: TaskWorker, store: Store, config: Config, resources: SessionResources) -> None:
        self._worker = worker
        self._store = store
        self._config = config
        self._resources = resources
        self._stack = AsyncExitStack()

    async def start(self) -> None:
        self._client = await _connect(self._config)
        self._queue = _queue_of(await join(self._store, self._config.home))
        from .outbox import Outbox

        self._outbox = Outbox(self._client, self._queue, self._store, self._config)
        self._stack.push_async_callback(self._worker.close)
        await self._stack.enter_async_context(self._outbox)
        self._store.listen(self._on_notice)

    async def take_tasks(self) -> asyncio.Future[None]:
        """Run tasks here until this closes. The returned future fails if Temporal refuses this worker."""
        from .activities import ActivityRunner

        runner = ActivityRunner(
            self._client, self._queue, self._worker, self._store, self._config, self._resources
        )
        return (await self._stack.enter_async_context(runner)).ended

    async def wake(self, session_id: str) -> None:
        self._outbox.send_soon(session_id)

    async def interrupt(self, session_id: str, task_id: str) -> None:
        self._outbox.send_soon(session_id)
        # Temporal's cancellation is reliable, but waits for a heartbeat. A database notice is quicker.
        await self._store.write(lambda tx: tx.notify(_CANCELLED + task_id))

    async def release(self, session_id: str) -> None:
        await self._outbox.release(session_id)

    async def close(self) -> None:
        await self._stack.aclose()

    def _on_notice(self, topic: str) -> None:
        if topic.startswith(_CANCELLED):
            self._worker.interrupt(topic.removeprefix(_CANCELLED))


async def count_workers(config: Config, cluster_id: str | None) -> int:
    """Return how many workers have lately asked Temporal for tasks. Raises if it cannot be used."""
    client = await _connect(config)
    from .connection import count_pollers

    return await count_pollers(client, _queue_of(cluster_id)) if cluster_id else 0


def _queue_of(cluster_id: str) -> str:
    return f"agentevolver-{cluster_id}"


async def _connect(config: Config) -> "Client":
    if not config.settings.database_url:
        raise ConfigError(
            "AGENTEVOLVER_TEMPORAL_ADDRESS needs AGENTEVOLVER_DATABASE_URL: nodes share one log."
        )
    with needing_extra("cluster", "Temporal"):
        from .connection import connect

    return await connect(config)
