"""Listing plugins, and switching them on and off, and rolling their settings back."""

import asyncio
from dataclasses import dataclass
from functools import cached_property

from agentevolver.capability import Conflict
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.settings import (
    ConfigChange,
    ConfigHistory,
    ConfigHistoryParams,
    ConfigRollbackParams,
    ConfigVersions,
    writing_files,
)

from .results import PluginList, PluginStatus
from .server import Plugins
from .settings import table_of


class PluginParams(Params):
    name: Id


class PluginHistoryParams(PluginParams, ConfigHistoryParams):
    pass


class PluginRollbackParams(PluginParams, ConfigRollbackParams):
    pass


@dataclass
class PluginCommands(Commands):
    plugins: Plugins
    versions: ConfigVersions

    @command(role="operator")
    async def _command_plugin_list(self, params: Params, call: Call) -> PluginList:
        """List the installed plugins, each broken one with the reason."""
        return PluginList(plugins=self.plugins.list())

    @command(role="operator", changes=True, repeatable=True)
    async def _command_plugin_enable(self, params: PluginParams, call: Call) -> PluginStatus:
        """Switch a plugin on, one that was just installed included. If it is broken, `state` is `failed`."""
        await self.plugins.refresh(retry=params.name)
        return await self._switch(params.name, call, on=True)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_plugin_disable(self, params: PluginParams, call: Call) -> PluginStatus:
        """Remove all that a plugin added, now and after a restart. Calls under way finish."""
        return await self._switch(params.name, call, on=False)

    @command(role="operator")
    async def _command_plugin_history(self, params: PluginHistoryParams, call: Call) -> ConfigHistory:
        """List the states that a plugin's own table of `config.toml` has been in, without its secrets."""
        table = table_of(self.plugins.get(params.name).name)
        return await self.versions.history(params.before_version, params.limit, table)

    @command(role="operator", changes=True, repeatable=True)
    async def _command_plugin_rollback(self, params: PluginRollbackParams, call: Call) -> ConfigChange:
        """Restore a plugin's settings, and try it again if it had failed. Its secrets stay as they are."""
        table = table_of(self.plugins.get(params.name).name)
        with writing_files():
            version = await self.versions.roll_back(
                params.version, call.user.name, params.expected_version, table
            )
        await self.plugins.refresh(retry=params.name)
        return self.versions.describe_change(version)

    @cached_property
    def _switching(self) -> asyncio.Lock:
        return asyncio.Lock()

    async def _switch(self, name: str, call: Call, *, on: bool) -> PluginStatus:
        plugins = self.plugins
        plugins.get(name)
        async with self._switching:
            before = plugins.disabled
            wanted = before - {name} if on else before | {name}
            if wanted != before:
                await self.versions.set("plugins.disabled", sorted(wanted), call.user.name)
            if (name in plugins.disabled) == on:
                raise Conflict("A flag or variable sets plugins.disabled, and wins over config.toml.")
            await plugins.apply_settings()
        return plugins.get(name)
