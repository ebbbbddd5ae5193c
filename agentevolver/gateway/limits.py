"""How often each user may ask, and how much they may spend."""

import math
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from agentevolver.capability import RateLimited, User
from agentevolver.config import Config
from agentevolver.store import Store

from .allowances import LocalAllowances, Rate, SharedAllowances
from .connection_counts import ConnectionCounts
from .types import LimitSettings


class UsageLimits:
    """Each refusal is a `RateLimited` that says when to retry. Gateways on one database count together."""

    def __init__(self, config: Config, store: Store) -> None:
        self._config = config
        self.admit_spending: Callable[[User], Awaitable[None]] | None = None
        """Refuses a user whose daily cap is spent. The meter sets it."""
        self.connections = ConnectionCounts(store)
        self._allowances = SharedAllowances(store) if store.shared else LocalAllowances()

    async def admit_command(self, user: User) -> None:
        if limit := self._limit(user, "commands_per_minute"):
            await self._take(Rate(user.name, limit, 60), "commands a minute")

    async def admit_connection(self, user: User, connected: Iterable[User]) -> None:
        limit, here = self._limit(user, "connections"), sum(each == user for each in connected)
        if limit and here + await self.connections.elsewhere(user.name) >= limit:
            raise RateLimited(f"You have {limit} connections open. Close one first.", retry_after_s=1)

    async def admit_task(self, user: User, *, capped: bool = True) -> None:
        if capped and self.admit_spending:
            await self.admit_spending(user)
        if limit := self._limit(user, "tasks_per_hour"):
            await self._take(Rate(user.name, limit, 3600), "tasks an hour")

    def _limit(self, user: User, name: str) -> Any:
        return self._config.section(LimitSettings).applied_to(user, name)

    async def _take(self, rate: Rate, unit: str) -> None:
        if wait_s := await self._allowances.take(rate):
            raise RateLimited(
                f"You may send {rate.limit} {unit}. Try again in {math.ceil(wait_s)} s.",
                retry_after_s=math.ceil(wait_s * 1000) / 1000,
            )
