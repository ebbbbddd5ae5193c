"""Running a version's code in the sandbox: for a real call, or in a scratch workspace for a case."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from agentevolver.broker import Access, Broker, Exchange, Sends
from agentevolver.capability import OPERATOR, Context, Unavailable
from agentevolver.component import (
    Broken,
    Components,
    Composition,
    EvolutionSettings,
    Json,
    Permits,
    Requests,
    Version,
)
from agentevolver.config import Config
from agentevolver.gate import Viewpoint
from agentevolver.sandbox import Fault, Policy, Sandbox, Serve, Worker, WorkerReply
from agentevolver.tool import Caller, serving

from .answers import CRASHES, Answer, parse_answer, with_requests
from .blame import CrashesBelow, with_import_hint
from .case_calls import CaseCalls, UsedVersions
from .sandboxed.samples import call_like

HANDLER = "agentevolver.kinds.sandboxed.tool:handle"
BATCH = "agentevolver.kinds.sandboxed.batch:handle"
SCHEMA_CHECK = "agentevolver.kinds.sandboxed.schema_check:handle"
_NEEDS_LONGER = "Code that needs longer declares timeout_s under [tool.agentevolver]."


class ToolRunner:
    def __init__(
        self,
        sandbox: Sandbox,
        permits: Permits,
        config: Config,
        broker: Broker,
        components: Components,
        composition: Composition,
    ) -> None:
        self._components = components
        self._composition = composition
        self._broker = broker
        self._sandbox = sandbox
        self._permits = permits
        self._config = config

    @property
    def settings(self) -> EvolutionSettings:
        return self._config.section(EvolutionSettings)

    def timeout_s(self, version: Version) -> float:
        """Return how long a real call may take, not counting the tools that it waits for."""
        settings = self.settings
        return (
            min(version.timeout_s, settings.max_timeout_s) if version.timeout_s else settings.call_timeout_s
        )

    def case_timeout_s(self, version: Version) -> float:
        settings = self.settings
        return settings.call_timeout_s if version.grants or version.timeout_s else settings.case_timeout_s

    async def call(
        self, version: Version, arguments: Json, ctx: Context, *, answers: Sequence[Exchange] | None = None
    ) -> Answer:
        """Run a real call on a warm worker that only this session, or this user without one, has used.

        Given `answers`, a version with hosts runs against those, and sends nothing.
        """
        try:
            policy = await self._permits.policy(version, ctx.workspace if ctx.session_id else None)
        except Broken as error:
            raise Unavailable(str(error)) from None
        call = partial(
            self._sandbox.call,
            HANDLER,
            request_for(version, arguments, ctx),
            policy,
            session_id=ctx.session_id or f"user:{ctx.user.name}",
            timeout_s=self.timeout_s(version),
            rehearsal=call_like(version.files),
            nested=_is_awaited_by_a_worker(ctx),
        )
        access = await self._permits.access(version, answers, "all" if answers is None else "nothing")
        below = CrashesBelow()
        with serving(ctx.providing(below), version.uses) as serve:
            answer = await self.through_broker(partial(call, serve=serve), version, access)
        return await self.blamed(answer, version, below, ctx)

    async def blamed(self, answer: Answer, version: Version, below: CrashesBelow, ctx: Context) -> Answer:
        """Settle whose fault a real call's failure is, and add what its author should try."""
        if answer.timed_out and version.timeout_s is None:
            answer = answer.model_copy(update={"message": f"{answer.message} {_NEEDS_LONGER}"})
        answer = await with_import_hint(answer, version, partial(self._composition.holder, ctx=ctx))
        return below.judged(answer, version, ctx, raised=bool(answer.trace))

    @asynccontextmanager
    async def scratch(
        self, *, offline: bool, viewpoint: Viewpoint | None = None
    ) -> AsyncIterator["ScratchWorkers"]:
        used = UsedVersions(self._components, self._composition, viewpoint or Viewpoint())
        async with AsyncExitStack() as workers:
            yield ScratchWorkers(self, self._sandbox, self._permits, workers, offline, used)

    async def through_broker(
        self, call: Callable[..., Awaitable[WorkerReply]], version: Version, access: Access | None
    ) -> Answer:
        """Make a call that takes a `proxy`, with the rights from `Permits.access`, and read its reply."""
        if access is None:
            return await self.read(call(), version)
        async with self._broker.open(access) as traffic:
            answer = await self.read(call(proxy=traffic), version)
        return with_requests(answer, Requests(tuple(traffic.exchanges), tuple(traffic.refusals)))

    async def read(self, call: Awaitable[WorkerReply], version: Version) -> Answer:
        try:
            reply = await call
        except Fault as fault:
            message = self._config.redactor.redact(fault.message)
            return Answer(outcome="crashed", message=message, crash=CRASHES.get(fault.kind, "an abrupt end"))
        value, files = reply.value, dict(reply.files)
        if version.grants.secrets:
            # Now, since once a text has been cut short, part of a secret could no longer be recognised.
            redactor = self._config.redactor
            value = redactor.redact_data(value)
            files = {
                name: redactor.redact(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
                for name, data in files.items()
            }
        return parse_answer(value, files)


class ScratchWorkers:
    """Workers of one purpose, started when first needed. Each run has a fresh process and workspace."""

    def __init__(
        self,
        runner: ToolRunner,
        sandbox: Sandbox,
        permits: Permits,
        owner: AsyncExitStack,
        offline: bool,
        used: UsedVersions,
    ) -> None:
        self._used = used
        self._permits = permits
        self._runner = runner
        self._sandbox = sandbox
        self._owner = owner
        self._offline = offline
        self._workers: list[tuple[str, Policy, int, Worker]] = []

    async def run(
        self,
        version: Version,
        arguments: Json | None,
        *,
        timeout_s: float,
        files: Mapping[str, bytes] | None = None,
        collect: Collection[str] = (),
        answers: Sequence[Exchange] | None = None,
        sends: Sends = "nothing",
        tools: Sequence[Json] = (),
    ) -> Answer:
        """Call a version or, given no arguments, have it described. Raises `Broken` if it may not run.

        Its requests to its hosts get the `answers`. Of the rest, only what `sends` says goes out.
        `tools` answer for the tools that it uses, as in a case.
        """
        access = await self._permits.access(version, answers, "nothing" if self._offline else sends)
        policy = await self._permits.policy(version, offline=self._offline, brokered=access is not None)
        worker = await self._worker(HANDLER, policy)
        request = request_for(version, arguments) | {"watch_files": version.mutates is not False}
        calls = self.case_calls(worker, tools)
        call = partial(
            worker.call,
            request,
            timeout_s=timeout_s,
            files=files,
            collect=collect,
            serve=calls.serving(version),
        )
        answer = await self._runner.through_broker(call, version, access)
        return await calls.hinted(calls.judged(answer), version)

    def case_calls(self, caller: Worker, tools: Sequence[Json]) -> CaseCalls:
        """Return what serves the code of one case, whose folder the tools that it calls will share."""

        async def run(version: Version, arguments: Json, depth: int, serve: Serve) -> Answer:
            policy = await self._permits.policy(version, caller.folder, offline=True)
            worker = await self._worker(HANDLER, policy, depth)
            request, timeout_s = request_for(version, arguments), self._runner.case_timeout_s(version)
            return await self._runner.read(worker.call(request, timeout_s=timeout_s, serve=serve), version)

        return CaseCalls(self._used, run, tools)

    async def run_many(self, version: Version, inputs: list[Json], *, cpu_s: float) -> list[Answer | None]:
        """Call a version that uses no other tool on many arguments, offline. `None` is no answer in time."""
        worker = await self._worker(BATCH, await self._permits.policy(version, offline=True))
        request = request_for(version) | {
            "inputs": inputs,
            "cpu_s": cpu_s,
            "writes": version.mutates is not False,
        }
        try:
            replies = (await worker.call(request, timeout_s=self._runner.settings.call_timeout_s)).value
        except Fault:
            replies = None
        if not isinstance(replies, list) or len(replies) != len(inputs):
            return [None] * len(inputs)
        return [None if each is None else parse_answer(each, {}) for each in replies]

    async def schema_mismatch(self, value: object, schema: object, *, timeout_s: float) -> str | None:
        """Say how a value fails a JSON Schema, or return `None`."""
        worker = await self._worker(SCHEMA_CHECK, Policy())
        try:
            reply = await worker.call({"value": value, "schema": schema}, timeout_s=timeout_s)
        except Fault as fault:
            return f"expect_schema could not be applied. {fault.message}"
        return None if reply.value is None else str(reply.value)

    async def _worker(self, handler: str, policy: Policy, depth: int = 0) -> Worker:
        """A worker takes one call at a time, so each `depth` of calls from code has its own."""
        for *purpose, worker in self._workers:
            if purpose == [handler, policy, depth]:
                return worker
        worker = await self._owner.enter_async_context(self._sandbox.worker(handler, policy))
        self._workers.append((handler, policy, depth, worker))
        return worker


def _is_awaited_by_a_worker(ctx: Context) -> bool:
    caller = Caller.of(ctx)
    return caller is not None and any(each.digest and each.batch is None for each in caller.chain)


def request_for(version: Version, arguments: Json | None = None, ctx: Context | None = None) -> Json:
    """Return the request that loads a version in the sandbox and, given arguments, calls it."""
    user = ctx.user if ctx else OPERATOR
    request = {
        "name": version.name,
        "files": version.files,
        "session_id": ctx.session_id if ctx else None,
        "user": (user.name, user.role, user.tenant),
    }
    return request if arguments is None else request | {"arguments": arguments}
