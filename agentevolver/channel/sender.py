"""Sending to a chat that has not just written, as a schedule does."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

from agentevolver.capability import Forbidden, InvalidRequest, Unavailable, User, needing_extra
from agentevolver.config import Config
from agentevolver.plugin import Plugins, registering

from .adapter import Channel, channel_manager
from .outbound import SEND_TIMEOUT_S, text_parts
from .types import MB, ChannelSettings, is_group
from .wording import request_text


@dataclass(frozen=True, slots=True)
class Outgoing:
    channel: str
    chat: str
    """A chat's id, or an email address."""
    subject: str
    text: str
    files: Sequence[tuple[str, bytes]] = ()


@asynccontextmanager
async def connected(
    definition: Channel,
    config: Config,
    settings: ChannelSettings | None = None,
    secrets: Mapping[str, str] | None = None,
) -> AsyncIterator[Channel]:
    """Yield a copy of an adapter that is signed in. A missing extra or secret is `Unavailable`.

    `settings` and `secrets` are tried in place of the saved ones.
    """
    with needing_extra(definition.name, f"The {definition.name} channel"):
        for module in definition._sdk:
            await asyncio.to_thread(import_module, module)
    saved = {name: (config.secrets.get(name) or "").strip() for name in definition.secrets}
    secrets = {**saved, **(secrets or {})}
    for name, value in secrets.items():
        if not value:
            raise Unavailable(f"It needs a secret. Run: agentevolver secret set {name}")
    channel = definition.model_copy()
    channel._config = config
    async with channel.connect(settings or config.section(channel.Settings), secrets):
        yield channel


class Sender:
    """It works on any node, and in a gateway that listens to no channel, by signing in for the occasion."""

    def __init__(self, config: Config, plugins: Plugins) -> None:
        self.running: dict[str, Channel] = {}
        """The channels that are signed in here already."""
        self._config = config
        self._plugins = plugins
        self._discovered = False
        self._discovering = asyncio.Lock()

    async def discover(self) -> None:
        """Register the built-in adapters and the plugins', the first time that any is needed."""
        async with self._discovering:
            if not self._discovered:
                channel_manager.discover(f"{__package__}.default")
                await self._plugins.accept(Channel, registering(channel_manager))
                self._discovered = True

    async def check(self, name: str, chat: str) -> None:
        """Raise `InvalidRequest` unless the channel is on, and this could be one of its chats."""
        try:
            (await self._enabled(name)).address(chat, "")
        except ValueError as error:
            raise InvalidRequest(str(error)) from None

    async def require_listed(self, user: User) -> None:
        """Raise `Forbidden` for a chat's user who is no longer let in. They have no token to lose."""
        name, _, sender = user.name.partition(":")
        if sender:
            await self.discover()
        if sender and name in channel_manager:
            settings = self._config.section(channel_manager.get(name).Settings)
            if not (settings.enabled and (is_group(user) or settings.admits(sender))):
                raise Forbidden(f"The {name} channel is off, or no longer lists {sender}.")

    async def word_request(self, name: str | None, owner: User, request: Mapping[str, Any]) -> str:
        """Word an `approval.requested` for a channel. Only a chat's own user can answer there."""
        await self.discover()
        if name is None or name not in channel_manager or not owner.name.startswith(f"{name}:"):
            return f"{request['prompt']}\n\nAnswer on the Schedules page of the dashboard."
        return request_text(request, channel_manager.get(name).command_prefix, unprompted=True)

    async def send(
        self, outgoing: Outgoing, parts_sent: int, progress: Callable[[int], Awaitable[None]]
    ) -> None:
        """Make one attempt at the messages and files that have not gone. Raises as an adapter does."""
        definition = await self._enabled(outgoing.channel)
        running = self.running.get(outgoing.channel)
        async with nullcontext(running) if running else connected(definition, self._config) as channel:
            to, limit = channel.address(outgoing.chat, outgoing.subject), channel.max_file_bytes
            files = [(name, data) for name, data in outgoing.files if 0 < len(data) <= limit]
            unsent = [
                f"`{name}` was not sent. This chat takes files that are not empty, of up to {limit // MB} MB."
                for name, data in outgoing.files
                if not 0 < len(data) <= limit
            ]
            parts = await asyncio.to_thread(text_parts, channel, to, "\n\n".join([outgoing.text, *unsent]))
            parts += [partial(channel.send_file, to, name, data) for name, data in files]
            for index in range(parts_sent, len(parts)):
                async with asyncio.timeout(SEND_TIMEOUT_S):
                    await parts[index]()
                await progress(index + 1)

    async def _enabled(self, name: str) -> Channel:
        await self.discover()
        enabled = [
            each.name for each in channel_manager.list() if self._config.section(each.Settings).enabled
        ]
        if name not in enabled:
            raise InvalidRequest(
                f"No channel named {name!r} is enabled. Those that are: {', '.join(enabled) or 'none'}."
            )
        return channel_manager.get(name)
