"""Transactions on a pool of threads and connections, tried again until they are known to have committed."""

import asyncio
import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Self

import psycopg
from psycopg import errors
from psycopg_pool import ConnectionPool

from agentevolver.capability import SharedThreads, TooLarge

from ..types import Disconnected, Guard, Outage, Store, T, Transaction, new_id, now_ms, run_callbacks
from .connections import Connection, configure, connect, dialect, disconnected, options_for, reason_of
from .transaction import CommitMarker, PostgresTransaction
from .watching import hold, listen_for_notices

WRITERS = 8
READERS = 4
PATIENCE_S = 20.0
"""How long a transaction is tried for. A restart of the server fits in it."""
RECONNECT_S = 2.0
MAX_PAUSE_S = 0.5
MAX_RACES = 3
MARKER_KEPT_MS = 24 * 60 * 60 * 1000
_CONTENTION = (errors.DeadlockDetected, errors.SerializationFailure, errors.LockNotAvailable)
# A row came or went between a check and a write. The next attempt's check will see that.
_RACES = (errors.UniqueViolation, errors.ForeignKeyViolation)
_REFUSALS = (psycopg.OperationalError, errors.InsufficientPrivilege, errors.InvalidSchemaName)


class PostgresStore(Store):
    poll_s = 2.0

    def __init__(self, url: str) -> None:
        self._url = url
        self._node = new_id("n")
        self._loop = asyncio.get_running_loop()
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            kwargs=options_for(url) | dialect(),
            configure=configure,
            min_size=2,
            max_size=WRITERS + READERS,
            # The pool's own pauses double without limit. Giving up soon lets each caller try afresh.
            reconnect_timeout=RECONNECT_S,
            open=False,
        )
        # Apart, so that writers who wait for a lock never keep readers waiting.
        self._writers = SharedThreads(WRITERS, "store-writer", each=WRITERS - 1)
        self._readers = SharedThreads(READERS, "store-reader", each=READERS - 1)
        self._numbers = itertools.count(1)
        self._guard: ContextVar[Guard | None] = ContextVar("guard", default=None)
        self._listeners: list[Callable[[str], None]] = []
        self._listening = asyncio.Event()
        self._closed = False
        self._pool.open()
        self._notice_task = asyncio.create_task(listen_for_notices(url, self._on_notice, self._listening))

    @classmethod
    async def open(cls, url: str) -> Self:
        # The pool would only time out. A connection of our own says what is wrong.
        await asyncio.to_thread(lambda: connect(url).close())
        return cls(url)

    async def start(self) -> None:
        await self.execute("DELETE FROM commits WHERE time_ms < ?", (now_ms() - MARKER_KEPT_MS,))
        await self._listening.wait()

    async def write(self, work: Callable[[Transaction], T]) -> T:
        self._require_open()
        writing = self._loop.run_in_executor(self._writers, self._write, work, self._guard.get(), _deadline())
        writing.add_done_callback(asyncio.Future.exception)  # Its caller may have been cancelled.
        return await asyncio.shield(writing)

    async def read(self, work: Callable[[Transaction], T]) -> T:
        self._require_open()
        return await self._loop.run_in_executor(self._readers, self._retry, partial(_read, work), _deadline())

    @contextmanager
    def guarded(self, guard: Guard | None) -> Iterator[None]:
        before = self._guard.set(guard)
        try:
            yield
        finally:
            self._guard.reset(before)

    def listen(self, callback: Callable[[str], None]) -> None:
        self._listeners.append(callback)

    def exclusive(self, name: str) -> AbstractAsyncContextManager[None]:
        return hold(self._url, name)

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._notice_task.cancel()
            await asyncio.wait([self._notice_task])
            await asyncio.to_thread(self._disconnect)

    def _require_open(self) -> None:
        if self._closed:
            raise Outage("The database is closed.")

    def _disconnect(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self._pool.close()

    def _write(self, work: Callable[[Transaction], T], guard: Guard | None, deadline: float) -> T:
        marker = CommitMarker(f"{self._node} {threading.get_ident()}", next(self._numbers))
        in_doubt: tuple[T, PostgresTransaction] | None = None

        def attempt(connection: Connection) -> tuple[T, PostgresTransaction]:
            nonlocal in_doubt
            if in_doubt and marker.committed(connection):
                return in_doubt
            in_doubt = None
            tx = PostgresTransaction(connection)
            connection.execute("BEGIN")
            result = work(tx)
            if guard:
                guard(tx)  # Last, so that its lock is brief and leaves the order of the others alone.
            tx.write_marker_and_notices(marker, self._node)
            in_doubt = result, tx
            connection.commit()
            return in_doubt

        try:
            result, tx = self._retry(attempt, deadline)
        except Disconnected as outage:
            if in_doubt:
                raise Disconnected(
                    f"{outage} The last change may have been made.", outcome="unknown"
                ) from None
            raise
        # Our commits are reported in any order, so our own listeners must look afresh too.
        tx.committed += [partial(listener, topic) for topic in tx.topics for listener in self._listeners]
        self._loop.call_soon_threadsafe(run_callbacks, tx.committed)
        return result

    def _retry(self, attempt: Callable[[Connection], T], deadline: float) -> T:
        """Call `attempt` until it succeeds, fails in a way that would recur, or time is up."""
        races, pause_s = 0, 0.01
        while True:
            try:
                return self._on_a_connection(attempt)
            except _RACES:
                if (races := races + 1) >= MAX_RACES:
                    raise
            except (Disconnected, *_CONTENTION) as error:
                if time.monotonic() >= deadline:
                    if isinstance(error, Disconnected):
                        raise
                    raise Disconnected(f"PostgreSQL is too busy: {reason_of(error)}.") from None
            except errors.ProgramLimitExceeded as error:
                raise TooLarge(f"A value is too large for PostgreSQL: {reason_of(error)}.") from None
            except _REFUSALS as error:
                raise Outage(f"PostgreSQL cannot be used: {reason_of(error)}.") from None
            time.sleep(random.uniform(0, pause_s))
            pause_s = min(2 * pause_s, MAX_PAUSE_S)

    def _on_a_connection(self, attempt: Callable[[Connection], T]) -> T:
        try:
            connection = self._pool.getconn(RECONNECT_S)
        except psycopg.OperationalError as error:
            raise disconnected(error) from None
        try:
            return attempt(connection)
        except Exception as error:
            with suppress(psycopg.Error):
                connection.rollback()
            if isinstance(error, errors.ReadOnlySqlTransaction):
                connection.close()  # After a fail-over, the next connection finds the new primary.
            if isinstance(error, psycopg.Error) and connection.closed:
                raise disconnected(error) from None
            raise
        finally:
            self._pool.putconn(connection)

    def _on_notice(self, notice: str) -> None:
        sender, _, topic = notice.partition(" ")
        if sender != self._node:
            run_callbacks([partial(listener, topic) for listener in self._listeners])


def _deadline() -> float:
    return time.monotonic() + PATIENCE_S


def _read(work: Callable[[Transaction], T], connection: Connection) -> T:
    connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    result = work(PostgresTransaction(connection))
    connection.commit()
    return result
