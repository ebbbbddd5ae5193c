"""https://core.telegram.org/bots/api"""

import asyncio
import re
from xml.etree import ElementTree

from aiohttp import web

from .base import Seen, Service, cut

TOKEN = "42:a-telegram-token-for-tests"
BOT = {"id": 42, "is_bot": True, "first_name": "Agent", "username": "agent_bot"}
GROUP = "-100500"


def failure(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description, "parameters": parameters}
    return web.json_response(body, status=status)


class Telegram(Service):
    name = "telegram"
    rejection = "rejected by the server"
    ana, ben, stranger = "11", "12", "13"

    async def start(self, monkeypatch, folder):
        await self.serve(
            web.post("/bot{token}/{method}", self._method), web.get("/file/bot{token}/{id}", self._download)
        )
        self.secrets, self.settings = {"TELEGRAM_BOT_TOKEN": TOKEN}, {"api_url": self.url}
        self._updates, self._news, self._polling = [], asyncio.Event(), asyncio.Queue()

    async def say(self, text, sender, *, group=False, addressed=True, automatic=False, file=None):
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
        await self.repeat(message)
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
                self._updates = [each for each in self._updates if each["update_id"] >= int(form["offset"])]
                while not self._updates:
                    self._news.clear()
                    self._polling.put_nowait(request)
                    await self._news.wait()
                result = self._updates
            case "getFile":
                result = dict.fromkeys(("file_id", "file_unique_id", "file_path"), form["file_id"])
            case "sendChatAction":
                self.typed.set()
                result = True
            case "sendMessage" | "sendDocument":
                return self._send(request, form)
        return web.json_response({"ok": True, "result": result})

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
        else:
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
        return web.Response(body=self.files[request.match_info["id"]])
