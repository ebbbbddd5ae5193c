"""The Python client."""

import asyncio
import itertools
import json
import random
import secrets
import ssl
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from pydantic_core import PydanticSerializationError, from_json, to_json

from agentevolver.capability import AgentEvolverError, InvalidRequest, RateLimited, Unavailable
from agentevolver.protocol import PROTOCOL_VERSION, Envelope, error_types, parse_json

from .socket import SocketLink
from .subscription import Subscription
from .types import Link

FIRST_BACKOFF_S = 0.05
MAX_BACKOFF_S = 5


@dataclass(slots=True)
class _Pending:
    frame: bytes
    answer: asyncio.Future[dict[str, Any]]


class Client:
    """A connection to a gateway, which reconnects by itself. Use it with `async with`.

    When the connection drops, it reconnects with back-off, resumes each subscription from its cursor,
    and resends each unanswered command under the same idempotency key.

    Args:
        url: The address that `agentevolver serve` prints, or `ws://host:port/ws`.
        token: Needed unless `url` holds one.
        tls: For a certificate that the system does not trust.
        reconnect_s: How long an outage may last before calls and subscriptions raise `Unavailable`.
    """

    def __init__(
        self,
        url: str | Callable[[], Awaitable[Link]],
        token: str | None = None,
        *,
        tls: ssl.SSLContext | None = None,
        reconnect_s: float = 300,
    ) -> None:
        self._dial = (lambda: SocketLink.open(url, token, tls)) if isinstance(url, str) else url
        self._reconnect_s = reconnect_s
        self._link: Link | None = None
        self._failure: AgentEvolverError | None = Unavailable("Open the client first, with `async with`.")
        self._ids = itertools.count(1)
        self._pending: dict[int, _Pending] = {}
        self._subscriptions: dict[str | None, list[Subscription]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def reconnecting(self) -> bool:
        """Whether the connection has dropped and is being opened again. Calls wait meanwhile."""
        return self._link is None and self._failure is None

    async def open(self) -> Self:
        """Connect, in one try, so that a wrong address is reported at once."""
        try:
            self._link = await self._dial()
        except ConnectionError as error:
            raise Unavailable(f"Cannot reach the gateway: {error}.") from None
        self._failure = None
        self._spawn(self._stay_connected(self._link))
        return self

    async def close(self) -> None:
        self._fail(Unavailable("The client is closed."), streams_end_cleanly=True)
        link, self._link = self._link, None
        if link:
            await link.close()  # While the reader still runs, or unread events would block the goodbye.
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def __aenter__(self) -> Self:
        return self if self._failure is None else await self.open()

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def call(
        self, method: str, params: Mapping[str, Any] | None = None, /, **named: Any
    ) -> dict[str, Any]:
        """Send a command and return its result, as in `call("task.submit", session_id=…, content=…)`.

        A refusal raises an `AgentEvolverError` with the protocol's `code`, such as `not_found`.
        """
        if self._failure:
            raise self._failure
        request_id = next(self._ids)
        params = {"idempotency_key": secrets.token_hex(16), **(params or {}), **named}
        pending = _Pending(_encode(request_id, method, params), asyncio.get_running_loop().create_future())
        self._pending[request_id] = pending
        try:
            await self._send(pending.frame)
            return await pending.answer
        finally:
            del self._pending[request_id]

    def subscribe(self, session_id: str | None, after_seq: int = 0) -> Subscription:
        """Follow a session, or the runtime's stream if `session_id` is None."""
        return Subscription(self, session_id, after_seq)

    async def payload(self, event: Envelope) -> dict[str, Any]:
        """Return an event's whole payload, fetching it if the event holds only a preview."""
        if not event.truncated:
            return event.payload
        pieces, offset = [], 0
        while offset is not None:
            piece = await self.call(
                "session.payload", session_id=event.session_id, seq_no=event.seq_no, offset=offset
            )
            pieces.append(piece["text"])
            offset = piece["next_offset"]
        return dict(json.loads("".join(pieces)))

    async def _attach(self, subscription: Subscription) -> int:
        self._subscriptions.setdefault(subscription.session_id, []).append(subscription)
        return await self._subscribe(subscription.session_id)

    async def _detach(self, subscription: Subscription) -> None:
        readers = self._subscriptions.get(subscription.session_id, [])
        if subscription in readers:
            readers.remove(subscription)
            if not readers:
                del self._subscriptions[subscription.session_id]
                params = {"session_id": subscription.session_id}
                await self._send(_encode(next(self._ids), "session.unsubscribe", params))

    async def _subscribe(self, session_id: str | None) -> int:
        # The server keeps one subscription a stream, so it serves the reader that is furthest behind.
        after_seq = min(reader.received_seq for reader in self._subscriptions[session_id])
        result = await self.call("session.subscribe", session_id=session_id, after_seq=after_seq)
        return int(result["last_seq"])

    def _resume(self, session_id: str | None) -> None:
        async def resume() -> None:
            while session_id in self._subscriptions:
                try:
                    await self._subscribe(session_id)
                    return
                except RateLimited as error:
                    await asyncio.sleep(error.details["retry_after_s"])
                except AgentEvolverError as error:
                    self._end_stream(session_id, error)

        self._spawn(resume())

    def _end_stream(self, session_id: str | None, error: AgentEvolverError | None) -> None:
        for reader in self._subscriptions.pop(session_id, ()):
            reader.end(error)

    async def _send(self, *frames: bytes) -> None:
        """Send if connected. What is lost stays pending, and goes again on the next connection."""
        if link := self._link:
            with suppress(ConnectionError):
                for frame in frames:
                    await link.send(frame)

    async def _stay_connected(self, link: Link) -> None:
        try:
            while True:
                try:
                    while True:
                        self._receive(await link.receive())
                except ConnectionError as error:
                    lost = error
                finally:
                    self._link = None
                    await link.close()
                link = self._link = await self._reconnect(lost)
                # In other tasks: the server stops reading while its answers go unread.
                self._spawn(self._send(*(pending.frame for pending in self._pending.values())))
                for session_id in self._subscriptions:
                    self._resume(session_id)
        except AgentEvolverError as error:
            self._fail(error)
        except (ValueError, LookupError) as error:
            self._fail(Unavailable(f"The server does not speak this protocol: {error!r}."))

    async def _reconnect(self, lost: ConnectionError) -> Link:
        deadline = time.monotonic() + self._reconnect_s
        backoff_s = FIRST_BACKOFF_S
        while self._failure is None and time.monotonic() < deadline:
            # Jitter, so that a restarted server is not met by all its clients at once.
            await asyncio.sleep(backoff_s * random.uniform(0.5, 1))
            backoff_s = min(backoff_s * 2, MAX_BACKOFF_S)
            try:
                return await self._dial()
            except ConnectionError as error:
                lost = error
        raise Unavailable(f"The connection to the gateway was lost: {lost}")

    def _receive(self, frame: bytes) -> None:
        message = from_json(frame)
        match message["kind"]:
            case "event":
                event = Envelope.model_validate(message)
                for reader in self._subscriptions.get(event.session_id, ()):
                    reader.offer(event, len(frame))
            case "end":
                self._end_stream(message["session_id"], None)
            case "response" if (pending := self._pending.get(message["id"])) and not pending.answer.done():
                if message["ok"]:
                    pending.answer.set_result(message["result"])
                # What a stopping server turned away stays pending, and goes again after the restart.
                elif not message["error"]["details"].get("stopping"):
                    pending.answer.set_exception(_decode_error(message["error"]))

    def _fail(self, error: AgentEvolverError, *, streams_end_cleanly: bool = False) -> None:
        self._failure = self._failure or error
        for pending in self._pending.values():
            if not pending.answer.done():
                pending.answer.set_exception(error)
        for session_id in tuple(self._subscriptions):
            self._end_stream(session_id, None if streams_end_cleanly else error)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)


def _encode(request_id: int, method: str, params: Mapping[str, Any]) -> bytes:
    command = {"id": request_id, "method": method, "params": params, "protocol_version": PROTOCOL_VERSION}
    try:
        frame = to_json(command)
    except PydanticSerializationError as error:
        raise InvalidRequest(f"The parameters of {method} cannot be sent as JSON: {error}") from None
    # The server would close the connection on an oversized frame, and it would be resent for ever.
    parse_json(frame)
    return frame


def _decode_error(body: dict[str, Any]) -> AgentEvolverError:
    error = error_types().get(body["code"], AgentEvolverError)(body["message"])
    error.details = body["details"]
    return error
