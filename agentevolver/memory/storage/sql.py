"""Pages in the runtime's own database, a row for each revision."""

from dataclasses import astuple
from datetime import datetime

from agentevolver.store import Store, Transaction

from ..types import MemoryFilter, MemoryScope
from .base import MAX_REVISIONS, Revision, Storage

_COLUMNS = ("tenant", "owner", "agent", "source", "project")
_FIELDS = ("revision", "content", "action", "author", "undo_to", "time_ms")
_IN_SCOPE = " AND ".join(f"{column} = ?" for column in _COLUMNS)
_NEWEST = (
    f"SELECT {', '.join(_FIELDS)} FROM memory_revisions WHERE {_IN_SCOPE} ORDER BY revision DESC LIMIT ?"
)


class SqlStorage(Storage):
    def __init__(self, store: Store) -> None:
        self._store = store

    async def read(self, scope: MemoryScope, count: int) -> list[Revision]:
        rows = await self._store.all(_NEWEST, (*astuple(scope), count))
        return [Revision(*(row[field] for field in _FIELDS)) for row in rows]

    async def append(self, scope: MemoryScope, revision: Revision, expires: datetime | None) -> bool:
        def write(tx: Transaction) -> bool:
            tx.lock(f"memory:{astuple(scope)!a}")
            latest = tx.one(_NEWEST, (*astuple(scope), 1))
            if (latest["revision"] if latest else 0) != revision.number - 1:
                return False
            tx.execute(
                f"INSERT INTO memory_revisions ({', '.join(_COLUMNS + _FIELDS)}) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*astuple(scope), *astuple(revision)),
            )
            # Only the oldest, since two pages that an upgrade has joined have both their histories.
            tx.execute(
                f"DELETE FROM memory_revisions WHERE {_IN_SCOPE} AND revision <= ? "
                f"AND revision = (SELECT MIN(revision) FROM memory_revisions WHERE {_IN_SCOPE})",
                (*astuple(scope), revision.number - MAX_REVISIONS, *astuple(scope)),
            )
            return True

        return await self._store.write(write)

    async def scopes(self, among: MemoryFilter) -> list[MemoryScope]:
        where, values = _matching(among)
        rows = await self._store.all(
            f"SELECT DISTINCT {', '.join(_COLUMNS)} FROM memory_revisions{where}", values
        )
        return [MemoryScope(*(row[column] for column in _COLUMNS)) for row in rows]

    async def clear(self, among: MemoryFilter) -> None:
        where, values = _matching(among)
        await self._store.execute(f"DELETE FROM memory_revisions{where}", values)

    async def close(self) -> None:
        """The runtime closes its own database."""


def _matching(among: MemoryFilter) -> tuple[str, list[str]]:
    given = {
        column: value for column, value in zip(_COLUMNS, astuple(among), strict=True) if value is not None
    }
    where = " AND ".join(f"{column} = ?" for column in given)
    return f" WHERE {where}" if where else "", list(given.values())
