"""Reading, correcting and clearing what agents remember."""

import json
from dataclasses import astuple
from typing import Annotated

from pydantic import Field

from agentevolver.agent import DEFAULT_AGENT
from agentevolver.capability import NotFound, User
from agentevolver.event import timestamp
from agentevolver.memory import Action, MemoryFilter, MemoryScope, Revision
from agentevolver.runtime import direct_context

from ..dispatch import Call, Commands, command
from ..types import MAX_INTEGER, Params, Result

PAGE_SCOPES = 200

Label = Annotated[str, Field(max_length=256, pattern=r"^[^\x00-\x1f]*$")]


class MemoryScopeParams(Params):
    tenant: Label | None = None
    user: Label | None = None
    """Only an operator may name another user, or another tenant."""
    agent: Label | None = None
    source: Label | None = None
    """The front end that opened the sessions, such as `telegram`."""


class ListMemoriesParams(MemoryScopeParams):
    cursor: str | None = Field(None, max_length=16_384)


class MemoryScopes(Result):
    scopes: list[MemoryScope]
    next_cursor: str | None


class GetMemoryParams(MemoryScopeParams):
    revision: int | None = Field(None, ge=0, le=MAX_INTEGER)
    """An earlier revision. By default, the latest."""


class UndoMemoryParams(MemoryScopeParams):
    expected_revision: int | None = Field(None, ge=0, le=MAX_INTEGER)
    """`conflict` if the page is no longer at this revision."""


class SetMemoryParams(UndoMemoryParams):
    content: str


class MemoryPage(Result):
    scope: MemoryScope
    content: str
    """Markdown. A line that ends `(until 2027-01-31)` is left out of prompts after that day."""
    revision: int
    can_undo: bool


class MemoryChange(Result):
    revision: int
    action: Action
    author: str
    """The agent, or the person who edited."""
    created_at: str


class MemoryHistory(Result):
    revisions: list[MemoryChange]
    """The latest hundred, newest first."""


class ClearedMemories(Result):
    cleared: int
    """How many scopes."""


class MemoryCommands(Commands):
    @command(role="user")
    async def _command_memory_list(self, params: ListMemoriesParams, call: Call) -> MemoryScopes:
        """List the scopes that have a memory and match the given fields. Operators see everyone's."""
        async with direct_context(self.runtime, call.user, None) as ctx:
            found = await self.runtime.memories.scopes(_filter(params, call.user), ctx)
        keyed = {json.dumps(astuple(scope)): scope for scope in found}
        rest = sorted(key for key in keyed if key >= (params.cursor or ""))
        return MemoryScopes(
            scopes=[keyed[key] for key in rest[:PAGE_SCOPES]],
            next_cursor=rest[PAGE_SCOPES] if len(rest) > PAGE_SCOPES else None,
        )

    @command(role="user")
    async def _command_memory_get(self, params: GetMemoryParams, call: Call) -> MemoryPage:
        """Read a page. By default it is the caller's own, with the default agent and no source."""
        scope = _scope(params, call.user)
        return _page(scope, await self.runtime.memories.pages.get(scope, params.revision))

    @command(role="user", changes=True)
    async def _command_memory_set(self, params: SetMemoryParams, call: Call) -> MemoryPage:
        """Replace a page, of at most 16,000 characters. Agents see it from their next task."""
        scope = _scope(params, call.user)
        edited = await self.runtime.memories.edit(
            scope, params.content, call.user.name, params.expected_revision
        )
        return _page(scope, edited)

    @command(role="user", changes=True)
    async def _command_memory_undo(self, params: UndoMemoryParams, call: Call) -> MemoryPage:
        """Take back a page's latest change. Each further undo goes one more change back."""
        scope = _scope(params, call.user)
        return _page(
            scope, await self.runtime.memories.pages.undo(scope, call.user.name, params.expected_revision)
        )

    @command(role="user")
    async def _command_memory_history(self, params: MemoryScopeParams, call: Call) -> MemoryHistory:
        """List the changes to a page. `memory.get` reads any of them."""
        changes = [
            MemoryChange(
                revision=each.number,
                action=each.action,
                author=each.author,
                created_at=timestamp(each.time_ms),
            )
            for each in await self.runtime.memories.pages.history(_scope(params, call.user))
        ]
        return MemoryHistory(revisions=changes)

    @command(role="user", changes=True, repeatable=True)
    async def _command_memory_clear(self, params: MemoryScopeParams, call: Call) -> ClearedMemories:
        """Delete the matching scopes from every store, history included. It cannot be undone.

        With neither `user` nor `tenant`, only the caller's own are cleared, also for an operator.
        """
        if params.user is None and params.tenant is None:
            params = params.model_copy(update={"user": call.user.name, "tenant": call.user.tenant})
        among = _filter(params, call.user)
        async with direct_context(self.runtime, call.user, None) as ctx:
            scopes = await self.runtime.memories.scopes(among, ctx)
            await self.runtime.memories.clear(among, ctx)
        return ClearedMemories(cleared=len(scopes))


def _filter(params: MemoryScopeParams, user: User) -> MemoryFilter:
    if user.is_operator:
        return MemoryFilter(params.tenant, params.user, params.agent, params.source)
    if params.tenant not in (None, user.tenant) or params.user not in (None, user.name):
        raise NotFound("There is no such memory.")
    return MemoryFilter(user.tenant, user.name, params.agent, params.source)


def _scope(params: MemoryScopeParams, user: User) -> MemoryScope:
    among = _filter(params, user)
    tenant = user.tenant if among.tenant is None else among.tenant
    return MemoryScope(tenant, among.user or user.name, among.agent or DEFAULT_AGENT, among.source or "")


def _page(scope: MemoryScope, revision: Revision) -> MemoryPage:
    return MemoryPage(
        scope=scope, content=revision.content, revision=revision.number, can_undo=revision.undo_to is not None
    )
