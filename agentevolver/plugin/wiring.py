"""Loading plugins into every manager, and their commands and rate limiters into a gateway."""

from agentevolver.config import Config
from agentevolver.gateway import Gateway, RateLimiter
from agentevolver.protocol import Commands
from agentevolver.runtime import Services, managers

from .server import Plugins
from .sharing import registering


async def wire(services: Services, config: Config) -> None:
    await services.start(Plugins(config, {each.base: registering(each) for each in managers()}, services))


async def wire_gateway(services: Services, gateway: Gateway, plugins: Plugins) -> None:
    # They are taken after the modules' own, so it is the plugin which fails if it takes one of their names.
    plugins.accept_parts(Commands, gateway.commands.add, services)
    plugins.accept_parts(RateLimiter, gateway.limits.add, services)
