"""`imsg rpc`, as a program that passes its standard input and output to a server in the test.

Checked against github.com/openclaw/imsg: the methods, their strict parameters and the error codes against
`docs/rpc.md`, and a message's fields against `Sources/imsg/OutputModels.swift`. That `message.send_status`
also answers for a message that was received is from the source alone.
"""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from .base import Seen
from .lines import LineService, RpcError, write

GROUP = "any;+;chat500"
PROGRAM = """#!{python} -IS
import _socket, os, select, sys
assert sys.argv[1:] == ["rpc"] and not [name for name in os.environ if "KEY" in name]
link = _socket.socket(_socket.AF_UNIX)
link.connect({socket!r})
while data := os.read(source := select.select([0, link.fileno()], [], [])[0][0], 65536):
    if source == 0:
        link.sendall(data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
"""
PARAMETERS = {
    "status": {},
    "watch.subscribe": {"since_rowid": int, "start": str, "attachments": bool},
    "message.send_status": {"guid": str},
    "send": dict.fromkeys(("to", "chat_guid", "service", "text", "file"), str),
}


class IMessage(LineService):
    name = "imessage"
    ana, ben, stranger = "+15550111", "ben@people.test", "+15550113"
    shows_typing = False
    retry_after_s = 0  # It names no time.

    async def start(self, monkeypatch, folder):
        await self.listen()
        self._folder, self._rows, self._services, self.readable = folder, [], {}, True
        (program := folder / "imsg").write_text(PROGRAM.format(python=sys.executable, socket=self.socket))
        program.chmod(0o755)
        (folder / "chat.db").touch()
        self.settings = {"program": str(program), "mention": "@agent"}

    async def say(self, text, sender, **options):
        await self.subscribed.wait()  # The first subscription begins at the database's end.
        message = self.say_unheard(text, sender, **options)
        self.flush()
        return message

    def say_unheard(
        self,
        text,
        sender,
        *,
        group=False,
        addressed=True,
        automatic=False,
        file=None,
        by="iMessage",
        age_s=0,
        **fields,
    ):
        message = {
            "id": len(self._rows) + 1,
            "guid": f"GUID-{next(self.ids)}",
            "chat_guid": GROUP if group else f"any;-;{sender}",
            "is_group": group,
            "sender": sender,
            "sender_name": f"Name of {sender}",
            "is_from_me": automatic,
            "text": f"@Agent {text}" if group and addressed else text,
            "created_at": (datetime.now(UTC) - timedelta(seconds=age_s)).isoformat(),
            "attachments": [],
        } | fields
        if file:
            (path := self._folder / f"{next(self.ids)}.bin").write_bytes(file[1])
            paths = dict.fromkeys(("filename", "original_path"), str(path))
            message["attachments"] = [paths | {"transfer_name": file[0], "total_bytes": len(file[1])}]
            message["text"] = f"\ufffc{message['text']}"
        self._rows.append(message)
        self._services[message["guid"]] = by
        return message

    async def repeat(self, message):
        self._rows.append(message | {"id": len(self._rows) + 1})
        self.flush()

    def overflow(self):
        ended = {"subscription": 1, "resume_after_rowid": self._cursor, "terminal": True}
        write(self.subscriber, method="watch.overflow", params=ended | {"reason": "buffer_limit_exceeded"})
        self.subscriber = None

    def replace_database(self):
        (self._folder / "chat.db").rename(self._folder / "old.db")
        (self._folder / "chat.db").touch()
        self._rows = []
        self.subscribed.clear()

    def flush(self):
        if self.subscriber and not self.subscriber.is_closing():
            for message in self._rows[self._cursor :]:
                if datetime.fromisoformat(message["created_at"]) >= self._start:
                    shown = message if self._attachments else message | {"attachments": []}
                    write(self.subscriber, method="message", params={"subscription": 1, "message": shown})
            self._cursor = max(self._cursor, len(self._rows))

    def answer(self, link, method, params):
        if any(type(value) is not PARAMETERS[method].get(key) for key, value in params.items()):
            raise RpcError(-32602, "Invalid params", "unknown key, or a value of the wrong type")
        match method:
            case "status":
                database = {"path": str(self._folder / "chat.db"), "ready": self.readable}
                return {"protocol_version": 1, "database": database}
            case "watch.subscribe":
                self.subscriber, self._cursor = link, params.get("since_rowid") or len(self._rows)
                self._start = datetime.fromisoformat(params.get("start", "2001-01-01T00:00:00Z"))
                self._attachments = params.get("attachments")
                self.subscribed.set()
                return {"subscription": 1, "buffer_limit": 256}
            case "message.send_status":
                return {"ok": True, "guid": params["guid"], "service": self._services.get(params["guid"])}
            case "send":
                return self._send(params)

    def _send(self, params):
        match self.fault():
            case "limit":
                raise RpcError(-32000, "Server busy")
            case "cut":
                raise ConnectionError
            case "refuse":
                raise RpcError(-32602, "Invalid params", "not allowed here")
            case "unsure":
                outcome = {"retry_safe": False, "disposition": "may_have_completed", "detail": "no receipt"}
                raise RpcError(-32001, "Delivery outcome unknown", outcome)
        (to,) = [params[key] for key in ("to", "chat_guid") if key in params]
        assert params.get("chat_guid") == GROUP or params["service"] == "imessage"  # Else it may go as SMS.
        seen = Seen(to, params.get("text", ""))
        if "file" in params:
            seen.file = Path(params["file"]).name, Path(params["file"]).read_bytes()
        self.inbox.put_nowait(seen)
        return {"ok": True}
