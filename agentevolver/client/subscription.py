"""One reader's place in a stream, on the client's side."""

import asyncio
from collections import deque
from collections.abc import Generator
from typing import Any, Protocol, Self

from agentevolver.capability import AgentEvolverError, InvalidRequest
from agentevolver.protocol import Envelope

MAX_UNREAD_BYTES = 4 * 1024 * 1024


class _Feed(Protocol):
    """What a subscription needs of its client."""

    async def _attach(self, subscription: "Subscription") -> int: ...

    async def _detach(self, subscription: "Subscription") -> None: ...

    def _resume(self, session_id: str | None) -> None: ...


class Subscription:
    """Every event past a cursor, once and in order, across reconnections.

    Use it with `async with`, and iterate. Iteration ends when the session is deleted or the
    subscription is closed. A reader that falls behind costs bounded memory, and catches up from the log.
    """

    def __init__(self, client: _Feed, session_id: str | None, after_seq: int) -> None:
        self.session_id = session_id
        self.cursor = after_seq
        """The last event that iteration has given. Keep it to resume in another process."""
        self.last_seq = 0
        """The stream's last event at the moment of subscribing."""
        self.received_seq = after_seq
        self._client = client
        self._unread: deque[tuple[Envelope, int]] = deque()
        self._unread_bytes = 0
        self._missed = False
        self._started = False
        self._ended = False
        self._error: AgentEvolverError | None = None
        self._changed = asyncio.Event()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        if not self._started:
            self._started = True
            try:
                self.last_seq = await self._client._attach(self)
                if self.cursor > self.last_seq:
                    raise InvalidRequest(f"The stream ends at {self.last_seq}.", last_seq=self.last_seq)
            except BaseException:
                await self.close()
                raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._unread.clear()
        self.end()
        await self._client._detach(self)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Envelope:
        await self.__aenter__()
        while not self._unread:
            if self._error:
                raise self._error
            if self._ended:
                raise StopAsyncIteration
            self._changed.clear()
            if self._missed:
                self._missed = False
                self._client._resume(self.session_id)
            await self._changed.wait()
        event, size_bytes = self._unread.popleft()
        self._unread_bytes -= size_bytes
        self.cursor = event.seq_no
        return event

    def offer(self, event: Envelope, size_bytes: int) -> None:
        """Keep the event if it is the very next. Any other is a repeat, or will be asked for again."""
        if event.seq_no != self.received_seq + 1 or self._ended:
            return
        if self._unread_bytes >= MAX_UNREAD_BYTES:
            # Waiting for the reader would hold up the answers to its own calls.
            self._missed = True
            return
        self._unread.append((event, size_bytes))
        self._unread_bytes += size_bytes
        self.received_seq = event.seq_no
        self._changed.set()

    def end(self, error: AgentEvolverError | None = None) -> None:
        if not self._ended:
            self._ended, self._error = True, error
            self._changed.set()
