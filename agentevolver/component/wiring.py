"""Providing the store of versions, and what moves and counts them."""

from agentevolver.runtime import Services
from agentevolver.session import TaskWorker

from .live import LiveVersions
from .permits import Permits
from .probation import Probation
from .promotion import Promotions
from .server import Components
from .usage import UsageMeter


async def wire(services: Services, worker: TaskWorker) -> None:
    for service in (Components, LiveVersions, Promotions, UsageMeter, Probation, Permits):
        services.provide(services.call(service))
    services.on_close(services.require(UsageMeter).close)
    worker.generation = services.require(LiveVersions).generation
