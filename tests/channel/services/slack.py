"""Slack's Web API and Socket Mode.

`chat.postMessage`, `reactions.add` and the two upload methods were checked against the copy of Slack's method
reference in github.com/slack-ruby/slack-api-ref. That copy predates `markdown_text`, whose rules are from the
types of Slack's Node SDK. Socket Mode's frames, the events and the other methods follow slack-sdk's source.
The arguments of `conversations.history` and `conversations.replies`, and that a bot may read no channel's
thread, are from docs.slack.dev/reference/methods.
"""

import asyncio
import html
import json
import re
import time
from contextlib import suppress
from decimal import Decimal

from aiohttp import web

from .base import Seen, Service, cut

BOT_TOKEN, APP_TOKEN = "xoxb-a-token-for-tests", "xapp-a-token-for-tests"
THREAD = "1.000001"
REQUIRED = {
    "chat.postMessage": {"channel"},
    "conversations.history": {"channel"},
    "conversations.replies": {"channel", "ts"},
    "reactions.add": {"name", "channel", "timestamp"},
    "files.getUploadURLExternal": {"filename", "length"},
    "files.completeUploadExternal": {"files"},
}


def ok(**fields):
    return web.json_response({"ok": True} | fields)


def failure(error, **options):
    return web.json_response({"ok": False, "error": error}, **options)


class Slack(Service):
    name = "slack"
    rejection = "invalid_auth"
    ana, ben, stranger = "U11", "U12", "U13"

    async def start(self, monkeypatch, folder):
        await self.serve(
            web.route("*", "/api/{method}", self._method),
            web.get("/link/{ticket}", self._link),
            web.route("*", "/files/{id}", self._file),
        )
        self.secrets = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}
        self.settings = {"api_url": f"{self.url}/api"}
        self._unacknowledged, self._tickets, self._names = {}, set(), {}
        self._socket, self._linked, self._reactions = None, asyncio.Event(), set()
        self._said, self.history_faults = [], []

    async def say(self, text, sender, **options):
        await self.repeat(event := self.say_unheard(text, sender, **options))
        return event

    def say_unheard(
        self, text, sender, *, group=False, addressed=True, automatic=False, file=None, age_s=0, thread=None
    ):
        """Keep a message whose event Slack has given up on."""
        event = {"type": "message", "user": sender, "ts": f"{int(time.time() - age_s)}.{next(self.ids):06}"}
        event |= {"thread_ts": thread} if thread else {}
        event |= {"text": html.escape(text, quote=False), "channel": f"D{sender}", "channel_type": "im"}
        if group:
            event |= {"channel": "C1", "channel_type": "channel", "thread_ts": THREAD}
        if group and addressed:
            event |= {"type": "app_mention", "text": f"<@UBOT> {event['text']}"}
        if automatic:
            event["bot_id"] = "B7"
        if file:
            self.files[file_id := f"F{next(self.ids)}"] = file[1]
            shared = {"name": file[0], "size": len(file[1]), "url_private": f"{self.url}/files/{file_id}"}
            event |= {"subtype": "file_share", "files": [shared]}
        self._said.append(event)
        return event

    async def repeat(self, event):
        envelope = {"type": "events_api", "envelope_id": str(next(self.ids)), "payload": {"event": event}}
        self._unacknowledged[envelope["envelope_id"]] = envelope
        if self._socket is not None:
            with suppress(ConnectionError):
                await self._socket.send_json(envelope)

    async def drop(self):
        await self._linked.wait()
        self._linked.clear()
        self._socket = None
        self._transport.abort()

    async def refresh(self):
        await self._linked.wait()
        socket, self._socket = self._socket, None
        await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def _link(self, request):
        self._tickets.remove(request.match_info["ticket"])  # An address works once.
        await (socket := web.WebSocketResponse()).prepare(request)
        self._socket, self._transport = socket, request.transport
        for frame in ({"type": "hello", "num_connections": 1}, *self._unacknowledged.values()):
            await socket.send_json(frame)
        self._linked.set()
        async for frame in socket:
            self._unacknowledged.pop(frame.json()["envelope_id"], None)
        return socket

    async def _method(self, request):
        method = request.match_info["method"]
        body = await (request.json() if request.content_type == "application/json" else request.post())
        args = {**request.query, **body}
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if request.headers["Authorization"] != f"Bearer {token}":
            return failure("invalid_auth")
        if not REQUIRED.get(method, set()) <= args.keys():
            return failure("invalid_arguments")
        match method:
            case "auth.test":
                return ok(user_id="UBOT", bot_id="B1")
            case "apps.connections.open":
                self._tickets.add(ticket := str(next(self.ids)))
                return ok(url=f"{self.url.replace('http', 'ws')}/link/{ticket}")
            case "conversations.history" | "conversations.replies":
                return self._history(args)
            case "users.info":
                return ok(user={"id": args["user"], "real_name": f"Name of {args['user']}"})
            case "reactions.add":
                if (reaction := (args["channel"], args["timestamp"], args["name"])) in self._reactions:
                    return failure("already_reacted")
                self._reactions.add(reaction)
                self.typed.set()
                return ok()
            case "files.getUploadURLExternal":
                if not int(args["length"]):
                    return failure("missing_argument")
                self._names[file_id := f"F{next(self.ids)}"] = args["filename"]
                return ok(file_id=file_id, upload_url=f"{self.url}/files/{file_id}")
            case "files.completeUploadExternal":
                (file,) = json.loads(args["files"])
                if file["id"] not in self.files:
                    return failure("file_not_found")
                content = self._names[file["id"]], self.files[file["id"]]
                self.inbox.put_nowait(Seen(args["channel_id"] + args.get("thread_ts", ""), file=content))
                return ok(files=[file])
            case "chat.postMessage":
                return self._post(request, args)

    def _history(self, args):
        if not args["channel"].startswith("D"):
            return failure("missing_scope")
        if self.history_faults and self.history_faults.pop():
            return failure("ratelimited", status=429, headers={"Retry-After": "0"})
        assert int(args.get("limit", 100)) <= 999
        parents, thread = {each.get("thread_ts") for each in self._said}, args.get("ts")
        found = [
            {key: value for key, value in each.items() if not key.startswith("channel")}
            | ({"thread_ts": each["ts"]} if each["ts"] in parents else {})
            for each in sorted(self._said, key=lambda each: Decimal(each["ts"]), reverse=not thread)
            if each["channel"] == args["channel"]
            and (
                each["ts"] == thread
                or (each.get("thread_ts") == thread and Decimal(each["ts"]) > Decimal(args.get("oldest", 0)))
            )
        ]
        start = int(args.get("cursor", 0))
        end = start + min(int(args.get("limit", 100)), 15)  # A page may be shorter than was asked.
        more = end < len(found)
        return ok(
            messages=found[start:end], has_more=more, response_metadata={"next_cursor": str(end) * more}
        )

    def _post(self, request, args):
        match self.fault():
            case "limit":
                return failure("ratelimited", status=429, headers={"Retry-After": str(self.retry_after_s)})
            case "cut":
                return cut(request)
            case "refuse":
                return failure("not allowed here")
            case "unparsable":
                return failure("invalid_blocks")
            case str(error):  # Slack names most failures in the body of a 200.
                return failure(error, headers={"Retry-After": "0"})
        if not (args.get("text") or args.get("markdown_text")):
            return failure("no_text")
        if "text" in args:
            assert not args["mrkdwn"] and "markdown_text" not in args and "<" not in args["text"]
            text = html.unescape(args["text"])
        elif len(text := args["markdown_text"]) > 12_000:
            return failure("msg_too_long")
        notifies = bool(re.search(r"<!(here|channel|everyone|subteam)|<@U|@(here|channel|everyone)", text))
        self.inbox.put_nowait(Seen(args["channel"] + args.get("thread_ts", ""), text, notifies=notifies))
        return ok(channel=args["channel"], ts=f"{next(self.ids)}.000200")

    async def _file(self, request):
        if request.method == "POST":
            self.files[request.match_info["id"]] = await request.read()
            return web.Response(text="OK")
        assert request.headers["Authorization"] == f"Bearer {BOT_TOKEN}"
        return web.Response(body=self.files[request.match_info["id"]])
