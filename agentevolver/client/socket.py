"""A client's end of a WebSocket."""

import ssl
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from agentevolver.capability import Forbidden, InvalidRequest, Unavailable
from agentevolver.protocol import CLOSE_REVOKED, MAX_OUTGOING_BYTES, Unauthorized, find_token, is_loopback

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

CLOSE_TIMEOUT_S = 2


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
