"""The connections that confined code makes to its proxy, and where each request is bound for."""

import asyncio
import base64
import hmac
import logging
import socket
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Self

import h11

from agentevolver.capability import InvalidRequest
from agentevolver.sandbox import Route

from .hosts import WEB_PORTS, Host
from .peer import Peer, Refused, header
from .types import Refusal

MAX_CONNECTIONS = 128
MAX_REFUSALS = 100
_LINGER_S = 30

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Destination:
    scheme: str
    host: Host
    """It always has a port."""
    path: str = ""
    """With the query."""

    @classmethod
    def of(cls, request: h11.Request) -> "Destination":
        """Read the target of a request to a proxy, or raise `Refused`."""
        target = request.target.decode()
        scheme, _, rest = ("https", "", target) if request.method == b"CONNECT" else target.partition("://")
        authority = rest.partition("/")[0].partition("?")[0]
        with suppress(InvalidRequest, KeyError):
            host, port = Host.parse(authority.rpartition("@")[2]), WEB_PORTS[scheme.lower()]
            if not host.subdomains:
                path = "/" + rest.removeprefix(authority).removeprefix("/")
                return cls(scheme.lower(), replace(host, port=host.port or port), path)
        raise Refused("host", authority[:80], f"{target[:80]!r} does not name a host on the web.")

    @property
    def authority(self) -> str:
        return str(Host(self.host.name) if self.host.port == WEB_PORTS[self.scheme] else self.host)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}"


class Clients(ABC):
    """The `Proxy` of one call or command. Leaving its `async with` ends every connection."""

    def __init__(self) -> None:
        self.refusals: list[Refusal] = []
        self._serving: dict[asyncio.Task[None], socket.socket] = {}
        self._closed = False

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._closed = True
        for task in self._serving:
            task.cancel()
        if self._serving:
            await asyncio.wait(self._serving)

    def accept(self, connection: socket.socket, route: Route) -> None:
        if self._closed:
            connection.close()
            return
        if len(self._serving) >= MAX_CONNECTIONS:
            message = f"More than {MAX_CONNECTIONS} connections were open at once, so one was closed."
            self._note(Refusal(reason="limit", host="", message=message))
            connection.close()
            return
        task = asyncio.create_task(self._serve(connection, route))
        self._serving[task] = connection
        task.add_done_callback(lambda task: self._serving.pop(task).close())

    @abstractmethod
    async def _tunnel(self, client: Peer, to: Destination, connection: socket.socket, route: Route) -> None:
        """Answer a CONNECT, and carry on until the connection ends."""

    @abstractmethod
    async def _forward(self, client: Peer, request: h11.Request, to: Destination, route: Route) -> None:
        """Answer one request, or raise `Refused`."""

    def _note(self, refusal: Refusal) -> None:
        if len(self.refusals) < MAX_REFUSALS and refusal not in self.refusals:
            self.refusals.append(refusal)

    async def _serve(self, connection: socket.socket, route: Route) -> None:
        client = await _client(connection)
        try:
            with suppress(OSError, h11.ProtocolError):  # It hung up, or does not speak HTTP.
                while request := await client.request():
                    if not await self._answer(client, request, connection, route):
                        break
                client.writer.close()
                await asyncio.wait_for(client.writer.wait_closed(), _LINGER_S)
        except Exception:
            logger.exception("The broker dropped a connection.")
        finally:
            client.close()

    async def _answer(
        self, client: Peer, request: h11.Request, connection: socket.socket, route: Route
    ) -> bool:
        """Return whether another request may follow."""
        if not _knows_password(request, route.password):
            await client.whole_body(0)
            challenge = [(b"Proxy-Authenticate", b'Basic realm="sandbox"')]
            await client.answer(request.method, HTTPStatus.PROXY_AUTHENTICATION_REQUIRED, challenge, b"")
            return True
        try:
            to = Destination.of(request)
            if request.method == b"CONNECT":
                await client.whole_body(0)
                await self._tunnel(client, to, connection, route)
                return False
            await self._forward(client, request, to, route)
        except Refused as refused:
            self._note(refused.refusal)
            await client.refuse(request.method, refused.refusal)
        return True


async def _client(connection: socket.socket) -> Peer:
    """The streams get a copy of the socket, which leaves the original for looking ahead."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    connection.setblocking(False)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # With a callback, the streams take the server's part in a TLS handshake.
    writers: list[asyncio.StreamWriter] = []
    protocol = asyncio.StreamReaderProtocol(reader, lambda _, writer: writers.append(writer))
    await loop.connect_accepted_socket(lambda: protocol, connection.dup())
    return Peer(reader, writers[0], "client")


def _knows_password(request: h11.Request, password: str) -> bool:
    expected = base64.b64encode(f"sandbox:{password}".encode())
    given = header(request.headers, b"proxy-authorization").partition(b" ")[2]
    return not password or hmac.compare_digest(given, expected)
