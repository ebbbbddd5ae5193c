"""Feishu and Lark, over the long connection."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from typing import Any, ClassVar
from urllib.parse import parse_qs, quote, urlsplit

from pydantic import Field

from ..adapter import Channel, read_or_skip
from ..markup import defused
from ..types import MB, ChannelSettings, Incoming, IncomingFile, Quote
from ..web import Refused, Response, Token, TokenRejected, compact_json, open_web, upload_form
from ..websocket import Socket

_CONTROL, _DATA = 0, 1
_BAD_TOKEN = {99991661, 99991663, 99991664, 99991665, 99991668}
_LIMITED = {99991400, 230020}
_UNRENDERABLE = {230001, 230025, 230099}
_RECALLED = 230011
_UNNAMED = {"audio": "voice.opus", "media": "video.mp4"}
_FRAME = """
name: "feishu.proto"
message_type { name: "Header"
  field { number: 1 name: "key" type: TYPE_STRING }
  field { number: 2 name: "value" type: TYPE_STRING } }
message_type { name: "Frame"
  field { number: 1 name: "seq_id" type: TYPE_UINT64 }
  field { number: 2 name: "log_id" type: TYPE_UINT64 }
  field { number: 3 name: "service" type: TYPE_INT32 }
  field { number: 4 name: "method" type: TYPE_INT32 }
  field { number: 5 name: "headers" type: TYPE_MESSAGE type_name: "Header" label: LABEL_REPEATED }
  field { number: 8 name: "payload" type: TYPE_BYTES } }
"""


class FeishuSettings(ChannelSettings):
    api_url: str = Field("https://open.feishu.cn", description="For Lark, https://open.larksuite.com.")


class FeishuChannel(Channel):
    name: str = "feishu"
    description: str = (
        "At open.feishu.cn, create a custom app with a bot, and subscribe to im.message.receive_v1 over the "
        "long connection. Grant im:message, im:resource, im:message.p2p_msg:readonly and "
        "im:message.group_at_msg:readonly, then publish it. For Lark, api_url is "
        "https://open.larksuite.com."
    )

    Settings = FeishuSettings
    secrets = ("FEISHU_APP_ID", "FEISHU_APP_SECRET")
    max_length = 20_000  # Of 30 KB, which Feishu counts after it has expanded the formatting.
    max_file_bytes = 30 * MB
    typing_every_s = 3600.0
    _sdk: ClassVar[tuple[str, ...]] = ("aiohttp", "google.protobuf.message_factory")

    @asynccontextmanager
    async def connect(self, settings: FeishuSettings, secrets: Mapping[str, str]) -> AsyncIterator[None]:
        self._url = settings.api_url.rstrip("/")
        self._app_id, self._secret = secrets["FEISHU_APP_ID"], secrets["FEISHU_APP_SECRET"]
        self._token = Token(self._sign_in)
        async with open_web() as self._web:
            self._me = (await self._call("GET", "bot/v3/info")).json()["bot"]["open_id"]
            yield

    async def messages(self) -> AsyncGenerator[Incoming, None]:
        app = {"AppID": self._app_id, "AppSecret": self._secret}
        opened = await self._web.request("POST", f"{self._url}/callback/ws/endpoint", json=app)
        endpoint = _checked(opened)["data"]
        service = int(parse_qs(urlsplit(endpoint["URL"]).query)["service_id"][0])
        headers = [{"key": "type", "value": "ping"}]
        ping = _frame_class()(seq_id=0, log_id=0, service=service, method=_CONTROL, headers=headers)
        async with aclosing(await Socket.open(self._web, endpoint["URL"], partial(_joined, {}))) as socket:
            every_s = (endpoint.get("ClientConfig") or {}).get("PingInterval") or 120
            socket.keep_alive(every_s, ping.SerializeToString)
            await socket.send(ping.SerializeToString())
            while True:
                frame = await socket.next()
                if incoming := read_or_skip(self.name, self._read, frame.payload):
                    yield await self._completed(incoming, json.loads(frame.payload)["event"]["message"])
                frame.payload = b'{"code":200}'
                await socket.acknowledge(frame.SerializeToString())

    def address(self, chat: str, subject: str) -> str:
        if not re.fullmatch(r"o[cu]_\w+(/(om_\w+)?)?", chat):
            raise ValueError(f"{chat!r} is not the id of a Feishu chat or person, which begins oc_ or ou_.")
        return "{}/{}/".format(*chat.partition("/")[::2])

    async def send(self, to: str, text: str) -> None:
        try:
            await self._post(to, "post", {"zh_cn": {"content": [[{"tag": "md", "text": defused(text)}]]}})
        except Refused as refusal:
            if refusal.code not in _UNRENDERABLE:
                raise
            await self._post(to, "text", {"text": defused(text)})

    async def send_file(self, to: str, name: str, data: bytes) -> None:
        form = partial(upload_form, "file", name, data, file_type="stream", file_name=name)
        uploaded = await self._call("POST", "im/v1/files", form=form)
        await self._post(to, "file", {"file_key": uploaded.json()["data"]["file_key"]})

    async def typing(self, to: str) -> None:
        """A bot cannot be seen to type, so it marks the message that it is working on."""
        reaction = {"reaction_type": {"emoji_type": "OnIt"}}
        await self._call("POST", f"im/v1/messages/{to.split('/')[2]}/reactions", json=reaction)

    def measure(self, text: str) -> int:
        """The request's bytes count, and in it the text is JSON inside JSON."""
        return len(compact_json(compact_json(defused(text))).encode())

    async def _sign_in(self) -> tuple[str, float]:
        url = f"{self._url}/open-apis/auth/v3/tenant_access_token/internal"
        app = {"app_id": self._app_id, "app_secret": self._secret}
        body = _checked(await self._web.request("POST", url, json=app))
        return body["tenant_access_token"], body["expire"]

    async def _call(
        self, method: str, path: str, form: Callable[[], object] | None = None, **options: Any
    ) -> Response:
        async def request(token: str) -> Response:
            url, headers = f"{self._url}/open-apis/{path}", {"Authorization": f"Bearer {token}"}
            response = await self._web.request(method, url, headers=headers, data=form and form(), **options)
            if response.status != 200 or "/resources/" not in path:  # A file may itself look like an error.
                _checked(response)
            return response

        return await self._token.use(request)

    async def _post(self, to: str, kind: str, content: object) -> None:
        chat, thread, _ = to.split("/")
        body = {"msg_type": kind, "content": compact_json(content)}
        if thread:
            try:
                await self._call(
                    "POST", f"im/v1/messages/{thread}/reply", json=body | {"reply_in_thread": True}
                )
                return
            except Refused as refusal:
                if refusal.code != _RECALLED:
                    raise
        path = f"im/v1/messages?receive_id_type={'open_id' if chat.startswith('ou_') else 'chat_id'}"
        await self._call("POST", path, json=body | {"receive_id": chat})

    def _read(self, payload: bytes) -> Incoming | None:
        event = json.loads(payload)
        if event.get("header", {}).get("event_type") != "im.message.receive_v1":
            return None
        sender, message = event["event"]["sender"], event["event"]["message"]
        mentions = {
            each["key"]: "" if each["id"].get("open_id") == self._me else f"@{each['name']}"
            for each in message.get("mentions") or ()
        }
        group, kind, id = message["chat_type"] != "p2p", message["message_type"], message["message_id"]
        if sender["sender_type"] != "user" or kind == "sticker" or (group and "" not in mentions.values()):
            return None
        rows = _rows(kind, message["content"])
        thread = (message.get("root_id") or id) if message.get("thread_id") else ""
        return Incoming(
            id=id,
            chat=f"{message['chat_id']}/{thread}",
            reply_to=f"{message['chat_id']}/{thread}/{id}",
            sender=sender["sender_id"]["open_id"],
            group=group,
            text=re.sub(r"@_user_\d+", lambda key: mentions.get(key[0], key[0]), _text(rows)).strip(),
            files=[file for row in rows for each in row if (file := self._file(id, kind, each))],
        )

    def _file(self, message: str, kind: str, element: dict[str, Any]) -> IncomingFile | None:
        if key := element.get("file_key"):
            name, resource = element.get("file_name") or _UNNAMED.get(kind, "file"), "file"
        elif key := element.get("image_key"):
            name, resource = "photo.jpg", "image"
        else:
            return None

        async def fetch() -> bytes:
            path = f"im/v1/messages/{message}/resources/{quote(key, safe='')}?type={resource}"
            return (await self._call("GET", path)).data

        return IncomingFile(name, 0, fetch)

    async def _completed(self, incoming: Incoming, message: dict[str, Any]) -> Incoming:
        """Add the sender's name and the quoted message, if the app has the scopes to read them."""
        with suppress(Exception):
            if incoming.group:
                found = (await self._call("GET", f"contact/v3/users/{incoming.sender}")).json()["data"]
                incoming = replace(incoming, sender_name=found["user"]["name"])
        with suppress(Exception):
            if message.get("parent_id") and not message.get("thread_id"):
                found = (await self._call("GET", f"im/v1/messages/{message['parent_id']}")).json()["data"]
                rows = _rows(found["items"][0]["msg_type"], found["items"][0]["body"]["content"])
                incoming = replace(incoming, quoted=Quote("", _text(rows)))
        return incoming


@cache
def _frame_class() -> Any:
    from google.protobuf import descriptor_pb2, message_factory, text_format

    return message_factory.GetMessages([text_format.Parse(_FRAME, descriptor_pb2.FileDescriptorProto())])[
        "Frame"
    ]


async def _joined(pieces: dict[str, dict[int, bytes]], _: Socket, data: bytes) -> Any:
    """Return an event's frame once all of it is here. A large one comes in pieces, in any order."""
    frame = _frame_class().FromString(data)
    headers = {each.key: each.value for each in frame.headers}
    if frame.method != _DATA or headers.get("type") != "event":
        return None
    arrived = pieces.setdefault(headers["message_id"], {})
    arrived[int(headers["seq"])] = frame.payload
    if len(arrived) < int(headers["sum"]):
        return None
    frame.payload = b"".join(piece for _, piece in sorted(pieces.pop(headers["message_id"]).items()))
    return frame


def _rows(kind: str, content: str) -> list[list[dict[str, Any]]]:
    """A post is rows of elements. Any other message is read as one element."""
    body = json.loads(content) if kind != "merge_forward" else {}
    return [[{"text": body.get("title")}], *body["content"]] if kind == "post" else [[body]]


def _text(rows: list[list[dict[str, Any]]]) -> str:
    return "\n".join("".join(map(_text_of, row)) for row in rows)


def _text_of(element: dict[str, Any]) -> str:
    text = element.get("text") or ""
    match element.get("tag"):
        case "a":
            return f"[{text}]({element['href']})"
        case "at":
            return str(element["user_id"])
        case "code_block":
            return f"```\n{text.rstrip()}\n```"
    return text


def _checked(response: Response) -> dict[str, Any]:
    body = response.json()
    code, reason = body.get("code"), body.get("msg")
    if code in _BAD_TOKEN:
        raise TokenRejected(f"{code} {reason}")
    if code != 0:
        raise response.error(code, reason, limited=code in _LIMITED, wait="x-ogw-ratelimit-reset")
    return body
