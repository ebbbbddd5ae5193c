"""QQ, as an official bot in direct chats and groups, over the gateway's WebSocket."""

import hashlib
import itertools
import json
import random
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import Any, ClassVar
from urllib.parse import quote

from pydantic import Field

from agentevolver.capability import RateLimited

from ..adapter import Channel, read_or_skip
from ..markup import defused
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote, checked_chat
from ..web import Refused, Response, Token, TokenRejected, open_web
from ..websocket import Closed, Socket

MAX_CHATS = 1000
REFUSED_PAUSE_S = 300
_INTENTS = 1 << 25
_DISPATCH, _HEARTBEAT, _IDENTIFY, _RESUME, _RECONNECT, _INVALID_SESSION, _HELLO = 0, 1, 2, 6, 7, 9, 10
_TEXT, _MARKDOWN, _MEDIA = 0, 2, 7
_FILE = 4
_QUOTING = 103
_HEAD_BYTES = 10_002_432
_BAD_TOKEN = {11241, 11242, 11243, 11244}
_LIMITED = {40034100, 40054005, 40093001}
_SPENT = {22009, 304027, 304103, 40034005, 40034128}
"""The message that we answer is too old, or has had all the replies that it may have."""
_RESUMABLE = {4008, 4009}
_BARRED = {
    4014: "the bot may not read direct chats and groups",
    4914: "the bot is not published, so api_url must be the sandbox's",
    4915: "the bot is banned",
}


class QQSettings(ChannelSettings):
    api_url: str = Field(
        "https://api.sgroup.qq.com", description="For the sandbox, https://sandbox.api.sgroup.qq.com."
    )
    token_url: str = Field("https://bots.qq.com/app/getAppAccessToken", description="Where the bot signs in.")


class QQChannel(Channel):
    name: str = "qq"
    description: str = (
        "Create a bot at q.qq.com. It works in direct chats and in groups, where a person's id may differ, "
        "but not in guilds."
    )

    Settings = QQSettings
    secrets = ("QQ_APP_ID", "QQ_APP_SECRET")
    max_length = 4000
    max_file_bytes = 20 * MB
    _sdk: ClassVar[tuple[str, ...]] = ("aiohttp",)

    @asynccontextmanager
    async def connect(self, settings: QQSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._url, self._token_url = settings.api_url.rstrip("/"), settings.token_url
        self._app = {"appId": secrets["QQ_APP_ID"], "clientSecret": secrets["QQ_APP_SECRET"]}
        self._token = Token(self._sign_in)
        self._session = ""
        self._seq: int | None = None
        self._latest: dict[str, str] = {}
        # QQ drops a reply whose number the same message has had, as one from before a restart may.
        self._numbers = itertools.count(random.randrange(2**16))
        async with open_web() as self._web:
            await self._token.get()
            yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        url, token = (await self._call("GET", "gateway"))["url"], await self._token.get()
        try:
            async with aclosing(await Socket.open(self._web, url, partial(self._handle, token))) as socket:
                while True:
                    frame = await socket.next()
                    if frame["t"] == "READY":
                        self._session = frame["d"]["session_id"]
                    elif incoming := read_or_skip(self.name, self._read, frame):
                        self._note(incoming)
                        yield incoming
                    self._seq = frame["s"]  # Resuming delivers again whatever came after it.
        except (Closed, TokenRejected) as error:
            code = error.code or 0 if isinstance(error, Closed) else 4004
            if code >= 4000 and code not in _RESUMABLE:
                self._session, self._seq = "", None
                self._token.forget(token)
            if code in _BARRED:
                raise RateLimited(f"QQ says that {_BARRED[code]}.", retry_after_s=REFUSED_PAUSE_S) from None
            raise

    def address(self, chat: str, subject: str) -> str:
        return checked_chat(chat, "QQ")

    async def send(self, to: str, text: str) -> None:
        await self._send(
            to,
            {"msg_type": _MARKDOWN, "markdown": {"content": defused(text)}},
            plain={"msg_type": _TEXT, "content": defused(text)},
        )

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        post, md5 = partial(self._post, to), partial(hashlib.md5, usedforsecurity=False)
        upload = await post(
            "upload_prepare",
            file_type=_FILE,
            file_name=name,
            file_size=len(data),
            md5=md5(data).hexdigest(),
            md5_10m=md5(data[:_HEAD_BYTES]).hexdigest(),
            sha1=hashlib.sha1(data, usedforsecurity=False).hexdigest(),
        )
        post, size = partial(post, upload_id=upload["upload_id"]), int(upload["block_size"])
        for part in upload["parts"]:
            index = int(part["index"])
            block = data[(index - 1) * size : index * size]
            await self._web.upload(part["presigned_url"], block)
            await post(
                "upload_part_finish", part_index=index, block_size=len(block), md5=md5(block).hexdigest()
            )
        media = {"file_info": (await post("files"))["file_info"]}
        await self._send(to, {"msg_type": _MEDIA, "content": " ", "media": media})

    def measure(self, text: str) -> int:
        return len(defused(text))

    async def _sign_in(self) -> tuple[str, float]:
        body = _checked(await self._web.request("POST", self._token_url, json=self._app))
        return body["access_token"], float(body["expires_in"])

    async def _call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        async def request(token: str) -> dict[str, Any]:
            headers = {"Authorization": f"QQBot {token}"}
            return _checked(
                await self._web.request(method, f"{self._url}/{path}", json=body, headers=headers)
            )

        return await self._token.use(request)

    async def _post(self, to: str, action: str, **body: object) -> dict[str, Any]:
        kind, _, id = to.partition(" ")[0].partition("/")
        return await self._call("POST", f"v2/{kind}s/{quote(id, safe='')}/{action}", body)

    async def _send(self, to: str, body: dict[str, Any], plain: dict[str, Any] | None = None) -> None:
        """Answer the message that asked, else the chat's latest, else none, which a chat may forbid."""
        chat, _, asked = to.partition(" ")
        for message in (*dict.fromkeys(filter(None, (asked, self._latest.get(chat)))), ""):
            answering = {"msg_id": message, "msg_seq": next(self._numbers) % 2**16} if message else {}
            try:
                await self._post(to, "messages", **body, **answering)
                return
            except Refused as refusal:
                if plain and "markdown" in str(refusal).lower():  # Not every bot may send it.
                    await self._send(to, plain)
                    return
                if not message and asked:
                    raise ConnectionError(
                        f"QQ takes no more until the chat writes again: {refusal}"
                    ) from None
                if not message or refusal.code not in _SPENT:
                    raise

    def _note(self, message: Incoming) -> None:
        self._latest.pop(message.chat, None)
        self._latest[message.chat] = message.id
        if len(self._latest) > MAX_CHATS:
            del self._latest[next(iter(self._latest))]

    async def _handle(self, token: str, socket: Socket, data: str) -> dict[str, Any] | None:
        frame: dict[str, Any] = json.loads(data)
        if frame["op"] == _HELLO:
            socket.keep_alive(
                frame["d"]["heartbeat_interval"] / 1000, lambda: {"op": _HEARTBEAT, "d": self._seq}
            )
            op, details = (
                (_RESUME, {"session_id": self._session, "seq": self._seq})
                if self._session
                else (_IDENTIFY, {"intents": _INTENTS, "shard": [0, 1]})
            )
            await socket.send({"op": op, "d": {"token": f"QQBot {token}", **details}})
        elif frame["op"] == _RECONNECT:
            raise ConnectionError("QQ asked for a new connection")
        elif frame["op"] == _INVALID_SESSION:
            raise TokenRejected("QQ did not accept the session")
        return frame if frame["op"] == _DISPATCH else None

    def _read(self, frame: dict[str, Any]) -> Incoming | None:
        message, group = frame.get("d"), frame["t"] == "GROUP_AT_MESSAGE_CREATE"
        if not (message and (group or frame["t"] == "C2C_MESSAGE_CREATE")) or message["author"].get("bot"):
            return None
        sender = message["author"]["member_openid" if group else "user_openid"]
        chat = f"group/{message['group_openid']}" if group else f"user/{sender}"
        attachments = message.get("attachments") or ()
        spoken = [each["asr_refer_text"] for each in attachments if each.get("asr_refer_text")]
        quoted = message.get("message_type") == _QUOTING and message.get("msg_elements")
        return Incoming(
            id=message["id"],
            chat=chat,
            reply_to=f"{chat} {message['id']}",
            sender=sender,
            sender_name=message["author"].get("username") or "",
            group=group,
            text="\n".join([message.get("content") or "", *spoken]).strip(),
            quoted=Quote("", quoted[0].get("content") or "") if quoted else None,
            files=[
                IncomingFile(
                    each.get("filename") or "file", each.get("size") or 0, partial(self._fetch, each["url"])
                )
                for each in attachments
                if not each.get("asr_refer_text")
            ],
        )

    async def _fetch(self, url: str) -> bytes:
        return (await self._web.download(re.sub("^(?!https?://)/*", "https://", url, count=1))).data


def _checked(response: Response) -> dict[str, Any]:
    body = response.json()
    code, reason = body.get("err_code") or body.get("code") or None, body.get("message")
    if {code, body.get("code")} & _BAD_TOKEN:
        raise TokenRejected(f"{code} {reason}")
    # With 201 and 202, a message is accepted and awaits review, though the body reads as an error.
    if response.status not in (201, 202) and (code or response.status >= 300):
        raise response.error(code, reason, limited=code in _LIMITED)
    return body
