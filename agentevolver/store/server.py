"""Opening the database that the settings name."""

from pathlib import Path

from .schema import migrate
from .sqlite import SqliteStore
from .types import Store

DATABASE_FILE = "state.db"


async def open_store(home: Path, url: str | None = None) -> Store:
    """Open the home's SQLite file and migrate it."""
    store = SqliteStore(home / DATABASE_FILE)
    try:
        await store.write(migrate)
    except BaseException:
        await store.close()
        raise
    return store
