"""Opening the database that the settings name."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from agentevolver.capability import NotFound, Unavailable, needing_extra

from .schema import BeingMigrated, add_tables, added_migrations, migrate
from .sqlite import SqliteStore
from .types import Store

logger = logging.getLogger(__name__)

# In a folder of its own, because the home is watched and every commit would wake the watcher.
DATABASE_FILE = "data/state.db"
MIGRATION_WAIT_S = 3600
"""Indexing a large database takes far longer than a write would wait for a lock."""
QUIET_WAIT_S = 2
_RETRY_S = 0.1


async def open_store(home: Path, url: str | None = None) -> Store:
    """Open and migrate the PostgreSQL database at `url`, or else the home's SQLite file."""
    store = await _postgres(url) if url else _sqlite(home)
    try:
        await _migrate_in_turn(store)
        await store.start()
    except BaseException:
        await store.close()
        raise
    return store


async def copy_to_postgres(home: Path, url: str, progress: Callable[[int, int], None]) -> dict[str, int]:
    """Copy the home's SQLite database into an empty one, verify it, and return each table's row count.

    All of it arrives or none. `progress` is told, from another thread, the steps done and their total.
    """
    if not (home / DATABASE_FILE).exists():
        raise NotFound(f"There is no database at {home / DATABASE_FILE}.")
    target = await open_store(home, url)
    from .postgres.transfer import transfer

    abandoned = threading.Event()

    def step(done: int, total: int) -> None:
        if abandoned.is_set():
            raise Unavailable("The copy was interrupted.")
        progress(done, total)

    async with AsyncExitStack() as stack:
        stack.push_async_callback(target.close)
        source = await open_store(home)
        stack.push_async_callback(source.close)
        stack.callback(abandoned.set)  # Or Ctrl-C would wait for the whole copy, which would then commit.
        added = await source.read(added_migrations)
        await target.write(lambda tx: add_tables(tx, added))
        await target.close()
        return await source.read(lambda tx: transfer(tx, url, step))


async def _migrate_in_turn(store: Store) -> None:
    """Wait here and not in the database, so that Ctrl-C ends the wait."""
    began_s, told = time.monotonic(), False
    while (waited_s := time.monotonic() - began_s) < MIGRATION_WAIT_S:
        with suppress(BeingMigrated):
            return await store.write(migrate)
        if waited_s >= QUIET_WAIT_S and not told:
            logger.warning("Another node is upgrading the database, so this one waits.")
            told = True
        await asyncio.sleep(_RETRY_S)
    raise Unavailable("Another node is still upgrading the database. Start this one when it has finished.")


def _sqlite(home: Path) -> Store:
    path = home / DATABASE_FILE
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return SqliteStore(path)


async def _postgres(url: str) -> Store:
    with needing_extra("cluster", "PostgreSQL"):
        from .postgres.store import PostgresStore

    return await PostgresStore.open(url)
