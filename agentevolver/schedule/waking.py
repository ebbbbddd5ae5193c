"""Loops that sleep until their next time, or until a table changes on any node."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from typing import Any, Literal, NoReturn, get_args

from agentevolver.capability import Unavailable
from agentevolver.store import Store, Transaction, now_ms

logger = logging.getLogger(__name__)

Topic = Literal["schedule.times", "schedule.runs", "schedule.outbox"]

MAX_SLEEP_S = 10.0
"""A sleep does not notice that the clock was set, or that the machine was suspended."""
RETRY_S = 2.0


class Wakeups:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._events = {topic: asyncio.Event() for topic in get_args(Topic)}
        store.listen(self.wake)

    def wake(self, topic: str) -> None:
        if event := self._events.get(topic):
            event.set()

    def announce(self, tx: Transaction, topic: Topic) -> None:
        tx.notify(topic)
        tx.after_commit(lambda: self.wake(topic))

    async def repeat(self, topic: Topic, step: Callable[[], Awaitable[int | None]]) -> NoReturn:
        """Take `step` at each change, and at the time that it last returned."""
        changed = self._events[topic]
        while True:
            changed.clear()
            sleep_s = self._store.poll_s or MAX_SLEEP_S
            try:
                if (next_ms := await step()) is not None:
                    sleep_s = min(sleep_s, (next_ms - now_ms() + 1) / 1000)
            except Exception as error:
                await back_off(error)
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(sleep_s):
                    await changed.wait()


class Jobs:
    """At most one background job for each schedule. The end of each wakes the loop that starts them."""

    def __init__(self, wakeups: Wakeups, topic: Topic) -> None:
        self.running: dict[str, asyncio.Task[None]] = {}
        self._wakeups = wakeups
        self._topic = topic

    def start(self, schedule_ids: Iterable[str], job: Callable[[str], Coroutine[Any, Any, None]]) -> None:
        for schedule_id in schedule_ids:
            if schedule_id not in self.running:
                self.running[schedule_id] = asyncio.create_task(self._run(schedule_id, job))

    async def cancel(self) -> None:
        for task in (tasks := [*self.running.values()]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self.running.clear()

    async def _run(self, schedule_id: str, job: Callable[[str], Coroutine[Any, Any, None]]) -> None:
        try:
            await job(schedule_id)
        except Exception as error:
            await back_off(error)
        del self.running[schedule_id]
        self._wakeups.wake(self._topic)


async def back_off(error: Exception) -> None:
    if isinstance(error, Unavailable):
        logger.warning("Scheduled work has to wait. %s", error)
    else:
        logger.error("Scheduled work failed, and will be tried again", exc_info=error)
    await asyncio.sleep(RETRY_S)
