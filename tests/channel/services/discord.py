"""Discord's gateway and HTTP API.

Checked against `developers/events/gateway.mdx`, `topics/rate-limits.mdx`, and attachments, Create Message
and Get Channel Messages in `resources/message.mdx`, of github.com/discord/discord-api-docs. The other
objects, the error codes and the `Via` header follow what discord.py reads. Frames are never compressed,
although the SDK asks for that.
"""

import asyncio
import json
import re
import time
from contextlib import suppress

from aiohttp import web
from yarl import URL

from .base import Seen, Service, cut

TOKEN = "a-discord-token-for-tests"
DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11
GUILD_MESSAGES, DIRECT_MESSAGES, PRIVILEGED = 1 << 9, 1 << 12, 1 << 1 | 1 << 8 | 1 << 15
SESSION_TIMED_OUT, DISALLOWED_INTENTS = 4009, 4014
EPOCH_MS = 1_420_070_400_000


def user(user_id, bot=False):
    return {"id": user_id, "username": f"Name of {user_id}", "discriminator": "0", "avatar": None, "bot": bot}


def answer(body, status=200, **headers):
    """discord.py reads JSON only if its type names no charset."""
    return web.Response(
        body=json.dumps(body).encode(), status=status, headers=headers, content_type="application/json"
    )


BOT = user("42", bot=True)


class Discord(Service):
    name = "discord"
    rejection = "Improper token"
    ana, ben, stranger = "11", "12", "13"

    async def start(self, monkeypatch, folder):
        await self.serve(
            web.get("/api/users/@me", self._me),
            web.get("/api/oauth2/applications/@me", self._application),
            web.get("/api/channels/{id}/messages", self._history),
            web.post("/api/channels/{id}/messages", self._post),
            web.post("/api/channels/{id}/typing", self._typing),
            web.get("/{door:gateway|resume}", self._gateway),
            web.get("/files/{id}", self._download),
        )
        self._gateway_url = f"{self.url.replace('http', 'ws')}/gateway"
        monkeypatch.setattr("discord.http.Route.BASE", f"{self.url}/api")
        monkeypatch.setattr("discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY", URL(self._gateway_url))
        self.secrets, self.settings = {"DISCORD_BOT_TOKEN": TOKEN}, {}
        self._events, self._socket, self._ready = [], None, asyncio.Event()
        self._said, self.history_faults = [], []
        self.permissions = {"VIEW_CHANNEL", "READ_MESSAGE_HISTORY"}

    async def say(self, text, sender, **options):
        await self._ready.wait()
        await self.repeat(message := self.say_unheard(text, sender, **options))
        return message

    def say_unheard(self, text, sender, *, group=False, addressed=True, automatic=False, file=None, age_s=0):
        message = self._message("500" if group else f"9{sender}", user(sender, automatic), text, age_s)
        if group:  # Without the privileged intent, only a mention brings the text.
            message |= {"guild_id": "77", "content": ""}
        if group and addressed:
            message |= {"content": f"<@42> {text}", "mentions": [BOT]}
        if file:
            self.files[file_id := str(next(self.ids))] = file[1]
            urls = dict.fromkeys(("url", "proxy_url"), f"{self.url}/files/{file_id}")
            message["attachments"] = [{"id": file_id, "filename": file[0], "size": len(file[1])} | urls]
        self._said.append(message)
        return message

    async def repeat(self, message):
        if not self._events:
            await self._ready.wait()  # Discord keeps nothing for a bot that has no session.
        if self._intents & (GUILD_MESSAGES if "guild_id" in message else DIRECT_MESSAGES):
            await self._dispatch("MESSAGE_CREATE", message)

    async def refuse_session(self):
        await self._ready.wait()
        await self._socket.close(code=DISALLOWED_INTENTS)

    async def forget_session(self):
        """Close the connection, and refuse to resume."""
        self._events = []
        self._ready.clear()
        socket, self._socket = self._socket, None
        await socket.close(code=SESSION_TIMED_OUT)

    async def drop(self):
        await self._ready.wait()
        self._socket = None
        self._transport.abort()

    def _message(self, channel_id, author, text, age_s=0):
        lists = {name: [] for name in ("mentions", "mention_roles", "attachments", "embeds")}
        flags = dict.fromkeys(("tts", "mention_everyone", "pinned"), False)
        times = {"timestamp": "2026-01-01T00:00:00+00:00", "edited_timestamp": None}
        own = {
            "id": str((int((time.time() - age_s) * 1000) - EPOCH_MS << 22) + next(self.ids)),
            "type": 0,
            "channel_id": channel_id,
            "author": author,
            "content": text,
        }
        return own | lists | flags | times

    async def _dispatch(self, kind, data):
        self._events.append(event := {"op": DISPATCH, "t": kind, "s": len(self._events) + 1, "d": data})
        if self._socket is not None:
            with suppress(ConnectionError):
                await self._socket.send_json(event)

    async def _gateway(self, request):
        assert (request.query["v"], request.query["encoding"]) == ("10", "json")
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41_250}})
        async for frame in socket:
            op, data = frame.json()["op"], frame.json()["d"]
            if op == HEARTBEAT:
                await socket.send_json({"op": HEARTBEAT_ACK})
                continue
            assert data["token"] == TOKEN
            if op == IDENTIFY and data["intents"] & PRIVILEGED:
                await socket.close(code=DISALLOWED_INTENTS)
                break
            if op == RESUME and not (self._events and data["session_id"] == self._session_id):
                await socket.send_json({"op": INVALID_SESSION, "d": False})
                continue
            self._socket, self._transport = socket, request.transport
            if op == IDENTIFY:
                self._events, self._intents, self._session_id = [], data["intents"], str(next(self.ids))
                resume_url = self._gateway_url.replace("/gateway", "/resume")
                session = {"session_id": self._session_id, "resume_gateway_url": resume_url}
                application = {"application": {"id": "42", "flags": 0}}
                await self._dispatch("READY", {"v": 10, "user": BOT, "guilds": []} | session | application)
                self._ready.set()
            elif op == RESUME:
                assert request.match_info["door"] == "resume"
                for event in self._events[data["seq"] :]:
                    await socket.send_json(event)
                await self._dispatch("RESUMED", {})
        if self._socket is socket:  # It said goodbye, which ends its session.
            self._socket, self._events = None, []
            self._ready.clear()
        return socket

    async def _me(self, request):
        if request.headers["Authorization"] != f"Bot {TOKEN}":
            return answer({"message": "401: Unauthorized", "code": 0}, 401)
        return answer(BOT)

    async def _application(self, request):
        texts = {"id": "42", "name": "Agent", "description": "", "verify_key": "", "icon": None}
        return answer(texts | {"bot_public": False, "bot_require_code_grant": False, "owner": user(self.ana)})

    async def _history(self, request):
        assert request.headers["Authorization"] == f"Bot {TOKEN}"
        query, chat = request.query, request.match_info["id"]
        limit = int(query.get("limit", 50))
        if not 1 <= limit <= 100 or len(query.keys() & {"before", "after", "around"}) > 1:
            return answer({"message": "Invalid Form Body", "code": 50035}, 400)
        if self.history_faults and self.history_faults.pop():
            return answer({"message": "Service Unavailable", "code": 0}, 503)
        if chat == "500" and "VIEW_CHANNEL" not in self.permissions:
            return answer({"message": "Missing Access", "code": 50001}, 403)
        if chat == "500" and "READ_MESSAGE_HISTORY" not in self.permissions:
            return answer([])
        after, before = int(query.get("after", 0)), int(query.get("before", 2**64))
        found = [
            {key: value for key, value in each.items() if key != "guild_id"}  # Only an event has it.
            for each in sorted(self._said, key=lambda each: int(each["id"]))
            if each["channel_id"] == chat and after < int(each["id"]) < before
        ]
        return answer((found[:limit] if "after" in query else found[-limit:])[::-1])

    async def _typing(self, request):
        self.typed.set()
        return web.Response(status=204)

    async def _post(self, request):
        match self.fault():
            case "limit":
                limited = {
                    "message": "You are being rate limited.",
                    "retry_after": self.retry_after_s,
                    "global": False,
                }
                bucket = {"Limit": 5, "Remaining": 0, "Bucket": "messages", "Scope": "user"}
                bucket |= {"Reset": time.time() + self.retry_after_s, "Reset-After": self.retry_after_s}
                headers = {f"X-RateLimit-{name}": str(value) for name, value in bucket.items()}
                headers["Retry-After"] = str(self.retry_after_s)
                return answer(limited, 429, Via="1.1 google", **headers)
            case "cut":
                return cut(request)
            case "refuse":
                return answer({"message": "not allowed here", "code": 50013}, 403)
        if (request.content_length or 0) > 25 * 2**20:
            return answer({"message": "Too large", "code": 40005}, 413)
        seen = Seen(request.match_info["id"])
        if request.content_type == "application/json":
            body = await request.json()
            seen.text, parsed = body["content"], body.get("allowed_mentions", {"parse": True}).get("parse")
            seen.notifies = bool(parsed and re.search("@everyone|@here|<@", seen.text))
            if not 0 < len(seen.text) <= 2000:
                return answer({"message": "Invalid Form Body", "code": 50035}, 400)
        else:
            file = (await request.post())["files[0]"]
            seen.file = file.filename, file.file.read()
        self.inbox.put_nowait(seen)
        return answer(self._message(seen.to, BOT, seen.text))

    async def _download(self, request):
        return web.Response(body=self.files[request.match_info["id"]])
