"""Logging how far a call has come, however often it says so."""

import asyncio

from agentevolver.capability import Context
from agentevolver.event import Journal

from .callers import Caller
from .events import ToolProgressed

MIN_GAP_S = 0.5
MAX_GAP_S = 30.0
GAP_SHARE = 0.05
"""The gap grows with the time taken, so that long work does not fill the log."""


class Progress:
    """Logs the latest report once a gap has passed. Close it before the call's result is logged."""

    def __init__(self, ctx: Context) -> None:
        above = Caller.of(ctx)
        self._journal = None if above and above.batch else ctx.require(Journal)
        self._call_id = ctx.call_id or ""
        self._loop = asyncio.get_running_loop()
        self._began = self._loop.time()
        self._latest: ToolProgressed | None = None
        self._timer: asyncio.TimerHandle | None = None

    def report(
        self, done: float, total: float | None, message: str = "", failed: int = 0, output: str | None = None
    ) -> None:
        self._latest = ToolProgressed(
            call_id=self._call_id, done=done, total=total, failed=failed, message=message, output=output
        )
        if self._timer is None:
            self._post()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _post(self) -> None:
        latest, self._latest, self._timer = self._latest, None, None
        if latest and self._journal:
            self._journal.post(latest)
            gap_s = min(max(MIN_GAP_S, (self._loop.time() - self._began) * GAP_SHARE), MAX_GAP_S)
            self._timer = self._loop.call_later(gap_s, self._post)
