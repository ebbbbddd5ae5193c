"""A client's connection straight into a gateway in this process."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence

from .peer import Peer, Transport

MAX_WAITING_FRAMES = 256


class MemoryLink:
    def __init__(self, connect: Callable[[Transport], Peer]) -> None:
        self._inbox = _Inbox()
        self._peer = connect(self._inbox)
        self._sending = asyncio.Lock()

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
