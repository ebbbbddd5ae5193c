"""Pausing between attempts, and waiting on a connection that may die meanwhile."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from agentevolver.capability import AgentEvolverError, RateLimited

logger = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE_S = 0.5
MAX_PAUSE_S = 60.0


def describe(error: BaseException) -> str:
    return error.message if isinstance(error, AgentEvolverError) else f"{type(error).__name__}: {error}"


class Backoff:
    """Pauses that double while failures follow each other, or last as long as the service asks."""

    def __init__(self, what: str, redact: Callable[[str], str]) -> None:
        self._what = what
        self._redact = redact
        self._pause_s = FIRST_PAUSE_S
        self._resumed = time.monotonic()

    async def after(self, error: Exception) -> None:
        if time.monotonic() - self._resumed > MAX_PAUSE_S:
            self._pause_s = FIRST_PAUSE_S
        pause_s = self._pause_s * random.uniform(0.5, 1)
        if isinstance(error, RateLimited):
            pause_s = max(pause_s, error.details["retry_after_s"])
        logger.warning("%s will be retried in %.1f s. %s", self._what, pause_s, self._redact(describe(error)))
        await asyncio.sleep(pause_s)
        self._pause_s, self._resumed = min(self._pause_s * 2, MAX_PAUSE_S), time.monotonic()


async def unless_ended(connection: asyncio.Future[Any], work: Awaitable[T]) -> T:
    """Await `work`. If `connection` finishes first, raise its error, or else `ConnectionError`."""
    working = asyncio.ensure_future(work)
    try:
        await asyncio.wait((connection, working), return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        connection.result()
        raise ConnectionError("the connection was closed")
    finally:
        working.cancel()


async def stop(*tasks: asyncio.Future[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
