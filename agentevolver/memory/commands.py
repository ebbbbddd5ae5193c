"""Reading, correcting and clearing what agents remember."""

import json
from dataclasses import astuple, dataclass
from typing import Annotated

from pydantic import Field

from agentevolver.agent import DEFAULT_AGENT
from agentevolver.capability import Contexts, NotFound, User
from agentevolver.event import timestamp
from agentevolver.protocol import MAX_INTEGER, Call, Commands, Params, command

from .results import ClearedMemories, MemoryChange, MemoryHistory, MemoryPage, MemoryScopes
from .server import Memories
from .storage import Revision
from .types import MemoryFilter, MemoryScope, stored_source

PAGE_SCOPES = 200

Label = Annotated[str, Field(max_length=256, pattern=r"^[^\x00-\x1f]*$")]


class MemoryScopeParams(Params):
    tenant: Label | None = None
    user: Label | None = None
    """Only an operator may name another user, or another tenant."""
    agent: Label | None = None
    source: Label | None = None
    """The front end that opened the sessions, such as `telegram`. The terminal and dashboard have none."""
    project: str | None = Field(None, max_length=4096, pattern=r"^[^\x00-\x1f]*$")
    """A project's folder, as `memory.list` gives it. `""` is the page of what holds in every project."""


class ListMemoriesParams(MemoryScopeParams):
    cursor: str | None = Field(None, max_length=16_384)


class GetMemoryParams(MemoryScopeParams):
    revision: int | None = Field(None, ge=0, le=MAX_INTEGER)
    """An earlier revision. By default, the latest."""


class UndoMemoryParams(MemoryScopeParams):
    expected_revision: int | None = Field(None, ge=0, le=MAX_INTEGER)
    """`conflict` if the page is no longer at this revision."""


class SetMemoryParams(UndoMemoryParams):
    content: str


@dataclass
class MemoryCommands(Commands):
    contexts: Contexts
    memories: Memories

    @command(role="user")
    async def _command_memory_list(self, params: ListMemoriesParams, call: Call) -> MemoryScopes:
        """List the scopes that have a memory and match the given fields. Operators see everyone's."""
        async with self.contexts.for_work(call.user) as ctx:
            found = await self.memories.scopes(_filter(params, call.user), ctx)
        keyed = {json.dumps(astuple(scope)): scope for scope in found}
        rest = sorted(key for key in keyed if key >= (params.cursor or ""))
        return MemoryScopes(
            scopes=[keyed[key] for key in rest[:PAGE_SCOPES]],
            next_cursor=rest[PAGE_SCOPES] if len(rest) > PAGE_SCOPES else None,
        )

    @command(role="user")
    async def _command_memory_get(self, params: GetMemoryParams, call: Call) -> MemoryPage:
        """Read a page. By default it is the caller's, with the default agent, no source and no project."""
        scope = _scope(params, call.user)
        return _page(scope, await self.memories.pages.get(scope, params.revision))

    @command(role="user", changes=True)
    async def _command_memory_set(self, params: SetMemoryParams, call: Call) -> MemoryPage:
        """Replace a page, of at most 16,000 characters. Agents see it from their next task."""
        scope = _scope(params, call.user)
        edited = await self.memories.edit(scope, params.content, call.user.name, params.expected_revision)
        return _page(scope, edited)

    @command(role="user", changes=True)
    async def _command_memory_undo(self, params: UndoMemoryParams, call: Call) -> MemoryPage:
        """Take back a page's latest change. Each further undo goes one more change back."""
        scope = _scope(params, call.user)
        return _page(scope, await self.memories.pages.undo(scope, call.user.name, params.expected_revision))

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
            for each in await self.memories.pages.history(_scope(params, call.user))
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
        async with self.contexts.for_work(call.user) as ctx:
            scopes = await self.memories.scopes(among, ctx)
            await self.memories.clear(among, ctx)
        return ClearedMemories(cleared=len(scopes))


def _filter(params: MemoryScopeParams, user: User) -> MemoryFilter:
    rest = (params.agent, params.source and stored_source(params.source), params.project)
    if user.is_operator:
        return MemoryFilter(params.tenant, params.user, *rest)
    if params.tenant not in (None, user.tenant) or params.user not in (None, user.name):
        raise NotFound("There is no such memory.")
    return MemoryFilter(user.tenant, user.name, *rest)


def _scope(params: MemoryScopeParams, user: User) -> MemoryScope:
    among = _filter(params, user)
    tenant = user.tenant if among.tenant is None else among.tenant
    agent = among.agent or DEFAULT_AGENT
    return MemoryScope(tenant, among.user or user.name, agent, among.source or "", among.project or "")


def _page(scope: MemoryScope, revision: Revision) -> MemoryPage:
    return MemoryPage(
        scope=scope, content=revision.content, revision=revision.number, can_undo=revision.undo_to is not None
    )
