"""Feishu's open platform and its long connection.

The answer to too many requests is from open.feishu.cn/document/server-docs/api-call-guide/frequency-control.
The frames, paths, events and token errors follow the source of lark-channel-sdk 1.4.0, which is Feishu's own.
The 30 KB of a post, the 30 MB of a file and the five messages a second were not checked against a reference.
"""

import asyncio
import json
import re

from aiohttp import web

from .base import Seen, cut
from .sockets import SocketService

APP_ID, SECRET = "cli_a1b2c3d4e5", "a-feishu-secret-for-tests"
BOT, GROUP, SERVICE = "ou_bot", "oc_group", 33554678
PIECE_BYTES = 300


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(*fields):
    """Write protobuf by hand, so that the adapter's schema is not checked against itself."""
    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


def decode(data):
    stream = iter(data)

    def number(first):
        return first if first < 128 else first & 127 | number(next(stream)) << 7

    for first in stream:
        key, value = number(first), number(next(stream))
        yield key >> 3, bytes(next(stream) for _ in range(value)) if key & 7 else value


def frame(method, payload, **headers):
    pairs = [(5, encode((1, key.encode()), (2, str(value).encode()))) for key, value in headers.items()]
    return encode((1, 7), (2, 2**63), (3, SERVICE), (4, method), *pairs, (8, payload), (9, b"log"))


def answer(code=0, msg="success", status=200, headers=None, **body):
    return web.json_response({"code": code, "msg": msg, **body}, status=status, headers=headers)


class Feishu(SocketService):
    name = "feishu"
    rejection = "10014 app secret invalid"
    ana, ben, stranger = "ou_ana", "ou_ben", "ou_stranger"

    async def start(self, monkeypatch, folder):
        await self.serve(
            web.post("/open-apis/auth/v3/tenant_access_token/internal", self._sign_in),
            web.post("/callback/ws/endpoint", self._endpoint),
            web.get("/ws/v2", self._connection),
            web.route("*", "/open-apis/{path:.*}", self._api),
        )
        self.secrets = {"FEISHU_APP_ID": APP_ID, "FEISHU_APP_SECRET": SECRET}
        self.settings = {"api_url": self.url}
        self.unacknowledged, self.recalled, self._tickets = {}, set(), set()
        self.acknowledged, self._said = asyncio.Queue(), {}

    async def say(self, text, sender, *, group=False, addressed=True, automatic=False, file=None, **fields):
        id, content = f"om_{next(self.ids)}", {"text": f"@_user_1 {text}" if group else text}
        if file:
            self.files[id, "file_1", "file"] = file[1]
            content = {"file_key": "file_1", "file_name": file[0]}
        mention = {"key": "@_user_1", "id": {"open_id": BOT if addressed else self.ana}, "name": "Someone"}
        message = {
            "message_id": id,
            "chat_id": GROUP if group else sender.replace("ou_", "oc_"),
            "chat_type": "group" if group else "p2p",
            "message_type": "file" if file else "text",
            "content": json.dumps(content),
        } | ({"mentions": [mention]} if group else {})
        event = {
            "sender": {"sender_id": {"open_id": sender}, "sender_type": "bot" if automatic else "user"},
            "message": message | fields,
        }
        self._said[id] = event["message"]
        await self.repeat(event)
        return event

    async def repeat(self, event):
        header = {"event_id": str(next(self.ids)), "event_type": "im.message.receive_v1"}
        socket = await self.listener()
        self.unacknowledged[header["event_id"]] = {"schema": "2.0", "header": header, "event": event}
        await self._push(socket, self.unacknowledged[header["event_id"]])

    async def _push(self, socket, event):
        """A large event comes in pieces. Here most do, and the last piece first."""
        id, payload = event["header"]["event_id"], json.dumps(event).encode()
        pieces = [payload[start : start + PIECE_BYTES] for start in range(0, len(payload), PIECE_BYTES)]
        for seq, piece in reversed(list(enumerate(pieces))):
            await socket.send_bytes(frame(1, piece, type="event", message_id=id, sum=len(pieces), seq=seq))

    async def _sign_in(self, request):
        if await request.json() != {"app_id": APP_ID, "app_secret": SECRET}:
            return answer(10014, "app secret invalid")
        return answer(tenant_access_token=self.issue(), expire=self.token_life_s)

    async def _endpoint(self, request):
        if await request.json() != {"AppID": APP_ID, "AppSecret": SECRET}:
            return answer(1000040345, "app_id or app_secret is invalid")
        self._tickets.add(ticket := f"ticket-{next(self.ids)}")
        url = f"{self.url.replace('http', 'ws')}/ws/v2?device_id=1&service_id={SERVICE}&ticket={ticket}"
        return answer(data={"URL": url, "ClientConfig": {"PingInterval": self.heartbeat_s}})

    async def _connection(self, request):
        self._tickets.remove(request.query["ticket"])
        async with self.accepting(request) as socket:
            for event in list(self.unacknowledged.values()):
                await self._push(socket, event)
            self.deliver_on(socket, request)
            async for message in socket:
                pairs = list(decode(message.data))
                fields, headers = dict(pairs), dict(dict(decode(v)).values() for tag, v in pairs if tag == 5)
                assert {1, 2, 3, 4} <= fields.keys() and fields[3] == SERVICE
                if fields[4] == 1 and fields[9] == b"log" and json.loads(fields[8])["code"] == 200:
                    self.acknowledged.put_nowait(
                        self.unacknowledged.pop(headers[b"message_id"].decode(), None)
                    )
                elif headers == {b"type": b"ping"} and self.heartbeat():
                    await socket.send_bytes(frame(0, b"{}", type="pong"))
        return socket

    async def _api(self, request):
        if not self.accepts(request.headers["Authorization"].removeprefix("Bearer ")):
            return answer(99991663, "Invalid access token for authorization.", 400)
        match request.method, *request.match_info["path"].split("/"):
            case "GET", "bot", "v3", "info":
                return answer(bot={"open_id": BOT})
            case "GET", "contact", "v3", "users", user:
                return answer(data={"user": {"name": f"Name of {user}"}})
            case "GET", "im", "v1", "messages", id:
                said = self._said[id]
                item = {"msg_type": said["message_type"], "body": {"content": said["content"]}}
                return answer(data={"items": [item]})
            case "GET", "im", "v1", "messages", id, "resources", key:
                return web.Response(body=self.files[id, key, request.query["type"]])
            case "POST", "im", "v1", "messages", _, "reactions":
                self.typed.set()
                return answer()
            case "POST", "im", "v1", "files":
                form = await request.post()
                data = form["file"].file.read()
                if form["file_type"] != "stream" or not 0 < len(data) <= 30 * 2**20:
                    return answer(234006, "The file size exceed the max value.", 400)
                self.files[key := f"file_{next(self.ids)}"] = form["file_name"], data
                return answer(data={"file_key": key})
            case "POST", "im", "v1", "messages", id, "reply":
                assert (await request.json())["reply_in_thread"]
                if id in self.recalled:
                    return answer(230011, "The message was withdrawn.", 400)
                return await self._send(request, id)
            case "POST", "im", "v1", "messages":
                to = (await request.json())["receive_id"]
                assert request.query["receive_id_type"] == {"oc": "chat_id", "ou": "open_id"}[to[:2]]
                return await self._send(request, to)

    async def _send(self, request, to):
        match self.fault():
            case "limit":
                wait = {"x-ogw-ratelimit-reset": str(self.retry_after_s)}
                return answer(99991400, "request trigger frequency limit", 400, wait)
            case "cut":
                return cut(request)
            case "refuse":
                return answer(230002, "The bot is not allowed here", 400)
            case "unparsable":
                return answer(230001, "Your request contains an invalid request parameter.", 400)
        if self.too_fast(to, 5, 1):
            return answer(230020, "This operation triggers the frequency limit.", 400)
        body, seen = await request.json(), Seen(to)
        self.kind, content = body["msg_type"], json.loads(body["content"])
        if len(await request.read()) > (150 if self.kind == "text" else 30) * 1024:
            return answer(230025, "The length of the message content reaches its limit.", 400)
        match self.kind, content:
            case "file", {"file_key": key}:
                seen.file = self.files[key]
            case ("text", {"text": text}) | ("post", {"zh_cn": {"content": [[{"tag": "md", "text": text}]]}}):
                seen.text, seen.notifies = text, bool(re.search(r"<at\s", text))
        self.inbox.put_nowait(seen)
        return answer(data={"message_id": f"om_{next(self.ids)}"})
