"""DingTalk's Stream Mode and its robot API.

Tickets, frames and messages were checked against `docs/learn` of github.com/open-dingtalk/developerpedia,
which is DingTalk's own. Tokens, sending and files follow the source of dingtalk-stream 0.24.3 and of
github.com/DingTalk-Real-AI/dingtalk-openclaw-connector. The error codes and the 15,000 bytes of a message
are as others quote the reference.
"""

import asyncio
import json
import time

from aiohttp import WSMsgType, web

from .base import Seen, cut
from .sockets import SocketService

CLIENT_ID, SECRET = "dinga1b2c3d4e5", "a-dingtalk-secret-for-tests"
GROUP, CORP, TOPIC = "cidAs/XS+BLnA==", "ding-corp", "/v1.0/im/bot/messages/get"


def failure(status, code, message):
    return web.json_response({"code": code, "message": message, "requestid": "1"}, status=status)


class DingTalk(SocketService):
    name = "dingtalk"
    rejection = "invalidClientIdOrSecret"
    ana, ben, stranger = "0421", "0422", "0423"
    shows_typing = False
    ticket_life_s = 90

    async def start(self, monkeypatch, folder):
        await self.serve(
            web.post("/v1.0/oauth2/accessToken", self._sign_in),
            web.post("/v1.0/gateway/connections/open", self._open),
            web.get("/connect", self._connection),
            web.post("/v1.0/robot/{path:.*}", self._robot),
            web.post("/media/upload", self._upload),
            web.get("/files/{code}", self._download),
        )
        self.secrets = {"DINGTALK_CLIENT_ID": CLIENT_ID, "DINGTALK_CLIENT_SECRET": SECRET}
        self.settings = {"api_url": self.url, "upload_url": f"{self.url}/media/upload"}
        self.receipts, self._tickets = asyncio.Queue(), {}

    async def say(self, text, sender, *, group=False, addressed=True, automatic=False, file=None, **fields):
        if automatic or not addressed:
            return None  # DingTalk delivers neither.
        message = {
            "msgId": f"msg{next(self.ids)}==",
            "conversationId": GROUP if group else f"cid{sender}=",
            "conversationType": "2" if group else "1",
            "chatbotCorpId": CORP,
            "senderCorpId": CORP,
            "senderId": f"$:LWCP_v1:${sender}",
            "senderStaffId": sender,
            "senderNick": f"Name of {sender}",
            "msgtype": "file" if file else "text",
        }
        if file:
            self.files[code := f"code{next(self.ids)}"] = file[1]
            message["content"] = {"fileName": file[0], "downloadCode": code}
        else:
            message["text"] = {"content": f" {text}" if group else text}
        await self.repeat(message := message | fields)
        return message

    async def repeat(self, message):
        await self.push("CALLBACK", TOPIC, message)

    async def push(self, kind, topic, data):
        """Nothing is kept for a robot that is not connected, so this waits for one."""
        headers = {"topic": topic, "messageId": str(next(self.ids)), "contentType": "application/json"}
        frame = {"specVersion": "1.0", "type": kind, "headers": headers, "data": json.dumps(data)}
        await (await self.listener()).send_json(frame)
        if topic == "disconnect":
            self._socket = None
        return headers["messageId"]

    async def _sign_in(self, request):
        if await request.json() != {"appKey": CLIENT_ID, "appSecret": SECRET}:
            return failure(400, "invalidClientIdOrSecret", "无效的clientId或者clientSecret")
        return web.json_response({"accessToken": self.issue(), "expireIn": self.token_life_s})

    async def _open(self, request):
        body = await request.json()
        if (body["clientId"], body["clientSecret"]) != (CLIENT_ID, SECRET):
            return failure(401, "authFailed", "鉴权失败")
        assert {"type": "CALLBACK", "topic": TOPIC} in body["subscriptions"]
        self._tickets[ticket := f"ticket+{next(self.ids)}"] = time.monotonic() + self.ticket_life_s
        return web.json_response({"endpoint": f"{self.url.replace('http', 'ws')}/connect", "ticket": ticket})

    async def _connection(self, request):
        if self._tickets.pop(request.query["ticket"], 0) <= time.monotonic():  # Each opens one connection.
            return web.Response(status=401)
        async with self.accepting(request, autoping=False) as socket:
            self.deliver_on(socket, request)
            async for message in socket:
                if message.type is WSMsgType.TEXT:
                    self.receipts.put_nowait(message.json())
                elif message.type is WSMsgType.PING and self.heartbeat():
                    await socket.pong(message.data)
        return socket

    async def _robot(self, request):
        if not self.accepts(request.headers["x-acs-dingtalk-access-token"]):
            return failure(400, "InvalidAuthentication", "不合法的access_token")
        body = await request.json()
        assert body["robotCode"] == CLIENT_ID
        match request.match_info["path"], body:
            case "messageFiles/download", {"downloadCode": code}:
                return web.json_response({"downloadUrl": f"{self.url}/files/{code}?Signature=a%2Fb%3D"})
            case "groupMessages/send", {"openConversationId": to} if to == GROUP:
                return self._send(request, to, body)
            case "oToMessages/batchSend", {"userIds": [to]}:
                if to not in (self.ana, self.ben, self.stranger):
                    return web.json_response({"processQueryKey": "1", "invalidStaffIdList": [to]})
                return self._send(request, to, body)

    def _send(self, request, to, body):
        match self.fault():
            case "limit":
                return failure(403, "Forbidden.AccessDenied.QpsLimitForApi", "请求过于频繁")
            case "flow control":
                return web.json_response({"processQueryKey": "1", "flowControlledStaffIdList": [to]})
            case "cut":
                return cut(request)
            case "refuse":
                return failure(400, "bot.forbidden.sendMessage", "not allowed here")
        if len(body["msgParam"].encode()) > 15_000:
            return failure(400, "invalidParameter.msgParam.tooLong", "消息内容太长")
        match body["msgKey"], json.loads(body["msgParam"]):
            case "sampleMarkdown", {"title": title, "text": text} if title:
                self.inbox.put_nowait(Seen(to, text))  # This API can mention nobody.
            case "sampleFile", {"mediaId": id, "fileName": name, "fileType": _}:
                self.inbox.put_nowait(Seen(to, file=(name, self.files[id])))
            case _:
                return failure(400, "invalidParameter.msgParam.invalid", "msgParam格式非法")
        return web.json_response({"processQueryKey": "1"})

    async def _upload(self, request):
        form = await request.post()
        if not self.accepts(request.query["access_token"]):
            return web.json_response({"errcode": 40014, "errmsg": "不合法的access_token"})
        self.files[id := f"@media{next(self.ids)}"] = form["media"].file.read()
        if form["type"] != "file" or len(self.files[id]) > 20 * 2**20:
            return web.json_response({"errcode": 40006, "errmsg": "不合法的文件大小"})
        return web.json_response({"errcode": 0, "errmsg": "ok", "media_id": id})

    async def _download(self, request):
        assert request.raw_path.endswith("?Signature=a%2Fb%3D")
        assert "x-acs-dingtalk-access-token" not in request.headers
        return web.Response(body=self.files[request.match_info["code"]])
