"""Listing the channels, and setting one up."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, JsonValue

from agentevolver.capability import InvalidRequest, NotFound, Unavailable
from agentevolver.config import Config, assign, hide_passwords
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.settings import SECRETS_LOCK, ConfigVersions, writing_files
from agentevolver.store import Store

from .adapter import Channel, channel_manager
from .results import ChannelInfo, ChannelList, ChannelSaved
from .sender import Sender, connected
from .waiting import describe

SIGN_IN_TIMEOUT_S = 45


class ChannelSaveParams(Params):
    name: Id
    settings: dict[Id, JsonValue] = Field(default_factory=dict, max_length=100)
    """Keys of `[channels.<name>]`. The others stay as they are."""
    secrets: dict[Id, Annotated[str, Field(max_length=16_384)]] = Field(
        default_factory=dict, max_length=20, repr=False
    )
    """Values by the names that `channel.list` gives. One that is left out stays as it is."""


@dataclass
class ChannelCommands(Commands):
    config: Config
    store: Store
    sender: Sender
    versions: ConfigVersions

    @command(role="operator")
    async def _command_channel_list(self, params: Params, call: Call) -> ChannelList:
        """List the chat apps that the server can answer in, with the settings and secrets of each."""
        await self.sender.discover()
        self.config.reload()
        settings = self.config.describe()
        return ChannelList(
            channels=[
                ChannelInfo(
                    name=channel.name,
                    description=channel.description,
                    settings=[each for each in settings if each.key.startswith(f"channels.{channel.name}.")],
                    secrets={name: bool(self.config.secrets.get(name)) for name in channel.secrets},
                )
                for channel in sorted(channel_manager.list(), key=lambda each: each.name)
            ]
        )

    @command(role="operator", changes=True, repeatable=True)
    async def _command_channel_save(self, params: ChannelSaveParams, call: Call) -> ChannelSaved:
        """Sign in to a channel. If that works, save its settings and secrets, and enable it."""
        config = self.config
        secrets = {name: value.strip() for name, value in params.secrets.items() if value.strip()}
        for value in secrets.values():
            config.redactor.add(value)  # Also a wrong one, which an SDK may repeat in its error.
        await self.sender.discover()
        if params.name not in channel_manager:
            raise NotFound(f"There is no channel {params.name!r}.")
        channel = channel_manager.get(params.name)
        if unknown := secrets.keys() - set(channel.secrets):
            raise InvalidRequest(f"The {channel.name} channel has no secret named {min(unknown)}.")
        table = channel.Settings.table
        values = {f"{table}.{key}": value for key, value in ({"enabled": True} | params.settings).items()}
        config.reload()
        await self._sign_in(channel, assign(config, values), secrets)
        with writing_files():
            await self.versions.set_all(values, call.user.name)
            async with self.store.exclusive(SECRETS_LOCK):
                for name, value in secrets.items():
                    config.secrets.set(name, value)
        hidden = (each.key for each in config.describe() if each.source not in ("config.toml", "default"))
        return ChannelSaved(
            allow=list(config.section(channel.Settings).allow),
            overridden=[*filter(config.variable, secrets), *(key for key in hidden if key in values)],
        )

    async def _sign_in(self, channel: Channel, config_text: str, secrets: dict[str, str]) -> None:
        settings = self.config.preview(channel.Settings, config_text)
        try:
            async with asyncio.timeout(SIGN_IN_TIMEOUT_S), connected(channel, self.config, settings, secrets):
                pass
        except Exception as error:
            reason = "It did not answer" if isinstance(error, TimeoutError) else describe(error)
            reason = self.config.redactor.redact(hide_passwords(reason)).rstrip(".")
            raise Unavailable(f"Nothing was saved, since {channel.name} did not sign in. {reason}") from None
