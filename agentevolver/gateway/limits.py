"""How often each user may ask, and how much they may spend."""

import math
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from agentevolver.capability import RateLimited, User
from agentevolver.config import Config

from .types import LimitSettings

MAX_ALLOWANCES = 10_000
"""Past this many, the allowances that have refilled are forgotten."""


class UsageLimits:
    """Each refusal is a `RateLimited` that says when to retry. Rates are counted in this process."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.admit_spending: Callable[[User], Awaitable[None]] | None = None
        """Refuses a user whose daily cap is spent. The meter sets it."""
        self._full_at: dict[tuple[User, str], float] = {}

    def admit_command(self, user: User) -> None:
        if limit := self._limit(user, "commands_per_minute"):
            self._take(user, limit, 60, "commands a minute")

    def admit_connection(self, user: User, connected: Iterable[User]) -> None:
        limit = self._limit(user, "connections")
        if limit and sum(each == user for each in connected) >= limit:
            raise RateLimited(f"You have {limit} connections open. Close one first.", retry_after_s=1)

    async def admit_task(self, user: User) -> None:
        if self.admit_spending:
            await self.admit_spending(user)
        if limit := self._limit(user, "tasks_per_hour"):
            self._take(user, limit, 3600, "tasks an hour")

    def _limit(self, user: User, name: str) -> Any:
        return self._config.section(LimitSettings).applied_to(user, name)

    def _take(self, user: User, limit: int, period_s: int, unit: str) -> None:
        """Take one from an allowance of `limit`, which refills evenly over `period_s`."""
        now = time.monotonic()
        debt_s = max(self._full_at.get((user, unit), now) - now, 0) + period_s / limit
        if (wait_s := debt_s - period_s) > 0:
            raise RateLimited(
                f"You may send {limit} {unit}. Try again in {math.ceil(wait_s)} s.",
                retry_after_s=math.ceil(wait_s * 1000) / 1000,
            )
        self._full_at[user, unit] = now + debt_s
        if len(self._full_at) > MAX_ALLOWANCES:
            self._full_at = {key: moment for key, moment in self._full_at.items() if moment > now}
