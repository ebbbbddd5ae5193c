"""How often each user may ask, and how much they may spend."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from agentevolver.capability import RateLimited, Scope, Unavailable, User
from agentevolver.config import Config
from agentevolver.store import Store

from .allowances import LocalAllowances, Rate, SharedAllowances
from .connection_counts import ConnectionCounts
from .types import Action, LimitSettings, RateLimiter

logger = logging.getLogger(__name__)

LIMITER_TIMEOUT_S = 5


class UsageLimits:
    """Each refusal is a `RateLimited` that says when to retry. Gateways on one database count together."""

    def __init__(self, config: Config, store: Store) -> None:
        self._config = config
        self.admit_spending: Callable[[User], Awaitable[None]] | None = None
        """Refuses a user whose daily cap is spent. The meter sets it."""
        self.connections = ConnectionCounts(store)
        self._allowances = SharedAllowances(store) if store.shared else LocalAllowances()
        self._limiters: list[RateLimiter] = []

    def add(self, limiter: RateLimiter, scope: Scope | None = None) -> None:
        """Ask this limiter too, until `scope` closes if one is given."""
        self._limiters.append(limiter)
        if scope:
            scope.defer(f"rate limiter {type(limiter).__name__}", lambda: self._limiters.remove(limiter))

    async def admit_command(self, user: User) -> None:
        if limit := self._limit(user, "commands_per_minute"):
            await self._take(Rate(user.name, limit, 60), "commands a minute")
        await self._ask_limiters(user, "command")

    async def admit_connection(self, user: User, connected: Iterable[User]) -> None:
        limit, here = self._limit(user, "connections"), sum(each == user for each in connected)
        if limit and here + await self.connections.elsewhere(user.name) >= limit:
            raise RateLimited(f"You have {limit} connections open. Close one first.", retry_after_s=1)
        await self._ask_limiters(user, "connection")

    async def admit_task(self, user: User, *, capped: bool = True) -> None:
        if capped and self.admit_spending:
            await self.admit_spending(user)
        if limit := self._limit(user, "tasks_per_hour"):
            await self._take(Rate(user.name, limit, 3600), "tasks an hour")
        await self._ask_limiters(user, "task")

    async def _ask_limiters(self, user: User, action: Action) -> None:
        """One that fails refuses. Operators are exempt, so that one of them can always remove it."""
        for limiter in () if user.is_operator else tuple(self._limiters):
            try:
                async with asyncio.timeout(LIMITER_TIMEOUT_S):
                    wait_s = await limiter.admit(user, action)
                if wait_s is None:
                    continue
                message = f"You may not start another {action} yet. Try again in {math.ceil(wait_s)} s."
            except (Exception, SystemExit):
                logger.exception("The rate limiter %s failed", type(limiter).__name__)
                raise Unavailable("Your limits could not be checked. The server's log says why.") from None
            raise RateLimited(message, retry_after_s=max(float(wait_s), 0))

    def _limit(self, user: User, name: str) -> Any:
        return self._config.section(LimitSettings).applied_to(user, name)

    async def _take(self, rate: Rate, unit: str) -> None:
        if wait_s := await self._allowances.take(rate):
            raise RateLimited(
                f"You may send {rate.limit} {unit}. Try again in {math.ceil(wait_s)} s.",
                retry_after_s=math.ceil(wait_s * 1000) / 1000,
            )
