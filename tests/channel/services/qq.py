"""QQ's bot platform, version 2.

Tokens, the gateway, events, mentions and the five replies to a message were checked against the copy of April
2025 in github.com/tencent-connect/bot-docs. That copy says that the WebSocket and messages that answer none
are being withdrawn. The later qqbot-agent-sdk 1.2.2, also QQ's own, uses both, and the uploads and the 4,000
characters follow its source. The error codes of eight digits are as others quote them.
"""

import hashlib
import re
from collections import defaultdict
from contextlib import suppress

from aiohttp import web

from .base import Seen, cut
from .sockets import SocketService

APP_ID, SECRET, GROUP = "102030405060", "a-qq-secret-for-tests", "C9F778FE6ADF9D1D"
BLOCK_BYTES = 500_000


def failure(status, code, message):
    return web.json_response({"code": code, "message": message}, status=status)


class QQ(SocketService):
    name = "qq"
    rejection = "invalid appid or secret"
    ana, ben, stranger = "E4F4AEA1", "E4F4AEA2", "E4F4AEA3"
    shows_typing = False
    takes_markdown = takes_unprompted = True

    async def start(self, monkeypatch, folder):
        await self.serve(
            web.post("/app/getAppAccessToken", self._sign_in),
            web.get("/gateway", self._gateway),
            web.get("/websocket", self._connection),
            web.post("/v2/{kind:users|groups}/{id}/{action}", self._api),
            web.route("*", "/storage/{id}", self._storage),
        )
        self.secrets = {"QQ_APP_ID": APP_ID, "QQ_APP_SECRET": SECRET}
        self.settings = {"api_url": self.url, "token_url": f"{self.url}/app/getAppAccessToken"}
        self.session, self.handshakes, self.expired, self._cut_off = None, [], set(), False
        self._events, self._uploads, self._replies = [], {}, defaultdict(set)

    async def say(self, text, sender, *, group=False, addressed=True, automatic=False, file=None, **fields):
        if not addressed:
            return None  # QQ does not deliver it.
        author = {"member_openid" if group else "user_openid": sender, "username": f"Name of {sender}"}
        message = {
            "id": f"ROBOT1.0_.b{next(self.ids)}!",
            "author": author | {"bot": automatic},
            "content": text,
        }
        if group:
            message |= {"group_openid": GROUP, "content": f" {text}"}
        if file:
            self.files[id := str(next(self.ids))] = file[1]
            described = {"content_type": "file", "filename": file[0], "size": len(file[1])}
            message["attachments"] = [described | {"url": f"{self.url}/storage/{id}"}]
        await self.repeat(message := message | fields)
        return message

    async def repeat(self, message):
        """What a session misses while it is cut off is kept for it."""
        if not (self.session and self._cut_off):
            await self.listener()
        event = self._event(
            "GROUP_AT_MESSAGE_CREATE" if "group_openid" in message else "C2C_MESSAGE_CREATE", message
        )
        if self._socket is not None:
            with suppress(ConnectionError):
                await self._socket.send_json(event)

    async def drop(self):
        await super().drop()
        self._cut_off = True

    async def close(self, code):
        socket, self._socket, self._cut_off = await self.listener(), None, True
        if code != 4009:
            self.session = None
        await socket.close(code=code)

    def _event(self, kind, data):
        self._events.append({"op": 0, "s": len(self._events) + 1, "t": kind, "d": data})
        return self._events[-1]

    def _authorised(self, header):
        return header.startswith("QQBot ") and self.accepts(header.removeprefix("QQBot "))

    async def _sign_in(self, request):
        if await request.json() != {"appId": APP_ID, "clientSecret": SECRET}:
            return failure(200, 100016, "invalid appid or secret")
        return web.json_response({"access_token": self.issue(), "expires_in": str(self.token_life_s)})

    async def _gateway(self, request):
        if not self._authorised(request.headers["Authorization"]):
            return failure(401, 11243, "wrong token")
        return web.json_response({"url": f"{self.url.replace('http', 'ws')}/websocket"})

    async def _connection(self, request):
        async with self.accepting(request) as socket:
            await socket.send_json({"op": 10, "d": {"heartbeat_interval": self.heartbeat_s * 1000}})
            async for message in socket:
                frame = message.json()
                if frame["op"] != 1:
                    await self._handshake(socket, request, frame["op"], frame["d"])
                elif self.heartbeat():
                    await socket.send_json({"op": 11})
        return socket

    async def _handshake(self, socket, request, op, details):
        self.handshakes.append({2: "identify", 6: "resume"}[op])
        if not self._authorised(details["token"]) or (op == 6 and details["session_id"] != self.session):
            await socket.send_json({"op": 9, "d": False})
            return
        if op == 2:
            assert details["intents"] == 1 << 25 and details["shard"] == [0, 1]
            self.session, self._events = f"session-{next(self.ids)}", []
            self._event("READY", {"session_id": self.session})
        else:
            self._event("RESUMED", "")
        sent = details.get("seq", 0)
        while sent < len(self._events):
            await socket.send_json(self._events[sent])
            sent += 1
        self._cut_off = False
        self.deliver_on(socket, request)

    async def _storage(self, request):
        assert "Authorization" not in request.headers
        if request.method == "PUT":
            self.files[request.match_info["id"]] = await request.read()
            return web.Response()
        return web.Response(body=self.files[request.match_info["id"]])

    async def _api(self, request):
        if not self._authorised(request.headers["Authorization"]):
            return failure(500, 11244, "token not exist or expire")
        body, to = await request.json(), request.match_info["id"]
        assert (request.match_info["kind"] == "groups") == (to == GROUP)
        match request.match_info["action"]:
            case "messages":
                return self._send(request, to, body)
            case "upload_prepare":
                self._uploads[id := f"u{next(self.ids)}"] = body, {}
                indexes = range(1, -(-body["file_size"] // BLOCK_BYTES) + 1)
                parts = [{"index": n, "presigned_url": f"{self.url}/storage/{id}-{n}"} for n in indexes]
                return web.json_response({"upload_id": id, "block_size": str(BLOCK_BYTES), "parts": parts})
            case "upload_part_finish":
                block = self.files[f"{body['upload_id']}-{body['part_index']}"]
                assert (len(block), hashlib.md5(block).hexdigest()) == (body["block_size"], body["md5"])
                self._uploads[body["upload_id"]][1][body["part_index"]] = block
                return web.Response()
            case "files":
                declared, blocks = self._uploads.pop(id := body["upload_id"])
                data = b"".join(block for _, block in sorted(blocks.items()))
                assert declared["file_type"] == 4 and hashlib.sha1(data).hexdigest() == declared["sha1"]
                self.files[id] = declared["file_name"], data
                return web.json_response({"file_info": id, "ttl": 0})

    def _send(self, request, to, body):
        match self.fault():
            case "limit":
                return failure(429, 20028, "too many requests")
            case "cut":
                return cut(request)
            case "refuse":
                return failure(400, 40054002, "not allowed here")
        if body["msg_type"] == 2 and not self.takes_markdown:
            return failure(400, 40034012, "不允许发送原生 markdown")
        if id := body.get("msg_id"):
            if id in self.expired or len(self._replies[id]) == 5:
                return failure(400, 40034128, "被动回复时间或者次数超过限制")
            if body.get("msg_seq", 1) in self._replies[id]:
                return failure(400, 40054005, "消息被去重")
            self._replies[id].add(body.get("msg_seq", 1))
        elif not self.takes_unprompted:
            return failure(400, 40034102, "主动消息失败, 无权限")
        seen = Seen(to)
        if body["msg_type"] == 7:
            seen.file = self.files[body["media"]["file_info"]]
        else:
            seen.text = body["markdown"]["content"] if body["msg_type"] == 2 else body["content"]
            seen.notifies = bool(re.search("<@|<qqbot-at-", seen.text))
            if len(seen.text) > 4000:
                return failure(400, 40054007, "消息长度超限")
        self.inbox.put_nowait(seen)
        return web.json_response({"id": str(next(self.ids)), "timestamp": 1})
