"""Warm workers, kept for the session that used them."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from weakref import WeakValueDictionary

from agentevolver.capability import Slots
from agentevolver.workspace import holds_user_home, user_home

from .types import Policy, SandboxError
from .worker import Worker

MAX_WORKERS = 32
MAX_BUSY_PER_SESSION = 4
IDLE_S = 300.0
WAIT_S = 300.0


@dataclass(frozen=True, slots=True)
class WorkerKey:
    """A worker is used again only for exactly this."""

    session_id: str
    handler: str
    policy: Policy
    layout: tuple[int | None, ...]

    @classmethod
    def of(cls, session_id: str, handler: str, policy: Policy) -> "WorkerKey":
        # A worker's mounts are fixed: it would go on seeing a replaced workspace, or not guard a new `.git`.
        mounted = (str(policy.workspace), f"{policy.workspace}/.git") if policy.workspace else ()
        layout = tuple(map(_inode, mounted))
        if policy.workspace and holds_user_home(policy.workspace):
            layout += (os.stat(user_home()).st_mtime_ns,)  # Its entries are mounted one by one.
        return cls(session_id, handler, policy, layout)


@dataclass(frozen=True, slots=True)
class _Idle:
    key: WorkerKey
    worker: Worker
    since: float


class Pool:
    """Starts nothing until it is called, and when full makes room by closing the longest idle."""

    def __init__(
        self, start: Callable[[WorkerKey], Awaitable[Worker]], max_workers: int, idle_s: float
    ) -> None:
        self._start = start
        self._max_workers = max_workers
        self._idle_s = idle_s
        self._idle: list[_Idle] = []
        self._busy = 0
        self._slots = Slots(max_workers, reserved=max_workers // 8)
        self._sessions: WeakValueDictionary[str, Slots] = WeakValueDictionary()

    @asynccontextmanager
    async def lend(self, key: WorkerKey, *, nested: bool = False) -> AsyncIterator[Worker]:
        async with AsyncExitStack() as room:
            if not nested:
                await self._wait_for_room(key.session_id, room)
            self._busy += 1
            worker = None
            try:
                worker = await self._obtain(key)
                yield worker
            finally:
                self._busy -= 1
                if worker and worker.alive:
                    self._idle.append(_Idle(key, worker, time.monotonic()))
                elif worker:
                    await worker.close()

    async def reap(self) -> None:
        """Close the workers that have been idle too long."""
        while self._idle and (time.monotonic() - self._idle[0].since >= self._idle_s):
            await self._idle.pop(0).worker.close()

    async def _wait_for_room(self, session_id: str, room: AsyncExitStack) -> None:
        # Calls without a session share the empty id, whoever makes them, so one more is kept for a newcomer.
        of_session = self._sessions.setdefault(session_id, Slots(MAX_BUSY_PER_SESSION + 1, reserved=1))
        try:
            async with asyncio.timeout(WAIT_S):
                await room.enter_async_context(of_session.take())
                await room.enter_async_context(self._slots.take())
        except TimeoutError:
            raise SandboxError(f"Every sandbox worker stayed busy for {WAIT_S:g} s.") from None

    async def _obtain(self, key: WorkerKey) -> Worker:
        while found := next((idle for idle in reversed(self._idle) if idle.key == key), None):
            self._idle.remove(found)
            if await found.worker.ready():
                return found.worker
            await found.worker.close()
        while self._idle and len(self._idle) + self._busy > self._max_workers:
            await self._idle.pop(0).worker.close()
        return await self._start(key)


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
