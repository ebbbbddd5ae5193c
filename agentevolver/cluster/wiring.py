"""Putting Temporal in place of the embedded queue, where the settings name it."""

from agentevolver.config import Config
from agentevolver.runtime import Services
from agentevolver.session import Sessions, Tasks, TaskWorker
from agentevolver.store import Store

from .server import Node
from .types import SessionResources


async def wire(
    services: Services, config: Config, store: Store, sessions: Sessions, tasks: Tasks, worker: TaskWorker
) -> None:
    if config.settings.temporal_address:
        resources = SessionResources(sessions.is_held, sessions.release)
        tasks.queue = services.provide(Node(worker, store, config, resources))
