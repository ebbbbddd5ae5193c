"""The server's side of a sandboxed tool: sending a request, and reading a reply that cannot be trusted."""

import builtins
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from http import HTTPStatus
from typing import Any

from pydantic import Field, InstanceOf, ValidationError

from agentevolver.broker import Access, Broker, Exchange, Sends
from agentevolver.capability import OPERATOR, Attachment, Context, Response, Unavailable
from agentevolver.component import (
    Broken,
    CallResult,
    Components,
    Composition,
    EvolutionSettings,
    Json,
    Permits,
    Requests,
    Version,
    clip,
    show,
)
from agentevolver.config import Config
from agentevolver.gate import Viewpoint
from agentevolver.sandbox import Fault, Policy, Sandbox, Serve, Worker, WorkerReply
from agentevolver.tool import Caller, serving

from .blame import CrashesBelow, with_import_hint
from .case_calls import CaseCalls, UsedVersions
from .sandboxed.samples import call_like

HANDLER = "agentevolver.kinds.sandboxed.tool:handle"
BATCH = "agentevolver.kinds.sandboxed.batch:handle"
SCHEMA_CHECK = "agentevolver.kinds.sandboxed.schema_check:handle"
_CRASHES = {"timeout": "a time-out", "memory": "a lack of memory", "flood": "too much output"}
_NEEDS_LONGER = "Code that needs longer declares timeout_s under [tool.agentevolver]."
_NOT_ITS_FAULT = ("unreachable", "secret")


class Answer(CallResult):
    """A call's result, with what the gate and probation need besides."""

    images: tuple[Attachment, ...] = ()
    crash: str = ""
    """The kind of crash, in words that quote nothing of the call."""
    trace: str = ""
    wrote: bool = False
    files: dict[str, bytes] = Field(default_factory=dict)
    requests: InstanceOf[Requests] = Requests()

    @property
    def success(self) -> bool:
        return self.outcome == "answered"

    @property
    def timed_out(self) -> bool:
        return self.crash == _CRASHES["timeout"]

    @property
    def value(self) -> object:
        """What two versions must agree on to have given the same answer."""
        return [self.outcome, self.message if self.success and self.data is None else self.data]

    @property
    def summary(self) -> str:
        if not self.success:
            return clip(f"{self.outcome}: {self.message}")
        return show(self.message if self.data is None and self.message != "null" else self.data)

    def response(self, name: str) -> Response:
        crashed = f"{name} crashed. {self.message}\n{clip(self.trace)}".rstrip()
        message = crashed if self.outcome == "crashed" else self.message
        if not self.success:
            message = "\n".join([message, *self.requests.after_a_failure()])
        return Response(success=self.success, message=message, data=self.data, images=self.images)


UNREADABLE = Answer(outcome="crashed", message="Its reply could not be read.", crash="a garbled reply")


def parse_answer(value: Any, files: dict[str, bytes]) -> Answer:
    """Read what sandboxed code says of a run."""
    try:
        # The kind of crash goes in a history that everyone reads, so the code may not word it.
        crash = value.get("crash", "")
        crash = crash if not crash or crash in vars(builtins) else "an exception"
        return Answer.model_validate({**value, "crash": crash, "files": files, "requests": Requests()})
    except (ValidationError, TypeError, AttributeError):
        return UNREADABLE


def with_requests(answer: Answer, requests: Requests) -> Answer:
    """Add what the broker saw. That can show that a failure was the server's, and not the code's."""
    outcome = answer.outcome
    last = requests.exchanges[-1].reply if requests.exchanges else None
    if outcome in ("crashed", "refused") and any(each.reason in _NOT_ITS_FAULT for each in requests.refusals):
        outcome = "blocked"
    elif outcome == "blocked" and last and last.status >= HTTPStatus.BAD_REQUEST and not requests.refusals:
        outcome = "refused"
    return answer.model_copy(update={"requests": requests, "outcome": outcome})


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
            _request(version, arguments, ctx),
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
            return Answer(outcome="crashed", message=message, crash=_CRASHES.get(fault.kind, "an abrupt end"))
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
        request = _request(version, arguments, None) | {"watch_files": version.mutates is not False}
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
            request, timeout_s = _request(version, arguments, None), self._runner.case_timeout_s(version)
            return await self._runner.read(worker.call(request, timeout_s=timeout_s, serve=serve), version)

        return CaseCalls(self._used, run, tools)

    async def run_many(self, version: Version, inputs: list[Json], *, cpu_s: float) -> list[Answer | None]:
        """Call a version on many arguments, offline. `None` is a call that gave no answer in time."""
        if version.uses:
            return await self._run_each(version, inputs)
        worker = await self._worker(BATCH, await self._permits.policy(version, offline=True))
        request = _request(version, None, None) | {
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

    async def _run_each(self, version: Version, inputs: list[Json]) -> list[Answer | None]:
        answers: list[Answer | None] = []
        for arguments in inputs:
            answer = await self.run(version, arguments, timeout_s=self._runner.case_timeout_s(version))
            if answer.timed_out:
                break
            answers.append(answer)
        return answers + [None] * (len(inputs) - len(answers))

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


def _request(version: Version, arguments: Json | None, ctx: Context | None) -> Json:
    user = ctx.user if ctx else OPERATOR
    request = {
        "name": version.name,
        "files": version.files,
        "session_id": ctx.session_id if ctx else None,
        "user": (user.name, user.role, user.tenant),
    }
    return request if arguments is None else request | {"arguments": arguments}
