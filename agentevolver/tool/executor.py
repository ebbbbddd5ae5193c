"""The one place where tools run."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from pydantic_core import PydanticSerializationError

from agentevolver.capability import AgentEvolverError, Catalogue, Context, InvalidRequest, Response
from agentevolver.config import Config, Redactor, count_masks
from agentevolver.event import Journal, encode
from agentevolver.model import ToolCall
from agentevolver.store import Disconnected
from agentevolver.workspace import EnvSecrets, Workspace

from .callers import Around, Caller, Running
from .conversion import with_declared_types
from .events import ToolCompleted, ToolStarted
from .handle import Approver, Handle, Ready, Saver, VersionedResponse
from .masks import refuse_masks
from .types import FILE_TOOLS

logger = logging.getLogger(__name__)

MAX_RESULT_CHARS = 32_000_000
OUTCOME_UNKNOWN = (
    "Outcome unknown: the server stopped while this call was running. It was not run again. "
    "Check what it changed before you repeat it."
)
_TOOL_ERRORS = (Exception, SystemExit, asyncio.CancelledError)


@dataclass(frozen=True, slots=True)
class Answered:
    """A call that ran, or was refused."""

    response: Response
    tool: Handle | None = None
    started: bool = False
    """Whether it came as far as its `tool.started`."""
    duration_ms: int = 0


class Executor:
    """Takes a call through `prepare`, `run` and `finish`, each in the context that `context_of` gives."""

    def __init__(
        self, tools: Catalogue[Handle], approver: Approver, config: Config, secrets: EnvSecrets
    ) -> None:
        self.tools = tools
        self.saver: Saver | None = None
        """Saves the workspace around each call that has an effect. `undo` sets it."""
        self.quota: Saver | None = None
        """Checks the disk quota around each such call, outside the saver. `session` sets it."""
        self.approver = approver
        self._config = config
        self._secrets = secrets

    async def call(
        self, call: ToolCall, ctx: Context, *, around: Around | None = None, interrupted: bool = False
    ) -> ToolCompleted:
        """Take all three steps, the first two inside `around`, which may repeat or skip them.

        `interrupted` says that the log already has the call's `tool.started`, from before a crash.
        """
        ctx = self.context_of(call, ctx)
        last = Answered(Response(), started=interrupted)

        async def proceed(call: ToolCall) -> Response:
            nonlocal last
            step = await self.prepare(call, ctx, interrupted=interrupted)
            if isinstance(step, Answered):
                last = Answered(step.response, step.tool or last.tool, last.started, last.duration_ms)
            else:
                # Marked first, since `around` may run it twice at once, or give up on it.
                started, last = last.started, Answered(last.response, step.tool, started=True)
                last = await self.run(step, ctx, started=started, around=around)
            return last.response

        response = await (_answered(around(call, proceed), call.name) if around else proceed(call))
        return await self.finish(call, Answered(response, last.tool, last.started, last.duration_ms), ctx)

    def context_of(self, call: ToolCall, ctx: Context) -> Context:
        return replace(ctx, call_id=call.id).providing(Workspace(ctx.workspace, self._config.home))

    async def prepare(self, call: ToolCall, ctx: Context, *, interrupted: bool = False) -> Ready | Answered:
        """Find the tool, check the arguments, and wait for an approval if one is needed."""
        tool = None
        try:
            if interrupted:
                with suppress(AgentEvolverError):
                    tool = await self.tools.get(call.name, ctx)
                if tool is None or not tool.repeatable:
                    return Answered(Response(success=False, message=OUTCOME_UNKNOWN), tool)
            if call.error is not None:
                raise InvalidRequest(f"The call was not run: {call.error}")
            tool = tool or await self.tools.get(call.name, ctx)
            while True:
                if caller := Caller.of(ctx):
                    caller.admit(tool)
                typed = with_declared_types(call, tool.parameters)
                ready = Ready(typed, tool, tool.bind(typed.arguments, ctx))
                if ready.has_effect:
                    await self._secrets.learn(ctx.workspace)
                    if count_masks(typed.arguments):
                        await refuse_masks(typed, ctx, await self._secrets.redactor(ctx.workspace))
                if interrupted or (tool := await self._approved(ready, ctx)) is ready.tool:
                    return ready
        except _TOOL_ERRORS as error:
            return Answered(_failure(error, call.name), tool)

    async def run(
        self, ready: Ready, ctx: Context, *, started: bool = False, around: Around | None = None
    ) -> Answered:
        """Log that the call begins, unless it has `started` before, and invoke the tool.

        `around` wraps the calls that the tool makes in turn.
        """
        began = None

        async def invoke(ctx: Context) -> Response:
            nonlocal began, started
            if not started:
                started = True
                await _log_start(ready, ctx)
            began = time.monotonic()
            return await ready.tool.invoke(ready.arguments, ctx.providing(Running(ready.tool, around)))

        work: Callable[[Context], Awaitable[Response]] = invoke
        for guard in filter(None, (self.saver, self.quota) if ready.has_effect else ()):
            work = partial(guard.around, ready, invoke=work)
        response = await _answered(work(ctx), ready.call.name)
        duration_ms = round((time.monotonic() - began) * 1000) if began else 0
        return Answered(response, ready.tool, started, duration_ms)

    async def finish(self, call: ToolCall, answer: Answered, ctx: Context) -> ToolCompleted:
        """Mask the result and post it to the context's journal, which the caller flushes."""
        journal, caller = ctx.require(Journal), Caller.of(ctx)
        changed = _may_have_met_an_env_file(call, answer)
        result = _result(call, answer, await self._secrets.redactor(ctx.workspace, changed=changed))
        logged = answer.started
        if caller:
            logged = call.id in caller.tally.open
            caller.tally.open.discard(call.id)
            if not (logged or caller.keeps(result.success)):
                return result
            result = result.model_copy(update={"parent_call_id": caller.call_id})
        if not logged:
            journal.post(_started(call, answer.tool, caller))
        journal.post(result)
        return result

    async def _approved(self, ready: Ready, ctx: Context) -> Handle:
        """Return the tool once it may run, or the one that a rollback has put in its place meanwhile."""
        tool = ready.tool
        reason = await tool.approval_reason(ready.arguments, ctx)
        caller = Caller.of(ctx)
        await (caller.batch if caller and caller.batch else self.approver).authorize(ready, reason, ctx)
        may_have_waited = tool.digest and (reason or tool.mutates)
        now = await self.tools.get(ready.call.name, ctx) if may_have_waited else tool
        return tool if now.digest == tool.digest else now


def _started(call: ToolCall, tool: Handle | None, caller: Caller | None) -> ToolStarted:
    return ToolStarted(
        call_id=call.id,
        name=call.name,
        arguments=call.arguments,
        parent_call_id=caller.call_id if caller else None,
        batch=tool.batch if tool else None,
    )


async def _log_start(ready: Ready, ctx: Context) -> None:
    journal, caller = ctx.require(Journal), Caller.of(ctx)
    if caller:
        if not caller.logs_start(ready.tool):
            return
        caller.tally.open.add(ready.call.id)
    started = _started(ready.call, ready.tool, caller)
    # A read is simply run again after a crash. In a cluster the write also proves the task ours.
    if ready.has_effect or journal.log.store.shared:
        await journal.append(started)
    else:
        journal.stage(started)


def _may_have_met_an_env_file(call: ToolCall, answer: Answered) -> bool:
    if call.name in FILE_TOOLS:
        return ".env" in str(call.arguments.get("path"))
    wrote = answer.started and answer.tool is not None and answer.tool.mutates
    return wrote or ".env" in answer.response.message or ".env" in str(call.arguments)


def _result(call: ToolCall, answer: Answered, redactor: Redactor) -> ToolCompleted:
    response = answer.response
    answerer = response if isinstance(response, VersionedResponse) else answer.tool
    bare = ToolCompleted(
        call_id=call.id,
        name=call.name,
        success=False,
        message="",
        version=answerer.version if answerer else None,
        digest=answerer.digest if answerer else None,
        duration_ms=answer.duration_ms,
    )
    fields = {name: getattr(response, name) for name in ("success", "message", "data", "images")}
    try:
        encoded = encode(bare.model_copy(update=fields), redactor)
        if len(encoded) > MAX_RESULT_CHARS:
            raise ValueError(f"it is over {MAX_RESULT_CHARS:,} characters")
        return ToolCompleted.model_validate_json(encoded)
    except (ValueError, RecursionError) as error:
        reason = redactor.redact(str(error)).splitlines()[0][:200]
        return bare.model_copy(update={"message": f"{call.name} ran, but its result is unusable: {reason}"})


async def _answered(work: Awaitable[Response], name: str) -> Response:
    try:
        return await work
    except _TOOL_ERRORS as error:
        return _failure(error, name)


def _failure(error: BaseException, name: str) -> Response:
    """Turn what a tool raised into words that a model can act on. The caller's cancellation is raised."""
    match error:
        case Disconnected():
            raise error  # It says nothing of the call. The task is resumed once the database is back.
        # A tool can also leak the cancellation of some task of its own, which is not the caller's.
        case asyncio.CancelledError() if (task := asyncio.current_task()) and task.cancelling():
            raise error
        case PydanticSerializationError():  # It is a ValueError, but the tool did not mean to refuse.
            logger.error("The tool %s has a result that is not JSON", name, exc_info=error)
            message = f"{name} ran, but its result is unusable: {error}"
        case AgentEvolverError() | ValueError():
            message = str(error) or f"{name} refused these arguments."
        case OSError():
            message = f"{error.strerror}: {error.filename}" if error.filename else str(error) or repr(error)
        case _:
            logger.error("The tool %s crashed", name, exc_info=error)
            message = f"{name} crashed with {type(error).__name__}: {error}"
    return Response(success=False, message=message)
