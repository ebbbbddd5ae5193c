"""What a version's `uses` lead to, and the effects and grants that come with them."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from agentevolver.capability import AgentEvolverError, Context, NotFound
from agentevolver.tool import Tools

from .live import LiveVersions
from .names import possible_holders, tool_names
from .server import Components
from .types import CatalogueEntry, Grants, Version
from .views import Reach, UsedTool

MAX_SUMMED = 1024


@dataclass(frozen=True, slots=True)
class Used:
    """One tool that a version calls, itself or through others."""

    path: tuple[str, ...]
    """The calls that lead to it, ending with its own name."""
    entry: CatalogueEntry | None = None
    """If it is evolved."""
    exists: bool = True
    mutates: bool = False
    repeatable: bool = True

    @property
    def name(self) -> str:
        return self.path[-1]


class _Walking:
    """Marks the context of `Composition`'s own look-ups, so that they do not follow `uses` a second time."""


class Composition:
    def __init__(self, components: Components, live_versions: LiveVersions, tools: Tools) -> None:
        self._components = components
        self._live_versions = live_versions
        self._tools = tools
        # Cached so that it returns the same object each time, since tools' handles are cached by entry.
        self._with_effects = lru_cache(MAX_SUMMED)(_with_effects)

    async def below(self, uses: Sequence[str], ctx: Context) -> list[Used]:
        """Return each tool that these names lead to for a caller, once, the nearest first."""
        found: dict[str, Used] = {}
        waiting: deque[tuple[str, ...]] = deque((name,) for name in uses)
        while waiting:
            if (path := waiting.popleft())[-1] not in found:
                used = found[path[-1]] = await self._look_up(path, ctx)
                waiting += [(*path, name) for name in (used.entry.uses if used.entry else ())]
        return [*found.values()]

    async def summed(self, entry: CatalogueEntry, ctx: Context) -> CatalogueEntry:
        """Return an entry with the effects of all that it uses. Its grants stay its own."""
        if not entry.uses or ctx.optional(_Walking) is not None:
            return entry
        below = await self.below(entry.uses, ctx)
        if all(each.repeatable and not each.mutates for each in below):
            return entry
        return self._with_effects(entry, entry.mutates or any(each.mutates for each in below))

    async def reach(self, version: Version, ctx: Context) -> Reach:
        """Describe all that a version can do, for a person."""
        uses, mutates, grants = [], version.mutates is not False, version.grants
        for used in await self.below(version.uses, ctx):
            entry = used.entry
            theirs = await self._components.version(entry.key, entry.digest) if entry else None
            mutates |= theirs.mutates is not False if theirs else used.mutates
            grants |= theirs.grants if theirs else Grants()
            uses.append(
                UsedTool(
                    name=used.name,
                    through=used.path[-2] if len(used.path) > 1 else None,
                    exists=used.exists,
                    mutates=used.mutates,
                    allows=tuple(theirs.grants.in_words()) if theirs else (),
                    component=theirs.ref if theirs else None,
                )
            )
        return Reach(uses=tuple(uses), mutates=mutates, grants=grants)

    async def holder(self, name: str, ctx: Context) -> CatalogueEntry | None:
        """Return the evolved tool or environment that answers to a tool's name."""
        for key in possible_holders(name):
            with suppress(NotFound):
                entry = await self._live_versions.find(key, ctx)
                if entry and name in tool_names(key, entry.interface):
                    return entry
        return None

    async def _look_up(self, path: tuple[str, ...], ctx: Context) -> Used:
        entry = await self.holder(path[-1], ctx)
        try:
            tool = await self._tools.find(path[-1], ctx.providing(_Walking()))
        except NotFound:
            tool = None
        except AgentEvolverError:  # It is there but out of reach, as an MCP server that is down.
            return Used(path, entry, mutates=True, repeatable=False)
        if tool is None:
            return Used(path, exists=False)
        return Used(path, entry, mutates=tool.mutates, repeatable=tool.repeatable)


def _with_effects(entry: CatalogueEntry, mutates: bool) -> CatalogueEntry:
    return replace(entry, mutates=mutates, effect_free=False)
