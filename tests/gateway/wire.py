"""Speaking the protocol by hand, as a client that is not ours would."""

import asyncio
import json
from contextlib import asynccontextmanager

from websockets.asyncio.client import connect

from agentevolver.event import Payload
from tests.support.gateway import WAIT_S


class Noted(Payload):
    type = "test.noted"

    text: str = ""


def socket_to(server, token=None, **options):
    return connect(f"{server.ws_url}?token={token or server.token}", proxy=None, **options)


async def receive(socket):
    return json.loads(await asyncio.wait_for(socket.recv(), WAIT_S))


async def ask(socket, method, **params):
    await socket.send(json.dumps({"id": method, "method": method, "params": params, "protocol_version": 1}))
    return await receive(socket)


async def http(server, path, method="GET", **headers):
    """Return the status, headers and body of one request, whose path is sent exactly as given."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    lines = [f"{name}: {value}" for name, value in ({"Host": f"127.0.0.1:{server.port}"} | headers).items()]
    writer.write("\r\n".join([f"{method} {path} HTTP/1.1", *lines, "", ""]).encode())
    head, _, body = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    status, *fields = head.decode().split("\r\n")
    return int(status.split()[1]), dict(field.split(": ", 1) for field in fields), body


async def new_session(client):
    return (await client.call("session.create"))["session_id"]


async def take(subscription, count):
    async with asyncio.timeout(WAIT_S):
        return [await anext(subscription) for _ in range(count)]


class Relay:
    """A loopback relay to the server, whose connections a test can cut."""

    def __init__(self, server):
        self.server = server
        self.swallow_answers = False
        self.swallowed = asyncio.Event()
        self._writers = set()
        self._tasks = set()

    def cut(self):
        for writer in self._writers:
            writer.transport.abort()
        self._writers.clear()

    @asynccontextmanager
    async def open(self):
        listener = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"ws://127.0.0.1:{listener.sockets[0].getsockname()[1]}/ws"
        try:
            yield self
        finally:
            listener.close()
            self.cut()
            await asyncio.gather(*self._tasks)

    async def _accept(self, from_client, to_client):
        self._tasks.add(asyncio.current_task())
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.server.port)
        self._writers |= {to_client, to_server}
        await asyncio.gather(self._copy(from_client, to_server), self._copy(from_server, to_client, True))

    async def _copy(self, reader, writer, answers=False):
        try:
            while data := await reader.read(65536):
                if answers and self.swallow_answers:
                    self.swallowed.set()
                elif not writer.is_closing():
                    writer.write(data)
        except ConnectionError:
            pass
        finally:
            writer.close()
