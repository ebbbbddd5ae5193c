"""Warm workers, kept for the session that used them."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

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
        self._busy: list[str] = []
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def lend(self, key: WorkerKey, *, nested: bool = False) -> AsyncIterator[Worker]:
        if not nested:
            await self._wait_for_room(key.session_id)
        self._busy.append(key.session_id)
        worker = None
        try:
            worker = await self._obtain(key)
            yield worker
        finally:
            self._busy.remove(key.session_id)
            self._freed.set()
            if worker and worker.alive:
                self._idle.append(_Idle(key, worker, time.monotonic()))
            elif worker:
                await worker.close()

    async def reap(self) -> None:
        """Close the workers that have been idle too long."""
        while self._idle and (time.monotonic() - self._idle[0].since >= self._idle_s):
            await self._idle.pop(0).worker.close()

    async def _wait_for_room(self, session_id: str) -> None:
        deadline = asyncio.get_running_loop().time() + WAIT_S
        while len(self._busy) >= self._max_workers or self._busy.count(session_id) >= MAX_BUSY_PER_SESSION:
            self._freed.clear()
            try:
                async with asyncio.timeout_at(deadline):
                    await self._freed.wait()
            except TimeoutError:
                raise SandboxError(f"Every sandbox worker stayed busy for {WAIT_S:g} s.") from None

    async def _obtain(self, key: WorkerKey) -> Worker:
        while found := next((idle for idle in reversed(self._idle) if idle.key == key), None):
            self._idle.remove(found)
            if await found.worker.ready():
                return found.worker
            await found.worker.close()
        while self._idle and len(self._idle) + len(self._busy) > self._max_workers:
            await self._idle.pop(0).worker.close()
        return await self._start(key)


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
