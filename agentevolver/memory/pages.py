"""Pages with their history, in whichever database holds them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from weakref import WeakValueDictionary

from agentevolver.capability import Conflict, NotFound, TooLarge
from agentevolver.store import now_ms

from .page import end_of, today, with_facts
from .storage import MAX_REVISIONS, Revision, Storage
from .types import MAX_PAGE_CHARS, Action, Fact, MemoryFilter, MemoryScope

MAX_TRIES = 100
"""How often a change may find that another process has written first."""
MAX_JOINED_REVISIONS = 2 * MAX_REVISIONS + 1
"""Two pages that an upgrade has joined have both their histories, and the revision that joined them."""


class Pages:
    """Every change appends a revision, an undo included, and the latest hundred are kept."""

    def __init__(self, home: Storage, elsewhere: Storage | None = None) -> None:
        self._home = home
        self._storage = elsewhere or home
        self._writing: WeakValueDictionary[MemoryScope, asyncio.Lock] = WeakValueDictionary()

    async def get(self, scope: MemoryScope, number: int | None = None) -> Revision:
        if number is None:
            return next(iter(await self._storage.read(scope, 1)), Revision())
        for revision in (*await self.history(scope), Revision()):
            if revision.number == number:
                return revision
        raise NotFound(f"There is no revision {number}. The latest {MAX_REVISIONS} are kept.")

    async def history(self, scope: MemoryScope) -> list[Revision]:
        """Return the kept revisions, newest first."""
        return await self._storage.read(scope, MAX_JOINED_REVISIONS)

    async def add(self, scope: MemoryScope, facts: Sequence[Fact]) -> None:
        if facts:
            await self._change(
                scope, lambda page: with_facts(page, facts, today()), facts[0].origin, scope.agent, None
            )

    async def edit(self, scope: MemoryScope, content: str, author: str, expected: int | None) -> Revision:
        return await self._change(scope, lambda _: content, "edited", author, expected)

    async def undo(self, scope: MemoryScope, author: str, expected: int | None) -> Revision:
        """Take back the latest change that has not been taken back yet."""

        async def undone(latest: Revision) -> Revision:
            if latest.undo_to is None:
                raise Conflict("There is nothing to undo.")
            earlier = await self.get(scope, latest.undo_to)
            return Revision(latest.number + 1, earlier.content, "undone", author, earlier.undo_to, now_ms())

        return await self._write(scope, undone, expected)

    async def scopes(self, among: MemoryFilter) -> list[MemoryScope]:
        return await self._storage.scopes(among)

    async def clear(self, among: MemoryFilter) -> None:
        await self._storage.clear(among)
        if self._storage is not self._home:
            await self._home.clear(among)  # It still has the pages from before `memory.url` was set.

    async def _change(
        self,
        scope: MemoryScope,
        change: Callable[[str], str],
        action: Action,
        author: str,
        expected: int | None,
    ) -> Revision:
        async def changed(latest: Revision) -> Revision:
            content = change(latest.content)
            if content == latest.content:
                return latest
            # Two pages that an upgrade has joined may be longer, and can still be corrected.
            if len(content) > max(MAX_PAGE_CHARS, len(latest.content)):
                raise TooLarge(f"A memory holds {MAX_PAGE_CHARS:,} characters. Replace or drop some facts.")
            return Revision(latest.number + 1, content, action, author, latest.number, now_ms())

        return await self._write(scope, changed, expected)

    async def _write(
        self, scope: MemoryScope, after: Callable[[Revision], Awaitable[Revision]], expected: int | None
    ) -> Revision:
        """Append what `after` makes of the latest revision, and begin again if another process was first."""
        async with self._writing.setdefault(scope, asyncio.Lock()):
            for _ in range(MAX_TRIES):
                latest = await self.get(scope)
                if expected not in (None, latest.number):
                    raise Conflict(
                        f"The memory has changed since revision {expected}. Read it again.",
                        revision=latest.number,
                    )
                revision = await after(latest)
                if (
                    revision is latest
                    or await self._storage.append(scope, revision, await self._expiry(scope, revision))
                    # A client that lost the answer sends the write again, and is refused by its own first.
                    or revision in await self.history(scope)
                ):
                    return revision
        raise Conflict("The memory keeps changing. Try again.")

    async def _expiry(self, scope: MemoryScope, revision: Revision) -> datetime | None:
        """The history counts too, so that a lasting fact which was removed can always be brought back."""
        if end_of([revision.content]) is None and revision.content.strip():
            return None
        return end_of(each.content for each in (revision, *await self.history(scope)))
