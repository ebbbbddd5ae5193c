"""Allowances that refill evenly: in memory for one gateway, and in the database for several."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from agentevolver.store import Store, Transaction

MAX_ALLOWANCES = 10_000
"""Past this many, the allowances that have refilled are forgotten."""
BATCHES = 100
"""A gateway draws this fraction of a shared allowance at a time, so that few commands wait for a commit."""
ROUNDING_S = 1e-3


class Rate(NamedTuple):
    name: str
    limit: int
    period_s: int


def _draw(rate: Rate, full_at: float, now: float, wanted: int) -> tuple[int, float, float]:
    """Return how many of those wanted there are, when the allowance is then full, and the wait for one."""
    each_s, debt_s = rate.period_s / rate.limit, max(full_at - now, 0)
    count = max(0, min(wanted, int((rate.period_s - debt_s + min(ROUNDING_S, each_s / 2)) / each_s)))
    return count, now + debt_s + count * each_s, 0 if count else debt_s + each_s - rate.period_s


class LocalAllowances:
    def __init__(self) -> None:
        self._full_at: dict[tuple[str, int], float] = {}

    async def take(self, rate: Rate) -> float:
        """Take one and return 0, or return the seconds until there is one."""
        key, now = (rate.name, rate.period_s), time.monotonic()
        _, self._full_at[key], wait_s = _draw(rate, self._full_at.get(key, now), now, 1)
        if len(self._full_at) > MAX_ALLOWANCES:
            self._full_at = {key: moment for key, moment in self._full_at.items() if moment > now}
        return wait_s


@dataclass(slots=True)
class _Batch:
    left: int = 0
    empty_until: float = 0
    """Until then the database is not asked, so a flood of refused commands costs it nothing."""
    drawing: asyncio.Task[None] | None = None


class SharedAllowances:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._batches: dict[Rate, _Batch] = {}

    async def take(self, rate: Rate) -> float:
        if rate not in self._batches and len(self._batches) >= MAX_ALLOWANCES:
            del self._batches[next(iter(self._batches))]
        batch = self._batches.setdefault(rate, _Batch())
        while batch.drawing or not batch.left:  # Behind those that wait, so that commands keep their order.
            if not batch.drawing and (wait_s := batch.empty_until - time.monotonic()) > 0:
                return wait_s
            batch.drawing = batch.drawing or asyncio.create_task(self._refill(rate, batch))
            await asyncio.shield(batch.drawing)
        batch.left -= 1
        return 0

    async def _refill(self, rate: Rate, batch: _Batch) -> None:
        try:
            batch.left, wait_s = await self._store.write(partial(_draw_batch, rate=rate))
            batch.empty_until = time.monotonic() + wait_s
        finally:
            batch.drawing = None


def _draw_batch(tx: Transaction, rate: Rate) -> tuple[int, float]:
    tx.lock(f"allowance {rate.name} {rate.period_s}")
    key, now = (rate.name, rate.period_s), time.time()
    rows = tx.all("SELECT full_at FROM rate_allowances WHERE name = ? AND period_s = ?", key)
    count, full_at, wait_s = _draw(rate, rows[0]["full_at"] if rows else now, now, rate.limit // BATCHES or 1)
    tx.execute(
        "INSERT INTO rate_allowances VALUES (?, ?, ?) "
        "ON CONFLICT (name, period_s) DO UPDATE SET full_at = excluded.full_at",
        (*key, full_at),
    )
    return count, wait_s
