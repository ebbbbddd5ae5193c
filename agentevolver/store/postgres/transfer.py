"""Copying an SQLite database into PostgreSQL, in one transaction that commits only if the two agree."""

import graphlib
import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import psycopg
from psycopg.rows import tuple_row

from agentevolver.capability import Conflict, Unavailable

from ..scrubbing import FULL_TEXT_INDEXES
from ..types import Transaction
from .connections import Connection, connect, reason_of

BATCH_ROWS = 500
_NOT_COPIED = {"migrations", "module_migrations", "added_migrations", "commits"}
"""Each database has its own."""

Values = tuple[object, ...]


@dataclass(slots=True)
class _Checksum:
    """Equal for the same rows, in whatever order they are seen."""

    rows: int = 0
    checksum: int = 0

    def add(self, values: Values) -> None:
        self.rows += 1
        self.checksum += int.from_bytes(hashlib.sha256(repr(values).encode()).digest())


def transfer(source: Transaction, url: str, progress: Callable[[int, int], None]) -> dict[str, int]:
    """Copy every table and read it back. Both databases must have this release's migrations."""
    tables = _tables(source)
    counts = {table: source.all(f"SELECT COUNT(*) AS count FROM {table}")[0]["count"] for table in tables}
    done, total = 0, 2 * sum(counts.values())

    def checksum_of(rows: Iterable[Values], keep: Callable[[Values], None] = lambda _: None) -> _Checksum:
        nonlocal done
        checksum = _Checksum()
        for values in rows:
            keep(values)
            checksum.add(values)
            progress(done := done + 1, total)
        return checksum

    try:
        with connect(url) as target, target.transaction():
            _require_empty(target, tables)
            for table, columns in tables.items():
                with target.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
                    sent = checksum_of(_source_rows(source, table, columns), copy.write_row)
                if sent != checksum_of(_target_rows(target, table, columns)) or sent.rows != counts[table]:
                    raise Unavailable(f"The copy of the table {table} differs from it, so nothing was kept.")
            target.execute(f"ANALYZE {', '.join(tables)}")
    except psycopg.Error as error:
        raise Unavailable(f"The copy failed: {reason_of(error)}.") from None
    return counts


def _tables(source: Transaction) -> dict[str, list[str]]:
    """Return each table's columns, with every table after those that it refers to."""
    found = source.all("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    # PostgreSQL fills an index of its own as the rows arrive.
    indexes = tuple(row["name"] for row in source.all(FULL_TEXT_INDEXES))
    found = [row for row in found if not row["name"].startswith(indexes)]
    parents = {
        table: [key["table"] for key in source.all("SELECT * FROM pragma_foreign_key_list(?)", (table,))]
        for table in sorted({row["name"] for row in found} - _NOT_COPIED)
    }
    return {
        table: [column["name"] for column in source.all("SELECT name FROM pragma_table_info(?)", (table,))]
        for table in graphlib.TopologicalSorter(parents).static_order()
    }


def _require_empty(target: Connection, tables: Iterable[str]) -> None:
    for table in tables:
        target.execute(f"LOCK TABLE {table} IN EXCLUSIVE MODE")
        if target.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone():
            raise Conflict(
                f"The PostgreSQL database is in use: its table {table} has rows. Nothing was copied. "
                "Migrate into a new database, before any node has started on it."
            )


def _source_rows(source: Transaction, table: str, columns: list[str]) -> Iterator[Values]:
    sql = f"SELECT rowid AS place, {', '.join(columns)} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"
    place = 0
    while rows := source.all(sql, (place, BATCH_ROWS)):
        yield from (tuple(row[column] for column in columns) for row in rows)
        place = rows[-1]["place"]


def _target_rows(target: Connection, table: str, columns: list[str]) -> Iterator[Values]:
    with target.cursor(row_factory=tuple_row) as cursor:
        yield from cursor.stream(f"SELECT {', '.join(columns)} FROM {table}")
