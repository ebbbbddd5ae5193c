"""The checks that every memory store must pass."""

import asyncio
import secrets
from dataclasses import asdict, replace
from datetime import timedelta
from pathlib import Path

from agentevolver.capability import Context

from .page import today
from .types import Fact, MemoryFilter, MemoryScope, MemoryStore


async def check_memory_store(store: MemoryStore, ctx: Context | None = None) -> None:
    """Raise `AssertionError`, naming the promise, if a store breaks the contract of `MemoryStore`.

    It works in tenants of its own, and clears them afterwards.
    """
    ctx = ctx or Context(Path.cwd())
    for check in (_keeps, _replaces, _expires, _separates, _keeps_concurrent_adds):
        scope = MemoryScope(f"check-{secrets.token_hex(8)}", "analyst", "default", "")
        try:
            await check(store, scope, ctx)
        finally:
            for tenant in (scope.tenant, f"{scope.tenant}%"):
                await store.clear(MemoryFilter(tenant=tenant), ctx)


async def _keeps(store: MemoryStore, scope: MemoryScope, ctx: Context) -> None:
    _require(not await store.retrieve(scope, "", ctx), "a new scope is empty")
    text = "Writes 100% in 日本語, with 'quotes' and a \\ sign"
    for _ in range(2):
        await store.add(scope, [Fact(text), Fact("Prefers tea")], ctx)
    await store.add(scope, [], ctx)
    kept = await store.retrieve(scope, "", ctx)
    _require(text in kept and "Prefers tea" in kept, "facts come back as they were added")
    _require(kept.count(text) == 1, "a fact that is added twice is kept once")
    _require("Prefers tea" in await store.retrieve(scope, "Prefers tea", ctx), "a query finds its own words")


async def _replaces(store: MemoryStore, scope: MemoryScope, ctx: Context) -> None:
    await store.add(scope, [Fact("Lives in Oslo"), Fact("Has a cat"), Fact("Uses vim")], ctx)
    await store.add(
        scope, [Fact("Lives in Lima", replaces="Lives in Oslo"), Fact("", replaces="Has a cat")], ctx
    )
    await store.add(scope, [Fact("Runs daily", replaces="Was never said")], ctx)
    kept = await store.retrieve(scope, "", ctx)
    _require("Oslo" not in kept and "Has a cat" not in kept, "a replaced fact is gone")
    _require(all(each in kept for each in ("Lima", "Uses vim", "Runs daily")), "replacing loses nothing else")


async def _expires(store: MemoryStore, scope: MemoryScope, ctx: Context) -> None:
    day = timedelta(1)
    await store.add(
        scope, [Fact("Is on leave", until=today() - day), Fact("Is abroad", until=today() + day)], ctx
    )
    kept = await store.retrieve(scope, "", ctx)
    _require(
        "Is abroad" in kept and "Is on leave" not in kept, "a fact lasts until its last day, and no longer"
    )


async def _separates(store: MemoryStore, scope: MemoryScope, ctx: Context) -> None:
    # A wildcard, a change of case and a shifted boundary each catch a careless key.
    scopes = [scope, *(replace(scope, **{field: f"{value}%"}) for field, value in asdict(scope).items())]
    scopes += [replace(scope, user="Analyst"), replace(scope, user="analystdefault", agent="")]
    scopes += [replace(scope, user=f"a{mark}b", agent="c") for mark in ":/"]
    scopes += [replace(scope, user="a", agent=f"b{mark}c") for mark in ":/"]
    for number, each in enumerate(scopes):
        await store.add(each, [Fact(f"Fact <{number}>")], ctx)

    async def facts_held(each: MemoryScope) -> list[int]:
        kept = await store.retrieve(each, "", ctx)
        return [number for number in range(len(scopes)) if f"Fact <{number}>" in kept]

    for number, each in enumerate(scopes):
        _require(await facts_held(each) == [number], "a scope holds its own facts and no other's")
    among = MemoryFilter(tenant=scope.tenant, user="analyst", source="")
    listed = sorted(await store.scopes(among, ctx))
    _require(listed == sorted(filter(among.matches, scopes)), "a filter lists just the scopes that match")
    await store.clear(among, ctx)
    _require(not await store.scopes(among, ctx), "a cleared scope is not listed")
    for number, each in enumerate(scopes):
        left = [] if among.matches(each) else [number]
        _require(await facts_held(each) == left, "clearing empties just the scopes that match")


async def _keeps_concurrent_adds(store: MemoryStore, scope: MemoryScope, ctx: Context) -> None:
    texts = [f"Fact <{number}>" for number in range(10)]
    await asyncio.gather(*(store.add(scope, [Fact(text)], ctx) for text in texts))
    kept = await store.retrieve(scope, "", ctx)
    _require(all(text in kept for text in texts), "facts that are added at once are all kept")


def _require(kept: bool, promise: str) -> None:
    if not kept:
        raise AssertionError(f"The store breaks a promise: {promise}.")
