"""What signal-cli and imsg share: JSON-RPC with one object to a line, and no secret."""

import asyncio
import json
import tempfile
from contextlib import suppress
from pathlib import Path

from .base import Service


class RpcError(Exception):
    def __init__(self, code, message, data=None):
        self.error = {"code": code, "message": message, "data": data}


def write(link, **frame):
    link.write(json.dumps({"jsonrpc": "2.0"} | frame).encode() + b"\n")


class LineService(Service):
    """A subclass has `answer(link, method, params)`, and `flush()`, which sends subscribers what is due."""

    async def listen(self):
        # Not the test's own folder, whose path can be too long for a socket.
        self.socket = str(Path(self.stack.enter_context(tempfile.TemporaryDirectory()), "socket"))
        server = await asyncio.start_unix_server(self._serve, self.socket, limit=2**26)
        self.stack.callback(server.close)
        self.secrets, self.subscriber, self.subscribed = {}, None, asyncio.Event()

    async def drop(self):
        await self.subscribed.wait()
        self.subscriber.transport.abort()

    async def _serve(self, reader, link):
        try:
            with suppress(ConnectionError):
                async for line in reader:
                    request = json.loads(line)
                    assert request["jsonrpc"] == "2.0" and isinstance(request["params"], dict)
                    try:
                        outcome = {"result": self.answer(link, request["method"], request["params"])}
                    except RpcError as failure:
                        outcome = {"error": failure.error}
                    write(link, id=request["id"], **outcome)
                    self.flush()
        finally:
            link.close()
