"""How often each version was called, and how the calls ended."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from agentevolver.event import RUNTIME_STREAM, timestamp
from agentevolver.store import Row, Transaction, now_ms

from ..types import CallOutcome, CatalogueEntry, Json, Key
from ..views import UsagePoint, VersionUsage
from .calls import Recording, prune_recordings, save_recording
from .versions import read_component, version_outline

H = TypeVar("H", bound=Hashable)
RECENT_CALLS = 5
MAX_POINTS = 4000
MAX_VERSIONS = 500
INTERVAL_MS = {"hour": 3_600_000, "day": 86_400_000}
_JUDGED: tuple[CallOutcome, ...] = ("answered", "refused", "crashed")


@dataclass(frozen=True, slots=True)
class Use:
    """One call of one version."""

    entry: CatalogueEntry
    outcome: CallOutcome
    duration_s: float
    session_id: str | None
    time_ms: int
    recording: Recording | None = None


def save_uses(tx: Transaction, uses: Sequence[Use]) -> None:
    for (digest, hour), batch in _grouped(
        uses, lambda use: (use.entry.digest, use.time_ms // INTERVAL_MS["hour"])
    ):
        _count(tx, digest, hour * INTERVAL_MS["hour"], batch)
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
            save_recording(tx, recording)
        prune_recordings(tx, key)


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


def read_usage(tx: Transaction, key: Key, days: int, step_ms: int) -> list[VersionUsage]:
    read_component(tx, key)
    since_ms, room, found = now_ms() - days * INTERVAL_MS["day"], MAX_POINTS, []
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


def calls_since_promotion(tx: Transaction, pushed: int | None) -> int | None:
    row = tx.one("SELECT calls FROM stack WHERE pushed = ?", (pushed,))
    return int(row["calls"]) if row else None


def recent_crashes(tx: Transaction, pushed: int) -> list[str]:
    """Return the stream of each crash among the last few calls since a promotion."""
    (row,) = tx.all("SELECT recent FROM stack WHERE pushed = ?", (pushed,))
    return [stream for stream in json.loads(row["recent"]) if stream]


def total_usage(tx: Transaction, key: Key) -> tuple[int, int | None]:
    """Return how many calls all versions of a component have had, and the time of the last."""
    (used,) = tx.all(
        "SELECT SUM(calls) AS calls, MAX(last_ms) AS last_ms FROM component_usage "
        "JOIN versions USING (digest) WHERE component = ?",
        (key.id,),
    )
    return int(used["calls"] or 0), used["last_ms"]
