"""Providing the store of versions, and what moves and counts them."""

from agentevolver.runtime import Services
from agentevolver.session import TaskWorker

from .composition import Composition
from .dependents import Dependents
from .events import event_types
from .live import LiveVersions
from .permits import Permits
from .probation import Probation
from .promotion import Promotions
from .server import Components
from .tables.history import index_earlier_events
from .usage import UsageMeter


async def wire(services: Services, worker: TaskWorker) -> None:
    for service in (
        Components,
        LiveVersions,
        Composition,
        Dependents,
        Promotions,
        UsageMeter,
        Probation,
        Permits,
    ):
        services.provide(services.call(service))
    await services.require(Components).change(lambda tx: index_earlier_events(tx, event_types()))
    services.on_close(services.require(UsageMeter).close)
    worker.generation = services.require(LiveVersions).generation
