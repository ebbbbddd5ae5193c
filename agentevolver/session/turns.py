"""Which session's task runs next, when more wait than `tasks.max_running` allows."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from agentevolver.capability import Slots, working_for
from agentevolver.config import Config
from agentevolver.store import Store

from .types import TaskSettings

RESERVED_PART = 16
"""One slot in so many is kept for users who have no task running."""


class TaskTurns:
    def __init__(self, store: Store, config: Config) -> None:
        size = config.section(TaskSettings).max_running
        self._store = store
        self._slots = Slots(size, reserved=size // RESERVED_PART)

    @asynccontextmanager
    async def take(self, session_id: str) -> AsyncIterator[None]:
        """Wait for the turn of the session's owner, whose share of every pool the block then uses."""
        session = await self._store.lookup("SELECT owner FROM sessions WHERE id = ?", (session_id,))
        with working_for(session["owner"] if session else ""):
            async with self._slots.take_for_task():
                yield
