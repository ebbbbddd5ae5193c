"""Evolved skills and agents in use, and in a trial the version that stands in."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, TypeVar

from agentevolver.agent import Agent
from agentevolver.capability import Context, Kind, Source
from agentevolver.component import CatalogueEntry, Components, Key, LiveVersions, UsageMeter, Use, Version
from agentevolver.skill import Skill
from agentevolver.store import now_ms

from .runner import Trial

T = TypeVar("T", Agent, Skill)

MAX_PARSED = 256
"""How many versions of a kind are kept parsed."""


class TrialSource(Source[T]):
    kind: ClassVar[Kind]

    def __init__(self, live_versions: LiveVersions, components: Components, meter: UsageMeter) -> None:
        self._live_versions = live_versions
        self._components = components
        self._meter = meter

    @abstractmethod
    async def build(self, version: Version, entry: CatalogueEntry | None, ctx: Context) -> T:
        """Return a version as its catalogue holds it. One that is on trial has no `entry`."""

    async def available(self, ctx: Context) -> Sequence[T]:
        return await self._built(await self._live_versions.available(self.kind, ctx), ctx)

    async def offered(self, ctx: Context) -> Sequence[T]:
        return await self._built(await self._live_versions.offered(self.kind, ctx), ctx)

    async def find(self, name: str, ctx: Context) -> T | None:
        key, trial = Key(self.kind, name), ctx.optional(Trial)
        if trial and trial.key == key:
            return await self.build(trial.version, None, ctx) if trial.version else None
        entry = await self._live_versions.find(key, ctx)
        if entry is None:
            return None
        self.found(entry, ctx)
        return await self.build(await self._components.version(key, entry.digest), entry, ctx)

    def found(self, entry: CatalogueEntry, ctx: Context) -> None:
        """Called when a version is looked up by its name."""

    def count(self, entry: CatalogueEntry, ctx: Context) -> None:
        """Note one use. Those in a trial count for nothing, and would tell of secret cases."""
        if not ctx.optional(Trial):
            self._meter.note(Use(entry, "answered", 0, ctx.session_id, now_ms()))
            self._live_versions.note_use(entry.key)

    async def _built(self, entries: Sequence[CatalogueEntry], ctx: Context) -> list[T]:
        trial = ctx.optional(Trial)
        items = [
            await self.build(await self._components.version(entry.key, entry.digest), entry, ctx)
            for entry in entries
            if not (trial and trial.key == entry.key)
        ]
        if trial and trial.version and trial.key.kind == self.kind:
            items.insert(0, await self.build(trial.version, None, ctx))
        return items
