"""The WebSocket transport, with `/health`, `/metrics` and the dashboard on the same port."""

import asyncio
import errno
import json
import logging
import math
import ssl
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Self

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.protocol import State

from agentevolver.capability import AgentEvolverError, Forbidden, RateLimited, Unavailable
from agentevolver.protocol import (
    CLOSE_GOING_AWAY,
    CLOSE_REVOKED,
    MAX_INCOMING_BYTES,
    PROTOCOL_VERSION,
    InvalidJson,
    Unauthorized,
    find_token,
)

from . import metrics
from .dashboard import ROOT, SECURITY_HEADERS, HttpReply, dashboard_file
from .guard import check_source
from .peer import Transport
from .server import Gateway
from .tokens import Tokens
from .types import GatewaySettings

CLOSE_TIMEOUT_S = 2
MAX_QUEUED_FRAMES = 4
GROUP_BYTES = 32_000

# The library logs each handshake's path, which may hold a token, and each port scan's failure.
library_logger = logging.Logger("websockets.server", logging.CRITICAL)


class Listener:
    """Listens where `settings` say, by default the live `[gateway]` table. Use it with `async with`."""

    def __init__(
        self, gateway: Gateway, settings: GatewaySettings | None = None, *, dashboard: Path = ROOT
    ) -> None:
        self._gateway = gateway
        self._settings = settings
        self._dashboard = dashboard
        self._server: Server
        self._sockets: set[_Socket] = set()

    @property
    def settings(self) -> GatewaySettings:
        return self._settings or self._gateway.runtime.config.section(GatewaySettings)

    @property
    def port(self) -> int:
        return int(self._server.sockets[0].getsockname()[1])

    @property
    def url(self) -> str:
        """The dashboard's address as seen from this machine."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.settings.host, self.settings.host)
        scheme = "https" if self.settings.tls_cert else "http"
        return f"{scheme}://{f'[{host}]' if ':' in host else host}:{self.port}"

    async def start(self) -> None:
        settings = self.settings
        try:
            self._server = await serve(
                self._serve_connection,
                settings.host,
                settings.port,
                ssl=tls_context(settings),
                process_request=partial(route, self._reply),
                # Compression costs a third of the throughput, and 40 kB a connection.
                compression=None,
                max_size=MAX_INCOMING_BYTES,
                max_queue=MAX_QUEUED_FRAMES,
                close_timeout=CLOSE_TIMEOUT_S,
                server_header=None,
                logger=library_logger,
                backlog=1024,
            )
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise Unavailable(f"Port {settings.port} is taken. Choose another with --port.") from None
            raise Unavailable(f"Cannot listen on {settings.host}:{settings.port}: {error}.") from None

    async def close(self) -> None:
        self._server.close(close_connections=False)
        for socket in self._sockets:
            socket.disconnect(CLOSE_GOING_AWAY, "The server is stopping.")
        # Browsers hold spare connections open without sending a request. Those are not waited for.
        try:
            await asyncio.wait_for(self._server.wait_closed(), CLOSE_TIMEOUT_S + 1)
        except TimeoutError:
            for task in self._server.handler_tasks:
                task.cancel()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _reply(self, request: Request) -> HttpReply | None:
        """Answer a plain request, or return None to go on with the WebSocket handshake."""
        host, origin = _header(request, "Host") or "", _header(request, "Origin")
        check_source(host, origin, bound_to=self.settings.host, allowed=self.settings.allow_origins)
        if request.method not in ("GET", "HEAD"):
            return HttpReply(HTTPStatus.METHOD_NOT_ALLOWED, b"Use GET.\n", headers={"Allow": "GET, HEAD"})
        token = _token(request)
        match path := request.path.partition("?")[0]:
            case "/ws":
                gateway = self._gateway.serving(token)
                user = await gateway.tokens.authenticate(token)
                await gateway.limits.admit_connection(user, (peer.user for peer in gateway.peers))
                return None
            case "/health":
                health = {"ok": True, "protocol_version": PROTOCOL_VERSION}
                return HttpReply(HTTPStatus.OK, json.dumps(health).encode(), "application/json")
            case "/metrics":
                return await metrics_reply(request, self._gateway.tokens, self._gateway.render_metrics)
            case _:
                encodings = ",".join(request.headers.get_all("Accept-Encoding"))
                return await asyncio.to_thread(dashboard_file, path, self._dashboard, encodings)

    async def _serve_connection(self, connection: ServerConnection) -> None:
        assert connection.request is not None
        socket, token = _Socket(connection), _token(connection.request)
        gateway = self._gateway.serving(token)
        try:
            # Asked again, since a revocation during the handshake would have found no peer to close.
            peer = gateway.connect(await gateway.tokens.authenticate(token), socket, token)
        except AgentEvolverError as error:
            code = CLOSE_REVOKED if isinstance(error, Unauthorized) else CLOSE_GOING_AWAY
            return await connection.close(code)
        self._sockets.add(socket)
        try:
            while True:
                frame = await connection.recv()
                if isinstance(frame, str):
                    await peer.receive(frame.encode())
                else:
                    await peer.refuse(None, InvalidJson("Send commands as text frames, not binary ones."))
                del frame  # An idle connection would hold its last frame, of up to 4 MiB.
        except ConnectionClosed:
            pass
        finally:
            self._sockets.discard(socket)
            await peer.close()
            await socket.closed()


class _Socket(Transport):
    def __init__(self, connection: ServerConnection) -> None:
        self._connection = connection
        self._sending = asyncio.Lock()
        self._closing: asyncio.Task[None] | None = None

    async def send(self, frames: Sequence[bytes]) -> None:
        # One sender at a time, so that a full buffer takes one group past its limit, and not one from each.
        async with self._sending:
            try:
                for *first, last in _in_groups(frames):
                    self._write_together(first)
                    await self._connection.send(last, text=True)  # This one waits for room.
            except ConnectionClosed:
                raise ConnectionResetError from None

    def _write_together(self, frames: Sequence[bytes]) -> None:
        """The library would make a system call for each frame, which is most of what a small one costs."""
        protocol, transport = self._connection.protocol, self._connection.transport
        if frames and protocol.state is State.OPEN and not transport.is_closing():
            for frame in frames:
                protocol.send_text(frame)
            transport.write(b"".join(protocol.data_to_send()))

    def disconnect(self, code: int, reason: str) -> None:
        self._closing = self._closing or asyncio.create_task(self._close(code, reason))

    async def closed(self) -> None:
        if self._closing:
            await self._closing

    async def _close(self, code: int, reason: str) -> None:
        try:
            await asyncio.wait_for(self._connection.close(code, reason), CLOSE_TIMEOUT_S)
        except TimeoutError:
            self._connection.transport.abort()  # A client that does not read never sees the close frame.


def _in_groups(frames: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    start = size_bytes = 0
    for end, frame in enumerate(frames, 1):
        size_bytes += len(frame)
        if size_bytes >= GROUP_BYTES or end == len(frames):
            yield frames[start:end]
            start, size_bytes = end, 0


def tls_context(settings: GatewaySettings) -> ssl.SSLContext | None:
    if settings.tls_cert is None:
        if settings.tls_key is not None:
            raise Unavailable("A TLS key was given without its certificate. Add --tls-cert.")
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    key = settings.tls_key and settings.tls_key.expanduser()
    try:
        context.load_cert_chain(settings.tls_cert.expanduser(), key, password="")
    except OSError as error:
        raise Unavailable(
            f"Cannot load the TLS certificate {settings.tls_cert} and its key: {error}."
        ) from None
    return context


def _header(request: Request, name: str) -> str | None:
    # Repeated values are joined, which no check accepts.
    return ", ".join(request.headers.get_all(name)) if name in request.headers else None


async def route(
    answer: Callable[[Request], Awaitable[HttpReply | None]], connection: ServerConnection, request: Request
) -> Response | None:
    try:
        reply = await answer(request)
    except AgentEvolverError as error:
        reply = _refusal(error)
    if reply is None:
        return None
    headers = Headers({"Cache-Control": "no-store"} | SECURITY_HEADERS | reply.headers)
    headers.update({"Content-Type": reply.content_type, "Content-Length": str(len(reply.body))})
    headers["Connection"] = "close"
    body = b"" if request.method == "HEAD" else reply.body
    return Response(reply.status.value, reply.status.phrase, headers, body)


async def metrics_reply(request: Request, tokens: Tokens, render: Callable[[], bytes]) -> HttpReply:
    if not (await tokens.authenticate(_token(request))).is_operator:
        raise Forbidden("Only an operator may read the metrics.")
    return HttpReply(HTTPStatus.OK, render(), metrics.CONTENT_TYPE)


def _token(request: Request) -> str | None:
    return find_token(_header(request, "Authorization"), request.path.partition("?")[2])


def _refusal(error: AgentEvolverError) -> HttpReply:
    body = f"{error.message}\n".encode()
    match error:
        case Unauthorized():
            return HttpReply(HTTPStatus.UNAUTHORIZED, body, headers={"WWW-Authenticate": "Bearer"})
        case Forbidden():
            return HttpReply(HTTPStatus.FORBIDDEN, body)
        case RateLimited():
            wait = {"Retry-After": str(math.ceil(error.details["retry_after_s"]))}
            return HttpReply(HTTPStatus.TOO_MANY_REQUESTS, body, headers=wait)
        case _:
            return HttpReply(HTTPStatus.SERVICE_UNAVAILABLE, body)
