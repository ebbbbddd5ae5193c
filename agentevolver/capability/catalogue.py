"""Looking a name up across everything that one runtime has of a kind."""

import difflib
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Generic, Protocol, TypeVar

from .context import Context
from .errors import Forbidden, NotFound
from .server import C, Manager
from .types import Kind, Listing


class Rank(IntEnum):
    """Where several sources have a name, the one with the lowest rank answers to it."""

    TRIAL = 10
    """Stands in for live components while the gate tries a skill or an agent, and records nothing."""
    PROGRAM = 20
    """Given to `run_agent`."""
    HOME = 30
    """Files that an operator keeps in the home."""
    INSTALLED = 40
    """Built-ins, and what plugins provide."""
    BUNDLED = 50
    """Files that ship with this package."""
    ACTIONS = 60
    """Environments' actions, as tools."""
    EVOLVED = 70
    MCP = 80
    WORKSPACE = 90
    """Last, so that a project cannot pose as something that is known."""


class Named(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str: ...


N = TypeVar("N", bound=Named)


class Source(ABC, Generic[N]):
    """One place that capabilities come from: a manager, the evolved components, an MCP server."""

    @abstractmethod
    async def available(self, ctx: Context) -> Sequence[N]:
        """Return all that this caller could use."""

    async def offered(self, ctx: Context) -> Sequence[N]:
        """Return those to show the model. It is asked at every step, so keep it cheap and bounded."""
        return await self.available(ctx)

    async def find(self, name: str, ctx: Context) -> N | None:
        """Return the one that answers to this name now, or raise to refuse with a reason."""
        return next((item for item in await self.available(ctx) if item.name == name), None)

    @abstractmethod
    def describe(self, kind: Kind, item: N) -> Listing: ...


class Registered(Source[C]):
    """The definitions that a manager holds."""

    def __init__(self, manager: Manager[C]) -> None:
        self._manager = manager

    async def available(self, ctx: Context) -> Sequence[C]:
        return self._manager.list()

    def describe(self, kind: Kind, item: C) -> Listing:
        source = self._manager.source_of(item.name)
        return Listing(kind=kind, name=item.name, description=item.description, source=source)


class Catalogue(Generic[N]):
    """Sources in order of rank, seen through the caller's rights."""

    def __init__(self, kind: Kind) -> None:
        self.kind: Kind = kind
        self.sources: tuple[Source[N], ...] = ()
        self._ranks: dict[Source[N], Rank] = {}

    def add(self, source: Source[N], rank: Rank) -> None:
        """Look in `source` too. Sources of one rank go by their class's name, never by who came first."""
        self._ranks[source] = rank
        self.sources = tuple(sorted(self._ranks, key=lambda each: (self._ranks[each], type(each).__name__)))

    async def get(self, name: str, ctx: Context) -> N:
        """Raise `NotFound` for an unknown name, and `Forbidden` for one outside the caller's rights."""
        if (item := await self.find(name, ctx)) is not None:
            if not ctx.rights.allows(self.kind, name):
                raise Forbidden(f"This agent may not use the {self.kind} {name!r}.")
            return item
        close = difflib.get_close_matches(name[:128], [item.name for item in await self.offered(ctx)])
        hint = f" Did you mean {' or '.join(close)}?" if close else ""
        raise NotFound(f"There is no {self.kind} named {name[:128]!r}.{hint}")

    async def find(self, name: str, ctx: Context) -> N | None:
        """Return what bears a name, whatever the caller's rights. A source may raise to refuse it."""
        gone: NotFound | None = None
        for source in self.sources:
            try:
                if (item := await source.find(name, ctx)) is not None:
                    return item
            except NotFound as error:
                gone = gone or error  # What was withdrawn no longer hides another of its name.
        if gone:
            raise gone
        return None

    async def listed(self, name: str, ctx: Context) -> N | None:
        """Return what `listings` gives this name to, even if this caller could not use it just now."""
        found = (await self._found(ctx)).get(name)
        return found[1] if found and ctx.rights.allows(self.kind, name) else None

    async def offered(self, ctx: Context) -> list[N]:
        first: dict[str, N] = {}
        for source in self.sources:
            for item in await source.offered(ctx):
                first.setdefault(item.name, item)
        return [item for name, item in first.items() if ctx.rights.allows(self.kind, name)]

    async def listings(self, ctx: Context) -> list[Listing]:
        return [*self._described((await self._found(ctx)).values(), ctx)]

    async def listings_from(self, first: str, ctx: Context) -> Iterator[Listing]:
        """Return the listings from this name on, in order. Each is made only when it is taken."""
        found = await self._found(ctx)
        names = sorted(found)
        return self._described((found[name] for name in names[bisect_left(names, first) :]), ctx)

    async def listings_ahead_of(self, rank: Rank, ctx: Context) -> list[Listing]:
        """Return, whatever the caller's rights, all that would hide something of this rank."""
        sources = (each for each in self.sources if self._ranks[each] < rank)
        return [each.describe(self.kind, item) for each in sources for item in await each.available(ctx)]

    async def _found(self, ctx: Context) -> dict[str, tuple[Source[N], N]]:
        found: dict[str, tuple[Source[N], N]] = {}
        for source in self.sources:
            for item in await source.available(ctx):
                found.setdefault(item.name, (source, item))
        return found

    def _described(self, found: Iterable[tuple[Source[N], N]], ctx: Context) -> Iterator[Listing]:
        for source, item in found:
            if ctx.rights.allows(self.kind, item.name):
                yield source.describe(self.kind, item)
