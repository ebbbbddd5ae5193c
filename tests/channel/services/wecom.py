"""WeCom's long connection for smart robots.

The frames, messages, uploads and the encryption of files follow github.com/WecomTeam/aibot-node-sdk, which is
WeCom's own. The limits and error codes are as others quote developer.work.weixin.qq.com/document/path/101463.
"""

import base64
import hashlib
from urllib.parse import quote

from aiohttp import web
from cryptography.hazmat.primitives import padding
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from .base import Seen
from .sockets import SocketService

BOT_ID, SECRET, GROUP = "aib-a1b2c3d4e5", "a-wecom-secret-for-tests", "wrGroup"


class Failure(Exception):
    pass


class WeCom(SocketService):
    name = "wecom"
    rejection = "853000 invalid bot_id or secret"
    ana, ben, stranger = "ana", "ben", "stranger"
    shows_typing = names_senders = False

    async def start(self, monkeypatch, folder):
        await self.serve(web.get("/", self._connection), web.get("/files/{id}", self._download))
        self.secrets = {"WECOM_BOT_ID": BOT_ID, "WECOM_BOT_SECRET": SECRET}
        self.settings = {"socket_url": self.url.replace("http", "ws")}
        self._chats, self._uploads = set(), {}

    async def say(self, text, sender, *, group=False, addressed=True, automatic=False, file=None, **fields):
        if not addressed:
            return None  # WeCom does not deliver it.
        body = {"msgid": f"m{next(self.ids)}", "aibotid": BOT_ID, "from": {"userid": sender}}
        body |= {"chattype": "group", "chatid": GROUP} if group else {"chattype": "single"}
        if automatic:
            body |= {"msgtype": "event", "event": {"eventtype": "enter_chat"}}
        elif file:
            body |= {"msgtype": "file", "file": self.store(*file)}
        else:
            body |= {"msgtype": "text", "text": {"content": f"@Agent {text}" if group else text}}
        self._chats.add((GROUP, 2) if group else (sender, 1))
        await self.repeat(body := body | fields)
        return body

    async def repeat(self, body):
        await self._push(await self.listener(), body)

    def store(self, name, data):
        id = str(next(self.ids))
        key, padder = hashlib.sha256(id.encode()).digest(), padding.PKCS7(256).padder()
        encryptor = Cipher(algorithms.AES(key), modes.CBC(key[:16])).encryptor()
        self.files[id] = name, encryptor.update(padder.update(data) + padder.finalize())
        return {"url": f"{self.url}/files/{id}", "aeskey": base64.b64encode(key).decode().rstrip("=")}

    async def _push(self, socket, body):
        command = "aibot_event_callback" if body["msgtype"] == "event" else "aibot_msg_callback"
        await socket.send_json({"cmd": command, "headers": {"req_id": str(next(self.ids))}, "body": body})

    async def _download(self, request):
        name, data = self.files[request.match_info["id"]]
        named = {"Content-Disposition": f'attachment; filename="{quote(name, safe="")}"'} if name else {}
        return web.Response(body=data, headers=named)

    async def _connection(self, request):
        async with self.accepting(request) as socket:
            async for message in socket:
                frame = message.json()
                answer = {"headers": frame["headers"], "errcode": 0, "errmsg": "ok"}
                try:
                    if frame["cmd"] == "aibot_subscribe":
                        await self._subscribe(socket, request, frame["body"])
                    elif socket is not self._socket:
                        raise Failure(846609, "aibot websocket not subscribed")
                    elif frame["cmd"] != "ping":
                        answer["body"] = self._command(frame["cmd"], frame["body"])
                    elif not self.heartbeat():
                        continue
                except Failure as failure:
                    code, reason = failure.args
                    answer |= {"errcode": code, "errmsg": f"{reason}, hint: [1], from ip: 192.0.2.1"}
                except ConnectionAbortedError:
                    await self.drop()
                    break
                await socket.send_json(answer)
        return socket

    async def _subscribe(self, socket, request, body):
        if body != {"bot_id": BOT_ID, "secret": SECRET}:
            raise Failure(853000, "invalid bot_id or secret")
        if self._socket is not None and not self._socket.closed:
            await self._push(self._socket, {"msgtype": "event", "event": {"eventtype": "disconnected_event"}})
        self.deliver_on(socket, request)

    def _command(self, command, body):
        match command:
            case "aibot_send_msg":
                return self._send(body)
            case "aibot_upload_media_init":
                if not (5 <= body["total_size"] <= 20 * 2**20 and body["total_chunks"] <= 100):
                    raise Failure(40006, "invalid file size")
                self._uploads[id := f"u{next(self.ids)}"] = body, {}
                return {"upload_id": id}
            case "aibot_upload_media_chunk":
                chunk = base64.b64decode(body["base64_data"])
                assert len(chunk) <= 512 * 1024
                self._uploads[body["upload_id"]][1][body["chunk_index"]] = chunk
                return {}
            case "aibot_upload_media_finish":
                declared, chunks = self._uploads.pop(body["upload_id"])
                data = b"".join(chunks[index] for index in range(declared["total_chunks"]))
                assert (len(data), hashlib.md5(data).hexdigest()) == (declared["total_size"], declared["md5"])
                self.files[id := f"media{next(self.ids)}"] = declared["filename"], data
                return {"type": declared["type"], "media_id": id}

    def _send(self, body):
        fault, to = self.fault(), body["chatid"]
        if fault == "cut":
            raise ConnectionAbortedError
        if fault == "refuse" or (to, body["chat_type"]) not in self._chats:
            raise Failure(93006, "not allowed here")
        if fault == "limit" or self.too_fast(to, 30, 60):
            raise Failure(846607, "aibot send msg frequency limit exceeded")
        if body["msgtype"] == "file":
            self.inbox.put_nowait(Seen(to, file=self.files[body["file"]["media_id"]]))
        elif len((text := body["markdown"]["content"]).encode()) > 20_480:
            raise Failure(40058, "markdown.content exceed max length")
        else:
            self.inbox.put_nowait(Seen(to, text, notifies="<@" in text))
        return {}
