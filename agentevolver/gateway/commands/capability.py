"""Listing capabilities, and calling a tool without a model."""

from typing import Any

from pydantic import Field
from pydantic_core import to_json

from agentevolver.capability import Context, Kind, Listing
from agentevolver.event import Journal
from agentevolver.runtime import call_tool, direct_context
from agentevolver.tool import ToolCompleted

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result
from ..wire import encode_result

MAX_PAGE_BYTES = 800_000
MAX_DESCRIPTION_CHARS = 2_000
MAX_MESSAGE_CHARS = 64_000
MAX_DATA_BYTES = 512_000


class ListCapabilitiesParams(Params):
    kind: Kind | None = None
    session_id: Id | None = None
    """Include this session's drafts and its workspace's skills."""
    cursor: str | None = Field(None, max_length=512)
    limit: int | None = Field(None, ge=1)
    """Without one, a page is all that fits in a frame."""


class CapabilityPage(Result):
    capabilities: list[Listing]
    next_cursor: str | None


class ToolParams(Params):
    name: Id
    session_id: Id | None = None


class ToolInfo(Result):
    name: str
    description: str
    parameters: dict[str, Any]
    """The JSON Schema of its arguments."""
    mutates: bool
    source: str
    version: int | None
    digest: str | None


class CallToolParams(ToolParams):
    arguments: dict[str, Any] = Field(default_factory=dict)


class ToolAnswer(Result):
    success: bool
    message: str
    data: Any
    version: int | None
    digest: str | None
    call_id: str
    truncated: bool
    """The result was too large for a frame. The call's `tool.completed` event has all of it."""


class CapabilityCommands(Commands):
    @command(role="user")
    async def _command_capability_list(self, params: ListCapabilitiesParams, call: Call) -> CapabilityPage:
        """List the tools, skills, agents and environments that are live, MCP tools included."""
        ctx = await self._viewpoint(params.session_id, call)
        first_kind, _, first_name = (params.cursor or "").partition(":")
        page: list[Listing] = []
        size_bytes = 0
        for catalogue in sorted(self.runtime.catalogues, key=lambda each: each.kind):
            kind = catalogue.kind
            if kind < first_kind or params.kind not in (None, kind):
                continue
            listings = await catalogue.listings_from(first_name if kind == first_kind else "", ctx)
            for listing in map(_brief, listings):
                size_bytes += len(to_json(listing))
                if size_bytes > MAX_PAGE_BYTES or len(page) == params.limit:
                    return CapabilityPage(capabilities=page, next_cursor=f"{kind}:{listing.name}")
                page.append(listing)
        return CapabilityPage(capabilities=page, next_cursor=None)

    @command(role="user")
    async def _command_tool_get(self, params: ToolParams, call: Call) -> ToolInfo:
        """Describe the version of a tool that a call would reach."""
        tool = await self.runtime.tools.get(params.name, await self._viewpoint(params.session_id, call))
        return ToolInfo.model_validate(tool, from_attributes=True)

    @command(role="user", changes=True, repeatable=True)
    async def _command_tool_call(self, params: CallToolParams, call: Call) -> ToolAnswer:
        """Call a tool as a model would. A failing tool, or bad arguments, give `success: false`.

        With no session it runs in an empty scratch workspace, logs to the runtime's stream, and is
        refused if it needs an approval.
        """
        if params.name.startswith("propose_"):  # Models examine and try it, as for `extension.propose`.
            await self.gateway.limits.admit_task(call.user)
        receipt = call.receipt
        if receipt and self.runtime.store.shared:  # Another gateway may have the same call.
            await receipt.claim()
        async with direct_context(self.runtime, call.user, params.session_id) as ctx:
            # Only a call with an effect claims its key, and its result and its receipt share a commit.
            claim = receipt.claim if receipt else None
            answer = _answer(await call_tool(self.runtime, params.name, params.arguments, ctx, claim))
            redactor = self.runtime.config.redactor
            settle = receipt.settling(encode_result(answer, redactor)) if receipt else None
            await ctx.require(Journal).flush(along=settle)
        return answer

    async def _viewpoint(self, session_id: str | None, call: Call) -> Context:
        """Return a context to look from. Nothing runs in it, so its workspace need not exist."""
        if session_id is None:
            nowhere = self.runtime.config.home / "workspaces" / "none"
            return Context(nowhere, user=call.user, services=self.runtime.services)
        return await self.runtime.sessions.context(session_id, call.user)


def _brief(listing: Listing) -> Listing:
    if len(listing.description) <= MAX_DESCRIPTION_CHARS:
        return listing
    return listing.model_copy(update={"description": listing.description[:MAX_DESCRIPTION_CHARS]})


def _answer(result: ToolCompleted) -> ToolAnswer:
    data_fits = len(to_json(result.data)) <= MAX_DATA_BYTES
    return ToolAnswer(
        success=result.success,
        message=result.message[:MAX_MESSAGE_CHARS],
        data=result.data if data_fits else None,
        version=result.version,
        digest=result.digest,
        call_id=result.call_id,
        truncated=not data_fits or len(result.message) > MAX_MESSAGE_CHARS,
    )
