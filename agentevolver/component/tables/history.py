"""A component's history: an index of its events in the runtime's stream, where none is ever erased."""

from collections.abc import Collection

from agentevolver.event import RUNTIME_STREAM, Event, find_events, oldest_events
from agentevolver.store import Transaction, placeholders

from ..types import Key

_BATCH = 500


def index_event(tx: Transaction, key: Key, event: Event) -> None:
    tx.execute(
        "INSERT INTO component_events (component, seq_no, type) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
        (key.id, event.seq_no, event.type),
    )


def index_earlier_events(tx: Transaction, types: Collection[str]) -> None:
    """Index the events of a home that was written before there was an index. It happens once."""
    if not tx.execute("DELETE FROM component_events WHERE seq_no = 0"):
        return
    after_seq = 0
    while events := find_events(tx, RUNTIME_STREAM, types, after_seq=after_seq, limit=_BATCH):
        for event in events:
            index_event(tx, Key(event.payload["kind"], event.payload["name"]), event)
        after_seq = events[-1].seq_no


def component_events(
    tx: Transaction, key: Key | None, types: Collection[str], before_seq: int, limit: int
) -> list[Event]:
    """Return a component's events of these types, or those of all components, newest first."""
    of_one, ids = ("component = ? AND ", [key.id]) if key else ("", [])
    rows = tx.all(
        f"SELECT seq_no FROM component_events WHERE {of_one}seq_no < ? "
        f"AND type IN ({placeholders(types)}) ORDER BY seq_no DESC LIMIT ?",
        (*ids, before_seq, *types, limit),
    )
    events = oldest_events(tx, [(RUNTIME_STREAM, row["seq_no"]) for row in rows], limit)
    return sorted(events, key=lambda event: event.seq_no, reverse=True)
