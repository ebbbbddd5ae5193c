"""Telegram, by long polling, on python-telegram-bot."""

import html
import logging
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from agentevolver.capability import RateLimited

from ..adapter import Channel
from ..types import MB, ChannelSettings, Incoming, IncomingFile

if TYPE_CHECKING:
    import telegram
    from markdown_it.token import Token

POLL_S = 30
_TAGS = {"strong": "b", "em": "i", "s": "s", "heading": "b"}


class TelegramSettings(ChannelSettings):
    api_url: str = Field("https://api.telegram.org", description="The Bot API's server.")


class TelegramChannel(Channel):
    name: str = "telegram"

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
        while True:
            with _translated():
                updates = await self._bot.get_updates(
                    self._offset, timeout=POLL_S, allowed_updates=["message"]
                )
            if not updates:
                self._offset = 0  # After a quiet week the numbering starts afresh, perhaps lower.
            for update in updates:
                if update.message and (incoming := self._read(update.message)):
                    yield incoming
                self._offset = update.update_id + 1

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
        return len(text.encode("utf-16-le", "replace")) // 2

    def _read(self, message: "telegram.Message") -> Incoming | None:
        sender, group = message.from_user, message.chat.type != "private"
        if sender is None or sender.is_bot or message.sender_chat:
            return None
        said = message.text or message.caption or ""
        text, mentions = re.subn(rf"@{self._bot.username}\b", "", said, flags=re.IGNORECASE)
        quoted = message.reply_to_message and message.reply_to_message.from_user
        answers_us = quoted is not None and quoted.id == self._bot.id
        if group and not (
            mentions or answers_us or re.match(r"/(new|stop|(allow|always|forever|reject)_\w+)(\s|$)", text)
        ):
            return None
        media = {
            "file": message.document,
            "photo.jpg": message.photo[-1] if message.photo else None,
            "audio.mp3": message.audio,
            "video.mp4": message.video,
            "voice.ogg": message.voice,
        }
        files = [
            IncomingFile(
                getattr(each, "file_name", None) or name,
                each.file_size or 0,
                partial(self._fetch, each.file_id),
            )
            for name, each in media.items()
            if each
        ]
        if not (said or files):
            return None
        topic = f"/{message.message_thread_id}" if message.is_topic_message else ""
        return Incoming(
            id=str(message.message_id),
            chat=f"{message.chat.id}{topic}",
            sender=str(sender.id),
            sender_name=sender.full_name,
            group=group,
            text=text,
            files=files,
        )

    async def _fetch(self, file_id: str) -> bytes:
        return bytes(await (await self._bot.get_file(file_id)).download_as_bytearray())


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
    """Render in the few tags that Telegram has. Lists and tables stay as they were typed."""
    from markdown_it import MarkdownIt

    rules = ["fence", "heading", "backticks", "emphasis", "strikethrough", "link", "escape"]
    parser = MarkdownIt("zero").enable(rules)
    # A tg:// link is a mention, and one to a workspace's file leads nowhere.
    parser.validateLink = lambda url: url.startswith(("http://", "https://"))  # type: ignore[method-assign]
    pieces: list[str] = []
    line = 0
    for token in parser.parse(markdown):
        if token.map and token.type != "inline":
            pieces.append("\n" * min(token.map[0] - line + 1, 2) if pieces else "")
            line = token.map[1]
        pieces += map(_tag, token.children or [token])
    return "".join(pieces)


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
