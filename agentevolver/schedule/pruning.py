"""Removing old runs and deleted schedules, in steps that can each be taken again after a crash."""

import asyncio
from contextlib import suppress
from typing import NoReturn

from agentevolver.capability import NotFound, User
from agentevolver.config import Config
from agentevolver.event import stream_exists
from agentevolver.sandbox import Sandbox, remove
from agentevolver.session import WORKSPACES, Deletions, Sessions
from agentevolver.store import Row, Store, Transaction

from . import tables
from .types import ScheduleSettings
from .waking import back_off

_OLD_RUNS = (
    "SELECT id, session_id FROM schedule_runs WHERE schedule_id = ? AND status != 'running' "
    "AND number <= (SELECT last_number FROM schedules WHERE id = ?) - ? AND NOT EXISTS "
    "(SELECT 1 FROM schedule_outbox WHERE run_id = schedule_runs.id AND next_ms IS NOT NULL)"
)


class Pruning:
    def __init__(
        self, store: Store, config: Config, sessions: Sessions, deletions: Deletions, sandbox: Sandbox
    ) -> None:
        self._store = store
        self._config = config
        self._sessions = sessions
        self._deletions = deletions
        self._sandbox = sandbox
        self._grown: set[str] = set()
        self._has_grown = asyncio.Event()

    def soon(self, schedule_id: str) -> None:
        self._grown.add(schedule_id)
        self._has_grown.set()

    async def keep_pruning(self) -> NoReturn:
        left_over = True
        while True:
            try:
                if left_over:
                    for row in await self._store.all("SELECT id, folder FROM schedules WHERE deleting = 1"):
                        await self._erase(row["id"], row["folder"])
                    left_over = False
                await self._has_grown.wait()
                self._has_grown.clear()
                while self._grown:
                    schedule_id, keep = self._grown.pop(), self._config.section(ScheduleSettings).keep_runs
                    await self._remove(await self._store.all(_OLD_RUNS, (schedule_id, schedule_id, keep)))
            except Exception as error:
                await back_off(error)

    async def delete(self, user: User, schedule_id: str) -> None:
        """Stop a schedule's run, and remove it with its history and its own folder."""

        def mark(tx: Transaction) -> str:
            folder = tables.locked(tx, schedule_id, user).folder
            tables.change(tx, schedule_id, deleting=1, next_ms=None)
            for run in tables.open_runs(tx, schedule_id):
                tables.close_run(tx, run.id, "skipped", "The schedule was deleted.")
            tx.execute("DELETE FROM schedule_outbox WHERE schedule_id = ?", (schedule_id,))
            return folder

        await self._erase(schedule_id, await self._store.write(mark))

    async def _erase(self, schedule_id: str, folder: str) -> None:
        def is_used(tx: Transaction, name: str) -> bool:
            by_another = tx.one("SELECT 1 FROM schedules WHERE folder = ? AND deleting = 0", (name,))
            return by_another is not None or stream_exists(tx, name)

        sql = "SELECT id, session_id FROM schedule_runs WHERE schedule_id = ? ORDER BY number DESC"
        await self._remove(await self._store.all(sql, (schedule_id,)))
        for name in await self._store.read(
            lambda tx: [each for each in {schedule_id, folder} if not is_used(tx, each)]
        ):
            await self._sandbox.forget(self._config.home / WORKSPACES / name)
            await asyncio.to_thread(remove, self._config.home / WORKSPACES / name)
        await self._store.execute("DELETE FROM schedules WHERE id = ?", (schedule_id,))
        await self._store.scrub()

    async def _remove(self, runs: list[Row]) -> None:
        for run in runs:
            if run["session_id"]:
                with suppress(NotFound):
                    await self._deletions.delete(await self._sessions.get(run["session_id"]), scrub=False)
            await self._store.execute("DELETE FROM schedule_runs WHERE id = ?", (run["id"],))
