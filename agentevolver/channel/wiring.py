"""Running the chat apps, in a server that an operator started."""

from agentevolver.gateway import Gateway, Hosting
from agentevolver.plugin import Plugins
from agentevolver.runtime import Services


async def wire_server(services: Services, hosting: Hosting, gateway: Gateway, plugins: Plugins) -> None:
    if not hosting.on_demand:
        from .server import Channels

        await services.enter(Channels(gateway, plugins))
