"""The contract that each database meets."""

import logging
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence, Sized
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from agentevolver.capability import Unavailable

logger = logging.getLogger(__name__)

T = TypeVar("T")
Params = Sequence[object]
Dialect = Literal["SQLite", "PostgreSQL"]


class Outage(Unavailable):
    """The database failed, through no fault of the work. That may have been between two of its writes."""


class Disconnected(Outage):
    """The database's server is out of reach for now. Work that meets this should be resumed, not failed."""


class Row(Protocol):
    """A row, read by column name."""

    def __getitem__(self, column: str, /) -> Any: ...


class Transaction(ABC):
    """One transaction. It lives on a database thread: touch nothing of the event loop's from it."""

    dialect: ClassVar[Dialect]
    """For the little that has no common SQL, such as a full-text index."""
    text_type: ClassVar[str | None] = None
    """What a migration's `TEXT` and `PACKED TEXT` become, if they cannot stay as they are."""

    def __init__(self) -> None:
        self.committed: list[Callable[[], None]] = []

    @abstractmethod
    def execute(self, sql: str, params: Params = ()) -> int:
        """Run a statement and return how many rows it changed."""

    @abstractmethod
    def all(self, sql: str, params: Params = ()) -> list[Row]: ...

    def one(self, sql: str, params: Params = ()) -> Row | None:
        rows = self.all(sql, params)
        return rows[0] if rows else None

    @abstractmethod
    def lock(self, key: str) -> None:
        """Keep out, until this transaction ends, every other that locks the same key."""

    @abstractmethod
    def try_lock(self, key: str) -> bool:
        """As `lock`, but return `False` instead of waiting."""

    @abstractmethod
    def notify(self, topic: str) -> None:
        """Wake other processes' listeners on commit. It is a hint, and may be lost."""

    def after_commit(self, callback: Callable[[], None]) -> None:
        """Run `callback` on the event loop once this is on disk, before the writer goes on."""
        self.committed.append(callback)


Guard = Callable[[Transaction], None]
"""The last step of a transaction, which raises to undo it."""


class Store(ABC):
    """A database with its migrations applied."""

    poll_s: float | None = None
    """How often a waiting reader must look for itself. `None` where no other process writes."""

    @property
    def shared(self) -> bool:
        """Whether other processes write to it too, as in a cluster."""
        return self.poll_s is not None

    @abstractmethod
    async def write(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` and commit. If it raises, nothing of it is kept and the error is raised here.

        It commits at most once, but may be run again after a deadlock or a lost connection. So it must
        leave all other effects to `after_commit`.
        """

    @abstractmethod
    async def read(self, work: Callable[[Transaction], T]) -> T:
        """Run `work` on one consistent, read-only snapshot."""

    @abstractmethod
    def listen(self, callback: Callable[[str], None]) -> None:
        """Where processes share the database, call `callback` on the event loop with each topic notified."""

    @abstractmethod
    def exclusive(self, name: str) -> AbstractAsyncContextManager[None]:
        """Wait until nobody on any node holds `name`, and hold it for the length of a block.

        If the hold is lost, the block is cancelled and `Disconnected` is raised.
        """

    @abstractmethod
    async def close(self) -> None:
        """Finish the writes already handed over, and close."""

    def guarded(self, guard: Guard | None) -> AbstractContextManager[None]:
        """Where processes share the database, end with `guard` each write that a block makes.

        Asyncio tasks that the block starts keep it for life. `None` lifts it, for work that is not theirs.
        """
        return nullcontext()

    def packed(self, text: str) -> str | bytes:
        """Return what to write in a `PACKED TEXT` column. Selecting the column gives the text back."""
        return text

    async def start(self) -> None:  # noqa: B027
        """Do what needs the tables to exist."""

    async def scrub(self, *, indexed: bool = True) -> None:  # noqa: B027
        """Remove what the database's files still hold of deleted rows, where the database allows that.

        It is quicker if none of them was `indexed` for full-text search.
        """

    async def all(self, sql: str, params: Params = ()) -> list[Row]:
        return await self.read(lambda tx: tx.all(sql, params))

    async def one(self, sql: str, params: Params = ()) -> Row | None:
        return await self.read(lambda tx: tx.one(sql, params))

    async def lookup(self, sql: str, params: Params = ()) -> Row | None:
        """As `one`, for a small row found by its key. It may run on the event loop, so it must not scan."""
        return await self.one(sql, params)

    async def execute(self, sql: str, params: Params = ()) -> int:
        return await self.write(lambda tx: tx.execute(sql, params))


def run_callbacks(callbacks: Iterable[Callable[[], None]]) -> None:
    for callback in callbacks:
        try:
            callback()
        except Exception:
            logger.exception("A callback failed after its transaction had committed")


def placeholders(values: Sized) -> str:
    """Return what goes inside `IN (...)` for these values. With none, it matches nothing."""
    return ", ".join("?" * len(values)) or "NULL"


def new_id(prefix: str) -> str:
    """Return an id such as `s_3f9a0c1d2e4b5a67`. Ids are stored with every event, so they are short."""
    return f"{prefix}_{secrets.token_hex(8)}"


def now_ms() -> int:
    """Return the time as it is stored: milliseconds since the epoch."""
    return time.time_ns() // 1_000_000
