"""Suggestions about the live components themselves: that one is unused, or that two are near copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from agentevolver.capability import User
from agentevolver.component import (
    CatalogueEntry,
    Components,
    Key,
    UsageMeter,
    described_alike,
    digests_of_same_shape,
    read_history,
    total_usage,
)
from agentevolver.store import Transaction, now_ms

from . import tables
from .types import Decision, LearningSettings

MAX_FINDINGS = 20
_DAY_MS = 86_400_000


@dataclass(frozen=True, slots=True)
class Finding:
    decision: Decision
    title: str
    detail: str
    components: list[str]


class Library:
    def __init__(self, components: Components, meter: UsageMeter) -> None:
        self._store = components.store
        self._meter = meter
        self._copies: tuple[list[str], list[tuple[Key, Key]]] = ([], [])
        """The pairs among the versions that were last compared."""

    async def findings(
        self, user: User, live: Sequence[CatalogueEntry], settings: LearningSettings
    ) -> list[Finding]:
        if not live:
            return []
        await self._meter.flush()
        if (digests := [each.digest for each in live]) != self._copies[0]:
            self._copies = digests, await self._store.read(lambda tx: [*_near_copies(tx, live)])
        pairs, since_ms = self._copies[1], now_ms() - settings.unused_days * _DAY_MS

        def read(tx: Transaction) -> list[Finding]:
            copies = (_copies_finding(user, *pair) for pair in pairs)
            unused = (
                _unused_finding(user, each, settings) for each in live if _last_ms(tx, each.key) < since_ms
            )
            kept = ((each for each in kind if not _is_dismissed(tx, each)) for kind in (copies, unused))
            return [each for kind in kept for each in islice(kind, MAX_FINDINGS)]

        return await self._store.read(read)


def _is_dismissed(tx: Transaction, finding: Finding) -> bool:
    decision = tables.find_suggestion(tx, finding.decision.id)
    return decision is not None and decision.dismissed


def _near_copies(tx: Transaction, live: Sequence[CatalogueEntry]) -> Iterator[tuple[Key, Key]]:
    """Pair each component with the first before it that it repeats."""
    for place, entry in enumerate(live):
        earlier = [each for each in live[:place] if each.key.kind == entry.key.kind]
        names, shaped = described_alike(entry.description, earlier), digests_of_same_shape(tx, entry.digest)
        if like := next((each for each in earlier if each.digest in shaped or each.key.name in names), None):
            yield like.key, entry.key


def _last_ms(tx: Transaction, key: Key) -> float:
    """Return when a component was last called, or last changed if that is later."""
    moved = max(datetime.fromisoformat(each.at).timestamp() for each in read_history(tx, key, 2**62, 1))
    return max(moved * 1000, total_usage(tx, key)[1] or 0)


def _copies_finding(user: User, one: Key, other: Key) -> Finding:
    return Finding(
        tables.undecided(user.name, "near_copies", f"{one.id} {other.id}"),
        f"{one.name} and {other.name} are near copies",
        f"Accept to have {one.name} revised to do the work of both.",
        [one.id, other.id],
    )


def _unused_finding(user: User, entry: CatalogueEntry, settings: LearningSettings) -> Finding:
    return Finding(
        tables.undecided(user.name, "unused_component", entry.digest),
        f"{entry.key.name} is unused",
        f"Nothing has used it for {settings.unused_days:g} days. Withdraw it, or dismiss this to keep it.",
        [entry.key.id],
    )
