"""Sharing the event loop: a user whose many short steps keep it busy pauses between them."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Generator
from types import coroutine
from typing import Any, TypeVar

from .accounts import Account, account_of

T = TypeVar("T")

SHORT_PAUSE_S = 0.002
"""Long enough to notice that someone else has come."""


async def paced(user: str, work: Callable[..., Coroutine[Any, Any, T]], *arguments: object) -> T:
    """Run `work`, and hold its next step back while the user pauses. Tasks that it starts are not held."""
    return await _steps(account_of(user), work(*arguments))


@coroutine
def _steps(account: Account, work: Coroutine[Any, Any, T]) -> Generator[Any, None, T]:
    awaited: list[object] = []
    while True:
        error = None
        try:
            if awaited:
                yield awaited.pop()
            while (pause_s := account.pause_left_s()) > 0:
                yield from asyncio.sleep(pause_s).__await__()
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
