"""Keeping every enabled channel running."""

import asyncio
import logging
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, NoReturn, Self

from agentevolver.capability import Unavailable
from agentevolver.config import ConfigError

from .adapter import Channel, channel_manager
from .history import MissedMessages
from .inbound import Inbound
from .outbound import Outbound
from .sender import Sender, connected
from .tables import ChannelTables
from .waiting import Backoff, describe, stop

if TYPE_CHECKING:
    from agentevolver.gateway import Gateway

logger = logging.getLogger(__name__)

CHECK_EVERY_S = 2
"""How soon a change of secrets or plugins is noticed."""
_READ_ON_EACH_MESSAGE = {"allow", "agent", "messages_per_hour"}


class Channels:
    """Runs the channels that the settings enable, and follows edits to them. Use it with `async with`."""

    def __init__(self, gateway: "Gateway") -> None:
        self._gateway = gateway
        self._sender = gateway.services.require(Sender)
        self._config = gateway.runtime.config
        self._running: dict[str, tuple[object, asyncio.Task[None]]] = {}
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Self:
        await self._sender.discover()
        self._stop_listening = self._config.on_change(self._changed.set)
        self._following = asyncio.create_task(self._follow_settings())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stop_listening()
        await stop(self._following, *(task for _, task in self._running.values()))

    async def _follow_settings(self) -> NoReturn:
        while True:
            self._changed.clear()
            wanted = {
                each.name: (each, setup) for each in channel_manager.list() if (setup := self._setup(each))
            }
            for name, (setup, task) in tuple(self._running.items()):
                if wanted.get(name) != setup:
                    await stop(task)
                    del self._running[name]
            for name in wanted.keys() - self._running.keys():
                self._running[name] = wanted[name], asyncio.create_task(self._keep_connected(wanted[name][0]))
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_EVERY_S):
                    await self._changed.wait()

    def _setup(self, channel: Channel) -> object:
        """Return what a channel must be restarted for a change of, or None if it is off."""
        try:
            settings = self._config.section(channel.Settings)
        except ConfigError as error:
            return error.message  # A plugin's table is first read here. Its run reports the mistake.
        secrets = [self._config.secrets.get(name) for name in channel.secrets]
        return (settings.model_dump(exclude=_READ_ON_EACH_MESSAGE), secrets) if settings.enabled else None

    async def _keep_connected(self, definition: Channel) -> None:
        backoff = Backoff(f"The {definition.name} channel", self._config.redactor.redact)
        while True:
            try:
                async with (
                    self._gateway.runtime.store.exclusive(f"channel:{definition.name}"),
                    connected(definition, self._config) as channel,
                ):
                    logger.info("The %s channel is connected.", channel.name)
                    await self._serve(channel, backoff)
            except Exception as error:
                await backoff.after(error)

    async def _serve(self, channel: Channel, backoff: Backoff) -> NoReturn:
        tables = ChannelTables(self._gateway.runtime.store, channel.name)
        channel._history = MissedMessages(channel.name, tables, self._config.redactor.redact)
        outbound = Outbound(channel, self._gateway, tables)
        inbound = Inbound(channel, self._gateway, tables, outbound)
        try:
            self._sender.running[channel.name] = channel
            for chat in await tables.chats_with_pending_replies():
                outbound.wake(chat)
            # Replies go on while listening is retried: one cut off halfway would be sent twice.
            while True:
                try:
                    await self._listen(channel, inbound)
                except Exception as error:
                    await backoff.after(error)
        finally:
            self._sender.running.pop(channel.name, None)
            await outbound.close()

    async def _listen(self, channel: Channel, inbound: Inbound) -> NoReturn:
        redact = self._config.redactor.redact
        async with aclosing(channel.messages()) as messages:
            async for message in messages:
                # Not every service repeats a message, so this one is held until the database is back.
                backoff = Backoff(f"A message from {channel.name}", redact)
                while True:
                    try:
                        await inbound.receive(message)
                    except Unavailable as error:
                        await backoff.after(error)
                        continue
                    except Exception as error:
                        logger.error(
                            "A message from %s was dropped. %s", channel.name, redact(describe(error))
                        )
                    break
        raise ConnectionError("it stopped listening")
