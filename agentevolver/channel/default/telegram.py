"""Telegram, by long polling, on python-telegram-bot."""

import asyncio
import html
import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from agentevolver.capability import RateLimited

from ..adapter import Channel
from ..markup import tokens, utf16_length
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote

if TYPE_CHECKING:
    import telegram
    from markdown_it.token import Token

POLL_S = 30
BATCH = 100
ALBUM_WAIT_S = 1.0
_TAGS = {"strong": "b", "em": "i", "s": "s", "heading": "b"}


class TelegramSettings(ChannelSettings):
    api_url: str = Field("https://api.telegram.org", description="The Bot API's server.")


class TelegramChannel(Channel):
    name: str = "telegram"
    description: str = (
        "Get a token from @BotFather. For the bot to hear mentions in groups, turn its privacy mode off "
        "there. With it on, the bot hears only commands and replies to itself."
    )

    Settings = TelegramSettings
    secrets = ("TELEGRAM_BOT_TOKEN",)
    max_length = 4096
    max_file_bytes = 50 * MB
    typing_every_s = 4.0
    command_prefix = "/"
    _sdk: ClassVar[tuple[str, ...]] = ("telegram",)

    @asynccontextmanager
    async def connect(self, settings: TelegramSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        from telegram import Bot
        from telegram.request import HTTPXRequest

        token, url = secrets["TELEGRAM_BOT_TOKEN"], settings.api_url.rstrip("/")
        # The default of 5 s would give up on, and then repeat, messages that were only slow.
        requests = HTTPXRequest(read_timeout=60, connect_timeout=30, media_write_timeout=120)
        self._bot = Bot(token, f"{url}/bot", f"{url}/file/bot", request=requests)
        self._offset = 0

        def keeps_the_token_out(record: logging.LogRecord) -> bool:
            return token.partition(":")[2] not in record.getMessage()

        logging.getLogger("httpx").addFilter(keeps_the_token_out)  # It logs each URL, and ours hold it.
        try:
            async with self._bot:
                yield
        finally:
            logging.getLogger("httpx").removeFilter(keeps_the_token_out)

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        taken: set[int] = set()
        while True:
            if not (updates := await self._updates()):
                self._offset = 0  # After a quiet week the numbering starts afresh, perhaps lower.
            # The rest come again, so the end of a full batch never divides an album.
            for update in updates[: BATCH // 2]:
                if update.update_id not in taken:
                    album = _album(update)
                    parts = [each for each in updates if _album(each) == album] if album else [update]
                    if update.message and (
                        incoming := self._read([each.message for each in parts if each.message])
                    ):
                        yield incoming
                    taken.update(each.update_id for each in parts)
                taken.remove(update.update_id)
                self._offset = update.update_id + 1

    async def _updates(self) -> Sequence["telegram.Update"]:
        """Each part of an album is an update, and none says that it is the last. Ask until no more come."""
        poll = partial(self._bot.get_updates, self._offset, BATCH, allowed_updates=["message"])
        with _translated():
            updates, known = await poll(timeout=POLL_S), 0
            while (parts := sum(1 for each in updates if _album(each))) > known:
                await asyncio.sleep(ALBUM_WAIT_S)
                updates, known = await poll(timeout=0), parts
        return updates

    def address(self, chat: str, subject: str) -> str:
        if not re.fullmatch(r"-?[0-9]+(/[0-9]+)?", chat):
            raise ValueError(f"{chat!r} is not the id of a Telegram chat, which is a number.")
        return chat

    async def send(self, to: str, text: str) -> None:
        from telegram.error import BadRequest

        send = partial(self._bot.send_message, disable_web_page_preview=True, **_place(to))
        with _translated():
            try:
                await send(text=_as_html(text), parse_mode="HTML")
            except BadRequest:
                await send(text=f"<pre>{html.escape(text)}</pre>", parse_mode="HTML")

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        with _translated():
            await self._bot.send_document(document=data, filename=name, **_place(to))

    async def typing(self, to: str) -> None:
        await self._bot.send_chat_action(action="typing", **_place(to))

    def measure(self, text: str) -> int:
        """Telegram counts UTF-16 units, once tags are parsed. Rendering never adds to what is left."""
        return utf16_length(text)

    def _read(self, parts: Sequence["telegram.Message"]) -> Incoming | None:
        message = parts[0]
        sender, group = message.from_user, message.chat.type != "private"
        if sender is None or sender.is_bot or message.sender_chat:
            return None
        said = "\n".join(filter(None, map(_text, parts)))
        text, mentions = re.subn(rf"@{self._bot.username}\b", "", said, flags=re.IGNORECASE)
        earlier = message.reply_to_message
        if earlier and earlier.forum_topic_created:
            earlier = None  # Whatever is said in a topic replies to its creation.
        author = earlier.from_user if earlier else None
        answers_us = author is not None and author.id == self._bot.id
        if group and not (
            mentions or answers_us or re.match(r"/(new|stop|(allow|always|forever|reject)_\w+)(\s|$)", text)
        ):
            return None
        files = [file for part in parts for file in self._files(part)]
        if not (said or files):
            return None
        if earlier and not answers_us:
            files += self._files(earlier)
        quoted = message.quote.text if message.quote else _text(earlier) if earlier else ""
        topic = f"/{message.message_thread_id}" if message.is_topic_message else ""
        return Incoming(
            id=str(message.message_id),
            chat=f"{message.chat.id}{topic}",
            sender=str(sender.id),
            sender_name=sender.full_name,
            group=group,
            text=text,
            files=files,
            quoted=Quote(author.full_name if author else "", quoted),
        )

    def _files(self, message: "telegram.Message") -> list[IncomingFile]:
        media = {
            "file": message.document,
            "photo.jpg": message.photo[-1] if message.photo else None,
            "audio.mp3": message.audio,
            "video.mp4": message.video,
            "voice.ogg": message.voice,
        }
        return [
            IncomingFile(
                getattr(each, "file_name", None) or name,
                each.file_size or 0,
                partial(self._fetch, each.file_id),
            )
            for name, each in media.items()
            if each
        ]

    async def _fetch(self, file_id: str) -> bytes:
        return bytes(await (await self._bot.get_file(file_id)).download_as_bytearray())


def _album(update: "telegram.Update") -> tuple[int, str] | None:
    message = update.message
    return (message.chat.id, message.media_group_id) if message and message.media_group_id else None


def _text(message: "telegram.Message") -> str:
    """Return what was written, with each link's address, which Telegram keeps apart, put back as Markdown."""
    units = (message.text or message.caption or "").encode("utf-16-le", "replace")
    links = [each for each in message.entities or message.caption_entities if each.type == "text_link"]
    for link in sorted(links, key=lambda each: -each.offset):
        start, end = 2 * link.offset, 2 * (link.offset + link.length)
        marked = f"[{units[start:end].decode('utf-16-le', 'replace')}]({link.url})"
        units = units[:start] + marked.encode("utf-16-le", "replace") + units[end:]
    return units.decode("utf-16-le", "replace")


def _place(to: str) -> dict[str, Any]:
    chat, _, topic = to.partition("/")
    return {"chat_id": int(chat), "message_thread_id": int(topic) if topic else None}


@contextmanager
def _translated() -> Iterator[None]:
    from telegram.error import BadRequest, ChatMigrated, Forbidden, RetryAfter

    try:
        yield
    except RetryAfter as error:
        wait = error.retry_after
        wait_s = wait.total_seconds() if isinstance(wait, timedelta) else wait
        raise RateLimited("Telegram limits our rate.", retry_after_s=wait_s) from None
    except (BadRequest, ChatMigrated, Forbidden) as error:
        raise ValueError(error.message) from None


def _as_html(markdown: str) -> str:
    return "".join(map(_tag, tokens(markdown, links=True)))


def _tag(token: "Token") -> str:
    kind, text = token.type.rpartition("_")[0], html.escape(token.content, quote=False)
    if token.type == "fence":
        return f"<pre>{text.rstrip()}</pre>"
    if token.type == "code_inline":
        return f"<code>{text}</code>"
    if kind == "link":
        return f'<a href="{html.escape(str(token.attrs["href"]))}">' if token.nesting > 0 else "</a>"
    if kind in _TAGS:
        return f"<{'' if token.nesting > 0 else '/'}{_TAGS[kind]}>"
    return re.sub(r"(?<![\w/])@\w+", r"<code>\g<0></code>", text)  # As code, a name notifies nobody.
