"""Opening the database that the settings name."""

from pathlib import Path

from .schema import migrate
from .sqlite import SqliteStore
from .types import Store

# In a folder of its own, because the home is watched and every commit would wake the watcher.
DATABASE_FILE = "data/state.db"


async def open_store(home: Path, url: str | None = None) -> Store:
    """Open the home's SQLite file and migrate it."""
    path = home / DATABASE_FILE
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    store = SqliteStore(path)
    try:
        await store.write(migrate)
    except BaseException:
        await store.close()
        raise
    return store
