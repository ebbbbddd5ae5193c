"""How much of the interpreter each user has had, and the pauses that a busy user's threads take.

All threads share one interpreter with the event loop, so work in a thread also slows the other users.
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

BURST_S = 0.02
"""How long one user may keep the interpreter busy before a pause."""
MAX_PAUSE_S = 0.1
PRESENT_S = 2.0
"""How long a user counts as present after their last step."""
MEMORY_S = 1.0
"""After this long, a step counts for about a third of its length."""
CONTENTION = 4
"""A thread that competes for the interpreter hinders the loop for up to so many times its processor time."""


@dataclass(slots=True, weakref_slot=True, eq=False)
class Account:
    busy_s: float = 0
    used_s: float = 0
    idle_since: float = 0
    paused_until: float = 0

    def charge(self, began: float, spent_s: float, least_pause_s: float = 0) -> None:
        """Count a step that has just ended. After a burst, a user who takes more than the others pauses."""
        now = time.perf_counter()
        if self not in _recent:
            _recent.append(self)
        idle_s = max(0, began - self.idle_since)
        self.busy_s = max(0, self.busy_s - idle_s) + spent_s
        self.used_s, self.idle_since = self._used_lately_s(now) + spent_s, now
        if self.busy_s > BURST_S:
            present = [each for each in tuple(_recent) if now - each.idle_since < PRESENT_S]
            others_s = [each._used_lately_s(now) for each in present if each is not self]
            in_the_way = sum(others_s) < self.used_s * len(others_s)
            pause_s = min(self.busy_s, MAX_PAUSE_S) if in_the_way else least_pause_s
            self.busy_s, self.paused_until = 0, max(self.paused_until, now + pause_s)

    def pause_left_s(self) -> float:
        return self.paused_until - time.perf_counter()

    def _used_lately_s(self, now: float) -> float:
        return self.used_s * math.exp((self.idle_since - now) / MEMORY_S)


class _Thread(threading.local):
    """Whose job a thread is running, and up to when that has been charged."""

    account: Account | None = None
    charged_cpu_s = 0.0
    charged_at = 0.0

    def charge(self) -> None:
        if self.account:
            cpu_s, passed_s = time.thread_time() - self.charged_cpu_s, time.perf_counter() - self.charged_at
            self.account.charge(self.charged_at, min(passed_s, CONTENTION * cpu_s))

    def pause(self) -> None:
        if self.account and (pause_s := self.account.pause_left_s()) > 0:
            time.sleep(pause_s)
        self.charged_cpu_s, self.charged_at = time.thread_time(), time.perf_counter()


_accounts: WeakValueDictionary[str, Account] = WeakValueDictionary()
_recent: deque[Account] = deque(maxlen=8)
_thread = _Thread()


def paced_in_thread(user: str, work: Callable[[], T]) -> T:
    """Run a pool's job once the user's pause is over, and charge it. The server's own work never pauses."""
    _thread.account = account_of(user) if user else None
    try:
        _thread.pause()
        return work()
    finally:
        _thread.charge()
        _thread.account = None


def with_pauses(items: Iterable[T]) -> Iterable[T]:
    """Let a long loop in a pool's thread pause between its items. Anywhere else it changes nothing."""
    return _pausing(items) if _thread.account else items


def _pausing(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        if time.perf_counter() - _thread.charged_at > BURST_S / 2:
            _thread.charge()
            _thread.pause()
        yield item


def account_of(user: str) -> Account:
    return _accounts.get(user) or _accounts.setdefault(user, Account())
