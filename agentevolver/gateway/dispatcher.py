"""The one way in: every transport's commands pass through `Dispatcher.execute`."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Coroutine
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from agentevolver.capability import (
    AgentEvolverError,
    Forbidden,
    InvalidRequest,
    Unavailable,
    User,
    describe_invalid,
    paced,
    working_for,
)
from agentevolver.config import Config
from agentevolver.protocol import MAX_INTEGER, Call, Command, Commands, Connection, Router
from agentevolver.store import Store

from . import wire
from .idempotency import KeyClaim, Receipts, scoped_key
from .limits import UsageLimits
from .metrics import Metrics

logger = logging.getLogger(__name__)

DRAIN_S = 5
"""How long closing waits for commands that are changing something."""


class Dispatcher:
    """Checks a command's rate, role, parameters and key, and then calls its handler."""

    def __init__(self, store: Store, config: Config, limits: UsageLimits) -> None:
        self.commands = Router()
        self.metrics = Metrics()
        self._config = config
        self._limits = limits
        self._receipts = Receipts(store, partial(wire.encode_result, redactor=config.redactor))
        self._changes: set[asyncio.Task[bytes]] = set()
        self._closing = False

    @property
    def is_changing(self) -> bool:
        return bool(self._changes)

    async def close(self) -> None:
        """Refuse new commands, and give those that are changing something time to finish."""
        self._closing = True
        if self._changes:
            _, late = await asyncio.wait(self._changes, timeout=DRAIN_S)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def execute(
        self, user: User, method: str, params: dict[str, Any], peer: Connection | None = None
    ) -> bytes:
        """Run one command and return its result as JSON. Every failure is an `AgentEvolverError`."""
        area, command = self.commands.find(method)
        attempt = paced(user.name, self._attempt, area, command, params, user, peer)
        # A change gets its own task, so that a client which leaves cannot stop it halfway.
        with working_for(user.name):
            return await (asyncio.shield(self._spawn(attempt)) if command.changes else attempt)

    def encode_error(self, error: AgentEvolverError) -> bytes:
        """Return the protocol's error object, free of secrets."""
        return wire.encode_error(error, self._config.redactor)

    async def _attempt(
        self, area: Commands, command: Command, params: dict[str, Any], user: User, peer: Connection | None
    ) -> bytes:
        method, started, outcome = command.method, time.perf_counter(), "cancelled"
        try:
            self.require_open()
            await self._limits.admit_command(user)
            if command.role == "operator" and not user.is_operator:
                raise Forbidden(f"Only an operator may call {method}.")
            given = params.pop("idempotency_key", None)
            key = scoped_key(user, method, given) if command.changes and given is not None else None
            parsed = _validate(command, params)

            def run(receipt: KeyClaim | None) -> Awaitable[bytes]:
                return self._run(area, command, parsed, Call(user, peer, key, receipt))

            result = await (run(None) if key is None else self._receipts.once(key, command, params, run))
            outcome = "ok"
            return result
        except AgentEvolverError as error:
            outcome = error.code
            raise
        except (Exception, SystemExit) as error:  # A plugin's command must not end the server.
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
            await self._limits.admit_task(call.user)
        result = await command.handler(area, parsed, call)
        return wire.encode_result(result, None if command.reveals else self._config.redactor)

    def require_open(self) -> None:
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


def _validate(command: Command, params: dict[str, Any]) -> BaseModel:
    try:
        parsed = command.params.model_validate(params)
    except ValidationError as error:
        raise InvalidRequest(describe_invalid(error)) from None
    for name, value in vars(parsed).items():
        if type(value) is int and abs(value) > MAX_INTEGER:
            raise InvalidRequest(f"{name}: the number is too large.")
    return parsed
