"""Loading plugins into every manager, and their commands and rate limiters into a gateway."""

import inspect
from functools import partial
from typing import get_args

from agentevolver.capability import RegistrationError, Role, Scope
from agentevolver.config import Config
from agentevolver.gateway import Gateway, RateLimiter
from agentevolver.protocol import Command, Commands
from agentevolver.runtime import Services, managers

from .server import Plugins
from .sharing import registering


async def wire(services: Services, config: Config) -> None:
    await services.start(Plugins(config, {each.base: registering(each) for each in managers()}, services))


async def wire_gateway(services: Services, gateway: Gateway, plugins: Plugins) -> None:
    # They are taken after the modules' own, so it is the plugin which fails if it takes one of their names.
    plugins.accept_parts(Commands, partial(_serve, gateway), services)
    plugins.accept_parts(RateLimiter, gateway.limits.add, services)


def _serve(gateway: Gateway, area: Commands, scope: Scope) -> None:
    declared = (getattr(member, "command", None) for _, member in inspect.getmembers(type(area)))
    for each in (each for each in declared if isinstance(each, Command)):
        # The gateway would let every user call a command whose role it does not know, such as `admin`.
        if each.role not in get_args(Role):
            raise RegistrationError(
                f"The command {each.method} has the role {each.role!r}. Give it user or operator."
            )
        if not any(map(inspect.iscoroutinefunction, (each.handler, inspect.unwrap(each.handler)))):
            raise RegistrationError(f"Write the command {each.method} as `async def`.")
    gateway.commands.add(area, scope)
