"""Turning due times into runs. One transaction records a time and moves past it, so each is taken once."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import NoReturn

from agentevolver.capability import InvalidRequest, NotFound
from agentevolver.store import Store, Transaction, now_ms

from . import tables
from .server import STILL_GOING, is_going
from .times import Overdue, overdue
from .types import Schedule
from .waking import Wakeups

AT_ONCE = 100
MISSED = "No gateway was there to start it in time."


class Clock:
    def __init__(self, store: Store, wakeups: Wakeups) -> None:
        self._store = store
        self._wakeups = wakeups
        self._started_ms = now_ms()

    async def keep_time(self) -> NoReturn:
        await self._wakeups.repeat("schedule.times", self._take_due_times)

    async def _take_due_times(self) -> int | None:
        """Return when the next is due. With none due it reads one entry of an index, however many wait."""
        first = await self._store.one(
            "SELECT MIN(next_ms) AS next_ms FROM schedules WHERE next_ms IS NOT NULL"
        )
        next_ms: int | None = first["next_ms"] if first else None
        if next_ms is not None and next_ms <= (time_ms := now_ms()):
            sql = "SELECT * FROM schedules WHERE next_ms <= ? ORDER BY next_ms LIMIT ?"
            due = [Schedule.from_row(row) for row in await self._store.all(sql, (time_ms, AT_ONCE))]
            times = await asyncio.to_thread(lambda: [_overdue(each, time_ms) for each in due])
            writes = (partial(self._take, seen=each, times=its) for each, its in zip(due, times, strict=True))
            await asyncio.gather(*map(self._store.write, writes))
        return next_ms

    def _take(self, tx: Transaction, seen: Schedule, times: Overdue | InvalidRequest) -> None:
        with suppress(NotFound):
            now = tables.locked(tx, seen.id)
            if now.next_ms is None or (now.next_ms, now.definition) != (seen.next_ms, seen.definition):
                return  # Another gateway came first, or it was changed meanwhile.
            if isinstance(times, InvalidRequest):
                tables.pause(tx, seen.id, times.message)
                return
            add = partial(tables.add_run, tx, seen.id, "time")
            *missed, due_ms = times.latest
            if times.earlier:
                add(now.next_ms, "missed", MISSED, due_count=times.earlier)
            for missed_ms in missed:
                add(missed_ms, "missed", MISSED)
            # A run that the downtime interrupted must not cost the catching up, which waits for it.
            may_wait = due_ms < self._started_ms and all(run.task_id for run in tables.open_runs(tx, seen.id))
            if may_wait or not is_going(tx, seen.id):
                add(due_ms)
            else:
                add(due_ms, "skipped", STILL_GOING)
            tables.change(tx, seen.id, next_ms=times.next_ms)
            self._wakeups.announce(tx, "schedule.runs")


def _overdue(schedule: Schedule, time_ms: int) -> Overdue | InvalidRequest:
    """A home may have moved to a machine that lacks a time zone, which must not stop the other schedules."""
    try:
        return overdue(schedule.definition, schedule.anchor_ms, schedule.next_ms or time_ms, time_ms)
    except InvalidRequest as error:
        return error
