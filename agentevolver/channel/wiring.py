"""Running the chat apps, in a server that an operator started."""

from agentevolver.config import Config
from agentevolver.gateway import Gateway, Hosting
from agentevolver.plugin import Plugins
from agentevolver.runtime import Services

from .sender import Sender


async def wire(services: Services, config: Config, plugins: Plugins) -> None:
    services.provide(Sender(config, plugins))


async def wire_server(services: Services, hosting: Hosting, gateway: Gateway) -> None:
    if not hosting.on_demand:
        from .server import Channels

        await services.enter(Channels(gateway))
