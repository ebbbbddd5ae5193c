"""Gathering the routes that others add, and opening the HTTP port in a server that an operator started."""

from agentevolver.capability import Scope
from agentevolver.config import Config
from agentevolver.gateway import Gateway, Hosting
from agentevolver.plugin import Plugins
from agentevolver.runtime import Services

from .table import HttpRoutes, RouteTable
from .types import HttpSettings


async def wire_gateway(services: Services, plugins: Plugins) -> None:
    table = services.provide(RouteTable())

    def add(group: HttpRoutes, scope: Scope) -> None:
        table.add(f"/plugins/{scope.name.rpartition(':')[2]}", group, scope)

    plugins.accept_parts(HttpRoutes, add, services)


async def wire_server(services: Services, hosting: Hosting, gateway: Gateway, config: Config) -> None:
    port = config.section(HttpSettings).port
    if port is not None and not hosting.on_demand:
        from .listener import HttpListener

        hosting.ports["The HTTP API"] = (await services.enter(HttpListener(gateway, port))).port
