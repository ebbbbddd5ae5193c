"""Whose memory it is, what goes into it, and the contract of a store."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import date
from typing import Literal, Self

from pydantic import Field, field_validator

from agentevolver.capability import Capability, Context
from agentevolver.config import Section
from agentevolver.event import Payload
from agentevolver.model import Usage

MAX_PAGE_CHARS = 16_000
"""All of a page goes into each prompt."""
MAX_FACT_CHARS = 1000

Origin = Literal["remembered", "extracted"]
Action = Literal["remembered", "extracted", "edited", "undone"]


@dataclass(frozen=True, slots=True, order=True)
class MemoryScope:
    """One memory. Two scopes that differ in any field share nothing."""

    tenant: str
    user: str
    agent: str
    source: str
    project: str = ""
    """The project's folder. Empty for what holds in every project."""

    @classmethod
    def of(cls, ctx: Context) -> Self:
        return cls(ctx.user.tenant, ctx.user.name, ctx.agent or "default", stored_source(ctx.source))


def stored_source(source: str) -> str:
    """The terminal shares its memory with the dashboard, which names no source."""
    return "" if source == "terminal" else source


@dataclass(frozen=True, slots=True)
class MemoryFilter:
    """A choice of scopes. `None` matches any value, and the empty string only itself."""

    tenant: str | None = None
    user: str | None = None
    agent: str | None = None
    source: str | None = None
    project: str | None = None

    def matches(self, scope: MemoryScope) -> bool:
        pairs = zip(astuple(self), astuple(scope), strict=True)
        return all(wanted in (None, value) for wanted, value in pairs)


@dataclass(frozen=True, slots=True)
class Fact:
    """One line to keep."""

    text: str
    """Empty, to forget what `replaces` names."""
    replaces: str = ""
    """An earlier fact that no longer holds. If there is none such, nothing is removed."""
    until: date | None = None
    """The last day, in UTC, on which it is retrieved."""
    origin: Origin = "remembered"
    about_project: bool | None = None
    """Whether it holds in one project only, if that was said. A store goes by the scope, not by this."""


class MemoryStore(Capability, ABC):
    """Where facts are kept between sessions. `check_memory_store` tests one against this contract."""

    @abstractmethod
    async def retrieve(self, scope: MemoryScope, query: str, ctx: Context) -> str:
        """Return Markdown for the prompt of a task that asks `query`, or nothing.

        A store may ignore the query. An empty one asks for everything.
        """

    @abstractmethod
    async def add(self, scope: MemoryScope, facts: Sequence[Fact], ctx: Context) -> None:
        """Keep these facts, each once however often it is added. Raise if there is no room."""

    @abstractmethod
    async def scopes(self, among: MemoryFilter, ctx: Context) -> list[MemoryScope]:
        """List the matching scopes that anything is kept for."""

    @abstractmethod
    async def clear(self, among: MemoryFilter, ctx: Context) -> None:
        """Delete, for good, all that is kept for the matching scopes."""


class FactsExtracted(Payload):
    """A model read the latest messages for facts to keep. The facts are in the memory, not the log."""

    type = "memory.extracted"

    agent: str
    facts: int
    usage: Usage
    problem: str | None = None
    """Why nothing was kept, if that was not the model's choice."""


class MemorySettings(Section):
    table = "memory"
    restart_keys = frozenset({"url"})
    secret_keys = frozenset({"url"})

    url: str | None = Field(
        None, repr=False, description="A Redis or MongoDB server for the pages. Default: the home's database."
    )
    extract_after: int = Field(20, ge=0, description="Messages between extractions of facts. 0 is never.")
    model: str | None = Field(None, description="The model that extracts facts. Default: the task's.")
    expire_days: int | None = Field(
        None, gt=0, le=36_500, description="How long a new fact is kept. Default: for ever."
    )

    @field_validator("url")
    @classmethod
    def _names_a_server(cls, url: str | None) -> str | None:
        if url is not None and not url.startswith(("redis://", "rediss://", "mongodb://", "mongodb+srv://")):
            raise ValueError("it must begin redis://, rediss://, mongodb:// or mongodb+srv://")
        return url
