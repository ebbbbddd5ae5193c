"""Copying and checking a home's SQLite database, from any process, while a server may be using it.

Both go through SQLite. A plain copy could be torn, and inside the server it would drop SQLite's locks.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agentevolver.capability import NotFound, Unavailable

from .schema import newer_migration
from .scrubbing import rebuild
from .server import DATABASE_FILE
from .sqlite import LOCK_WAIT_S, SqliteTransaction, outage
from .types import Transaction

RESTORED_FROM = "restored-from"
"""A file in a backup that names the home it came from, until the first start."""


def back_up(home: Path, target_home: Path) -> None:
    """Give `target_home` the database as it stood at one moment, with no trace of deleted rows."""
    target = target_home / DATABASE_FILE
    target.parent.mkdir(mode=0o700, exist_ok=True)
    with _opened(home) as connection:
        connection.execute("VACUUM INTO ?", (str(target),))
    with _opened(target_home) as copy:
        rebuild(copy)
    with target.open("rb") as written:
        os.fsync(written.fileno())  # SQLite does not sync what VACUUM INTO writes.
    check_database(target_home)


def check_database(home: Path) -> int:
    """Return the database's size in bytes, or raise what would stop a server. It changes nothing."""
    with _opened(home) as connection:
        (finding,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        if finding != "ok":
            raise Unavailable(f"{home / DATABASE_FILE} is damaged: {finding.splitlines()[-1]}.", damaged=True)
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        formats = connection.execute("SELECT number FROM migrations") if "migrations" in tables else ()
        applied = (
            connection.execute("SELECT module, number FROM module_migrations")
            if "module_migrations" in tables
            else ()
        )
        if newer_migration([number for (number,) in formats], list(applied)):
            raise Unavailable(f"{home / DATABASE_FILE} was written by a newer AgentEvolver.", newer=True)
        connection.execute("BEGIN IMMEDIATE")
        connection.rollback()
        return int(
            connection.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()[0]
        )


@contextmanager
def reading(home: Path) -> Iterator[Transaction]:
    """Read another home's database as it stands at one moment, without migrating it."""
    with _opened(home) as connection:
        connection.row_factory = sqlite3.Row
        connection.executescript("PRAGMA query_only = ON; BEGIN")
        yield SqliteTransaction(connection)


@contextmanager
def _opened(home: Path) -> Iterator[sqlite3.Connection]:
    path = home / DATABASE_FILE
    if not path.exists():
        raise NotFound(f"There is no database at {path}.")
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_WAIT_S, isolation_level=None)) as connection:
            yield connection
    except sqlite3.Error as error:
        damaged = error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        raise Unavailable(f"{path} cannot be used: {outage(error) or error}.", damaged=damaged) from None
