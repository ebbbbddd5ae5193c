"""The embedded database: one writing thread with group commit, and a few reading threads."""

import asyncio
import logging
import queue
import sqlite3
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, cast
from weakref import WeakValueDictionary

from agentevolver.capability import SharedThreads, current_user, with_pauses

from .packing import pack, unpack
from .reserve import DiskReserve
from .scrubbing import CHECKPOINT_BYTES, Scrubber, merge_some, owe_scrub
from .types import Outage, Params, Row, Store, T, Transaction, run_callbacks

logger = logging.getLogger(__name__)

LOCK_WAIT_S = 10
MAX_BATCH = 256
SLOW_WRITE_S = 0.02
"""A write that takes this much of the processor ends its batch, and its user goes behind the others."""
MAX_TURN_S = 0.25
"""Others who waited for it then have the writer for as long, up to this, since a call writes twice."""
READERS = 6
READERS_PER_USER = 2
SCRUB_ATTEMPTS = 20
SCRUB_RETRY_S = 0.1
QUIET_S = 60
"""How long without a write counts as a good moment for upkeep."""
MAX_IDLE_WAL_BYTES = 16 * 1024 * 1024
PAGE_BYTES = 1024
"""A table or index takes a page even when empty, and a commit writes each page that it touches whole."""
_PRAGMAS = (
    f"page_size={PAGE_BYTES}",
    f"wal_autocheckpoint={CHECKPOINT_BYTES // PAGE_BYTES}",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
    f"journal_size_limit={MAX_IDLE_WAL_BYTES}",
)
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_OUTAGES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR: "the disk is full or failing",
    sqlite3.SQLITE_BUSY: "another process holds its lock",
    sqlite3.SQLITE_READONLY: "it is read-only",
    sqlite3.SQLITE_CANTOPEN: "its file cannot be opened",
    sqlite3.SQLITE_NOTADB: "its file is not a database",
    sqlite3.SQLITE_CORRUPT: "its file is damaged",
}


class SqliteTransaction(Transaction):
    dialect = "SQLite"

    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__()
        self._connection = connection

    def execute(self, sql: str, params: Params = ()) -> int:
        return self._connection.execute(sql, params).rowcount

    def all(self, sql: str, params: Params = ()) -> list[Row]:
        return list(with_pauses(self._connection.execute(sql, params)))

    def lock(self, key: str) -> None:
        """There is one writer, so every key is locked already."""

    def try_lock(self, key: str) -> bool:
        return True

    def notify(self, topic: str) -> None:
        """No other process writes or follows this database."""


@dataclass(slots=True)
class _Job:
    work: Callable[[Transaction], Any]
    done: asyncio.Future[Any]
    upkeep: Callable[[sqlite3.Connection], object] | None = None
    """Runs after the commit, outside any transaction, and gives the result."""
    user: str = field(default_factory=current_user)
    slow: bool = False
    result: Any = None
    error: Exception | None = None
    committed: list[Callable[[], None]] = field(default_factory=list)


class SqliteStore(Store):
    def __init__(self, path: Path) -> None:
        self.path = path
        sqlite3.register_converter("PACKED", _unpacked)
        self._loop = asyncio.get_running_loop()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._connections: dict[int, sqlite3.Connection] = {}
        self._readers = SharedThreads(READERS, "store-reader", each=READERS_PER_USER)
        self._scrubber = Scrubber(path)
        self._scrubbing = asyncio.Lock()
        self._scrubs_begun = 0
        self._merge_wanted = False
        self._reserve = DiskReserve(path.with_name("reserve"))
        self._names: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._closed = False
        self._writer = threading.Thread(target=self._write_until_closed, name="store-writer", daemon=True)
        self._writer.start()

    async def write(self, work: Callable[[Transaction], T]) -> T:
        return cast(T, await self._enqueue(_Job(work, self._loop.create_future())))

    async def scrub(self, *, indexed: bool = True) -> None:
        self._merge_wanted |= indexed
        begun_before = self._scrubs_begun
        async with self._scrubbing:
            if self._scrubs_begun > begun_before:
                return  # One that began after this was asked for has done the work.
            self._scrubs_begun += 1
            merging, self._merge_wanted = self._merge_wanted, False
            if (await self._upkeep(owe_scrub) or merging) and not await self._merge_indexes():
                return
            try:
                if await self._upkeep(self._scrubber.begin):
                    await self._loop.run_in_executor(self._readers, self._scrubber.search)
                    for _ in range(SCRUB_ATTEMPTS):
                        if await self._upkeep(self._scrubber.finish) is not False:
                            break
                        await asyncio.sleep(SCRUB_RETRY_S)
            finally:
                await self._upkeep(self._scrubber.end)

    async def read(self, work: Callable[[Transaction], T]) -> T:
        self._require_open()
        return await self._loop.run_in_executor(self._readers, self._read, work)

    async def lookup(self, sql: str, params: Params = ()) -> Row | None:
        # In WAL mode a reader waits for nobody, and handing this to a thread costs many times the query.
        self._require_open()
        try:
            return SqliteTransaction(self._connection()).one(sql, params)
        except sqlite3.Error as error:
            raise self._explained(error) from None

    def packed(self, text: str) -> bytes:
        return pack(text)

    def listen(self, callback: Callable[[str], None]) -> None:
        """No other process writes this database, so there is nothing to hear."""

    def exclusive(self, name: str) -> AbstractAsyncContextManager[None]:
        return self._names.setdefault(name, asyncio.Lock())

    async def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._jobs.put(None)
            await asyncio.to_thread(self._disconnect)

    def _enqueue(self, job: _Job) -> asyncio.Future[Any]:
        self._require_open()
        self._jobs.put(job)
        return job.done

    async def _merge_indexes(self) -> bool:
        """Other writes get in between the steps. Return `False` if one failed."""
        first = True
        while worked := await self._upkeep(partial(merge_some, first=first)):
            first = False
        return worked is not None

    def _upkeep(self, upkeep: Callable[[sqlite3.Connection], object]) -> asyncio.Future[Any]:
        return self._enqueue(_Job(lambda _: None, self._loop.create_future(), upkeep))

    def _require_open(self) -> None:
        if self._closed:
            raise Outage("The database is closed.")

    def _disconnect(self) -> None:
        self._writer.join()
        self._readers.shutdown()
        for connection in self._connections.values():
            connection.close()
        self._scrubber.close()

    def _connection(self) -> sqlite3.Connection:
        """Return the calling thread's own connection."""
        thread = threading.get_ident()
        if thread not in self._connections:
            connection = sqlite3.connect(
                self.path,
                timeout=LOCK_WAIT_S,
                detect_types=sqlite3.PARSE_DECLTYPES,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                for pragma in _PRAGMAS:
                    connection.execute(f"PRAGMA {pragma}")
            except sqlite3.Error:
                connection.close()
                raise
            connection.row_factory = sqlite3.Row
            self._connections[thread] = connection
        return self._connections[thread]

    def _read(self, work: Callable[[Transaction], T]) -> T:
        try:
            connection = self._connection()
            connection.execute("BEGIN")
            try:
                return work(SqliteTransaction(connection))
            finally:
                connection.rollback()
        except sqlite3.Error as error:
            raise self._explained(error) from None

    def _write_until_closed(self) -> None:
        waiting: list[_Job] = []
        slow_users: list[str] = []
        slow_s = others_until = 0.0
        while self._gather(waiting):
            waiting.sort(key=lambda job: slow_users.index(job.user) if job.user in slow_users else -1)
            others = [job for job in waiting if job.user not in slow_users]
            began = time.monotonic()
            if slow_s and others:
                others_until = began + min(slow_s, MAX_TURN_S)
            if (turn_left_s := others_until - began) > 0 and not others:
                self._gather_one(waiting, turn_left_s)
                continue
            batch = (others if turn_left_s > 0 else waiting)[:MAX_BATCH]
            try:
                self._commit(batch)
            except Exception as error:
                for job in batch:
                    job.error, job.committed = self._explained(error), []
                if _code(error) in _NO_ROOM:
                    self._make_room()
            for job in batch:
                if job.upkeep:
                    job.result = self._run_upkeep(job.upkeep)
            self._loop.call_soon_threadsafe(_report, batch)
            self._reserve.refill()
            del waiting[: len(batch)]
            if slow_s := time.monotonic() - began if batch[-1].slow else 0:
                slow_users[:] = [*(each for each in slow_users if each != batch[-1].user), batch[-1].user]
            elif not waiting and others_until < began:
                slow_users.clear()

    def _gather(self, waiting: list[_Job]) -> bool:
        """Add the writes that have come, waiting for one if need be. Return `False` once closed."""
        while not (waiting and self._jobs.empty()):
            if (job := self._next_job()) is None:
                self._jobs.put(None)
                break
            waiting.append(job)
        return bool(waiting)

    def _gather_one(self, waiting: list[_Job], timeout_s: float) -> None:
        with suppress(queue.Empty):
            if job := self._jobs.get(timeout=timeout_s):
                waiting.append(job)
            else:
                self._jobs.put(None)

    def _next_job(self) -> _Job | None:
        with suppress(queue.Empty):
            return self._jobs.get(timeout=QUIET_S)
        self._run_upkeep(self._scrubber.tidy)
        return self._jobs.get()

    def _run_upkeep(self, upkeep: Callable[[sqlite3.Connection], object]) -> object:
        try:
            return upkeep(self._connection())
        except (sqlite3.Error, OSError) as error:
            logger.warning("Deleted rows may linger in the files until later: %s.", outage(error) or error)
            return None

    def _make_room(self) -> None:
        """Let the next small write through, so that whoever has just failed can record it."""
        with suppress(sqlite3.Error, OSError):
            self._scrubber.empty_wal(self._connection())
        self._reserve.release_some()

    def _commit(self, batch: list[_Job]) -> None:
        """Run a batch in one transaction. The jobs after a slow one are taken out of it, and not run."""
        connection = self._connection()
        connection.execute("BEGIN IMMEDIATE")
        try:
            if len(batch) == 1:
                _run(batch[0], connection)
            else:
                for count, job in enumerate(batch, 1):
                    self._run_in_savepoint(job, connection)
                    if job.slow:
                        del batch[count:]
                        break
            connection.commit()
        except Exception:
            connection.rollback()
            raise

    def _run_in_savepoint(self, job: _Job, connection: sqlite3.Connection) -> None:
        """Run one job of several so that its failure undoes only itself."""
        connection.execute("SAVEPOINT job")
        try:
            _run(job, connection)
        except Exception as error:
            # On a full disk SQLite drops the whole transaction, neighbours included.
            if not connection.in_transaction or _code(error) in _NO_ROOM:
                raise
            connection.execute("ROLLBACK TO job")
            job.error = self._explained(error)
        connection.execute("RELEASE job")

    def _explained(self, error: Exception) -> Exception:
        reason = outage(error)
        return Outage(f"The database {self.path.name} cannot be used: {reason}.") if reason else error


def outage(error: Exception) -> str | None:
    """Say what is wrong with the database, if that and not a statement is the cause of `error`."""
    return _OUTAGES.get(_code(error))


def _code(error: Exception) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _unpacked(data: bytes) -> str:
    try:
        return unpack(data)
    except zlib.error:
        raise Outage("The database cannot be used: one of its rows is damaged.") from None


def _run(job: _Job, connection: sqlite3.Connection) -> None:
    tx, began = SqliteTransaction(connection), time.thread_time()
    try:
        job.result = job.work(tx)
    finally:
        job.slow = time.thread_time() - began > SLOW_WRITE_S
    job.committed = tx.committed


def _report(batch: list[_Job]) -> None:
    for job in batch:
        run_callbacks(job.committed)
        if job.done.cancelled():
            continue
        if job.error is None:
            job.done.set_result(job.result)
        else:
            job.done.set_exception(job.error)
