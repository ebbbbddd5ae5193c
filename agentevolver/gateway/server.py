"""The one way in: every transport's commands pass through `Gateway.execute`."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ValidationError

from agentevolver.capability import (
    OPERATOR,
    AgentEvolverError,
    Forbidden,
    InvalidRequest,
    Unavailable,
    User,
    describe_invalid,
)
from agentevolver.session import is_barred

from . import wire
from .dispatch import Call, Command, Commands, Router, builtin_areas
from .history import History
from .idempotency import Receipt, Receipts, scoped_key
from .limits import Limits
from .metrics import Metrics
from .peer import Peer, Transport
from .tokens import REVOKED_TOPIC, Tokens, digest_of
from .types import CLOSE_GOING_AWAY, CLOSE_REVOKED, MAX_INTEGER

if TYPE_CHECKING:
    from agentevolver.runtime import Runtime

    from .client import Client

logger = logging.getLogger(__name__)

DRAIN_S = 5
"""How long closing waits for commands that are changing something."""
REVOCATION_POLL_S = 5


class Gateway:
    """Serves a runtime's commands to any transport. Use it with `async with`."""

    def __init__(self, runtime: "Runtime") -> None:
        self.runtime = runtime
        self.tokens = Tokens(runtime.store, runtime.config)
        self.limits = Limits(runtime.config, runtime.tasks.spent_today)
        self.history = History(runtime.store, runtime.config)
        self.metrics = Metrics()
        self.peers: set[Peer] = set()
        self.retire: Callable[[bool], Awaitable[bool]] | None = None
        """Set by a host that may be asked to exit. Given `handover`, it says whether it is doing so."""
        self.guests: dict[str, Gateway] = {}
        """Other runtimes' gateways that share this port, such as the tour's, by their token's digest."""
        self.tours: dict[str, asyncio.Task[None]] = {}
        """What hosts each operator's tour, by their name."""
        self.cleanups = AsyncExitStack()
        """Closed with the gateway. An area that starts something pushes its ending here."""
        self.commands = Router()
        self._receipts = Receipts(runtime.store)
        self._changes: set[asyncio.Task[bytes]] = set()
        self._closing = False
        for area in builtin_areas():
            self.commands.add(area(self))

    async def start(self) -> None:
        self.runtime.log.observe(self.metrics.count_event)
        await self.runtime.plugins.accept(Commands, lambda area, scope: self.commands.add(area(self), scope))
        await self.history.start()
        self.cleanups.push_async_callback(self.history.close)
        if self.runtime.store.shared:
            self.cleanups.push_async_callback(_cancel, [asyncio.create_task(self._follow_revocations())])

    async def close(self) -> None:
        """Refuse new commands, let those that are changing something finish, and disconnect everyone."""
        self._closing = True
        if self._changes:
            _, late = await asyncio.wait(self._changes, timeout=DRAIN_S)
            await _cancel(late)
        for peer in tuple(self.peers):
            peer.disconnect(CLOSE_GOING_AWAY, "The server is stopping.")
            await peer.close()
        await self.cleanups.aclose()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def serving(self, token: str | None) -> "Gateway":
        """Return the gateway that a token is for: a guest's, or else this one."""
        return self.guests.get(digest_of(token or ""), self)

    def connect(self, user: User, transport: Transport, token: str | None = None) -> Peer:
        """Open a connection for a user whom the transport has identified. Revoking `token` ends it."""
        self._require_open()
        peer = Peer(self, user, transport, token and digest_of(token))
        self.peers.add(peer)
        return peer

    def client(self, user: User = OPERATOR) -> "Client":
        """Return a client that reaches this gateway without a socket."""
        from .client import Client
        from .link import MemoryLink

        return Client(lambda: MemoryLink.open(self, user), reconnect_s=0)

    async def call(self, user: User, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """Run one command and return its result. Raises `AgentEvolverError`, whose text is not redacted."""
        result: dict[str, Any] = json.loads(await self.execute(user, method, dict(params)))
        return result

    async def execute(
        self, user: User, method: str, params: dict[str, Any], peer: Peer | None = None
    ) -> bytes:
        """Run one command and return its result as JSON. Every failure is an `AgentEvolverError`."""
        area, command = self.commands.find(method)
        attempt = self._attempt(area, command, params, user, peer)
        # A change gets its own task, so that a client which leaves cannot stop it halfway.
        return await (asyncio.shield(self._spawn(attempt)) if command.changes else attempt)

    def encode_error(self, error: AgentEvolverError) -> bytes:
        """Return the protocol's error object, free of secrets."""
        return wire.encode_error(error, self.runtime.config.redactor)

    def render_metrics(self) -> bytes:
        subscriptions = sum(len(peer.subscriptions) for peer in self.peers)
        return self.metrics.render(
            {
                "connections": ("Clients connected.", len(self.peers)),
                "subscriptions": ("Streams being followed.", subscriptions),
            }
        )

    def is_idle(self, connections: int = 0) -> bool:
        """Say whether nothing is being changed, and at most this many clients are connected."""
        guests_idle = all(guest.is_idle() for guest in self.guests.values())
        return guests_idle and not self._changes and len(self.peers) <= connections

    async def disconnect_revoked(self) -> None:
        holders = [peer for peer in self.peers if peer.token_digest]
        valid = await self.tokens.valid_digests()
        for peer in holders:
            if peer.token_digest not in valid:
                peer.disconnect(CLOSE_REVOKED, "The token was revoked.")
        for name, hosting in tuple(self.tours.items()):  # A tour has a token of its own.
            barred = not hosting.done() and await self.runtime.store.read(partial(is_barred, name=name))
            if barred and not hosting.cancelling():
                hosting.cancel()

    async def _attempt(
        self, area: Commands, command: Command, params: dict[str, Any], user: User, peer: Peer | None
    ) -> bytes:
        method, started, outcome = command.method, time.perf_counter(), "cancelled"
        try:
            self._require_open()
            self.limits.admit_command(user)
            if command.role == "operator" and not user.is_operator:
                raise Forbidden(f"Only an operator may call {method}.")
            given = params.pop("idempotency_key", None)
            key = scoped_key(user, method, given) if command.changes and given is not None else None
            parsed = _validate(command, params)

            def run(receipt: Receipt | None) -> Awaitable[bytes]:
                return self._run(area, command, parsed, Call(user, peer, key, receipt))

            result = await (run(None) if key is None else self._receipts.once(key, command, params, run))
            outcome = "ok"
            return result
        except AgentEvolverError as error:
            outcome = error.code
            raise
        except Exception as error:
            outcome = AgentEvolverError.code
            logger.exception("A command failed", extra={"method": method, "user": user.name})
            raise AgentEvolverError(f"{method} failed with {type(error).__name__}. See the log.") from error
        finally:
            duration_s = time.perf_counter() - started
            self.metrics.count_command(method, outcome, duration_s)
            if command.changes:
                facts = {"method": method, "user": user.name, "outcome": outcome}
                logger.info("Command", extra=facts | {"duration_ms": round(duration_s * 1000)})

    async def _run(self, area: Commands, command: Command, parsed: BaseModel, call: Call) -> bytes:
        if command.spends:
            await self.limits.admit_task(call.user)
        result = await command.handler(area, parsed, call)
        return wire.encode_result(result, None if command.reveals else self.runtime.config.redactor)

    def _require_open(self) -> None:
        if self._closing:
            raise Unavailable(
                "The server is stopping. Send the command again once it is back.", stopping=True
            )

    def _spawn(self, work: Coroutine[Any, Any, bytes]) -> asyncio.Task[bytes]:
        task = asyncio.create_task(work)
        self._changes.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[bytes]) -> None:
        self._changes.discard(task)
        if not task.cancelled():
            task.exception()  # It is in the log already, and the client that it was for may have left.

    async def _follow_revocations(self) -> None:
        """Act on what other gateways revoke. Their notices can be lost, so it also looks for itself."""
        noticed = asyncio.Event()
        self.runtime.store.listen(lambda topic: noticed.set() if topic == REVOKED_TOPIC else None)
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(REVOCATION_POLL_S):
                    await noticed.wait()
            noticed.clear()
            with suppress(Unavailable):
                await self.disconnect_revoked()


async def _cancel(tasks: Collection[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def _validate(command: Command, params: dict[str, Any]) -> BaseModel:
    try:
        parsed = command.params.model_validate(params)
    except ValidationError as error:
        raise InvalidRequest(describe_invalid(error)) from None
    for name, value in vars(parsed).items():
        if type(value) is int and abs(value) > MAX_INTEGER:
            raise InvalidRequest(f"{name}: the number is too large.")
    return parsed
