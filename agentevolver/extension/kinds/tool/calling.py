"""Evolved tools in use."""

import asyncio
import time
from collections.abc import Sequence
from typing import Any

from agentevolver.capability import AgentEvolverError, Context, InvalidRequest, Response, Unavailable
from agentevolver.event import Log
from agentevolver.store import now_ms
from agentevolver.tool import Handle, ToolSource, VersionedResponse

from ...canonical import canonical, clip
from ...family import Broken
from ...files import parse_case_files, restored
from ...meter import Meter, Use
from ...probation import Probation
from ...recordings import Recording
from ...shelf import Entry, Shelf
from ...types import Json, Key, Version
from .recording import kept, record
from .repair import Repair, plan_repair
from .runner import Answer, ToolRunner

MAX_TRIED_BYTES = 250_000


class EvolvedTools(ToolSource):
    def __init__(
        self, runner: ToolRunner, shelf: Shelf, meter: Meter, probation: Probation, log: Log
    ) -> None:
        self._runner = runner
        self._permits = runner.permits
        self._ledger = runner.ledger
        self._shelf = shelf
        self._meter = meter
        self._probation = probation
        self._log = log
        self._handles: dict[Entry, EvolvedTool] = {}

    async def available(self, ctx: Context) -> Sequence[Handle]:
        entries = await self._shelf.available("tool", ctx)
        return [self._handles.get(entry) or self._handle(entry) for entry in entries]

    async def offered(self, ctx: Context) -> Sequence[Handle]:
        if self._permits.unconfined and not ctx.user.is_operator:
            return []
        return [self._handle(entry) for entry in await self._shelf.offered("tool", ctx)]

    async def find(self, name: str, ctx: Context) -> Handle | None:
        entry = await self._shelf.find(Key("tool", name), ctx)
        return self._handle(entry) if entry else None

    async def attempt(
        self, key: Key, digest: str, arguments: Json, files: Json
    ) -> tuple[Answer, Json | None]:
        """Call any version in a scratch workspace. Return its answer, and the case that would expect it."""
        if key.kind != "tool":
            raise InvalidRequest("Only a tool can be tried with arguments.")
        version = await self._ledger.version(key, digest)
        canonical([arguments, files])
        given = await asyncio.to_thread(parse_case_files, files, None)
        timeout_s = self._runner.settings.call_timeout_s
        try:
            async with self._runner.scratch(offline=False) as scratch:
                answer = await scratch.run(version, arguments, timeout_s=timeout_s, files=restored(given))
        except Broken as error:
            raise Unavailable(str(error)) from None
        case: Json = {"arguments": arguments, **({"files": given} if given else {})}
        case |= {"expect": answer.data} if answer.success else {"expect_failure": True}
        fits = len(canonical(case).encode()) <= MAX_TRIED_BYTES
        shown = {
            "message": clip(f"{answer.message}\n{answer.trace}".strip(), 16_000),
            "data": answer.data if fits else None,
        }
        is_worth_keeping = fits and answer.outcome not in ("crashed", "blocked")
        return answer.model_copy(update=shown), case if is_worth_keeping else None

    async def repair(self, session_id: str | None, call_id: str) -> Repair:
        """Return what a task needs in order to fix the tool behind a failed call."""
        await self._meter.flush()
        return await plan_repair(self._log, self._ledger, session_id, call_id)

    async def approval_reason(self, entry: Entry, ctx: Context) -> str | None:
        if not self._permits.unconfined:
            return None if entry.mutates is False else self._permits.writing_reason(ctx.workspace)
        self._permits.admit(ctx.user)
        version = await self._ledger.version(entry.key, entry.digest)
        return None if await self._permits.permitted(version) else self._permits.request(version).prompt

    async def call(self, entry: Entry, arguments: Json, ctx: Context) -> Response:
        """Run a call that the executor has let through, count it, and act on a crash."""
        version = await self._ledger.version(entry.key, entry.digest)
        if self._permits.unconfined and not await self._permits.permitted(version):
            await self._permits.grant(version, ctx.user.name)
        answer, recording = await self._counted(entry, version, arguments, ctx)
        if answer.outcome != "crashed" or entry.draft:
            return answer.response(version.name)
        if version.effect_free and (
            second := await self._fall_back(entry, version, arguments, recording, ctx)
        ):
            return second
        recorded_call = recording.call.recorded_call if recording else None
        await self._probation.weigh(entry, answer.crash, recorded_call, has_effects=not version.effect_free)
        return answer.response(version.name)

    async def _counted(
        self, entry: Entry, version: Version, arguments: Json, ctx: Context
    ) -> tuple[Answer, Recording | None]:
        began = time.monotonic()
        answer = await self._runner.call(version, arguments, ctx)
        duration_s = time.monotonic() - began
        recording = await record(version, arguments, answer, ctx)
        # Nobody has accepted a draft's answers, so later versions are not compared with them.
        wanted = None if entry.draft and recording and recording.replayable else recording
        self._meter.note(Use(entry, answer.outcome, duration_s, ctx.session_id, now_ms(), wanted))
        self._shelf.note_use(entry.key)
        return answer, recording

    async def _fall_back(
        self, entry: Entry, version: Version, arguments: Json, recording: Recording | None, ctx: Context
    ) -> Response | None:
        """Run a crashed call again on both versions, and roll back if only the predecessor can answer it."""
        below = self._shelf.predecessor(entry)
        if below is None or arguments.keys() - below.interface["properties"].keys():
            return None
        predecessor = await self._ledger.version(below.key, below.digest)
        if not predecessor.effect_free or not await self._probation.covers(entry):
            return None
        try:
            again = await self._runner.call(version, arguments, ctx)
            if again.outcome != "crashed":
                return None
            answer = await self._runner.call(predecessor, arguments, ctx)
        except AgentEvolverError:
            return None
        reason = f"It crashed twice with {again.crash} on a call that version {below.version} answers."
        evidence = recording and kept(recording, predecessor, answer)
        if not (answer.success and await self._probation.convict(entry, reason, evidence)):
            return None
        return VersionedResponse(
            **dict(answer.response(version.name)), version=below.version, digest=below.digest
        )

    def _handle(self, entry: Entry) -> Handle:
        if entry.draft:  # Drafts are without number, and one digest can be proposed with other cases.
            return EvolvedTool(entry, self)
        if entry not in self._handles:
            self._handles[entry] = EvolvedTool(entry, self)
        return self._handles[entry]


class EvolvedTool(Handle):
    """One version, live or draft. Its code is loaded only inside the sandbox."""

    def __init__(self, entry: Entry, tools: EvolvedTools) -> None:
        super().__init__(
            entry.key.name,
            entry.description,
            mutates=entry.mutates,
            source="draft" if entry.draft else "evolved",
            version=entry.version,
            digest=entry.digest,
        )
        self.repeatable = entry.effect_free
        if entry.network:
            self.effect = "has the whole network, so it may change things elsewhere"
        self._entry = entry
        self._tools = tools

    @property
    def parameters(self) -> dict[str, Any]:
        return self._entry.interface

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        return await self._tools.approval_reason(self._entry, ctx)

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        return await self._tools.call(self._entry, arguments, ctx)
