"""Pages in the database, with their history."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

from agentevolver.capability import Conflict, NotFound, TooLarge
from agentevolver.store import Row, Store, Transaction, now_ms

from .page import today, with_facts
from .types import MAX_PAGE_CHARS, Action, Fact, MemoryFilter, MemoryScope

MAX_REVISIONS = 100
_COLUMNS = ("tenant", "owner", "agent", "source", "project")
_IN_SCOPE = " AND ".join(f"{column} = ?" for column in _COLUMNS)
_REVISIONS = (
    f"SELECT revision, content, action, author, undo_to, time_ms FROM memory_revisions WHERE {_IN_SCOPE}"
)


@dataclass(frozen=True, slots=True)
class Revision:
    """A page as one change left it. Revision 0 is the empty page that every scope begins with."""

    number: int = 0
    content: str = ""
    action: Action = "edited"
    author: str = ""
    undo_to: int | None = None
    time_ms: int = 0


class Pages:
    """Every change appends a revision, an undo included, and the latest hundred are kept."""

    def __init__(self, store: Store) -> None:
        self._store = store

    async def get(self, scope: MemoryScope, number: int | None = None) -> Revision:
        return await self._store.read(lambda tx: _find(tx, scope, number))

    async def history(self, scope: MemoryScope) -> list[Revision]:
        """Return the kept revisions, newest first."""
        rows = await self._store.all(f"{_REVISIONS} ORDER BY revision DESC", astuple(scope))
        return [_revision(row) for row in rows]

    async def add(self, scope: MemoryScope, facts: Sequence[Fact]) -> None:
        if facts:
            await self._change(
                scope, lambda page: with_facts(page, facts, today()), facts[0].origin, scope.agent, None
            )

    async def edit(self, scope: MemoryScope, content: str, author: str, expected: int | None) -> Revision:
        return await self._change(scope, lambda _: content, "edited", author, expected)

    async def undo(self, scope: MemoryScope, author: str, expected: int | None) -> Revision:
        """Take back the latest change that has not been taken back yet."""

        def write(tx: Transaction) -> Revision:
            latest = _hold(tx, scope, expected)
            if latest.undo_to is None:
                raise Conflict("There is nothing to undo.")
            earlier = _find(tx, scope, latest.undo_to)
            undone = Revision(latest.number + 1, earlier.content, "undone", author, earlier.undo_to, now_ms())
            return _append(tx, scope, undone)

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

    async def _change(
        self,
        scope: MemoryScope,
        change: Callable[[str], str],
        action: Action,
        author: str,
        expected: int | None,
    ) -> Revision:
        def write(tx: Transaction) -> Revision:
            latest = _hold(tx, scope, expected)
            content = change(latest.content)
            if content == latest.content:
                return latest
            # Two pages that an upgrade has joined may be longer, and can still be corrected.
            if len(content) > max(MAX_PAGE_CHARS, len(latest.content)):
                raise TooLarge(f"A memory holds {MAX_PAGE_CHARS:,} characters. Replace or drop some facts.")
            return _append(
                tx, scope, Revision(latest.number + 1, content, action, author, latest.number, now_ms())
            )

        return await self._store.write(write)


def _hold(tx: Transaction, scope: MemoryScope, expected: int | None) -> Revision:
    tx.lock(f"memory:{astuple(scope)!a}")
    latest = _find(tx, scope, None)
    if expected not in (None, latest.number):
        raise Conflict(
            f"The memory has changed since revision {expected}. Read it again.", revision=latest.number
        )
    return latest


def _find(tx: Transaction, scope: MemoryScope, number: int | None) -> Revision:
    if number is None:
        row = tx.one(f"{_REVISIONS} ORDER BY revision DESC LIMIT 1", astuple(scope))
    else:
        row = tx.one(f"{_REVISIONS} AND revision = ?", (*astuple(scope), number))
    if row is None and number:
        raise NotFound(f"There is no revision {number}. The latest {MAX_REVISIONS} are kept.")
    return _revision(row) if row else Revision()


def _append(tx: Transaction, scope: MemoryScope, revision: Revision) -> Revision:
    tx.execute(
        "INSERT INTO memory_revisions (tenant, owner, agent, source, project, revision, content, action, "
        "author, undo_to, time_ms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*astuple(scope), *astuple(revision)),
    )
    tx.execute(
        f"DELETE FROM memory_revisions WHERE {_IN_SCOPE} AND revision <= ?",
        (*astuple(scope), revision.number - MAX_REVISIONS),
    )
    return revision


def _matching(among: MemoryFilter) -> tuple[str, list[str]]:
    given = {
        column: value for column, value in zip(_COLUMNS, astuple(among), strict=True) if value is not None
    }
    where = " AND ".join(f"{column} = ?" for column in given)
    return f" WHERE {where}" if where else "", list(given.values())


def _revision(row: Row) -> Revision:
    return Revision(
        row["revision"], row["content"], row["action"], row["author"], row["undo_to"], row["time_ms"]
    )
