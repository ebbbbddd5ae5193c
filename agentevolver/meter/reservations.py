"""Room under a cap for requests in flight. It is kept in the database, so it holds across a cluster."""

import asyncio
from contextlib import suppress
from functools import cache, partial
from weakref import WeakValueDictionary

from pydantic import TypeAdapter

from agentevolver.capability import Unavailable
from agentevolver.store import Store, Transaction, now_ms, placeholders

from .ledger import add_charge, spent
from .periods import midnight_ms
from .types import Cap, CapReached, Charge, Selection

LEASE_S = 60
"""How long a reservation outlives the process that made it, where processes share the database."""
RENEW_S = 10
POLL_S = 0.2
"""How often a waiting request looks for room that another process has made."""
ROUNDING_USD = 1e-9
_FOR_EVER_MS = 2**62


class Reservations:
    """A request goes ahead if the cap would still have room should every other in flight cost its most.

    So only the last to go ahead can take the spending past the cap.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ours: set[str] = set()
        self._queues: WeakValueDictionary[Cap, asyncio.Lock] = WeakValueDictionary()
        self._released = asyncio.Event()
        self._writes: dict[str, asyncio.Future[bool]] = {}

    async def start(self) -> None:
        """Charge for what the last run on SQLite had in flight, even after a move to PostgreSQL."""
        if await self._store.one("SELECT 1 FROM reservations WHERE expires_ms = ? LIMIT 1", (_FOR_EVER_MS,)):
            await self._store.write(
                partial(_charge_lost, after_ms=_FOR_EVER_MS - 1, before_ms=_FOR_EVER_MS + 1)
            )

    async def keep(self) -> None:
        """Renew this process's leases, for as long as it runs."""
        while self._store.shared:
            await asyncio.sleep(RENEW_S)
            if ours := [*self._ours]:
                with suppress(Unavailable):
                    await self._store.execute(
                        f"UPDATE reservations SET expires_ms = ? WHERE id IN ({placeholders(ours)})",
                        (self._expiry_ms(), *ours),
                    )

    async def reserve(self, name: str, cap: Cap, most_usd: float, if_lost: Charge) -> None:
        """Wait for room under the cap, or raise `CapReached`. However this ends, `settle` must follow."""
        self._ours.add(name)
        take = partial(self._take, name=name, cap=cap, most_usd=most_usd, if_lost=if_lost)
        async with self._queues.setdefault(cap, asyncio.Lock()):
            while True:
                released = self._released
                self._writes[name] = asyncio.ensure_future(self._store.write(take))
                if await asyncio.shield(self._writes[name]):
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_S if self._store.shared else None):
                        await released.wait()

    async def settle(self, name: str, charge: Charge | None) -> None:
        """Give back a reservation, and in the same commit charge what the request used."""
        if write := self._writes.pop(name, None):
            await asyncio.gather(write, return_exceptions=True)  # Its caller may have been cancelled.

        def give_back(tx: Transaction) -> None:
            tx.execute("DELETE FROM reservations WHERE id = ?", (name,))
            if charge is not None:
                add_charge(tx, charge)

        await self._store.write(give_back)
        self._ours.discard(name)
        self._released.set()
        self._released = asyncio.Event()

    def _take(self, tx: Transaction, name: str, cap: Cap, most_usd: float, if_lost: Charge) -> bool:
        tx.lock(f"cap {cap.owner}")
        _charge_lost(tx, now_ms())
        if not _has_room(tx, cap):
            return False
        tx.execute(
            "INSERT INTO reservations VALUES (?, ?, ?, ?, ?)",
            (name, cap.owner, most_usd, self._expiry_ms(), _encoded(if_lost)),
        )
        return True

    def _expiry_ms(self) -> int:
        return now_ms() + LEASE_S * 1000 if self._store.shared else _FOR_EVER_MS


def require_room(tx: Transaction, cap: Cap) -> float:
    """Return what is left of a cap today, or raise `CapReached`."""
    spent_usd = spent(tx, Selection(midnight_ms(), cap.owner)).usage.cost_usd or 0.0
    if spent_usd + ROUNDING_USD >= cap.usd:
        raise CapReached(cap.refusal(spent_usd))
    return cap.usd - spent_usd


def _has_room(tx: Transaction, cap: Cap) -> bool:
    # Reservations first: one that is settled between the two reads then counts twice, and not never.
    (row,) = tx.all("SELECT SUM(most_usd) AS usd FROM reservations WHERE owner = ?", (cap.owner,))
    return bool((row["usd"] or 0) < require_room(tx, cap))


def _charge_lost(tx: Transaction, before_ms: int, after_ms: int = -1) -> None:
    lost = "DELETE FROM reservations WHERE expires_ms > ? AND expires_ms < ? RETURNING if_lost"
    for row in tx.all(lost, (after_ms, before_ms)):
        add_charge(tx, _charges().validate_json(row["if_lost"]))


def _encoded(charge: Charge) -> str:
    return _charges().dump_json(charge).decode()


@cache
def _charges() -> TypeAdapter[Charge]:
    return TypeAdapter(Charge)
