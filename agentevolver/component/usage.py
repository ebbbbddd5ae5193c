"""Counting calls. They are written in batches, so that no call waits for the disk on that account."""

import asyncio
import logging
from typing import Literal

from .server import Components
from .tables.usage import INTERVAL_MS, Use, read_usage, save_uses
from .types import Key
from .views import VersionUsage

logger = logging.getLogger(__name__)


WRITE_DELAY_S = 0.25


class UsageMeter:
    def __init__(self, components: Components) -> None:
        self._components = components
        self._pending: list[Use] = []
        self._writing = asyncio.Lock()
        self._timer: asyncio.Task[None] | None = None

    def note(self, use: Use) -> None:
        self._pending.append(use)
        self._timer = self._timer or asyncio.create_task(self._flush_soon())

    async def flush(self) -> None:
        """Return once every call noted so far is in the database."""
        async with self._writing:
            uses, self._pending = self._pending, []
            if uses:
                # The batch has other tasks' calls too, so it must not depend on the one that flushes it.
                with self._components.store.guarded(None):
                    await self._components.change(lambda tx: save_uses(tx, uses))

    async def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            await asyncio.wait([self._timer])
        await self._flush_or_log()

    async def usage(self, key: Key, days: int, interval: Literal["hour", "day"]) -> list[VersionUsage]:
        """Return the use of each version that has had any, oldest first."""
        await self.flush()
        return await self._components.store.read(lambda tx: read_usage(tx, key, days, INTERVAL_MS[interval]))

    async def _flush_soon(self) -> None:
        try:
            while self._pending:
                await asyncio.sleep(WRITE_DELAY_S)
                await self._flush_or_log()
        finally:
            self._timer = None

    async def _flush_or_log(self) -> None:
        try:
            await self.flush()
        except Exception:
            logger.exception("Some calls were not counted")
