"""Opening the HTTP port, in a server that an operator started."""

from agentevolver.config import Config
from agentevolver.gateway import Gateway, Hosting
from agentevolver.runtime import Services

from .types import HttpSettings


async def wire_server(services: Services, hosting: Hosting, gateway: Gateway, config: Config) -> None:
    port = config.section(HttpSettings).port
    if port is not None and not hosting.on_demand:
        from .listener import HttpListener

        hosting.ports["The HTTP API"] = (await services.enter(HttpListener(gateway, port))).port
