"""Telegram's Bot API.

Checked against copies of core.telegram.org/bots/api: `getUpdates`, `getMe` and `sendMessage` of version 9.0
in github.com/PaulSonOfLars/telegram-bot-api-spec, and `getFile` and `sendDocument` in `.butcher/methods` of
github.com/aiogram/aiogram. The rest, with the objects and errors, follows python-telegram-bot's source.
The reference gives a text's limit in characters; counting UTF-16 units is the stricter reading.
"""

import asyncio
import re
from contextlib import suppress
from xml.etree import ElementTree

from aiohttp import web

from .base import Seen, Service, cut

TOKEN = "42:a-telegram-token-for-tests"
BOT = {"id": 42, "is_bot": True, "first_name": "Agent", "username": "agent_bot"}
GROUP = "-100500"


def failure(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return web.json_response(body | ({"parameters": parameters} if parameters else {}), status=status)


class Telegram(Service):
    name = "telegram"
    rejection = "rejected by the server"
    ana, ben, stranger = "11", "12", "13"

    async def start(self, monkeypatch, folder):
        await self.serve(
            web.post("/bot{token}/{method}", self._method),
            web.get("/file/bot{token}/documents/{id}", self._download),
        )
        self.secrets, self.settings = {"TELEGRAM_BOT_TOKEN": TOKEN}, {"api_url": self.url}
        self._updates, self._news, self._polling = [], asyncio.Event(), asyncio.Queue()
        self.uploading = []
        """Messages of which one more arrives each time that the bot asks."""

    async def say(self, text, sender, **options):
        await self.repeat(message := self.say_unheard(text, sender, **options))
        return message

    def say_unheard(self, text, sender, *, group=False, addressed=True, automatic=False, file=None):
        message = {
            "message_id": next(self.ids),
            "date": 1,
            "from": {"id": int(sender), "is_bot": automatic, "first_name": f"Name of {sender}"},
            "chat": {"id": int(GROUP if group else sender), "type": "supergroup" if group else "private"},
            "caption" if file else "text": f"@agent_bot {text}" if group and addressed else text,
        }
        if file:
            self.files[file_id := f"f{next(self.ids)}"] = file[1]
            ids = {"file_id": file_id, "file_unique_id": file_id}
            message["document"] = ids | {"file_name": file[0], "file_size": len(file[1])}
        return message

    async def repeat(self, message):
        self._updates.append({"update_id": next(self.ids), "message": message})
        self._news.set()

    async def drop(self):
        while not (transport := (await self._polling.get()).transport):
            pass
        transport.abort()

    async def _method(self, request):
        if request.match_info["token"] != TOKEN:
            return failure(401, "Unauthorized")
        form = await request.post()
        match request.match_info["method"]:
            case "getMe":
                result = BOT
            case "getUpdates":
                result = await self._poll(request, form)
            case "getFile":
                if len(self.files[form["file_id"]]) > 20 * 2**20:
                    return failure(400, "Bad Request: file is too big")
                result = dict.fromkeys(("file_id", "file_unique_id"), form["file_id"])
                result["file_path"] = f"documents/{form['file_id']}"
            case "sendChatAction":
                self.typed.set()
                result = True
            case "sendMessage" | "sendDocument":
                return self._send(request, form)
        return web.json_response({"ok": True, "result": result})

    async def _poll(self, request, form):
        """An offset confirms every update below it. The rest come again, a hundred at a time."""
        self._updates = [each for each in self._updates if each["update_id"] >= int(form.get("offset", 0))]
        if self.uploading and self._updates:
            await self.repeat(self.uploading.pop(0))
        with suppress(TimeoutError):
            async with asyncio.timeout(float(form.get("timeout", 0))):
                while not self._updates:
                    self._news.clear()
                    self._polling.put_nowait(request)
                    await self._news.wait()
        return self._updates[: int(form.get("limit", 100))]

    def _send(self, request, form):
        match self.fault():
            case "limit":
                return failure(429, "Too Many Requests: retry after 1", retry_after=self.retry_after_s)
            case "cut":
                return cut(request)
            case "refuse":
                return failure(403, "Forbidden: not allowed here")
            case "unparsable":
                return failure(400, "Bad Request: can't parse entities")
        seen = Seen(form["chat_id"])
        if "document" in form:
            seen.file = form["document"].filename, form["document"].file.read()
            if len(seen.file[1]) > 50 * 2**20:
                return failure(413, "Request Entity Too Large")
        else:
            assert form["parse_mode"] == "HTML"
            self.markup = form["text"]
            tree = ElementTree.fromstring(f"<b>{form['text']}</b>")
            assert {each.tag for each in tree.iter()} <= {"b", "i", "s", "a", "code", "pre"}
            seen.text = "".join(tree.itertext())
            seen.notifies = bool(
                re.search(r"@\w|href=.tg://user", re.sub(r"(?s)<(code|pre)>.*?</\1>", "", self.markup))
            )
            if not 0 < len(seen.text.encode("utf-16-le")) // 2 <= 4096:
                return failure(400, "Bad Request: message is too long")
        self.inbox.put_nowait(seen)
        sent = {"message_id": next(self.ids), "date": 1, "chat": {"id": int(seen.to), "type": "private"}}
        return web.json_response({"ok": True, "result": sent})

    async def _download(self, request):
        if request.match_info["token"] != TOKEN:
            return failure(401, "Unauthorized")
        return web.Response(body=self.files[request.match_info["id"]])
