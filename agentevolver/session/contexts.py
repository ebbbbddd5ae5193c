"""The contexts of work that a person asks for directly, outside any task."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractContextManager, asynccontextmanager, suppress

from agentevolver.capability import Context, Contexts, User
from agentevolver.event import RUNTIME_STREAM, Journal, Log
from agentevolver.sandbox import Sandbox, remove
from agentevolver.store import new_id
from agentevolver.workspace import Unfinished

from .server import Sessions
from .types import SCRATCH, WORKSPACES


class SessionContexts(Contexts):
    def __init__(
        self, sessions: Sessions, log: Log, sandbox: Sandbox, services: Mapping[type, object]
    ) -> None:
        self._sessions = sessions
        self._log = log
        self._sandbox = sandbox
        self._services = services
        self._workspaces = sandbox.home / WORKSPACES

    async def check_access(self, user: User, session_id: str) -> None:
        await self._sessions.get(session_id, user)

    async def for_reading(self, user: User, session_id: str | None = None) -> Context:
        if session_id is None:
            return Context(self._workspaces / "none", user=user, services=self._services)
        return await self._sessions.context(session_id, user)

    @asynccontextmanager
    async def for_work(self, user: User, session_id: str | None = None) -> AsyncIterator[Context]:
        if session_id is not None:
            ctx = await self._sessions.context(session_id, user)
            with await self._noted(session_id):
                yield ctx.providing(Journal(self._log, session_id))
            return
        scratch = self._workspaces / new_id(SCRATCH)
        scratch.mkdir(parents=True)
        try:
            # Nobody follows a call that has no session, so it must not wait for an approval.
            ctx = Context(scratch, user=user, attended=False, services=self._services)
            with await self._noted(RUNTIME_STREAM):
                yield ctx.providing(Journal(self._log, RUNTIME_STREAM))
        finally:
            await self._sandbox.forget(scratch)
            with suppress(OSError):  # The next start tries again.
                await asyncio.to_thread(remove, scratch)

    async def _noted(self, stream: str) -> AbstractContextManager[None]:
        """No task resumes this work, so say where in the log a crash would leave its calls open."""
        return Unfinished(self._sandbox.home).during("calls", f"{stream} {await self._log.head(stream)}")
