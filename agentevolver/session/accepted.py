"""Recognising a request that was carried out before, even if the server died before it could answer."""

from agentevolver.store import Transaction, now_ms

RECOGNISED_MS = 24 * 60 * 60 * 1000


def recall(tx: Transaction, key: str | None) -> str | None:
    """Return the id of what an earlier request with this key made."""
    if key is None:
        return None
    row = tx.one(
        "SELECT made FROM accepted WHERE request_key = ? AND created_ms > ?", (key, now_ms() - RECOGNISED_MS)
    )
    return None if row is None else str(row["made"])


def remember(tx: Transaction, key: str | None, session_id: str, made: str) -> None:
    if key is not None:
        tx.execute(
            "INSERT INTO accepted (request_key, session_id, made, created_ms) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (request_key) DO UPDATE SET "
            "session_id = excluded.session_id, made = excluded.made, created_ms = excluded.created_ms",
            (key, session_id, made, now_ms()),
        )
