"""Providing what is known of workspaces' env files."""

from agentevolver.config import Config
from agentevolver.runtime import Services

from .env_files import EnvSecrets


async def wire(services: Services, config: Config) -> None:
    services.provide(EnvSecrets(config))
