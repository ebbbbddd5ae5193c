"""Telling the other gateways of a cluster how many connections each user has here."""

import asyncio
from collections import Counter
from contextlib import suppress
from functools import partial

from agentevolver.capability import Unavailable
from agentevolver.store import Store, Transaction, new_id, now_ms

LEASE_S = 30
"""How long the connections of a gateway that has died still count."""
RENEW_S = 10


class ConnectionCounts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._id = new_id("g")
        self._here: Counter[str] = Counter()
        self._changed = asyncio.Event()

    def add(self, name: str, change: int) -> None:
        self._here[name] += change
        if not self._here[name]:
            del self._here[name]
        self._changed.set()

    async def elsewhere(self, name: str) -> int:
        if not self._store.shared:
            return 0
        rows = await self._store.all(
            "SELECT connections FROM connection_counts WHERE name = ? AND gateway != ? AND expires_ms > ?",
            (name, self._id, now_ms()),
        )
        return sum(row["connections"] for row in rows)

    async def keep(self) -> None:
        """Publish the counts as they change, for as long as this gateway runs."""
        while self._store.shared:
            with suppress(TimeoutError):
                async with asyncio.timeout(RENEW_S if self._here else None):
                    await self._changed.wait()
            self._changed.clear()
            with suppress(Unavailable):
                await self._store.write(partial(self._publish, counts=dict(self._here)))

    def _publish(self, tx: Transaction, counts: dict[str, int]) -> None:
        tx.execute("DELETE FROM connection_counts WHERE gateway = ? OR expires_ms < ?", (self._id, now_ms()))
        for name, count in counts.items():
            row = (name, self._id, count, now_ms() + LEASE_S * 1000)
            tx.execute("INSERT INTO connection_counts VALUES (?, ?, ?, ?)", row)
