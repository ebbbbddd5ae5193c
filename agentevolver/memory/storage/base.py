"""What a database must do to hold pages."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from agentevolver.capability import Unavailable

from ..types import Action, MemoryFilter, MemoryScope

MAX_REVISIONS = 100
TIMEOUT_S = 4
"""How long a server may take to connect or answer. Two tries fit in the time that a prompt waits."""


@dataclass(frozen=True, slots=True)
class Revision:
    """A page as one change left it. Revision 0 is the empty page that every scope begins with."""

    number: int = 0
    content: str = ""
    action: Action = "edited"
    author: str = ""
    undo_to: int | None = None
    time_ms: int = 0


class Storage(ABC):
    """Keeps the latest `MAX_REVISIONS` revisions of each scope's page."""

    @abstractmethod
    async def read(self, scope: MemoryScope, count: int) -> list[Revision]:
        """Return up to `count` revisions, newest first."""

    @abstractmethod
    async def append(self, scope: MemoryScope, revision: Revision, expires: datetime | None) -> bool:
        """Add a revision if the latest is the one before it, in one step, and say whether it was.

        After `expires` nothing in the page or its history holds, so the database may delete both.
        """

    @abstractmethod
    async def scopes(self, among: MemoryFilter) -> list[MemoryScope]: ...

    @abstractmethod
    async def clear(self, among: MemoryFilter) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


@contextmanager
def reporting(server: str, failure: type[Exception]) -> Iterator[None]:
    """Turn a client library's error into one that names the setting."""
    try:
        yield
    except failure as error:
        raise Unavailable(f"The {server} server in memory.url failed: {error!s:.300}") from None
