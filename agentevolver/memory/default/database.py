"""The default store: a page for each scope, in the runtime's database or the one that `memory.url` names."""

from collections.abc import Sequence

from pydantic import Field

from agentevolver.capability import Context

from ..page import current, today
from ..server import Memories
from ..types import Fact, MemoryFilter, MemoryScope, MemoryStore


class DatabaseMemory(MemoryStore):
    name: str = Field(default="database")
    description: str = Field(default="A Markdown page that a person can read, edit and undo.")

    async def retrieve(self, scope: MemoryScope, query: str, ctx: Context) -> str:
        return current((await ctx.require(Memories).pages.get(scope)).content, today())

    async def add(self, scope: MemoryScope, facts: Sequence[Fact], ctx: Context) -> None:
        await ctx.require(Memories).pages.add(scope, facts)

    async def scopes(self, among: MemoryFilter, ctx: Context) -> list[MemoryScope]:
        return await ctx.require(Memories).pages.scopes(among)

    async def clear(self, among: MemoryFilter, ctx: Context) -> None:
        await ctx.require(Memories).pages.clear(among)
