"""Providing schedules to agents everywhere, and running them in each gateway."""

from agentevolver.component import Dependents
from agentevolver.gateway import Gateway, Hosting
from agentevolver.http_api import RouteTable
from agentevolver.runtime import Services

from .checks import Checks
from .clock import Clock
from .hooks import Hooks
from .outbox import Outbox
from .outcomes import Outcomes
from .pruning import Pruning
from .runs import Runs
from .server import Schedules
from .waking import Wakeups


async def wire(services: Services, dependents: Dependents) -> None:
    for service in (Wakeups, Checks, Schedules, Pruning):
        services.provide(services.call(service))
    dependents.add(services.require(Schedules).using)


async def wire_gateway(
    services: Services, gateway: Gateway, routes: RouteTable, schedules: Schedules
) -> None:
    schedules.kept_by_a_gateway = True
    await schedules.end_revoked()
    gateway.after_revocation.append(schedules.end_revoked)
    routes.add("/hooks", services.call(Hooks))
    services.provide(services.call(Outcomes))
    services.run_in_background(services.require(Pruning).keep_pruning)
    services.run_in_background(services.call(Outbox).keep_sending)
    services.run_in_background(services.call(Runs).keep_running)
    services.run_in_background(services.call(Clock).keep_time)


async def wire_server(hosting: Hosting, schedules: Schedules) -> None:
    hosting.work.append(schedules)
