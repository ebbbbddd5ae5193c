"""Getting deleted rows out of SQLite's files.

`secure_delete` zeroes a row where it lies. It leaves the older pages in the write-ahead log, and the stale
copies that stay behind when rows move between pages, which only a rebuild removes. A full-text index only
notes that a row has gone, and keeps its words until the index is merged.
"""

import sqlite3

MAX_PROMPT_REBUILD_BYTES = 64 * 1024 * 1024
"""A rebuild holds up every write, so a larger database waits for a quiet moment."""
READER_WAIT_MS = 1000
FULL_TEXT_INDEXES = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"


def scrub(connection: sqlite3.Connection) -> None:
    """Scrub now if that is quick. Otherwise, or if it fails, `scrub_if_owed` will."""
    connection.execute("PRAGMA user_version = 1")  # In the file, so that the debt outlasts a restart.
    if _pragma(connection, "page_count") * _pragma(connection, "page_size") <= MAX_PROMPT_REBUILD_BYTES:
        scrub_if_owed(connection)
    else:
        empty_wal(connection)


def scrub_if_owed(connection: sqlite3.Connection) -> None:
    if _pragma(connection, "user_version"):
        rebuild(connection)
        if empty_wal(connection):
            connection.execute("PRAGMA user_version = 0")


def rebuild(connection: sqlite3.Connection) -> None:
    for (index,) in connection.execute(FULL_TEXT_INDEXES).fetchall():
        connection.execute(f"INSERT INTO {index} ({index}) VALUES ('optimize')")
    connection.execute("VACUUM")


def empty_wal(connection: sqlite3.Connection) -> bool:
    """Move the write-ahead log into the database, unless a reader such as a backup still needs it."""
    usual_ms = _pragma(connection, "busy_timeout")
    connection.execute(f"PRAGMA busy_timeout = {READER_WAIT_MS}")
    try:
        return not _pragma(connection, "wal_checkpoint(TRUNCATE)")
    finally:
        connection.execute(f"PRAGMA busy_timeout = {usual_ms}")


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchall()[0][0])
