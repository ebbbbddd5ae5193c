"""WeCom, as a smart robot on the long connection, which carries the replies too."""

import asyncio
import base64
import hashlib
import json
import re
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, ClassVar
from urllib.parse import unquote

from pydantic import Field

from agentevolver.capability import RateLimited

from ..adapter import Channel, read_or_skip
from ..markup import defused
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote, checked_chat
from ..web import Refused, open_web
from ..websocket import Socket

PING_EVERY_S = 30.0
ANSWER_TIMEOUT_S = 30
CHUNK_BYTES = 512 * 1024
_LIMITED = {45009, 45033, 846607}
_PASSING = {-1, 846609}
_UNNAMED = {"file": "file", "image": "photo.jpg", "video": "video.mp4"}


class WeComSettings(ChannelSettings):
    socket_url: str = Field("wss://openws.work.weixin.qq.com", description="The long connection's address.")


class WeComChannel(Channel):
    name: str = "wecom"
    description: str = (
        "Create a smart robot in API mode with a long connection, and give it a name without spaces. WeCom "
        "allows one connection, so `onboard` and `doctor` briefly displace a running server. The robot can "
        "write only to chats that have written to it."
    )

    Settings = WeComSettings
    secrets = ("WECOM_BOT_ID", "WECOM_BOT_SECRET")
    max_length = 20_480
    max_file_bytes = 20 * MB
    _sdk: ClassVar[tuple[str, ...]] = ("aiohttp",)

    @asynccontextmanager
    async def connect(self, settings: WeComSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._url = settings.socket_url
        self._bot = {"bot_id": secrets["WECOM_BOT_ID"], "secret": secrets["WECOM_BOT_SECRET"]}
        self._answers: dict[str, asyncio.Future[dict[str, Any]]] = {}
        async with open_web() as self._web:
            self._socket = await self._subscribe()
            try:
                yield
            finally:
                await self._socket.aclose()

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        if self._socket.spent:
            await self._socket.aclose()
            self._socket = await self._subscribe()
        while True:
            if incoming := read_or_skip(self.name, self._read, await self._socket.next()):
                yield incoming

    def address(self, chat: str, subject: str) -> str:
        return checked_chat(chat, "WeCom")

    async def send(self, to: str, text: str) -> None:
        await self._send(to, "markdown", {"content": defused(text)})

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        request, starts = partial(self._request, self._socket), range(0, len(data), CHUNK_BYTES)
        upload = await request(
            "aibot_upload_media_init",
            type="file",
            filename=name,
            total_size=len(data),
            total_chunks=len(starts),
            md5=hashlib.md5(data, usedforsecurity=False).hexdigest(),
        )
        request = partial(request, upload_id=upload["upload_id"])
        for index, start in enumerate(starts):
            chunk = base64.b64encode(data[start : start + CHUNK_BYTES]).decode()
            await request("aibot_upload_media_chunk", chunk_index=index, base64_data=chunk)
        await self._send(to, "file", {"media_id": (await request("aibot_upload_media_finish"))["media_id"]})

    def measure(self, text: str) -> int:
        return len(defused(text).encode())

    async def _subscribe(self) -> Socket:
        socket = await Socket.open(self._web, self._url, self._handle)
        socket.keep_alive(PING_EVERY_S, lambda: {"cmd": "ping", "headers": {"req_id": uuid.uuid4().hex}})
        try:
            await self._request(socket, "aibot_subscribe", **self._bot)
        except BaseException as error:
            await socket.aclose()
            if isinstance(error, Refused):
                raise PermissionError(f"Signing in failed: {error}") from None
            raise
        return socket

    async def _send(self, to: str, kind: str, content: object) -> None:
        """Not as an answer to the message's own request, which would not outlast a long task."""
        place, _, id = to.partition("/")
        body = {"chatid": id, "chat_type": 2 if place == "group" else 1, "msgtype": kind, kind: content}
        await self._request(self._socket, "aibot_send_msg", **body)

    async def _request(self, socket: Socket, command: str, **body: object) -> dict[str, Any]:
        id = f"{command}_{uuid.uuid4().hex}"
        self._answers[id] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(ANSWER_TIMEOUT_S):
                await socket.send({"cmd": command, "headers": {"req_id": id}, "body": body})
                answer = await socket.wait(self._answers[id])
        finally:
            del self._answers[id]
        # The hint names this machine's address, and a refusal is shown in the chat.
        code, reason = answer.get("errcode"), str(answer.get("errmsg")).partition(", hint:")[0]
        if code in _LIMITED:
            raise RateLimited(f"{code} {reason}", retry_after_s=1)
        if code:
            raise ConnectionError(f"{code} {reason}") if code in _PASSING else Refused(code, reason)
        return answer.get("body") or {}

    async def _handle(self, _: Socket, data: str) -> dict[str, Any] | None:
        frame = json.loads(data)
        body: dict[str, Any] = frame.get("body") or {}
        if frame.get("cmd") == "aibot_msg_callback":
            return body
        if body.get("event", {}).get("eventtype") == "disconnected_event":
            raise ConnectionError("another program signed in as this bot, and WeCom allows one at a time")
        if (answer := self._answers.get(frame.get("headers", {}).get("req_id"))) and not answer.done():
            answer.set_result(frame)
        return None

    def _read(self, message: dict[str, Any]) -> Incoming:
        sender, group = message["from"]["userid"], message["chattype"] == "group"
        return Incoming(
            id=message["msgid"],
            chat=f"group/{message['chatid']}" if group else f"user/{sender}",
            sender=sender,
            group=group,
            text=re.sub(r"^\s*@\S+\s*", "", _text(message)) if group else _text(message),
            quoted=Quote("", _text(message["quote"])) if message.get("quote") else None,
            files=[
                IncomingFile(_UNNAMED[kind], 0, partial(self._fetch, _UNNAMED[kind], content))
                for kind, content in _parts(message)
                if kind in _UNNAMED
            ],
        )

    async def _fetch(self, unnamed: str, file: dict[str, str]) -> tuple[str, bytes]:
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        response = await self._web.download(file["url"])
        key = base64.b64decode(file["aeskey"] + "==")
        decryptor = Cipher(algorithms.AES(key), modes.CBC(key[:16])).decryptor()
        padded = decryptor.update(response.data) + decryptor.finalize()
        # This is PKCS #7, but to 32 bytes where AES has blocks of 16.
        if not (padded and 0 < padded[-1] <= 32 and padded.endswith(padded[-1:] * padded[-1])):
            raise ValueError("it could not be decrypted")
        return unquote(response.filename or unnamed), padded[: -padded[-1]]


def _text(message: dict[str, Any]) -> str:
    return "\n".join(content["content"] for kind, content in _parts(message) if kind in ("text", "voice"))


def _parts(message: dict[str, Any]) -> list[tuple[str, Any]]:
    items = message["mixed"]["msg_item"] if message["msgtype"] == "mixed" else [message]
    return [(each["msgtype"], each.get(each["msgtype"])) for each in items]
