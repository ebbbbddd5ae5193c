"""Deleting a session for real, in steps that can each be taken again after a crash."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from agentevolver.capability import NotFound, Unavailable
from agentevolver.event import Log
from agentevolver.sandbox import Sandbox, remove
from agentevolver.store import Transaction

from .server import Sessions
from .tasks import Tasks
from .types import Session

logger = logging.getLogger(__name__)

# Taking a passage out of the index costs as much as putting it in, so other writes get in between.
_DELETE_SOME_PASSAGES = (
    "DELETE FROM passages WHERE session_id = ? AND seq_no IN "
    "(SELECT seq_no FROM passages WHERE session_id = ? LIMIT 8)"
)


class Deletions:
    def __init__(self, log: Log, sessions: Sessions, tasks: Tasks, sandbox: Sandbox) -> None:
        self.erasers: list[Callable[[Session], Awaitable[object]]] = []
        """Each removes what a module keeps of a session outside the database. It may be called twice."""
        self._log = log
        self._store = log.store
        self._sessions = sessions
        self._tasks = tasks
        self._sandbox = sandbox
        self._leftovers: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Finish, in the background, the deletions that the last run began."""
        if rows := await self._store.all("SELECT * FROM sessions WHERE deleting = 1"):
            begun = [Session.from_row(row, self._sandbox.home) for row in rows]
            self._leftovers = asyncio.create_task(self._finish_all(begun))

    async def close(self) -> None:
        if self._leftovers is not None:
            self._leftovers.cancel()
            await asyncio.wait([self._leftovers])

    async def delete(self, session: Session, *, scrub: bool = True) -> None:
        """Stop a session's work, and remove its events and rows, and its folder if that was made for it.

        Without `scrub`, the database's files may hold its text until their space is used again.
        """

        def mark(tx: Transaction) -> None:
            self._log.hold(tx, session.id)
            tx.execute("UPDATE sessions SET deleting = 1 WHERE id = ?", (session.id,))

        await self._store.write(mark)
        await self._finish(session, scrub)

    async def _finish_all(self, sessions: list[Session]) -> None:
        for session in sessions:
            try:
                await self._finish(session, indexed=True)  # Its passages may have gone already.
            except Exception:
                logger.exception("Session %s could not be deleted", session.id)

    async def _finish(self, session: Session, scrub: bool = True, *, indexed: bool = False) -> None:
        # A task that will not stop is fenced off when its stream goes, and must not keep the data alive.
        with suppress(Unavailable, NotFound):
            await self._tasks.stop_all(session.id)
        await self._sessions.release(session.id)
        for erase in self.erasers:
            await erase(session)
        if not (session.borrowed or await self._is_shared(session)):
            await self._sandbox.forget(session.workspace)
            if session.owns_workspace:
                await _remove(session.workspace)
        while await self._store.execute(_DELETE_SOME_PASSAGES, (session.id, session.id)):
            indexed = True
        while await self._store.write(lambda tx: self._log.delete_some(tx, session.id)):
            pass
        await self._store.write(lambda tx: self._log.delete(tx, session.id))
        if scrub:
            await self._store.scrub(indexed=indexed)

    async def _is_shared(self, session: Session) -> bool:
        """Whether another session works in this one's folder, or in a part of it."""
        inside = f"{session.workspace}{os.sep}"
        other = await self._store.one(
            "SELECT 1 FROM sessions WHERE deleting = 0 AND (workspace = ? OR "
            "SUBSTR(workspace, 1, LENGTH(?)) = ? OR (workspace IS NULL AND id = ?)) LIMIT 1",
            (str(session.workspace), inside, inside, session.workspace.name),
        )
        return other is not None


async def _remove(folder: Path) -> None:
    try:
        await asyncio.to_thread(remove, folder)
    except OSError as error:
        raise Unavailable(
            f"{folder} could not be removed: {error.strerror}. The next start will try again."
        ) from None
