"""Listing the capabilities of every kind."""

from dataclasses import dataclass

from pydantic import Field
from pydantic_core import to_json

from agentevolver.capability import Contexts, Kind, Listing
from agentevolver.protocol import Call, Commands, Id, Params, command

from .results import CapabilityPage
from .types import Catalogues

MAX_PAGE_BYTES = 800_000
MAX_DESCRIPTION_CHARS = 2_000


class ListCapabilitiesParams(Params):
    kind: Kind | None = None
    session_id: Id | None = None
    """Include this session's drafts and its workspace's skills."""
    cursor: str | None = Field(None, max_length=512)
    limit: int | None = Field(None, ge=1)
    """Without one, a page is all that fits in a frame."""


@dataclass
class CapabilityCommands(Commands):
    contexts: Contexts
    catalogues: Catalogues

    @command(role="user")
    async def _command_capability_list(self, params: ListCapabilitiesParams, call: Call) -> CapabilityPage:
        """List the tools, skills, agents and environments that are live, MCP tools included."""
        ctx = await self.contexts.for_reading(call.user, params.session_id)
        first_kind, _, first_name = (params.cursor or "").partition(":")
        page: list[Listing] = []
        size_bytes = 0
        for catalogue in sorted(self.catalogues, key=lambda each: each.kind):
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


def _brief(listing: Listing) -> Listing:
    if len(listing.description) <= MAX_DESCRIPTION_CHARS:
        return listing
    return listing.model_copy(update={"description": listing.description[:MAX_DESCRIPTION_CHARS]})
