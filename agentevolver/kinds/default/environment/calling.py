"""Evolved environments in use: each session's instance is a sandboxed process of its own."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from typing import Any

from agentevolver.broker import Access
from agentevolver.capability import Context, NotFound, Response, Unavailable
from agentevolver.component import (
    Broken,
    CatalogueEntry,
    Components,
    Composition,
    Json,
    Key,
    LiveVersions,
    Permits,
    Probation,
    UsageMeter,
    Use,
    Version,
)
from agentevolver.environment import Action, EnvironmentSource, EnvironmentSpec, Instance
from agentevolver.sandbox import Fault, Sandbox, SandboxError, StatefulWorker
from agentevolver.store import now_ms
from agentevolver.tool import serving

from ...answers import Answer, with_requests
from ...blame import CrashesBelow
from ...runner import ToolRunner, request_for
from ...trials.runner import Trial
from .replies import HANDLER, each_answer

CLOSE_TIMEOUT_S = 5.0
MAX_SPECS = 256


class EvolvedEnvironments(EnvironmentSource):
    def __init__(
        self,
        runner: ToolRunner,
        sandbox: Sandbox,
        components: Components,
        live_versions: LiveVersions,
        permits: Permits,
        meter: UsageMeter,
        probation: Probation,
        composition: Composition,
    ) -> None:
        self._composition = composition
        self._runner = runner
        self._sandbox = sandbox
        self._components = components
        self._live_versions = live_versions
        self._permits = permits
        self._meter = meter
        self._probation = probation
        self._spec = lru_cache(MAX_SPECS)(lambda entry: _Spec(entry, self, permits))

    async def available(self, ctx: Context) -> Sequence[EnvironmentSpec]:
        return await self._specs(await self._live_versions.available("environment", ctx), ctx)

    async def offered(self, ctx: Context) -> Sequence[EnvironmentSpec]:
        if not self._sandbox.serves(ctx.user):
            return []
        return await self._specs(await self._live_versions.offered("environment", ctx), ctx)

    async def find(self, name: str, ctx: Context) -> EnvironmentSpec | None:
        entry = await self._live_versions.find(Key("environment", name), ctx)
        return self._spec(await self._composition.summed(entry, ctx)) if entry else None

    async def _specs(self, entries: Sequence[CatalogueEntry], ctx: Context) -> list[EnvironmentSpec]:
        return [self._spec(await self._composition.summed(entry, ctx)) for entry in entries]

    async def open(self, entry: CatalogueEntry, ctx: Context) -> Instance:
        permits = self._permits
        version = await self._components.version(entry.key, entry.digest)
        if permits.unconfined and not await permits.permitted(version):
            await permits.grant(version, ctx.user.name)  # The executor has had this first run approved.
        try:
            policy = await permits.policy(version, ctx.workspace)
        except Broken as error:
            raise Unavailable(str(error)) from None
        access = await permits.access(version, None, "all")
        worker = await self._sandbox.stateful_worker(HANDLER, policy, session_id=ctx.session_id)
        return _Instance(self, self._runner, worker, version, request_for(version, ctx=ctx), access)

    async def note(self, version: Version, answer: Answer, duration_s: float, ctx: Context) -> None:
        """Count an action, and act on a crash. An instance has state, so nothing is ever run twice."""
        # Looked up afresh, since an instance that began as a draft lives on once that is promoted.
        entry = None
        with suppress(NotFound):
            entry = await self._live_versions.find(version.key, ctx)
        if entry is None or entry.digest != version.digest or ctx.optional(Trial) is not None:
            return
        self._meter.note(Use(entry, answer.outcome, duration_s, ctx.session_id, now_ms()))
        self._live_versions.note_use(entry.key)
        if answer.outcome == "crashed" and not entry.draft:
            await self._probation.roll_back_or_flag(entry, answer.crash, None, has_effects=True)


class _Spec(EnvironmentSpec):
    def __init__(self, entry: CatalogueEntry, source: EvolvedEnvironments, permits: Permits) -> None:
        super().__init__(
            entry.key.name,
            entry.description,
            source="draft" if entry.draft else "evolved",
            version=entry.version,
            digest=entry.digest,
        )
        self._entry = entry
        self._source = source
        self._permits = permits

    @cached_property
    def actions(self) -> Sequence[Action]:
        # All actions share one process, so one counts as read-only only if none of them can write.
        harmless = self._entry.effect_free
        return [
            Action(name, each["description"], each["parameters"], each["mutates"] if harmless else True)
            for name, each in self._entry.interface.items()
        ]

    async def open(self, ctx: Context) -> Instance:
        return await self._source.open(self._entry, ctx)

    async def approval_reason(self, action: str, arguments: dict[str, Any], ctx: Context) -> str | None:
        return await self._permits.approval_reason(self._entry, ctx)


class _Instance(Instance):
    def __init__(
        self,
        source: EvolvedEnvironments,
        runner: ToolRunner,
        worker: StatefulWorker,
        version: Version,
        first: Json,
        access: Access | None,
    ) -> None:
        self._access = access
        self._source = source
        self._runner = runner
        self._worker = worker
        self._version = version
        self._first = first

    @property
    def alive(self) -> bool:
        return self._worker.alive

    async def act(self, action: str, arguments: dict[str, Any], ctx: Context) -> Response:
        request, self._first = self._first | {"steps": [(action, arguments)]}, {}
        began = time.monotonic()
        version, below = self._version, CrashesBelow()
        with serving(ctx.providing(below), version.uses) as serve:
            asking = partial(
                self._worker.ask, request, timeout_s=self._runner.timeout_s(version), serve=serve
            )
            reply = await self._runner.through_broker(asking, version, self._access)
        answer = with_requests(each_answer(reply, 1)[0], reply.requests)
        answer = await self._runner.blamed(answer, version, below, ctx)
        await self._source.note(self._version, answer, time.monotonic() - began, ctx)
        if not reply.success:
            await self._worker.close()
            lost = f"{answer.message} Its state is lost, and the next action starts afresh."
            answer = answer.model_copy(update={"message": lost})
        return answer.response(f"{self._version.name}_{action}")

    async def close(self) -> None:
        try:
            if self.alive and not self._first:
                with suppress(Fault, SandboxError):
                    await self._worker.ask({"steps": [], "close": True}, timeout_s=CLOSE_TIMEOUT_S)
        finally:
            await self._worker.close()
