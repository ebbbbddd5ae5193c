"""Sharing the event loop: a user whose many short steps keep it busy pauses between them."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Generator
from dataclasses import dataclass
from types import coroutine
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

BURST_S = 0.02
"""How long one user may keep the loop busy before a pause."""
SHORT_PAUSE_S = 0.002
"""Long enough to notice that someone else has come."""
MAX_PAUSE_S = 0.1
PRESENT_S = 2.0
"""How long a user counts as present after their last step."""


@dataclass(slots=True, weakref_slot=True)
class _Account:
    busy_s: float = 0
    idle_since: float = 0
    paused_until: float = 0


_accounts: WeakValueDictionary[str, _Account] = WeakValueDictionary()
_last_two = [_Account(), _Account()]
"""The two users who took a step most recently, the latest first."""


async def paced(user: str, work: Callable[..., Coroutine[Any, Any, T]], *arguments: object) -> T:
    """Run `work`, and hold its next step back while the user pauses. Tasks that it starts are not held."""
    return await _steps(_accounts.get(user) or _accounts.setdefault(user, _Account()), work(*arguments))


@coroutine
def _steps(account: _Account, work: Coroutine[Any, Any, T]) -> Generator[Any, None, T]:
    awaited: list[object] = []
    while True:
        error = None
        try:
            if awaited:
                yield awaited.pop()
            while (pause_s := account.paused_until - time.perf_counter()) > 0:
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
            _charge(account, began, time.perf_counter())


def _charge(account: _Account, began: float, now: float) -> None:
    if _last_two[0] is not account:
        _last_two[:] = account, _last_two[0]
    account.busy_s = max(0, account.busy_s - (began - account.idle_since)) + now - began
    account.idle_since = now
    if account.busy_s > BURST_S:
        alone = now - _last_two[1].idle_since > PRESENT_S
        account.paused_until = now + (SHORT_PAUSE_S if alone else min(account.busy_s, MAX_PAUSE_S))
        account.busy_s = 0
