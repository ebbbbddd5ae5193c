"""Discord, over its gateway, on discord.py."""

import asyncio
import io
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar

from agentevolver.capability import RateLimited

from ..types import MB, Channel, ChannelSettings, Incoming, IncomingFile
from ..waiting import stop, unless_ended

if TYPE_CHECKING:
    import discord

MAX_WAITING = 1000
REFUSED_WAIT_S = 300
"""Discord resets the token of a bot that opens 1,000 sessions in a day, as one a minute would."""


class DiscordChannel(Channel):
    name: str = "discord"

    secrets = ("DISCORD_BOT_TOKEN",)
    max_length = 2000
    max_file_bytes = 10 * MB
    typing_every_s = 8.0
    _sdk: ClassVar[tuple[str, ...]] = ("discord",)

    @asynccontextmanager
    async def connect(self, settings: ChannelSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._token = secrets["DISCORD_BOT_TOKEN"]
        async with self._signed_in() as self._sender:
            yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        import discord

        heard: asyncio.Queue[Incoming] = asyncio.Queue(MAX_WAITING)
        # A client of its own: one whose gateway fails closes itself, and could then send nothing.
        async with self._signed_in() as client:

            @client.event
            async def on_message(message: "discord.Message") -> None:
                if client.user and (incoming := _read(message, client.user.id)):
                    with suppress(asyncio.QueueFull):
                        heard.put_nowait(incoming)

            listening = asyncio.create_task(client.connect())
            try:
                while True:
                    yield await unless_ended(listening, heard.get())
            except (discord.ConnectionClosed, discord.PrivilegedIntentsRequired) as error:
                # The SDK reconnects by itself after any closing that a retry can mend.
                raise RateLimited(
                    f"Discord refused the session. {error}", retry_after_s=REFUSED_WAIT_S
                ) from None
            finally:
                await stop(listening)

    async def send(self, to: str, text: str) -> None:
        await self._post(to, content=text, suppress_embeds=True)

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        import discord

        await self._post(to, file=discord.File(io.BytesIO(data), name))

    async def typing(self, to: str) -> None:
        await self._sender.get_partial_messageable(int(to)).typing()

    async def _post(self, to: str, **message: Any) -> None:
        import discord

        try:
            chat = self._sender.get_partial_messageable(int(to))
            await chat.send(allowed_mentions=discord.AllowedMentions.none(), **message)
        except discord.HTTPException as error:
            if error.status in (400, 403, 404, 413):
                raise ValueError(error.text) from None
            raise

    @asynccontextmanager
    async def _signed_in(self) -> AsyncIterator["discord.Client"]:
        import discord

        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        # No privileged intent: the text of direct messages, and of those that mention us, comes without.
        intents = discord.Intents(guilds=True, guild_messages=True, dm_messages=True)
        async with discord.Client(intents=intents, max_messages=None, guild_ready_timeout=0) as client:
            await client.login(self._token)
            yield client


def _read(message: "discord.Message", me: int) -> Incoming | None:
    from discord import DMChannel

    group = not isinstance(message.channel, DMChannel)
    if message.author.bot or message.webhook_id or message.is_system():
        return None
    if group and not any(each.id == me for each in message.mentions):
        return None
    return Incoming(
        id=str(message.id),
        chat=str(message.channel.id),
        sender=str(message.author.id),
        sender_name=message.author.display_name,
        group=group,
        text=re.sub(rf"<@!?{me}>", "", message.content),
        files=[IncomingFile(each.filename, each.size, each.read) for each in message.attachments],
    )
