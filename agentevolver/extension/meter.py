"""Counting calls. They are written in batches, so that no call waits for the disk on that account."""

import asyncio
import json
import logging
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from agentevolver.event import RUNTIME_STREAM, timestamp
from agentevolver.store import Row, Transaction, now_ms

from . import recordings
from .ledger import Ledger, component_row, version_outline
from .recordings import Recording
from .shelf import Entry
from .types import CallOutcome, Json, Key
from .views import UsagePoint, VersionUsage

logger = logging.getLogger(__name__)

H = TypeVar("H", bound=Hashable)

WRITE_DELAY_S = 0.25
RECENT_CALLS = 5
MAX_POINTS = 4000
MAX_VERSIONS = 500
_MS = {"hour": 3_600_000, "day": 86_400_000}
_JUDGED: tuple[CallOutcome, ...] = ("answered", "refused", "crashed")


@dataclass(frozen=True, slots=True)
class Use:
    """One call of one version."""

    entry: Entry
    outcome: CallOutcome
    duration_s: float
    session_id: str | None
    time_ms: int
    recording: Recording | None = None


class Meter:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._pending: list[Use] = []
        self._writing = asyncio.Lock()
        self._timer: asyncio.Task[None] | None = None

    def note(self, use: Use) -> None:
        self._pending.append(use)
        self._timer = self._timer or asyncio.create_task(self._flush_soon())

    async def flush(self) -> None:
        """Return once every call noted so far is in the database."""
        async with self._writing:
            uses, self._pending = self._pending, []
            if uses:
                # The batch has other tasks' calls too, so it must not depend on the one that flushes it.
                with self._ledger.store.guarded(None):
                    await self._ledger.change(lambda tx: _write(tx, uses))

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            await asyncio.wait([self._timer])
        await self._flush_or_log()

    async def usage(self, key: Key, days: int, interval: Literal["hour", "day"]) -> list[VersionUsage]:
        """Return the use of each version that has had any, oldest first."""
        await self.flush()
        return await self._ledger.store.read(lambda tx: _usage(tx, key, days, _MS[interval]))

    async def _flush_soon(self) -> None:
        try:
            while self._pending:
                await asyncio.sleep(WRITE_DELAY_S)
                await self._flush_or_log()
        finally:
            self._timer = None

    async def _flush_or_log(self) -> None:
        try:
            await self.flush()
        except Exception:
            logger.exception("Some calls were not counted")


def _write(tx: Transaction, uses: Sequence[Use]) -> None:
    for (digest, hour), batch in _grouped(uses, lambda use: (use.entry.digest, use.time_ms // _MS["hour"])):
        _count(tx, digest, hour * _MS["hour"], batch)
    for digest, stream in {(use.entry.digest, use.session_id) for use in uses if use.session_id}:
        tx.execute("INSERT INTO component_sessions VALUES (?, ?) ON CONFLICT DO NOTHING", (digest, stream))
    judged = (use for use in uses if use.outcome in _JUDGED and not use.entry.draft)
    for pushed, batch in _grouped(judged, lambda use: use.entry.pushed):
        (row,) = tx.all("SELECT recent FROM stack WHERE pushed = ?", (pushed,))
        crashes = [(use.session_id or RUNTIME_STREAM) if use.outcome == "crashed" else None for use in batch]
        recent = json.dumps([*json.loads(row["recent"]), *crashes][-RECENT_CALLS:])
        tx.execute(
            "UPDATE stack SET calls = calls + ?, recent = ? WHERE pushed = ?", (len(batch), recent, pushed)
        )
    for key, batch in _grouped(uses, lambda use: use.entry.key):
        tx.execute("UPDATE components SET used_ms = ? WHERE id = ?", (batch[-1].time_ms, key.id))
        distinct = {use.recording.call.recorded_call: use.recording for use in batch if use.recording}
        for recording in distinct.values():
            recordings.save(tx, recording)
        recordings.prune(tx, key)


def _count(tx: Transaction, digest: str, hour_ms: int, uses: Sequence[Use]) -> None:
    outcomes = [use.outcome for use in uses]
    times_us = [round(use.duration_s * 1e6) for use in uses]
    added = (
        f"{name} = component_usage.{name} + excluded.{name}" for name in ("calls", "refusals", "crashes")
    )
    tx.execute(
        "INSERT INTO component_usage VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        f"ON CONFLICT (digest, hour_ms) DO UPDATE SET {', '.join(added)}, "
        "total_us = component_usage.total_us + excluded.total_us, last_ms = excluded.last_ms, "
        "max_us = CASE WHEN excluded.max_us > component_usage.max_us THEN excluded.max_us "
        "ELSE component_usage.max_us END",
        (
            *(digest, hour_ms, len(uses), len(uses) - outcomes.count("answered") - outcomes.count("crashed")),
            *(outcomes.count("crashed"), sum(times_us), max(times_us), uses[-1].time_ms),
        ),
    )


def _usage(tx: Transaction, key: Key, days: int, step_ms: int) -> list[VersionUsage]:
    component_row(tx, key)
    since_ms, room, found = now_ms() - days * _MS["day"], MAX_POINTS, []
    for row in tx.all(
        "SELECT record FROM versions WHERE component = ? ORDER BY number DESC LIMIT ?", (key.id, MAX_VERSIONS)
    ):
        version = version_outline(row)
        hours = tx.all(
            "SELECT * FROM component_usage WHERE digest = ? ORDER BY hour_ms DESC", (version.digest,)
        )
        if not hours:
            continue
        (others,) = tx.all(
            "SELECT COUNT(*) AS sessions FROM component_sessions WHERE digest = ? AND stream != ?",
            (version.digest, version.author.session_id or ""),
        )
        steps: dict[int, list[Row]] = {}
        for hour in (each for each in hours if each["last_ms"] >= since_ms):
            steps.setdefault(hour["hour_ms"] // step_ms * step_ms, []).append(hour)
        series = [UsagePoint(at=timestamp(start), **_totals(rows)) for start, rows in steps.items()][:room]
        room -= len(series)
        found.append(
            VersionUsage(
                version=version.version,
                digest=version.digest,
                last_used_at=timestamp(hours[0]["last_ms"]),
                sessions=others["sessions"],
                series=series[::-1],
                **_totals(hours),
            )
        )
    return found[::-1]


def _totals(hours: Sequence[Row]) -> Json:
    counts = {name: sum(hour[name] for hour in hours) for name in ("calls", "refusals", "crashes")}
    return counts | {
        "mean_ms": round(sum(hour["total_us"] for hour in hours) / counts["calls"] / 1000, 2),
        "max_ms": round(max(hour["max_us"] for hour in hours) / 1000, 2),
    }


def _grouped(uses: Iterable[Use], by: Callable[[Use], H]) -> Iterable[tuple[H, list[Use]]]:
    groups: dict[H, list[Use]] = {}
    for use in uses:
        groups.setdefault(by(use), []).append(use)
    return groups.items()
