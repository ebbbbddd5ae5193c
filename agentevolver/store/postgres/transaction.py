"""One transaction, and how to learn whether it committed after its connection has been lost."""

import hashlib
from dataclasses import dataclass

from ..types import Params, Row, Transaction, now_ms
from .connections import Connection, numbered

CHANNEL = "agentevolver"


def lock_number(name: str) -> int:
    return int.from_bytes(hashlib.sha256(ascii(name).encode()).digest()[:8], signed=True)


@dataclass(frozen=True, slots=True)
class CommitMarker:
    """What a transaction writes last, in the one row that belongs to its thread."""

    writer: str
    number: int

    def committed(self, connection: Connection) -> bool:
        """Whether the transaction committed. If the server is still deciding, this waits for it.

        `pg_xact_status` cannot tell, since after a crash a lost transaction's id is given to another.
        """
        (row,) = PostgresTransaction(connection).all(
            "INSERT INTO commits (writer, number, time_ms) VALUES (?, 0, ?) "
            "ON CONFLICT (writer) DO UPDATE SET time_ms = excluded.time_ms RETURNING number",
            (self.writer, now_ms()),
        )
        return bool(row["number"] == self.number)


class PostgresTransaction(Transaction):
    dialect = "PostgreSQL"
    text_type = 'TEXT COLLATE "C"'  # It sorts by code point, as SQLite does.

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.topics: set[str] = set()
        self._connection = connection

    def execute(self, sql: str, params: Params = ()) -> int:
        return self._connection.execute(numbered(sql), params).rowcount

    def all(self, sql: str, params: Params = ()) -> list[Row]:
        return [*self._connection.execute(numbered(sql), params)]

    def lock(self, key: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?)", (lock_number(f"transaction:{key}"),))

    def try_lock(self, key: str) -> bool:
        (row,) = self.all(
            "SELECT pg_try_advisory_xact_lock(?) AS taken", (lock_number(f"transaction:{key}"),)
        )
        return bool(row["taken"])

    def notify(self, topic: str) -> None:
        self.topics.add(topic)

    def write_marker_and_notices(self, marker: CommitMarker, sender: str) -> None:
        """Write the marker and queue the notices, in one round trip."""
        self.execute(
            "WITH marked AS (INSERT INTO commits (writer, number, time_ms) VALUES (?, ?, ?) "
            "ON CONFLICT (writer) DO UPDATE SET number = excluded.number, time_ms = excluded.time_ms) "
            "SELECT pg_notify(?, notice) FROM unnest(CAST(? AS TEXT[])) AS notice",
            (marker.writer, marker.number, now_ms(), CHANNEL, [f"{sender} {topic}" for topic in self.topics]),
        )
