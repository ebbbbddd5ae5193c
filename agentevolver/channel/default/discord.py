"""Discord, over its gateway, on discord.py."""

import asyncio
import io
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from agentevolver.capability import RateLimited

from ..adapter import Channel
from ..history import MAX_MESSAGES
from ..tables import ChatPosition
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote
from ..waiting import stop, unless_ended

if TYPE_CHECKING:
    import discord

MAX_WAITING = 1000
REFUSED_WAIT_S = 300
"""Discord resets the token of a bot that opens 1,000 sessions in a day, as one a minute would."""


class DiscordChannel(Channel):
    name: str = "discord"
    description: str = (
        "Create a bot that may view channels, read their history, send messages (in threads too) and attach "
        "files. It needs no privileged intent. In a server, mention the bot itself and not its role."
    )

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

        # None marks the start of a session, to which Discord sends nothing from before.
        heard: asyncio.Queue[Incoming | None] = asyncio.Queue(MAX_WAITING)
        # A client of its own: one whose gateway fails closes itself, and could then send nothing.
        async with self._signed_in() as client:

            @client.event
            async def on_connect() -> None:
                await heard.put(None)

            @client.event
            async def on_message(message: "discord.Message") -> None:
                group = not isinstance(message.channel, discord.DMChannel)
                if incoming := _read(message, client, group=group):
                    with suppress(asyncio.QueueFull):
                        heard.put_nowait(incoming)

            listening = asyncio.create_task(client.connect())
            try:
                while True:
                    if incoming := await unless_ended(listening, heard.get()):
                        yield incoming
                    else:
                        async for missed in self._history.missed(partial(_read_history, self._sender)):
                            yield missed
            except (discord.ConnectionClosed, discord.PrivilegedIntentsRequired) as error:
                # The SDK reconnects by itself after any closing that a retry can mend.
                raise RateLimited(
                    f"Discord refused the session. {error}", retry_after_s=REFUSED_WAIT_S
                ) from None
            finally:
                await stop(listening)

    def address(self, chat: str, subject: str) -> str:
        if not chat.isdecimal():
            raise ValueError(f"{chat!r} is not the id of a Discord channel, which is a number.")
        return chat

    async def send(self, to: str, text: str) -> None:
        await self._post(to, content=text, suppress_embeds=True)

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        import discord

        await self._post(to, file=discord.File(io.BytesIO(data), name))

    async def typing(self, to: str) -> None:
        await self._sender.get_partial_messageable(int(to)).typing()

    async def _post(self, to: str, **message: Any) -> None:
        import discord

        with _translated():
            chat = self._sender.get_partial_messageable(int(to))
            await chat.send(allowed_mentions=discord.AllowedMentions.none(), **message)

    @asynccontextmanager
    async def _signed_in(self) -> AsyncIterator["discord.Client"]:
        import discord

        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        # No privileged intent: the text of direct messages, and of those that mention us, comes without.
        intents = discord.Intents(guilds=True, guild_messages=True, dm_messages=True)
        async with discord.Client(intents=intents, max_messages=None, guild_ready_timeout=0) as client:
            await client.login(self._token)
            yield client


@contextmanager
def _translated() -> Iterator[None]:
    from discord import HTTPException

    try:
        yield
    except HTTPException as error:
        if error.status in (400, 403, 404, 413):
            raise ValueError(error.text) from None
        raise


async def _read_history(client: "discord.Client", chat: ChatPosition, since_s: float) -> list[Incoming]:
    import discord

    oldest = discord.utils.time_snowflake(datetime.fromtimestamp(since_s, UTC))
    # Newest first, so that the bound drops the oldest. Unlike an event, these do not name their guild.
    history = client.get_partial_messageable(int(chat.chat)).history(
        limit=MAX_MESSAGES, after=discord.Object(max(chat.last_read, oldest)), oldest_first=False
    )
    with _translated():
        return [incoming async for each in history if (incoming := _read(each, client, group=chat.group))]


def _read(message: "discord.Message", client: "discord.Client", *, group: bool) -> Incoming | None:
    import discord

    if client.user is None or message.author.bot or message.webhook_id or message.is_system():
        return None
    me = client.user.id
    if group and not any(each.id == me for each in message.mentions):
        return None
    attachments, quoted = list(message.attachments), None
    if message.message_snapshots:  # A forward, which does not name its author.
        attachments += message.message_snapshots[0].attachments
        quoted = Quote("", message.message_snapshots[0].content)
    elif message.reference and isinstance(earlier := message.reference.resolved, discord.Message):
        attachments += earlier.attachments if earlier.author.id != me else []
        quoted = Quote(earlier.author.display_name, earlier.content)
    return Incoming(
        id=str(message.id),
        position=message.id,
        chat=str(message.channel.id),
        sender=str(message.author.id),
        sender_name=message.author.display_name,
        group=group,
        text=re.sub(rf"<@!?{me}>", "", message.content),
        files=[IncomingFile(each.filename, each.size, each.read) for each in attachments],
        quoted=quoted,
    )
