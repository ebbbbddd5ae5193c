"""One client's connection, on any transport."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Sequence
from contextlib import aclosing, suppress
from typing import Any

from agentevolver.capability import AgentEvolverError, TooLarge, User, paced
from agentevolver.event import Log
from agentevolver.protocol import CLOSE_INTERNAL_ERROR, UnknownMethod

from . import wire
from .dispatcher import Dispatcher

logger = logging.getLogger(__name__)

MAX_IN_FLIGHT = 32
"""Commands that one connection may have running. The next is not read until one is answered."""
MAX_SUBSCRIPTIONS = 1024
LARGE_FRAME_BYTES = 16_000


class Transport(ABC):
    """The way back to a client."""

    @abstractmethod
    async def send(self, frames: Sequence[bytes]) -> None:
        """Send JSON texts in order, waiting while the client is behind.

        Several tasks may call it at once. Raises `ConnectionError` once the client has gone.
        """

    @abstractmethod
    def disconnect(self, code: int, reason: str) -> None:
        """Begin to end the connection. Its owner then calls `Peer.close`."""


class Peer:
    """Made by `Gateway.connect`. Give it each frame that arrives, and close it at the end."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        log: Log,
        user: User,
        transport: Transport,
        token_digest: str | None,
        on_close: Callable[["Peer"], None],
    ) -> None:
        self.user = user
        self.token_digest = token_digest
        self.subscriptions: dict[str, asyncio.Task[None]] = {}
        self._dispatcher = dispatcher
        self._log = log
        self._on_close = on_close
        self._transport = transport
        self._tasks: set[asyncio.Task[None]] = set()
        self._answers: set[asyncio.Task[None]] = set()
        self._starting: dict[str, int] = {}
        self._open = True

    async def receive(self, frame: bytes) -> None:
        """Start to answer a frame. It waits only while the connection is at its limit."""
        large = len(frame) > LARGE_FRAME_BYTES
        await (paced(self.user.name, self._receive, frame) if large else self._receive(frame))

    async def _receive(self, frame: bytes) -> None:
        if not self._open:
            return
        try:
            request = wire.parse_request(frame)
            _, command = self._dispatcher.commands.find(request.method)
        except wire.UnreadableFrame as unreadable:
            await self.refuse(unreadable.id, unreadable.error)
        except UnknownMethod as error:
            await self.refuse(request.id, error)
        else:
            await (self._answer(request) if command.ordered else self._answer_meanwhile(request))

    async def refuse(self, request_id: wire.RequestId, error: AgentEvolverError) -> None:
        """Answer a frame that names no command."""
        self._dispatcher.metrics.count_command("", error.code, 0)
        await self._send(wire.failure(request_id, self._dispatcher.encode_error(error)))

    def subscribe(self, stream: str, after_seq: int) -> None:
        """Send the stream past `after_seq`, beginning once the current `ordered` command is answered."""
        self.unsubscribe(stream)
        if len(self.subscriptions) >= MAX_SUBSCRIPTIONS:
            raise TooLarge(f"A connection may hold {MAX_SUBSCRIPTIONS} subscriptions. End one first.")
        self._starting[stream] = after_seq

    def unsubscribe(self, stream: str) -> bool:
        pump = self.subscriptions.pop(stream, None)
        return pump is not None and pump.cancel()

    def disconnect(self, code: int, reason: str) -> None:
        """Stop at once, without waiting for the client to agree."""
        if self._open:
            self._stop()
            self._transport.disconnect(code, reason)

    async def finish(self) -> None:
        """Wait until every command received so far is answered."""
        if self._answers:
            await asyncio.wait(self._answers)

    async def close(self) -> None:
        self._stop()
        self._on_close(self)
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _stop(self) -> None:
        self._open = False
        for task in self._tasks:
            task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _answer_meanwhile(self, request: wire.CommandRequest) -> None:
        answer = self._spawn(self._answer(request))
        self._answers.add(answer)
        answer.add_done_callback(self._answers.discard)
        if len(self._answers) >= MAX_IN_FLIGHT:
            await asyncio.wait(self._answers, return_when=asyncio.FIRST_COMPLETED)

    async def _answer(self, request: wire.CommandRequest) -> None:
        try:
            result = await self._dispatcher.execute(self.user, request.method, request.params, self)
            response = wire.success(request.id, result)
        except AgentEvolverError as error:
            response = wire.failure(request.id, self._dispatcher.encode_error(error))
        starting, self._starting = self._starting, {}
        await self._send(response)
        if self._open:
            for stream, after_seq in starting.items():
                self.subscriptions[stream] = self._spawn(
                    paced(self.user.name, self._forward_events, stream, after_seq)
                )

    async def _send(self, frame: bytes) -> None:
        with suppress(ConnectionError):
            await self._transport.send((frame,))

    async def _forward_events(self, stream: str, after_seq: int) -> None:
        # There is no queue to overflow: a slow client holds one batch, and the rest waits in the log.
        try:
            async with aclosing(self._log.follow(stream, after_seq)) as batches:
                async for events in batches:
                    await self._transport.send([event.frame for event in events])
            await self._transport.send((wire.stream_ended(stream),))
            del self.subscriptions[stream]
        except ConnectionError:
            pass
        except Exception:
            # Silence would look like a quiet session. Told to reconnect, the client resumes from its cursor.
            logger.exception("A subscription failed", extra={"session_id": stream})
            self.disconnect(CLOSE_INTERNAL_ERROR, "A subscription failed. Reconnect and resume.")
