"""Sharing a process between users: slots and threads that they take in turns, and that none can fill."""

import asyncio
import threading
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, ParamSpec, TypeVar

from .accounts import paced_in_thread

P = ParamSpec("P")
T = TypeVar("T")

_user: ContextVar[str] = ContextVar("user", default="")
"""Whose share the running code uses. The server's own work has the empty name."""
_task_slot: ContextVar["_TaskSlot | None"] = ContextVar("task_slot", default=None)


@contextmanager
def working_for(user: str) -> Iterator[None]:
    """Count a block, and the asyncio tasks that it starts, against this user's share of every pool."""
    before = _user.set(user)
    try:
        yield
    finally:
        _user.reset(before)


def current_user() -> str:
    return _user.get()


class Slots:
    """A semaphore whose next slot goes to the waiting user who holds the fewest.

    The last `reserved` slots go only to users who hold none.
    """

    def __init__(self, size: int, *, reserved: int = 0) -> None:
        self._free = size
        self._reserved = reserved
        self._held: Counter[str] = Counter()
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}
        """The user who was served most recently comes last."""

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        user = await self.acquire()
        try:
            yield
        finally:
            self.release(user)

    @asynccontextmanager
    async def take_for_task(self) -> AsyncIterator[None]:
        """As `take`, but the slot is given up while the block is `waiting_for_a_person`."""
        slot = _TaskSlot(self, await self.acquire())
        before = _task_slot.set(slot)
        try:
            yield
        finally:
            _task_slot.reset(before)
            slot.ended = True
            slot.give_up()

    async def acquire(self, user: str | None = None) -> str:
        """Wait for a slot, and return the name to `release` it under."""
        user = _user.get() if user is None else user
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(user, deque()).append(granted)
        self._grant()
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.release(user)
            raise
        return user

    def release(self, user: str) -> None:
        self._free += 1
        self._held -= Counter([user])
        self._grant()

    def _grant(self) -> None:
        while self._waiting:
            user = min(self._waiting, key=self._held.__getitem__)
            if self._free <= (self._reserved if self._held[user] else 0):
                return
            queue = self._waiting.pop(user)
            if not (granted := queue.popleft()).cancelled():
                granted.set_result(None)
                self._free -= 1
                self._held[user] += 1
            if queue:
                self._waiting[user] = queue


class _TaskSlot:
    def __init__(self, slots: Slots, user: str) -> None:
        self.ended = False
        self._slots = slots
        self._user = user
        self._held = True

    def give_up(self) -> None:
        if self._held:
            self._held = False
            self._slots.release(self._user)

    async def take_back(self) -> None:
        if self._held or self.ended:
            return
        await self._slots.acquire(self._user)
        if self._held or self.ended:  # Calls of one task run side by side.
            self._slots.release(self._user)
        else:
            self._held = True


@asynccontextmanager
async def waiting_for_a_person() -> AsyncIterator[None]:
    """Let another task have this one's slot during the block. Afterwards it waits its turn for one."""
    if slot := _task_slot.get():
        slot.give_up()
    yield
    if slot:
        await slot.take_back()


class SharedThreads(ThreadPoolExecutor):
    """A pool of which one user has at most `each` threads. That user's other jobs wait, and hold none."""

    def __init__(self, size: int, name: str, *, each: int) -> None:
        super().__init__(size, name)
        self._each = each
        self._guard = threading.Lock()
        self._running: Counter[str] = Counter()
        self._jobs: dict[str, deque[Callable[[], None]]] = {}

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        user, future = _user.get(), Future[T]()
        job = partial(_settle, future, partial(paced_in_thread, user, partial(function, *args, **kwargs)))
        with self._guard:
            if self._running[user] < self._each:
                super().submit(self._run, user, job)
                self._running[user] += 1
            else:
                self._jobs.setdefault(user, deque()).append(job)
        return future

    def _run(self, user: str, job: Callable[[], None]) -> None:
        while True:
            job()
            with self._guard:
                if not self._jobs.get(user):
                    self._jobs.pop(user, None)
                    self._running -= Counter([user])
                    return
                job = self._jobs[user].popleft()
                # It goes behind other users' jobs. A pool that is closing takes none, so then it runs here.
                with suppress(RuntimeError):
                    super().submit(self._run, user, job)
                    return


def _settle(future: Future[Any], work: Callable[[], object]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)
