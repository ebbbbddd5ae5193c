"""Keeping the history of `config.toml`, wherever there is a gateway to change it through."""

from agentevolver.config import Config
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.store import Store

from .server import ConfigVersions


async def wire_gateway(services: Services, store: Store, config: Config, sandbox: Sandbox) -> None:
    await services.start(ConfigVersions(store, config, sandbox))
