"""What needs a connection of its own: hearing notices, and holding a name."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import psycopg

from ..types import Disconnected
from .connections import disconnected, options_for
from .transaction import CHANNEL, lock_number

Connection = psycopg.AsyncConnection[Any]

RETRY_S = 0.5
RENEW_S = 2
TRUSTED_S = 8
"""How long a holder goes on without word from the server."""
FORFEIT_S = 12
"""How long the server keeps a silent holder's name. It is longer, so that the holder stops first."""


async def listen_for_notices(url: str, hear: Callable[[str], None], tried: asyncio.Event) -> None:
    """Pass on each notice until cancelled. Those sent while the connection is down are lost."""
    while True:
        with suppress(psycopg.Error, Disconnected):
            async with _connected(url) as connection:
                await connection.execute(f"LISTEN {CHANNEL}")
                tried.set()
                async for notice in connection.notifies():
                    hear(notice.payload)
        tried.set()
        await asyncio.sleep(RETRY_S)


@asynccontextmanager
async def hold(url: str, name: str) -> AsyncIterator[None]:
    """Run a block under a session's advisory lock, and end it as soon as that may be lost."""
    async with _connected(url) as connection:
        try:
            await _acquire(connection, name)
        except psycopg.Error as error:
            raise disconnected(error) from None
        lease = asyncio.timeout(TRUSTED_S)
        try:
            async with lease:
                renewing = asyncio.create_task(_renew(connection, lease))
                try:
                    yield
                finally:
                    renewing.cancel()
        except TimeoutError:
            if lease.expired():
                raise Disconnected(f"This node lost its hold on {name}, along with PostgreSQL.") from None
            raise
        finally:
            await asyncio.wait([renewing])


@asynccontextmanager
async def _connected(url: str) -> AsyncIterator[Connection]:
    try:
        connection = await psycopg.AsyncConnection.connect(**options_for(url))
    except psycopg.Error as error:
        raise disconnected(error) from None
    try:
        yield connection
    finally:
        await connection.close()


async def _acquire(connection: Connection, name: str) -> None:
    await connection.execute(f"SET idle_session_timeout = '{FORFEIT_S}s'")
    # A statement that waited for the lock would hold a snapshot for days, and keep vacuum from its work.
    attempt = f"SELECT pg_try_advisory_lock({lock_number(f'exclusive:{name}')})"
    while await (await connection.execute(attempt)).fetchone() != (True,):
        await asyncio.sleep(RETRY_S)


async def _renew(connection: Connection, lease: asyncio.Timeout) -> None:
    clock = asyncio.get_running_loop().time
    with suppress(psycopg.Error):
        while True:
            # No notice comes. Unlike a sleep, this wait ends at once if the server hangs up.
            async for _ in connection.notifies(timeout=RENEW_S):
                pass
            asked = clock()
            await connection.execute("SELECT 1")
            if not lease.expired():
                lease.reschedule(asked + TRUSTED_S)
    if not lease.expired():
        lease.reschedule(clock())
