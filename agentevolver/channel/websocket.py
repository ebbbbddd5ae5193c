"""The WebSocket on which a service delivers messages, for the adapters that have no SDK to keep it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

from .waiting import stop, unless_ended
from .web import CONNECT_TIMEOUT_S, Web, compact_json, hiding_queries, proxy_for

if TYPE_CHECKING:
    from aiohttp import ClientWebSocketResponse

T = TypeVar("T")
Handler = Callable[["Socket", Any], Awaitable[Any]]
"""Is given each frame as it arrives. What it returns, unless that is None, is kept for `Socket.next`."""

MAX_WAITING = 1000
GRACE_S = 30.0
"""How late the answer to a heartbeat may be."""


class Closed(ConnectionError):
    def __init__(self, code: int | None) -> None:
        super().__init__(f"the connection was closed with code {code}")
        self.code = code


class Socket:
    """It is read all the time, so that a slow message holds up no heartbeat or receipt."""

    def __init__(self, connection: "ClientWebSocketResponse", handle: Handler) -> None:
        self._connection = connection
        self._silence_s = GRACE_S
        self._waiting: asyncio.Queue[Any] = asyncio.Queue(MAX_WAITING)
        self._reading = asyncio.create_task(self._read(handle))
        self._beating: list[asyncio.Task[None]] = []

    @classmethod
    async def open(cls, web: Web, url: str, handle: Handler) -> Self:
        with hiding_queries():
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                return cls(await web.session.ws_connect(url, proxy=proxy_for(url)), handle)

    async def aclose(self) -> None:
        await stop(self._reading, *self._beating)
        await self._connection.close()

    @property
    def spent(self) -> bool:
        """Whether it has ended, and `next` has given all that arrived."""
        return self._reading.done() and self._waiting.empty()

    def keep_alive(self, every_s: float, heartbeat: Callable[[], object] | None = None) -> None:
        """Send this frame, or else a ping, at intervals. A service that falls silent ends the connection."""

        async def beat() -> None:
            with suppress(ConnectionError):  # The reader reports it.
                while True:
                    await asyncio.sleep(every_s)
                    await (self.send(heartbeat()) if heartbeat else self._connection.ping())

        self._silence_s = every_s + GRACE_S
        self._beating.append(asyncio.create_task(beat()))

    async def send(self, frame: object) -> None:
        """Send bytes as they are, and anything else as JSON."""
        if isinstance(frame, bytes):
            await self._connection.send_bytes(frame)
        else:
            await self._connection.send_str(compact_json(frame))

    async def acknowledge(self, frame: object) -> None:
        """Send a receipt if that is still possible. The messages that wait behind it matter more."""
        with suppress(ConnectionError):
            await self.send(frame)

    async def next(self) -> Any:
        """Return what the handler kept. Only when nothing is left does the connection's end raise."""
        return await self.wait(self._waiting.get()) if self._waiting.empty() else self._waiting.get_nowait()

    async def wait(self, work: Awaitable[T]) -> T:
        """Await `work`, or raise why the connection ended first."""
        try:
            return await unless_ended(self._reading, work)
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise Closed(self._connection.close_code) from None  # Another task closed it.

    async def _read(self, handle: Handler) -> NoReturn:
        from aiohttp import WSMsgType

        while True:
            try:
                frame = await self._connection.receive(self._silence_s)
            except TimeoutError:
                raise ConnectionError(f"the service was silent for {self._silence_s:.0f} s") from None
            if frame.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
                raise Closed(frame.data if frame.type is WSMsgType.CLOSE else self._connection.close_code)
            if (kept := await handle(self, frame.data)) is not None:
                await self._waiting.put(kept)
