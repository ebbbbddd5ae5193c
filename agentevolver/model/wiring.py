"""Providing the models, and warning of a default one that cannot work."""

import logging

from agentevolver.config import Config, ConfigError
from agentevolver.runtime import Services

from .checking import check_model_setting
from .server import Models, provider_manager

logger = logging.getLogger(__name__)

MANAGERS = [provider_manager]


async def wire(services: Services, config: Config) -> None:
    await services.start(Models(config))


async def wire_server(services: Services, config: Config) -> None:
    def check_default() -> None:
        try:
            check_model_setting(["model"], config.settings.model)
        except ConfigError as error:
            logger.warning("Tasks that name no model will fail. %s", error)

    check_default()
    services.on_close(config.on_change(check_default))
