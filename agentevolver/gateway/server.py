"""The one way in: every transport's commands pass through `Gateway.execute`."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TypeVar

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

from . import wire
from .dispatch import Call, Command, Commands, Router, builtin_areas
from .history import History
from .idempotency import Receipts, scoped_key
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

T = TypeVar("T")


class Gateway:
    """Serves a runtime's commands to any transport. Use it with `async with`."""

    def __init__(self, runtime: "Runtime") -> None:
        self.runtime = runtime
        self.tokens = Tokens(runtime.store, runtime.config)
        self.limits = Limits(runtime.config, runtime.tasks.spent_today)
        self.history = History(runtime.store, runtime.config)
        self.metrics = Metrics()
        self.peers: set[Peer] = set()
        self.retire: Callable[[], Awaitable[bool]] | None = None
        """Set by a host that may be asked to exit. It does so, and returns True, if it is idle."""
        self.commands = Router()
        self._receipts = Receipts(runtime.store)
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closing = asyncio.Event()
        for area in builtin_areas():
            self.commands.add(area(self))

    async def start(self) -> None:
        self.runtime.log.observe(self.metrics.count_event)
        self.runtime.store.listen(self._on_notice)
        if self.runtime.store.poll_s is not None:
            self._spawn(self._poll_revocations())
        await self.history.start()

    async def close(self) -> None:
        """Refuse new commands, let those that are changing something finish, and disconnect everyone."""
        self._closing.set()
        if self._tasks:
            _, late = await asyncio.wait(self._tasks, timeout=DRAIN_S)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
            await asyncio.sleep(0)  # Lets the last answers out.
        for peer in tuple(self.peers):
            peer.disconnect(CLOSE_GOING_AWAY, "The server is stopping.")
            await peer.close()
        await self.history.close()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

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
        started, outcome = time.perf_counter(), "cancelled"
        try:
            self._require_open()
            self.limits.admit_command(user)
            if command.role == "operator" and not user.is_operator:
                raise Forbidden(f"Only an operator may call {method}.")
            key = params.pop("idempotency_key", None)
            parsed = _validate(command, params)
            if command.changes:
                call = Call(user, peer, None if key is None else scoped_key(user, method, key))
                # Its own task, so that a client which leaves cannot stop it halfway.
                result = await asyncio.shield(self._spawn(self._change(area, command, parsed, params, call)))
            else:
                result = await self._run(area, command, parsed, Call(user, peer))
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

    @property
    def changes_in_flight(self) -> int:
        return sum(task.get_name() == "change" for task in self._tasks)

    async def disconnect_revoked(self) -> None:
        holders = [peer for peer in self.peers if peer.token_digest]
        valid = await self.tokens.valid_digests()
        for peer in holders:
            if peer.token_digest not in valid:
                peer.disconnect(CLOSE_REVOKED, "The token was revoked.")

    async def _change(
        self, area: Commands, command: Command, parsed: BaseModel, params: dict[str, Any], call: Call
    ) -> bytes:
        if call.key is None:
            return await self._run(area, command, parsed, call)
        return await self._receipts.once(
            call.key, command, params, lambda: self._run(area, command, parsed, call)
        )

    async def _run(self, area: Commands, command: Command, parsed: BaseModel, call: Call) -> bytes:
        if command.spends:
            await self.limits.admit_task(call.user)
        result = await command.handler(area, parsed, call)
        return wire.encode_result(result, None if command.reveals else self.runtime.config.redactor)

    def _require_open(self) -> None:
        if self._closing.is_set():
            raise Unavailable(
                "The server is stopping. Send the command again once it is back.", stopping=True
            )

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work, name=work.__name__.lstrip("_"))
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # A refusal is no news when the client that it was for has left.

    def _on_notice(self, topic: str) -> None:
        if topic == REVOKED_TOPIC and not self._closing.is_set():
            self._spawn(self.disconnect_revoked())

    async def _poll_revocations(self) -> None:
        """Catch a revocation on another gateway whose notice was lost."""
        while not self._closing.is_set():
            with suppress(Unavailable, TimeoutError):
                await asyncio.wait_for(self._closing.wait(), REVOCATION_POLL_S)
            with suppress(Unavailable):
                await self.disconnect_revoked()


def _validate(command: Command, params: dict[str, Any]) -> BaseModel:
    try:
        parsed = command.params.model_validate(params)
    except ValidationError as error:
        raise InvalidRequest(describe_invalid(error)) from None
    for name, value in vars(parsed).items():
        if type(value) is int and abs(value) > MAX_INTEGER:
            raise InvalidRequest(f"{name}: the number is too large.")
    return parsed
