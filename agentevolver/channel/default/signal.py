"""Signal, through the JSON-RPC socket of a signal-cli daemon."""

import asyncio
import base64
import logging
import mimetypes
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Self
from urllib.parse import quote

from pydantic import Field, model_validator

from agentevolver.capability import RateLimited, Unavailable

from ..adapter import Channel, read_or_skip
from ..json_rpc import MAX_LINE_BYTES, JsonRpc
from ..markup import plain_text
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote

logger = logging.getLogger(__name__)

USER_ERROR, UNTRUSTED_KEY, RATE_LIMIT, INVALID_PARAMS = -1, -4, -5, -32602
_PERSON = re.compile(r"\+[0-9]{5,15}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_GROUP = re.compile(r"[A-Za-z0-9+/]{43}=")
_STYLES = {"strong": "BOLD", "heading": "BOLD", "em": "ITALIC", "s": "STRIKETHROUGH", "code": "MONOSPACE"}
_LONG_TEXT = "text/x-signal-plain"
"""An attachment that signal-cli has already put in the message's text."""


class SignalSettings(ChannelSettings):
    account: str = Field(
        "", pattern=r"^(\+[0-9]{5,15})?$", description="The agent's own phone number, as in +15550100."
    )
    socket: str = Field(
        "", description="The PATH in `signal-cli daemon --socket PATH --receive-mode manual`."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.enabled and not (self.account and self.socket):
            raise ValueError("set account and socket before enabling it")
        return self


class SignalChannel(Channel):
    name: str = "signal"
    description: str = (
        "Register a number for the agent with signal-cli, and keep its daemon running on this machine. List "
        "people by phone number, or by the id in the server's log if they hide their number."
    )

    Settings = SignalSettings
    max_length = 2000
    max_file_bytes = 14 * MB  # In base64, under the 20 million characters that Java's JSON parser takes.
    typing_every_s = 10.0

    @asynccontextmanager
    async def connect(self, settings: SignalSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._settings = settings
        await self._call("listGroups")  # An account that the daemon does not have is reported now.
        yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        account = self._settings.account
        async with self._daemon() as daemon:
            # In manual mode, Signal keeps the messages for as long as nobody subscribes.
            await daemon.call("subscribeReceive", account=account)
            while True:
                method, params = await daemon.notification()
                if method != "receive" or not (received := params.get("result")):
                    continue  # In any other mode, each message also comes outside our subscription.
                if received["account"] != account:
                    logger.info("Ignored a message to %s, not channels.signal.account.", received["account"])
                elif incoming := read_or_skip(self.name, self._read, received.get("envelope") or {}):
                    yield incoming

    def address(self, chat: str, subject: str) -> str:
        if not (_PERSON.fullmatch(chat) or _GROUP.fullmatch(chat)):
            raise ValueError(f"{chat!r} is not a number such as +15550100, or a Signal user's or group's id.")
        return chat

    async def send(self, to: str, text: str) -> None:
        text, spans = plain_text(text)
        styles = [f"{span.start}:{span.length}:{_STYLES[span.style]}" for span in spans]
        await self._call("send", message=text, textStyle=styles, **_place(to))

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        media_type = mimetypes.guess_type(f"./{name}")[0] or "application/octet-stream"
        uri = f"data:{media_type};filename={quote(name, safe='')};base64,{base64.b64encode(data).decode()}"
        await self._call("send", attachment=uri, **_place(to))

    async def typing(self, to: str) -> None:
        await self._call("sendTyping", **_place(to))

    def measure(self, text: str) -> int:
        return len(text.encode(errors="replace"))

    def _read(self, envelope: dict[str, Any]) -> Incoming | None:
        """Receipts, typing and what the account sends from its other devices have no `dataMessage`."""
        data, account = envelope.get("dataMessage") or {}, self._settings.account
        files = [each for each in data.get("attachments", ()) if each["contentType"] != _LONG_TEXT]
        if not (data.get("message") or files) or envelope["sourceNumber"] == account:
            return None
        group, earlier = data.get("groupInfo", {}).get("groupId"), data.get("quote", {})
        addressed = [each["number"] for each in data.get("mentions", ())] + [earlier.get("authorNumber")]
        if group and account not in addressed:
            return None
        # People may hide their numbers, so either that or the account's id can be listed.
        sender = envelope["sourceUuid"]
        if not (sender and self._config.section(self.Settings).admits(sender)):
            sender = envelope["sourceNumber"] or sender
        return Incoming(
            id=f"{envelope['sourceUuid']}/{data['timestamp']}",
            chat=group or sender,
            sender=sender,
            sender_name=envelope["sourceName"] or "",
            group=bool(group),
            text=self._with_mentions(data.get("message"), data.get("mentions", [])),
            files=[
                IncomingFile(
                    each["filename"] or each["id"] or "file",
                    each["size"] or 0,
                    partial(self._fetch, each["id"], group or sender),
                )
                for each in files
            ],
            quoted=Quote(
                earlier.get("authorNumber") or "",
                self._with_mentions(earlier.get("text"), earlier.get("mentions", [])),
            ),
        )

    def _with_mentions(self, text: str | None, mentions: list[dict[str, Any]]) -> str:
        """Each mention stands in the text as U+FFFC. Ours is dropped, and the others are spelled out."""
        names = (
            "" if each["number"] == self._settings.account else f"@{each['number'] or each['uuid']}"
            for each in sorted(mentions, key=lambda each: each["start"])
        )
        return re.sub("\ufffc", lambda _: next(names, ""), text or "")

    async def _fetch(self, attachment_id: str, chat: str) -> bytes:
        return base64.b64decode((await self._call("getAttachment", id=attachment_id, **_place(chat)))["data"])

    async def _call(self, method: str, **params: Any) -> Any:
        """Each call has its own connection, so that none waits for another or for the listener."""
        async with self._daemon() as daemon:
            return await daemon.call(method, account=self._settings.account, **params)

    @asynccontextmanager
    async def _daemon(self) -> AsyncIterator[JsonRpc]:
        path = os.path.expanduser(self._settings.socket)
        try:
            reader, writer = await asyncio.open_unix_connection(path, limit=MAX_LINE_BYTES)
        except OSError as error:
            raise Unavailable(f"signal-cli does not answer at {path}: {error.strerror or error}.") from None
        try:
            yield JsonRpc(reader, writer, _translated)
        finally:
            writer.transport.abort()
            with suppress(OSError):
                await writer.wait_closed()


def _place(to: str) -> dict[str, str]:
    return {"groupId" if _GROUP.fullmatch(to) else "recipient": to}


def _translated(error: dict[str, Any]) -> Exception:
    results = ((error.get("data") or {}).get("response") or {}).get("results", [])
    failures = {each["type"] for each in results}
    if error["code"] == RATE_LIMIT or "RATE_LIMIT_FAILURE" in failures:
        wait_s = max((each.get("retryAfterSeconds", 0) for each in results), default=0)
        return RateLimited("Signal limits our rate.", retry_after_s=wait_s or 60)
    refused = (
        error["code"] in (USER_ERROR, UNTRUSTED_KEY, INVALID_PARAMS) and "NETWORK_FAILURE" not in failures
    )
    return (ValueError if refused else ConnectionError)(" ".join([error["message"], *sorted(failures)]))
