"""Sealing secrets in every runtime, and keeping the history of `config.toml` where there is a gateway."""

from agentevolver.config import Config
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.store import Store

from .sealing import Sealer
from .server import ConfigVersions


async def wire(services: Services) -> None:
    services.provide(services.call(Sealer))


async def wire_gateway(services: Services, store: Store, config: Config, sandbox: Sandbox) -> None:
    await services.start(ConfigVersions(store, config, sandbox))
