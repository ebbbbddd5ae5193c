"""Reading about components."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from agentevolver.capability import Contexts, Kind
from agentevolver.component import (
    ComponentParams,
    Components,
    Composition,
    Dependents,
    Key,
    LiveVersions,
    Reach,
    UsageMeter,
)
from agentevolver.protocol import MAX_INTEGER, Call, Commands, Id, Params, command

from ..hidden import HiddenComponents
from ..reports import Reports
from ..results import (
    ComponentPage,
    ComponentUsage,
    EvolvedToolEntry,
    EvolvedToolPage,
    Inbox,
    RecordedCalls,
    VersionDiff,
    VersionSource,
)
from ..reviews import Reviews
from ..types import ComponentDetail, Payoffs, VersionReview
from .lifecycle import VersionParams


class ComponentListParams(Params):
    kind: Kind | None = None
    cursor: Id | None = None


class ComponentGetParams(ComponentParams):
    before_version: int = Field(MAX_INTEGER, ge=1, le=MAX_INTEGER)
    """With `before_generation`, pages back through a long timeline."""
    before_generation: int = Field(MAX_INTEGER, ge=1, le=MAX_INTEGER)


class SourceParams(ComponentParams):
    digest: Id | None = None
    """Default: the live version."""


class DiffParams(VersionParams):
    against: Id | None = None
    """The digest to compare with. Default: the live version, or nothing."""


class ComponentUsageParams(ComponentParams):
    days: int = Field(30, ge=1, le=366)
    """How far back the series go. The totals are for all time."""
    interval: Literal["hour", "day"] = "day"


class RecordedCallsParams(ComponentParams):
    recorded_call: Id | None = None
    """Only this one."""


class EvolvedToolsParams(Params):
    session_id: Id | None = None
    """Includes that session's drafts."""
    cursor: Id | None = None


@dataclass
class ExtensionViewCommands(Commands):
    """A `user` sees the versions that have been live and their own, and no secret or private case."""

    contexts: Contexts
    reports: Reports
    reviews: Reviews
    meter: UsageMeter
    payoffs: Payoffs
    live_versions: LiveVersions
    components: Components
    composition: Composition
    dependents: Dependents
    hidden: HiddenComponents

    async def _hidden(self, call: Call) -> dict[Key, str]:
        return await self.hidden.find(await self.contexts.for_reading(call.user))

    @command(role="user")
    async def _command_extension_list(self, params: ComponentListParams, call: Call) -> ComponentPage:
        """List components by kind and name."""
        components, cursor = await self.reports.components(call.user, params.kind, params.cursor)
        hidden = await self._hidden(call)
        components = [
            each.model_copy(update={"hidden": hidden.get(Key(each.kind, each.name))}) for each in components
        ]
        return ComponentPage(components=components, next_cursor=cursor)

    @command(role="user")
    async def _command_extension_get(self, params: ComponentGetParams, call: Call) -> ComponentDetail:
        """Return a component's live digest, its versions and its history."""
        key = params.key
        detail = await self.reports.get(key, call.user, params.before_version, params.before_generation)
        reach = await self._reach(key, detail.live, call) if detail.live else None
        return detail.model_copy(
            update={
                "hidden": (await self._hidden(call)).get(key),
                "reach": reach,
                "used_by": tuple(await self.dependents.of(key, call.user)),
            }
        )

    @command(role="operator")
    async def _command_extension_inbox(self, params: Params, call: Call) -> Inbox:
        """List what waits for an operator, newest first."""
        return Inbox(entries=await self.reviews.inbox(await self._hidden(call)))

    @command(role="user")
    async def _command_extension_review(self, params: VersionParams, call: Call) -> VersionReview:
        """Return a version's latest evidence and its diff. Only operators are shown the secret cases."""
        review = await self.reviews.review(params.key, params.digest, call.user)
        # Until it has been live, it is shown with the drafts of the session that it was written in.
        session_id = review.verification.author.session_id if review.summary.state == "proposed" else None
        return review.model_copy(
            update={"reach": await self._reach(params.key, params.digest, call, session_id)}
        )

    @command(role="user")
    async def _command_extension_source(self, params: SourceParams, call: Call) -> VersionSource:
        """Return a version's files."""
        version = await self.reviews.source(params.key, params.digest, call.user)
        return VersionSource(version=version.version, digest=version.digest, files=version.files)

    @command(role="user")
    async def _command_extension_diff(self, params: DiffParams, call: Call) -> VersionDiff:
        """Return a unified diff that leads to this version from another."""
        return VersionDiff(diff=await self.reviews.diff(params.key, params.digest, params.against, call.user))

    @command(role="operator")
    async def _command_extension_usage(self, params: ComponentUsageParams, call: Call) -> ComponentUsage:
        """Return calls, refusals, crashes and latency by version, with series, and what it has saved."""
        versions = await self.meter.usage(params.key, params.days, params.interval)
        return ComponentUsage(versions=versions, payoff=await self.payoffs.of(params.key))

    @command(role="user")
    async def _command_extension_calls(self, params: RecordedCallsParams, call: Call) -> RecordedCalls:
        """List a tool's recorded calls, newest first. A `user` sees only their own."""
        return RecordedCalls(calls=await self.reports.calls(params.key, call.user, params.recorded_call))

    @command(role="user")
    async def _command_extension_tools(self, params: EvolvedToolsParams, call: Call) -> EvolvedToolPage:
        """List the evolved tools that `tool.call` would reach, with their schemas."""
        if params.session_id is not None:
            await self.contexts.check_access(call.user, params.session_id)
        generation = await self.live_versions.generation()
        entries, cursor = await self.live_versions.page("tool", params.session_id, params.cursor)
        ctx = await self.contexts.for_reading(call.user, params.session_id)
        entries = [await self.composition.summed(entry, ctx) for entry in entries]
        below = {each: await self.composition.below(each.uses, ctx) for each in entries}
        tools = [
            EvolvedToolEntry(
                name=entry.key.name,
                description=entry.description,
                parameters=entry.interface,
                mutates=entry.mutates,
                network=entry.grants.reaches_out
                or any(each.entry.grants.reaches_out for each in below[entry] if each.entry),
                version=entry.version,
                digest=entry.digest,
                draft=entry.draft,
            )
            for entry in entries
        ]
        return EvolvedToolPage(tools=tools, next_cursor=cursor, generation=generation)

    async def _reach(self, key: Key, digest: str, call: Call, session_id: str | None = None) -> Reach:
        ctx = replace(await self.contexts.for_reading(call.user), session_id=session_id)
        return await self.composition.reach(await self.components.version(key, digest), ctx)
