"""Checking the settings, with the plugins that a server would load."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from agentevolver.capability import Manager
from agentevolver.config import Config, ConfigError, split_key
from agentevolver.model import check_model_setting, provider_manager
from agentevolver.plugin import Plugins, registering
from agentevolver.runtime import load_modules, register_builtins

from ..types import Finding, Findings


async def check_settings(config: Config) -> Findings:
    try:
        async with with_plugins(config, provider_manager):  # Loading them declares their tables.
            config.check()
            for setting in config.describe():
                check_model_setting(split_key(setting.key), setting.value)
            unknown = ", ".join(f"[{table}]" for table in config.unknown_tables())
    except ConfigError as error:
        fix = "Correct that value, or remove it to get the default."
        yield Finding("settings", "fail", error.message, fix)
        return
    if unknown:
        fix = "Correct the spelling, or install and enable the plugin that it is for."
        yield Finding("settings", "warn", f"Nothing reads {unknown} in {config.path}.", fix)
    else:
        yield Finding("settings", "ok", f"The home is {config.home}.")


@asynccontextmanager
async def with_plugins(config: Config, *managers: Manager[Any]) -> AsyncIterator[None]:
    """Fill the managers as a server would, with the built-ins and with what plugins provide."""
    load_modules()
    for manager in managers:
        register_builtins(manager)
    plugins = Plugins(config, {each.base: registering(each) for each in managers})
    await plugins.start()
    try:
        yield
    finally:
        await plugins.close()
