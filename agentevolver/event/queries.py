"""What other modules ask of the log's tables, inside a transaction of their own."""

from collections.abc import Collection, Sequence
from itertools import takewhile

from agentevolver.store import Transaction, placeholders

from .types import RUNTIME_STREAM, Event

MAX_PLACES_PER_QUERY = 400
EXPIRED_AT_ONCE = 100
_EVENT = "stream, seq_no, type, task_id, branch, time_ms, truncated, payload"


def stream_exists(tx: Transaction, stream: str | None) -> bool:
    return stream is not None and tx.one("SELECT 1 FROM streams WHERE id = ?", (stream,)) is not None


def streams_before(tx: Transaction, prefix: str, before: str) -> list[str]:
    """Return the streams whose ids begin with `prefix` and sort ahead of `before`."""
    rows = tx.all("SELECT id FROM streams WHERE id LIKE ? AND id < ?", (f"{prefix}%", before))
    return [row["id"] for row in rows]


def last_numbers(tx: Transaction, streams: Sequence[str]) -> dict[str, int]:
    """Return the number of each stream's last event."""
    rows = tx.all(f"SELECT id, last_seq FROM streams WHERE id IN ({placeholders(streams)})", streams)
    return {row["id"]: row["last_seq"] for row in rows}


def has_event(
    tx: Transaction,
    stream: str,
    types: Collection[str],
    *,
    after_seq: int,
    task_id: str | None = None,
    main_branch: bool = False,
) -> bool:
    """Whether an event of one of these types lies past `after_seq`. `main_branch` ignores sub-agents."""
    where, values = _matching(stream, types, after_seq, task_id)
    branch = " AND branch IS NULL" if main_branch else ""
    return tx.one(f"SELECT 1 FROM events WHERE {where}{branch} LIMIT 1", values) is not None


def find_events(
    tx: Transaction,
    stream: str,
    types: Collection[str],
    *,
    after_seq: int = 0,
    before_seq: int | None = None,
    task_id: str | None = None,
    newest_first: bool = False,
    limit: int | None = None,
) -> list[Event]:
    """Return a stream's events of these types, in order. A large one holds only its preview."""
    where, values = _matching(stream, types, after_seq, task_id)
    if before_seq is not None:
        where, values = f"{where} AND seq_no < ?", [*values, before_seq]
    sql = f"SELECT {_EVENT} FROM events WHERE {where} ORDER BY seq_no {'DESC' if newest_first else 'ASC'}"
    return _events(tx, sql, values) if limit is None else _events(tx, f"{sql} LIMIT ?", [*values, limit])


def oldest_events(tx: Transaction, places: Sequence[tuple[str, int]], limit: int) -> list[Event]:
    """Return the oldest of the events at these streams and numbers. A large one holds only its preview."""
    events: list[Event] = []
    for start in range(0, len(places), MAX_PLACES_PER_QUERY):
        some = places[start : start + MAX_PLACES_PER_QUERY]
        events += _events(
            tx,
            f"WITH wanted (stream, seq_no) AS (VALUES {', '.join(['(?, ?)'] * len(some))}) "
            f"SELECT {_EVENT} FROM wanted JOIN events USING (stream, seq_no) "
            "ORDER BY time_ms, seq_no LIMIT ?",
            [*(value for place in some for value in place), limit],
        )
    return sorted(events, key=lambda event: event.time_ms)[:limit]


def copy_events(tx: Transaction, origin: str, stream: str, last_seq: int) -> None:
    """Give a new stream, which has its own first event, the rest of another's up to `last_seq`."""
    # Events keep their numbers, because some of them refer to others by number.
    for table, columns in (
        ("events", "seq_no, type, task_id, branch, time_ms, size_bytes, truncated, payload"),
        ("large_payloads", "seq_no, payload"),
    ):
        tx.execute(
            f"INSERT INTO {table} (stream, {columns}) SELECT CAST(? AS TEXT), {columns} "
            f"FROM {table} WHERE stream = ? AND seq_no > 1 AND seq_no <= ?",
            (stream, origin, last_seq),
        )
    tx.execute("UPDATE streams SET last_seq = ? WHERE id = ?", (last_seq, stream))


def last_kept_seq(tx: Transaction) -> int:
    """Return the last of the runtime's events that a release which let none expire has stored."""
    (row,) = tx.all("SELECT kept_seq FROM streams WHERE id = ?", (RUNTIME_STREAM,))
    return int(row["kept_seq"])


def expire_events(tx: Transaction, types: Collection[str], after_seq: int, before_ms: int) -> int | None:
    """Delete the next few of the runtime's old events that have these types, or are a sub-agent's.

    Return the number to go on from, or `None` if the next event is not old yet.
    """
    rows = tx.all(
        "SELECT seq_no, type, branch, time_ms FROM events WHERE stream = ? AND seq_no > ? "
        "ORDER BY seq_no LIMIT ?",
        (RUNTIME_STREAM, after_seq, EXPIRED_AT_ONCE),
    )
    old = [*takewhile(lambda row: row["time_ms"] < before_ms, rows)]
    if numbers := [row["seq_no"] for row in old if row["type"] in types or row["branch"]]:
        for table in ("events", "large_payloads"):
            tx.execute(
                f"DELETE FROM {table} WHERE stream = ? AND seq_no IN ({placeholders(numbers)})",
                (RUNTIME_STREAM, *numbers),
            )
    return old[-1]["seq_no"] if old else None


def _matching(
    stream: str, types: Collection[str], after_seq: int, task_id: str | None
) -> tuple[str, list[object]]:
    where = f"stream = ? AND seq_no > ? AND type IN ({placeholders(types)})"
    if task_id is None:
        return where, [stream, after_seq, *types]
    return f"{where} AND task_id = ?", [stream, after_seq, *types, task_id]


def _events(tx: Transaction, sql: str, values: Sequence[object]) -> list[Event]:
    return [
        Event(
            *(row["stream"], row["seq_no"], row["type"], row["task_id"], row["branch"], row["time_ms"]),
            *(bool(row["truncated"]), row["payload"]),
        )
        for row in tx.all(sql, values)
    ]
