"""Loading plugins into every manager, and their commands into a gateway."""

from agentevolver.capability import Scope
from agentevolver.config import Config
from agentevolver.protocol import Commands, Host
from agentevolver.runtime import Services, managers

from .server import Plugins
from .sharing import registering


async def wire(services: Services, config: Config) -> None:
    await services.start(Plugins(config, {each.base: registering(each) for each in managers()}))


async def wire_gateway(services: Services, gateway: Host, plugins: Plugins) -> None:
    def add(area: type[Commands], scope: Scope) -> None:
        gateway.commands.add(area(gateway), scope)

    # After the modules' own commands, so that it is the plugin which fails if it takes one of their names.
    services.when_wired(lambda: plugins.accept(Commands, add))
