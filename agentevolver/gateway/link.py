"""A client's end of one connection: over a WebSocket, or straight into a gateway in this process."""

import asyncio
import ssl
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, Self
from urllib.parse import urlsplit

from agentevolver.capability import Forbidden, InvalidRequest, Unavailable, User

from .guard import find_token, is_loopback
from .peer import Transport
from .types import CLOSE_REVOKED, MAX_OUTGOING_BYTES, Unauthorized

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

    from .server import Gateway

MAX_WAITING_FRAMES = 256
CLOSE_TIMEOUT_S = 2


class Link(Protocol):
    """`ConnectionError` means that another try may work. An `AgentEvolverError` means that it will not."""

    async def send(self, frame: bytes) -> None: ...

    async def receive(self) -> bytes: ...

    async def close(self) -> None: ...


class SocketLink:
    def __init__(self, connection: "ClientConnection") -> None:
        from websockets.exceptions import ConnectionClosed

        self._connection = connection
        self._closed = ConnectionClosed

    @classmethod
    async def open(cls, url: str, token: str | None, tls: ssl.SSLContext | None) -> Self:
        """Connect to a `ws://` address, or to the `http://…?token=…` one that the server prints."""
        from websockets.asyncio.client import connect
        from websockets.exceptions import InvalidHandshake, InvalidStatus, InvalidURI

        try:
            parts = urlsplit(url)
            scheme = {"http": "ws", "https": "wss"}.get(parts.scheme, parts.scheme)
            path = parts.path.rstrip("/").removesuffix("/ws")
            token = token or find_token(None, parts.query) or find_token(None, parts.fragment)
            connection = await connect(
                f"{scheme}://{parts.netloc}{path}/ws",
                additional_headers={"Authorization": f"Bearer {token}"} if token else None,
                ssl=(tls or ssl.create_default_context()) if scheme == "wss" else None,
                proxy=None if is_loopback(parts.hostname or "") else True,
                compression=None,
                max_size=MAX_OUTGOING_BYTES,
                close_timeout=CLOSE_TIMEOUT_S,
            )
        except ssl.SSLCertVerificationError as error:
            raise Unavailable(f"The gateway's certificate is not trusted: {error.verify_message}.") from None
        except (InvalidURI, ValueError):
            raise InvalidRequest(
                "Give the gateway's address as ws://host:port or http://host:port."
            ) from None
        except InvalidStatus as refusal:
            status = refusal.response.status_code
            reason = bytes(refusal.response.body).decode(errors="replace").strip()[:500]
            if status in (401, 403):
                raise (Unauthorized if status == 401 else Forbidden)(reason) from None
            raise ConnectionError(f"HTTP {status}: {reason}") from None
        except (OSError, InvalidHandshake) as error:
            raise ConnectionError(str(error) or "timed out") from None
        return cls(connection)

    async def send(self, frame: bytes) -> None:
        try:
            await self._connection.send(frame, text=True)
        except self._closed as closed:
            raise ConnectionError(str(closed)) from None

    async def receive(self) -> bytes:
        try:
            return await self._connection.recv(decode=False)
        except self._closed as closed:
            if closed.rcvd and closed.rcvd.code == CLOSE_REVOKED:
                raise Unauthorized("The token was revoked.") from None
            raise ConnectionError(str(closed)) from None

    async def close(self) -> None:
        await self._connection.close()


class MemoryLink:
    def __init__(self, gateway: "Gateway", user: User) -> None:
        self._inbox = _Inbox()
        self._peer = gateway.connect(user, self._inbox)
        self._sending = asyncio.Lock()

    @classmethod
    async def open(cls, gateway: "Gateway", user: User) -> Self:
        return cls(gateway, user)

    async def send(self, frame: bytes) -> None:
        async with self._sending:
            await self._peer.receive(frame)

    async def receive(self) -> bytes:
        return await self._inbox.take()

    async def close(self) -> None:
        self._inbox.disconnect(0, "The client closed.")
        await self._peer.close()


class _Inbox(Transport):
    """Frames on their way to a `MemoryLink`."""

    def __init__(self) -> None:
        self._frames: deque[bytes] = deque()
        self._filled = asyncio.Event()
        self._emptied = asyncio.Event()
        self._ended: str | None = None

    async def send(self, frames: Sequence[bytes]) -> None:
        while len(self._frames) >= MAX_WAITING_FRAMES and self._ended is None:
            self._emptied.clear()
            await self._emptied.wait()
        if self._ended is not None:
            raise ConnectionError(self._ended)
        self._frames += frames
        self._filled.set()

    def disconnect(self, code: int, reason: str) -> None:
        self._ended = reason
        self._filled.set()
        self._emptied.set()

    async def take(self) -> bytes:
        while not self._frames:
            if self._ended is not None:
                raise ConnectionError(self._ended)
            self._emptied.set()
            self._filled.clear()
            await self._filled.wait()
        return self._frames.popleft()
