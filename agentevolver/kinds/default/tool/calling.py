"""Evolved tools in use."""

import time
from collections.abc import Sequence
from typing import Any

from agentevolver.capability import AgentEvolverError, Context, Response
from agentevolver.component import (
    CatalogueEntry,
    Components,
    Composition,
    Json,
    Key,
    LiveVersions,
    Permits,
    Probation,
    Recording,
    Requests,
    UsageMeter,
    Use,
    Version,
    listed,
    request_changes,
)
from agentevolver.store import now_ms
from agentevolver.tool import Caller, Handle, ToolSource, VersionedResponse
from agentevolver.workspace import EnvSecrets

from ...answers import Answer
from ...runner import ToolRunner
from .recording import is_replayable, kept, record

MAX_RECORDED_BELOW = 10
"""How many of the calls in a batch, or from one piece of code, are recorded although they went well."""


class EvolvedTools(ToolSource):
    def __init__(
        self,
        runner: ToolRunner,
        components: Components,
        live_versions: LiveVersions,
        permits: Permits,
        meter: UsageMeter,
        probation: Probation,
        secrets: EnvSecrets,
        composition: Composition,
    ) -> None:
        self._composition = composition
        self._runner = runner
        self._components = components
        self._live_versions = live_versions
        self._permits = permits
        self._meter = meter
        self._probation = probation
        self._secrets = secrets
        self._handles: dict[CatalogueEntry, EvolvedTool] = {}

    async def available(self, ctx: Context) -> Sequence[Handle]:
        entries = await self._live_versions.available("tool", ctx)
        return [self._handles.get(each) or self._handle(each) for each in await self._summed(entries, ctx)]

    async def offered(self, ctx: Context) -> Sequence[Handle]:
        if self._permits.unconfined and not ctx.user.is_operator:
            return []
        entries = await self._live_versions.offered("tool", ctx)
        return [self._handle(each) for each in await self._summed(entries, ctx)]

    async def find(self, name: str, ctx: Context) -> Handle | None:
        entry = await self._live_versions.find(Key("tool", name), ctx)
        return self._handle(await self._composition.summed(entry, ctx)) if entry else None

    async def call(self, entry: CatalogueEntry, arguments: Json, ctx: Context) -> Response:
        """Run a call that the executor has let through, count it, and act on a crash."""
        version = await self._components.version(entry.key, entry.digest)
        if self._permits.unconfined and not await self._permits.permitted(version):
            await self._permits.grant(version, ctx.user.name)
        answer, recording = await self._counted(entry, version, arguments, ctx)
        if answer.outcome != "crashed" or entry.draft:
            return answer.response(version.name)
        if version.effect_free_offline and (
            second := await self._fall_back(entry, version, arguments, answer.requests, recording, ctx)
        ):
            return second
        recorded_call = recording.call.recorded_call if recording else None
        await self._probation.roll_back_or_flag(
            entry, answer.crash, recorded_call, has_effects=not entry.effect_free
        )
        return answer.response(version.name)

    async def _counted(
        self, entry: CatalogueEntry, version: Version, arguments: Json, ctx: Context
    ) -> tuple[Answer, Recording | None]:
        began = time.monotonic()
        answer = await self._runner.call(version, arguments, ctx)
        duration_s = time.monotonic() - began
        recording = None
        # Nobody has accepted a draft's answers, so later versions are not compared with them.
        unwanted = entry.draft and is_replayable(version, answer)
        if not (unwanted or (answer.success and self._is_poor_sample(duration_s, ctx))):
            recording = await record(version, arguments, answer, ctx, self._secrets, self._components.files)
        self._meter.note(Use(entry, answer.outcome, duration_s, ctx.session_id, now_ms(), recording))
        self._live_versions.note_use(entry.key)
        return answer, recording

    def _is_poor_sample(self, duration_s: float, ctx: Context) -> bool:
        """Whether a call is too long to replay, or one of so many that it would push all others out."""
        caller = Caller.of(ctx)
        is_one_of_many = caller is not None and caller.tally.made > MAX_RECORDED_BELOW
        return is_one_of_many or duration_s > self._runner.settings.call_timeout_s

    async def _fall_back(
        self,
        entry: CatalogueEntry,
        version: Version,
        arguments: Json,
        requests: Requests,
        recording: Recording | None,
        ctx: Context,
    ) -> Response | None:
        """Run a crashed call again on both versions, and roll back if only the predecessor can answer it.

        If either may write, both run against the call's own exchanges, and nothing is sent again.
        """
        below = self._live_versions.predecessor(entry)
        if below is None or arguments.keys() - below.interface["properties"].keys():
            return None
        predecessor = await self._components.version(below.key, below.digest)
        if not predecessor.effect_free_offline or not await self._probation.covers(entry):
            return None
        if (version.uses or predecessor.uses) and not entry.effect_free:
            return None
        answers = None if version.effect_free and predecessor.effect_free else requests.exchanges
        try:
            again = await self._runner.call(version, arguments, ctx, answers=answers)
            if again.outcome != "crashed":
                return None
            answer = await self._runner.call(predecessor, arguments, ctx, answers=answers)
        except AgentEvolverError:
            return None
        # Its answer is the truth only if it would have sent what was in fact sent.
        if answers is not None and request_changes(
            requests.asked, answer.requests.asked, again.requests.asked
        ):
            return None
        reason = f"It crashed twice with {again.crash} on a call that version {below.version} answers."
        evidence = recording and kept(recording, predecessor, answer)
        if not (answer.success and await self._probation.roll_back(entry, reason, evidence)):
            return None
        return VersionedResponse(
            **dict(answer.response(version.name)), version=below.version, digest=below.digest
        )

    async def _summed(self, entries: list[CatalogueEntry], ctx: Context) -> list[CatalogueEntry]:
        return [await self._composition.summed(each, ctx) if each.uses else each for each in entries]

    def _handle(self, entry: CatalogueEntry) -> Handle:
        if entry.draft:  # Not cached: there is no limit on drafts, and their schemas can change.
            return EvolvedTool(entry, self, self._permits)
        if entry not in self._handles:
            self._handles[entry] = EvolvedTool(entry, self, self._permits)
        return self._handles[entry]


class EvolvedTool(Handle):
    """One version, live or draft. Its code is loaded only inside the sandbox."""

    def __init__(self, entry: CatalogueEntry, tools: EvolvedTools, permits: Permits) -> None:
        super().__init__(
            entry.key.name,
            entry.description,
            mutates=entry.mutates,
            source="draft" if entry.draft else "evolved",
            version=entry.version,
            digest=entry.digest,
        )
        self.repeatable = entry.effect_free
        self.reads_hosts = bool(entry.grants.hosts)
        if entry.network:
            self.effect = "has the whole network, so it may change things elsewhere"
        elif entry.grants.writes:
            self.effect = f"can send changes to {listed(entry.grants.hosts)}"
        self._entry = entry
        self._tools = tools
        self._permits = permits

    @property
    def parameters(self) -> dict[str, Any]:
        return self._entry.interface

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        return await self._permits.approval_reason(self._entry, ctx)

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        return await self._tools.call(self._entry, arguments, ctx)
