"""One call of a component: each request is read, judged, answered or sent, and recorded."""

import asyncio
import socket
import zlib
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import h11

from agentevolver.config import Config
from agentevolver.sandbox import MIB, Route

from .answers import Answers
from .clients import Clients, Destination
from .hosts import Host, covering
from .peer import Headers, Peer, Refused, end_to_end, header, without
from .recording import Recording
from .stand_ins import StandIns
from .types import READS, Access, Exchange, HttpReply, HttpRequest
from .upstream import Upstream, reaching

if TYPE_CHECKING:
    from .authority import Authority

MAX_BODY_BYTES = 64 * MIB
MAX_AT_ONCE = 8
"""Requests beyond these wait their turn, since each one's bodies are held whole."""
_MAX_URL_CHARS = 16 * 1024
_TLS_HANDSHAKE = b"\x16"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_METHOD_OVERRIDES = (b"x-http-method-override", b"x-http-method", b"x-method-override")
_FRAMING = (b"content-length", b"content-encoding", b"transfer-encoding", b"connection")

Reply = tuple[int, Headers, bytes]


class Traffic(Clients):
    def __init__(
        self,
        access: Access,
        config: Config,
        upstream: Upstream,
        authority: Callable[[], Awaitable["Authority"]],
    ) -> None:
        super().__init__()
        self._access = access
        self._config = config
        self._upstream = upstream
        self._authority = authority
        self._answers = Answers(access.answers)
        self._recording = Recording(config.redactor, access.secrets)
        self._turns = asyncio.Semaphore(MAX_AT_ONCE)

    @property
    def exchanges(self) -> list[Exchange]:
        """Every request, in the order that they came, whatever became of it."""
        return self._recording.exchanges

    @property
    def complete(self) -> bool:
        """Whether `exchanges` holds all that happened, and so can answer the same call again."""
        return self._recording.complete

    async def _tunnel(self, client: Peer, to: Destination, connection: socket.socket, route: Route) -> None:
        """Even a host that is not granted gets this far, so that the request which is refused is known."""
        client.writer.transport.pause_reading()  # type: ignore[attr-defined]
        await client.send(h11.Response(status_code=200, headers=[]))
        client.start_over()
        try:
            if await _first_byte(connection) == _TLS_HANDSHAKE:
                context = await asyncio.to_thread((await self._authority()).context_for, Host(to.host.name))
                await client.writer.start_tls(context)
            else:
                client.writer.transport.resume_reading()  # type: ignore[attr-defined]
                to = replace(to, scheme="http")
            request = await client.request()
        except (OSError, h11.RemoteProtocolError):
            message = (
                f"The connection to {to.host.as_granted} was not HTTP, or did not trust the authority in "
                "SSL_CERT_FILE. Other protocols need `network = true`."
            )
            self._note(Refused("host", to.host.as_granted, message).refusal)
            raise
        while request:
            try:
                path = "/" + request.target.decode().removeprefix("/")
                await self._forward(client, request, replace(to, path=path), route)
            except Refused as refused:
                self._note(refused.refusal)
                await client.refuse(request.method, refused.refusal)
            request = await client.request()

    async def _forward(self, client: Peer, request: h11.Request, to: Destination, route: Route) -> None:
        async with self._turns:
            headers, body = end_to_end(request), await client.whole_body(MAX_BODY_BYTES)
            url = self._config.redactor.redact(to.url)
            empty = HttpRequest(method=_meant_method(request), url=url[:_MAX_URL_CHARS])
            asked = self._recording.message(empty, headers, body or b"")
            place = self._recording.add(Exchange(request=asked))
            try:
                if body is None:
                    raise _too_large("A request to", to)
                self._check(asked, to)
                if prepared := self._answers.take(asked):
                    reply = _prepared(prepared, to)
                else:
                    self._check_may_go_out(asked, to)
                    reply = await self._send(request.method, to, headers, body, place)
            except Refused as refused:
                refused.refusal = refused.refusal.model_copy(update={"request": asked})
                raise
            status, headers, body = reply
            self._recording.update(
                place, reply=self._recording.message(HttpReply(status=status), headers, body)
            )
            await client.answer(request.method, status, headers, body)

    def _check(self, request: HttpRequest, to: Destination) -> None:
        host = to.host.as_granted
        if not covering(self._access.hosts, to.host):
            named = ", ".join(self._access.hosts) or "none"
            raise Refused("host", host, f"{host} is not among its hosts ({named}), and was not reached.")
        if request.is_write and not self._access.writes:
            message = f"{_line(request)} was not sent: without `writes`, only {', '.join(READS)} pass."
            raise Refused("write", host, message)

    def _check_may_go_out(self, request: HttpRequest, to: Destination) -> None:
        if self._access.sends == "nothing" or (self._access.sends == "reads" and request.is_write):
            message = f"{_line(request)} was not sent, and has no prepared answer."
            raise Refused("unanswered", to.host.as_granted, message)

    async def _admit_private(self, named: Host, address: Host) -> None:
        if not covering(self._access.hosts, address):
            message = (
                f"{named.as_granted} is at the private address {address.name}, and was not reached. Name "
                "that address among the hosts too, or ask an operator to set network.allow_private."
            )
            raise Refused("host", named.as_granted, message)

    async def _send(
        self, method: bytes, to: Destination, headers: Headers, body: bytes, place: int | None
    ) -> Reply:
        values = {name: self._config.secrets.get(name) for name in self._access.secrets}
        secrets = StandIns(values, to.host.as_granted)
        filled = replace(to, path=secrets.in_path(to.path))
        body = await asyncio.to_thread(secrets.in_body, body, headers)
        # Uncompressed, so that the reply can be searched for secrets, and read in the record.
        headers = secrets.in_headers(without(headers, b"content-length", b"accept-encoding"))
        headers.append((b"Accept-Encoding", b"identity"))
        if body or method.decode() not in READS:
            headers.append((b"Content-Length", b"%d" % len(body)))
        if secrets.used and to.scheme == "http":
            self._check_plain_text_was_meant(to, secrets.used[0])
        connection = await self._upstream.open(to, partial(self._admit_private, to.host))
        with closing(connection.server) as server, reaching(to.host):
            self._recording.update(place, sent=True)
            await server.send(connection.request(method, filled, headers), h11.Data(body), h11.EndOfMessage())
            response = await server.response()
            content = await server.whole_body(MAX_BODY_BYTES)
        if content is None:
            raise _too_large("A reply from", to)
        return await asyncio.to_thread(_cleaned, response, content, secrets, to)

    def _check_plain_text_was_meant(self, to: Destination, secret: str) -> None:
        granted = covering(self._access.hosts, to.host)
        if not (to.host.is_loopback or (granted and granted.port not in (None, 443))):
            message = (
                f"{secret} is sent to {to.host.as_granted} only over https, unless `hosts` names a port."
            )
            raise Refused("secret", to.host.as_granted, message)


async def _first_byte(connection: socket.socket) -> bytes:
    """Return it without taking it."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection.fileno(), readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(connection.fileno())
    return connection.recv(1, socket.MSG_PEEK)


def _meant_method(request: h11.Request) -> str:
    """Many servers take a read with one of these headers for the write that it names."""
    overrides = (header(request.headers, name).upper() for name in _METHOD_OVERRIDES)
    methods = [each.decode("latin-1")[:32] for each in (request.method, *overrides) if each]
    return next((each for each in methods if each not in READS), methods[0])


def _prepared(reply: HttpReply, to: Destination) -> Reply:
    try:
        headers = without(((name.encode(), text.encode()) for name, text in reply.headers.items()), *_FRAMING)
        h11.Response(status_code=reply.status, headers=headers)
        return reply.status, headers, reply.content
    except (h11.LocalProtocolError, ValueError) as error:
        message = f"The prepared answer from {to.host.as_granted} is not valid HTTP: {error}."
        raise Refused("unanswered", to.host.as_granted, message) from None


def _cleaned(response: h11.Response, body: bytes, secrets: StandIns, to: Destination) -> Reply:
    headers, host = end_to_end(response), to.host.as_granted
    if body and header(headers, b"content-encoding").lower() not in (b"", b"identity"):
        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            body = inflater.decompress(body, MAX_BODY_BYTES + 1)
        except zlib.error:
            raise Refused(
                "unreachable", host, f"{host} answered in an encoding that was not offered."
            ) from None
        if len(body) > MAX_BODY_BYTES:
            raise _too_large("A reply from", to)
        if not inflater.eof or inflater.unused_data:
            raise Refused("unreachable", host, f"The compressed reply from {host} could not be read whole.")
        headers = without(headers, b"content-encoding")
    headers = [(secrets.take_out(name), secrets.take_out(value)) for name, value in headers]
    return response.status_code, headers, secrets.take_out(body)


def _too_large(what: str, to: Destination) -> Refused:
    message = f"{what} {to.host.as_granted} may have at most {MAX_BODY_BYTES // MIB} MiB."
    return Refused("limit", to.host.as_granted, message)


def _line(request: HttpRequest) -> str:
    return f"{request.method} {request.url[:200]}"
