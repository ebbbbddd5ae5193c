"""A signal-cli daemon with `--socket --receive-mode manual`, in multi-account mode.

Checked against version 0.14.6 of github.com/AsamK/signal-cli: the framing, subscriptions and parameters
against `man/signal-cli-jsonrpc.5.adoc` and `man/signal-cli.1.adoc`; the objects, error codes and data URIs
against the source. Past 2,000 bytes the real one sends text as an attachment, which this one refuses.
"""

import base64
import re
from urllib.parse import unquote_plus

from .base import Seen
from .lines import LineService, RpcError, write

ACCOUNT, GROUP = "+15550100", base64.b64encode(b"\xfb" * 32).decode()
OURS = {"number": ACCOUNT, "uuid": "00000000-0000-4000-8000-000015550100"}


def uuid_of(number):
    return f"00000000-0000-4000-8000-{number[1:]:0>12}"


def unsent(code, message, **result):
    return RpcError(code, message, {"response": {"timestamp": 1, "results": [result]}})


class Signal(LineService):
    name = "signal"
    ana, ben, stranger = "+15550111", "+15550112", "+15550113"

    async def start(self, monkeypatch, folder):
        await self.listen()
        self.settings, self._queued = {"account": ACCOUNT, "socket": self.socket}, []

    async def say(self, text, sender, **options):
        await self.repeat(envelope := self.say_unheard(text, sender, **options))
        return envelope

    def say_unheard(self, text, sender, *, group=False, addressed=True, automatic=False, file=None, **fields):
        data = {"timestamp": next(self.ids), "message": text, "expiresInSeconds": 0}
        if group:
            data["groupInfo"] = {"groupId": GROUP, "groupName": "Work", "revision": 1, "type": "DELIVER"}
        if group and addressed:
            data |= {"message": f"\ufffc {text}", "mentions": [OURS | {"start": 0, "length": 1}]}
        if file:
            self.files[file_id := f"{next(self.ids)}.bin"] = file[1]
            described = {"contentType": "application/octet-stream", "filename": file[0], "size": len(file[1])}
            data["attachments"] = [described | {"id": file_id}]
        source = {"sourceNumber": sender, "sourceUuid": uuid_of(sender), "sourceName": f"Name of {sender}"}
        # Signal marks no bots. What the account's other devices send is all that is not a person's.
        return source | (
            {"syncMessage": {"sentMessage": data}} if automatic else {"dataMessage": data | fields}
        )

    async def repeat(self, envelope):
        self._queued.append(envelope)
        self.flush()

    def flush(self):
        while self._queued and self.subscriber and not self.subscriber.is_closing():
            result = {"envelope": self._queued[0], "account": ACCOUNT}
            write(self.subscriber, method="receive", params={"subscription": 0, "result": result})
            if not self.subscriber.is_closing():  # A write to a socket whose reader has left fails at once.
                self._queued.pop(0)

    def answer(self, link, method, params):
        if params.get("account") != ACCOUNT:
            raise RpcError(-32602, "Specified account does not exist")
        match method:
            case "listGroups":
                return [{"id": GROUP, "name": "Work", "isMember": True}]
            case "subscribeReceive":
                self.subscriber = link
                self.subscribed.set()
                return 0
            case "getAttachment":
                return {"data": base64.b64encode(self.files[params["id"]]).decode()}
            case "sendTyping":
                self.typed.set()
                return {}
            case "send":
                return self._send(link, params)
        raise RpcError(-32601, "Method not implemented")

    def _send(self, link, params):
        match self.fault():
            case "limit":
                limited = {"type": "RATE_LIMIT_FAILURE", "retryAfterSeconds": self.retry_after_s}
                raise unsent(-5, "Failed to send message due to rate limiting", **limited)
            case "offline":
                raise unsent(-1, "Failed to send message", type="NETWORK_FAILURE")
            case "cut":
                raise ConnectionError
            case "refuse":
                raise RpcError(-1, "not allowed here")
        assert params.get("groupId") == GROUP or re.fullmatch(r"\+\d+|[-0-9a-f]{36}", params["recipient"])
        seen = Seen(params.get("groupId") or params["recipient"], params.get("message", ""))
        seen.notifies, self.styles = "mention" in params, params.get("textStyle")
        if "attachment" in params:
            name, data = re.fullmatch(
                r"data:[^/;]+/[^;]+;filename=([^;,=]+);base64,(.+)", params["attachment"]
            ).groups()
            seen.file = unquote_plus(name), base64.b64decode(data)
        elif not 0 < len(seen.text.encode()) <= 2000:
            raise RpcError(-1, "The message is empty or too long")
        self.inbox.put_nowait(seen)
        return {"timestamp": next(self.ids), "results": [{"type": "SUCCESS"}]}
