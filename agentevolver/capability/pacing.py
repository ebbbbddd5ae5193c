"""Sharing the event loop: a user whose many short steps keep it busy pauses between them."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from types import coroutine
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from .accounts import Account, account_of

T = TypeVar("T")

SHORT_PAUSE_S = 0.002
"""Long enough to notice that someone else has come."""


class _HeldSteps:
    """One user's steps that wait for a pause to end.

    They keep their order, but kinds of work take turns, so that a command does not wait behind every task.
    """

    def __init__(self, account: Account) -> None:
        self.account = account
        self.by_kind: dict[str, deque[asyncio.Future[None]]] = {}
        self._loop = asyncio.get_running_loop()

    def hold(self, kind: str) -> asyncio.Future[None]:
        if not self.by_kind:
            self._loop.call_soon(self._release_one)
        self.by_kind.setdefault(kind, deque()).append(turn := self._loop.create_future())
        return turn

    def _release_one(self) -> None:
        """That step runs before this is called again, so the next one sees any pause that it has earned."""
        if (pause_s := self.account.pause_left_s()) > 0:
            self._loop.call_later(pause_s, self._release_one)
            return
        kind = next(iter(self.by_kind))
        steps = self.by_kind.pop(kind)
        if not (turn := steps.popleft()).cancelled():
            turn.set_result(None)
        if steps:
            self.by_kind[kind] = steps
        if self.by_kind:
            self._loop.call_soon(self._release_one)


_held: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], _HeldSteps] = WeakValueDictionary()


async def paced(user: str, work: Callable[..., Coroutine[Any, Any, T]], *arguments: object) -> T:
    """Run `work`, and hold its next step back while the user pauses. Tasks that it starts are not held."""
    key = (asyncio.get_running_loop(), user)
    held = _held.get(key) or _held.setdefault(key, _HeldSteps(account_of(user)))
    return await _steps(held, work.__qualname__, work(*arguments))


@coroutine
def _steps(held: _HeldSteps, kind: str, work: Coroutine[Any, Any, T]) -> Generator[Any, None, T]:
    account = held.account
    awaited: list[object] = []
    while True:
        error = None
        try:
            if awaited:
                yield awaited.pop()
            if held.by_kind or account.pause_left_s() > 0:
                yield from held.hold(kind)
        except GeneratorExit:
            work.close()
            raise
        except BaseException as thrown:
            error = thrown
        began = time.perf_counter()
        try:
            awaited.append(work.send(None) if error is None else work.throw(error))
        except StopIteration as end:
            result: T = end.value
            return result
        finally:
            error = None  # Its traceback holds this frame.
            account.charge(began, time.perf_counter() - began, SHORT_PAUSE_S)
