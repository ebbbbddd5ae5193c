"""One end of an HTTP/1.1 connection: h11 over a pair of streams."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import Literal

import h11

from .types import Refusal, RefusalReason

Headers = list[tuple[bytes, bytes]]

CHUNK_BYTES = 256 * 1024
_MAX_HEAD_BYTES = 128 * 1024
_OF_ONE_HOP = frozenset(
    b"connection proxy-connection keep-alive proxy-authorization proxy-authenticate te trailer "
    b"transfer-encoding upgrade expect host".split()
)


class Refused(Exception):
    """Ends one request. The message is for the model, and goes to the confined code too."""

    def __init__(self, reason: RefusalReason, host: str, message: str) -> None:
        super().__init__(message)
        self.refusal = Refusal(reason=reason, host=host, message=message)


class Peer:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, theirs: Literal["client", "server"]
    ) -> None:
        self.reader = reader
        self.writer = writer
        self._role = h11.SERVER if theirs == "client" else h11.CLIENT
        self.http = h11.Connection(self._role, _MAX_HEAD_BYTES)
        self.early = b""
        """What had already been read of a tunnel's content when it began."""

    def start_over(self) -> None:
        """Begin a new conversation on the same connection, as inside a tunnel."""
        self.early = self.http.trailing_data[0]
        self.http = h11.Connection(self._role, _MAX_HEAD_BYTES)

    async def send(self, *events: h11.Event) -> None:
        for event in events:
            self.writer.write(self.http.send(event) or b"")
        await self.writer.drain()

    async def request(self) -> h11.Request | None:
        """Return the client's next request, or `None` if it has no more."""
        if self.http.our_state is not h11.IDLE:
            if not (self.http.our_state is h11.DONE and self.http.their_state is h11.DONE):
                return None
            self.http.start_next_cycle()
        event = await self._next()
        return event if isinstance(event, h11.Request) else None

    async def response(self) -> h11.Response:
        while isinstance(event := await self._next(), h11.InformationalResponse):
            pass
        if not isinstance(event, h11.Response):
            raise ConnectionError("it closed the connection")
        return event

    async def body(self) -> AsyncIterator[bytes]:
        if self._role is h11.SERVER and self.http.they_are_waiting_for_100_continue:
            await self.send(h11.InformationalResponse(status_code=100, headers=[]))
        while isinstance(event := await self._next(), h11.Data):
            yield bytes(event.data)

    async def whole_body(self, max_bytes: int) -> bytes | None:
        """Return the body, or `None` as soon as it is larger."""
        body = bytearray()
        async for chunk in self.body():
            body += chunk
            if len(body) > max_bytes:
                return None
        return bytes(body)

    async def answer(self, method: bytes, status: int, headers: Headers, body: bytes) -> None:
        if method == b"HEAD" or status in (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED):
            body = b""
        else:
            headers = [*without(headers, b"content-length"), (b"Content-Length", b"%d" % len(body))]
        head = h11.Response(status_code=status, headers=headers, reason=_phrase(status))
        await self.send(head, h11.Data(body), h11.EndOfMessage())

    async def refuse(self, method: bytes, refusal: Refusal) -> None:
        status = HTTPStatus.BAD_GATEWAY if refusal.reason == "unreachable" else HTTPStatus.FORBIDDEN
        headers = [(b"Content-Type", b"text/plain; charset=utf-8")]
        await self.answer(method, status, headers, f"{refusal.message}\n".encode())

    def close(self) -> None:
        self.writer.transport.abort()

    async def _next(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.reader.read(CHUNK_BYTES))
        return event


def end_to_end(message: h11.Request | h11.Response) -> Headers:
    """Return the headers that a proxy passes on, spelt as they came."""
    chunked = (b"content-length",) if is_chunked(message) else ()
    return without(message.headers.raw_items(), *_OF_ONE_HOP, *chunked)


def is_chunked(message: h11.Request | h11.Response) -> bool:
    return header(message.headers, b"transfer-encoding") != b""


def without(headers: Iterable[tuple[bytes, bytes]], *names: bytes) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in names]


def header(headers: Iterable[tuple[bytes, bytes]], wanted: bytes) -> bytes:
    return b", ".join(value for name, value in headers if name.lower() == wanted)


def _phrase(status: int) -> str:
    with suppress(ValueError):
        return HTTPStatus(status).phrase
    return ""
