"""Providing the broker."""

from agentevolver.config import Config
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox

from .server import Broker


async def wire(services: Services, sandbox: Sandbox, config: Config) -> None:
    services.provide(Broker(sandbox, config))
