"""DingTalk, in Stream Mode."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any, ClassVar
from urllib.parse import urlencode

from pydantic import Field

from agentevolver.capability import RateLimited

from ..adapter import Channel, read_or_skip
from ..markup import defused
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote, checked_chat
from ..web import Refused, Response, Token, TokenRejected, compact_json, open_web, upload_form
from ..websocket import Socket

PING_EVERY_S = 30.0
TITLE_CHARS = 40
_TOPIC = "/v1.0/im/bot/messages/get"
# The numbers are those of the older API, which alone takes uploads.
_BAD_TOKEN = {"InvalidAuthentication", 40014, 42001}
_LIMITED = re.compile(r"QpsLimit|too\.?fast|^too\.many\.|^(-1|90002|90018)$", re.IGNORECASE)
_UNNAMED = {"video": "video.mp4", "audio": "voice.amr"}


class DingTalkSettings(ChannelSettings):
    api_url: str = Field("https://api.dingtalk.com", description="The API's address.")
    upload_url: str = Field("https://oapi.dingtalk.com/media/upload", description="Where files are uploaded.")


class DingTalkChannel(Channel):
    name: str = "dingtalk"
    description: str = (
        "At open-dev.dingtalk.com, create an internal app, add a robot in Stream Mode, let it send "
        "messages, and publish it. List people by their staff ids."
    )

    Settings = DingTalkSettings
    secrets = ("DINGTALK_CLIENT_ID", "DINGTALK_CLIENT_SECRET")
    max_length = 14_000  # Of 15,000 bytes, which hold the title too.
    max_file_bytes = 20 * MB
    _sdk: ClassVar[tuple[str, ...]] = ("aiohttp",)

    @asynccontextmanager
    async def connect(self, settings: DingTalkSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._url, self._upload_url = settings.api_url.rstrip("/"), settings.upload_url
        self._client_id, self._secret = secrets["DINGTALK_CLIENT_ID"], secrets["DINGTALK_CLIENT_SECRET"]
        self._token = Token(self._sign_in)
        async with open_web() as self._web:
            await self._token.get()
            yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        app = {"clientId": self._client_id, "clientSecret": self._secret}
        topics = {"subscriptions": [{"type": "CALLBACK", "topic": _TOPIC}]}
        opened = await self._post("gateway/connections/open", app | topics)
        url = f"{opened['endpoint']}?{urlencode({'ticket': opened['ticket']})}"
        async with aclosing(await Socket.open(self._web, url, _handle)) as socket:
            socket.keep_alive(PING_EVERY_S)
            while True:
                frame = await socket.next()
                if incoming := read_or_skip(self.name, self._read, frame):
                    yield incoming
                await socket.acknowledge(_receipt(frame, '{"response":null}'))

    def address(self, chat: str, subject: str) -> str:
        return checked_chat(chat, "DingTalk")

    async def send(self, to: str, text: str) -> None:
        text = defused(text)
        title = text.lstrip("#*>` \n").partition("\n")[0][:TITLE_CHARS]  # The list of chats shows it.
        await self._send(to, "sampleMarkdown", {"title": title or "…", "text": text})

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        async def upload(token: str) -> dict[str, Any]:
            form, query = upload_form("media", name, data, type="file"), {"access_token": token}
            return _checked(await self._web.request("POST", self._upload_url, params=query, data=form))

        media_id, kind = (await self._token.use(upload))["media_id"], PurePosixPath(name).suffix[1:]
        await self._send(
            to, "sampleFile", {"mediaId": media_id, "fileName": name, "fileType": kind or "file"}
        )

    def measure(self, text: str) -> int:
        return len(compact_json(defused(text)).encode())

    async def _sign_in(self) -> tuple[str, float]:
        body = await self._post("oauth2/accessToken", {"appKey": self._client_id, "appSecret": self._secret})
        return body["accessToken"], body["expireIn"]

    async def _post(self, path: str, body: Mapping[str, object], token: str = "") -> dict[str, Any]:
        headers = {"x-acs-dingtalk-access-token": token} if token else {}
        return _checked(
            await self._web.request("POST", f"{self._url}/v1.0/{path}", json=body, headers=headers)
        )

    async def _call(self, path: str, **body: object) -> dict[str, Any]:
        return await self._token.use(
            partial(self._post, f"robot/{path}", body | {"robotCode": self._client_id})
        )

    async def _send(self, to: str, template: str, values: object) -> None:
        """The webhook that comes with a message would expire during a long task, and takes no files."""
        kind, _, id = to.partition("/")
        send = partial(self._call, msgKey=template, msgParam=compact_json(values))
        if kind == "group":
            await send("groupMessages/send", openConversationId=id)
            return
        sent = await send("oToMessages/batchSend", userIds=[id])
        if sent.get("flowControlledStaffIdList"):
            raise RateLimited("DingTalk limits our rate.", retry_after_s=1)
        if sent.get("invalidStaffIdList"):
            raise Refused("invalidStaffId", f"DingTalk knows no member {id}")

    def _read(self, frame: dict[str, Any]) -> Incoming | None:
        message = json.loads(frame["data"])
        # A staff id is unique only in its own organisation, and a group can have guests from others.
        ours = message.get("senderCorpId") == message.get("chatbotCorpId")
        sender = (ours and message.get("senderStaffId")) or message["senderId"]
        group, kind = message["conversationType"] != "1", message["msgtype"]
        typed = message.get("text") or {}
        content = {"text": typed["content"]} if kind == "text" else message.get("content") or {}
        parts, quoted = content.get("richText") or [content], (typed.get("repliedMsg") or {}).get("content")
        return Incoming(
            id=message["msgId"],
            chat=f"group/{message['conversationId']}" if group else f"user/{sender}",
            sender=sender,
            sender_name=message.get("senderNick") or "",
            group=group,
            text=_text(parts),
            quoted=Quote("", _text(quoted.get("richText") or [quoted])) if isinstance(quoted, dict) else None,
            files=[
                IncomingFile(
                    each.get("fileName") or _UNNAMED.get(kind, "photo.jpg"),
                    0,
                    partial(self._fetch, each["downloadCode"]),
                )
                for each in parts
                if each.get("downloadCode") and not each.get("recognition")
            ],
        )

    async def _fetch(self, code: str) -> bytes:
        found = await self._call("messageFiles/download", downloadCode=code)
        return (await self._web.download(found["downloadUrl"])).data


async def _handle(socket: Socket, data: str) -> dict[str, Any] | None:
    frame: dict[str, Any] = json.loads(data)
    topic = frame["headers"].get("topic")
    if topic == "disconnect":
        raise ConnectionError("DingTalk asked for a new connection")
    if topic == "ping":
        await socket.acknowledge(_receipt(frame, frame["data"]))
    return frame if topic == _TOPIC else None


def _text(parts: list[dict[str, Any]]) -> str:
    return "\n".join(filter(None, (each.get("text") or each.get("recognition") for each in parts))).strip()


def _receipt(frame: dict[str, Any], data: str) -> dict[str, Any]:
    headers = {"messageId": frame["headers"]["messageId"], "contentType": "application/json"}
    return {"code": 200, "message": "OK", "headers": headers, "data": data}


def _checked(response: Response) -> dict[str, Any]:
    body = response.json()
    code, reason = body.get("code") or body.get("errcode") or None, body.get("message") or body.get("errmsg")
    if code in _BAD_TOKEN:
        raise TokenRejected(f"{code} {reason}")
    if code or response.status != 200 or not body:
        raise response.error(code, reason, limited=bool(_LIMITED.search(str(code))))
    return body
