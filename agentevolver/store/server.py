"""Opening the database that the settings name."""

import threading
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from agentevolver.capability import NotFound, Unavailable, needing_extra

from .schema import add_tables, added_migrations, migrate
from .sqlite import SqliteStore
from .types import Store

# In a folder of its own, because the home is watched and every commit would wake the watcher.
DATABASE_FILE = "data/state.db"


async def open_store(home: Path, url: str | None = None) -> Store:
    """Open and migrate the PostgreSQL database at `url`, or else the home's SQLite file."""
    store = await _postgres(url) if url else _sqlite(home)
    try:
        await store.write(migrate)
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


def _sqlite(home: Path) -> Store:
    path = home / DATABASE_FILE
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return SqliteStore(path)


async def _postgres(url: str) -> Store:
    with needing_extra("cluster", "PostgreSQL"):
        from .postgres.store import PostgresStore

    return await PostgresStore.open(url)
