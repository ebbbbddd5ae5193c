"""The one place where tools run."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from agentevolver.capability import AgentEvolverError, Catalogue, Context, InvalidRequest, Response
from agentevolver.config import REDACTED, Config
from agentevolver.event import Journal, encode
from agentevolver.model import ToolCall
from agentevolver.store import Disconnected
from agentevolver.workspace import Workspace

from .events import ToolCompleted, ToolStarted
from .handle import Approver, Handle, VersionedResponse

logger = logging.getLogger(__name__)

MAX_RESULT_CHARS = 32_000_000
OUTCOME_UNKNOWN = (
    "Outcome unknown: the server stopped while this call was running. It was not run again. "
    "Check what it changed before you repeat it."
)

Proceed = Callable[[ToolCall], Awaitable[Response]]
Around = Callable[[ToolCall, Proceed], Awaitable[Response]]
"""Wraps a call. Whatever it passes on is still checked and approved, and what it returns is logged."""


@dataclass(slots=True)
class _Progress:
    """How far one call has come."""

    interrupted: bool
    started: bool
    before_effect: Callable[[], Awaitable[None]] | None
    tool: Handle | None = None
    duration_ms: int = 0
    hindrance: Exception | None = None


class Executor:
    def __init__(self, tools: Catalogue[Handle], approver: Approver, config: Config) -> None:
        self.tools = tools
        self._approver = approver
        self._config = config

    async def run(
        self,
        call: ToolCall,
        ctx: Context,
        *,
        around: Around | None = None,
        interrupted: bool = False,
        before_effect: Callable[[], Awaitable[None]] | None = None,
    ) -> ToolCompleted:
        """Run a call and post its result to the context's journal, which the caller flushes.

        `interrupted` says that the log already has the call's `tool.started`, from before a crash.
        `before_effect` is awaited before a call that must not be run twice. Its error is raised here.
        """
        journal = ctx.require(Journal)
        workspace = Workspace(ctx.workspace, self._config.home)
        ctx = replace(ctx, call_id=call.id).providing(workspace)
        progress = _Progress(interrupted, started=interrupted, before_effect=before_effect)

        async def proceed(call: ToolCall) -> Response:
            return await _answered(self._attempt(call, ctx, progress), call.name)

        response = await (_answered(around(call, proceed), call.name) if around else proceed(call))
        if progress.hindrance:
            raise progress.hindrance
        if not progress.started:
            journal.post(ToolStarted(call_id=call.id, name=call.name, arguments=call.arguments))
        result = self._result(call, response, progress, workspace)
        journal.post(result)
        return result

    async def _attempt(self, call: ToolCall, ctx: Context, progress: _Progress) -> Response:
        if call.error is not None:
            raise InvalidRequest(f"The call was not run: {call.error}")
        try:
            tool = progress.tool = await self.tools.get(call.name, ctx)
        except AgentEvolverError:
            if not progress.interrupted:
                raise
        if progress.interrupted and not (progress.tool and progress.tool.repeatable):
            return Response(success=False, message=OUTCOME_UNKNOWN)
        arguments = tool.bind(call.arguments, ctx)
        if not progress.interrupted:
            reason = await tool.approval_reason(arguments, ctx)
            await self._approver.authorize(tool, call, reason, ctx)
            may_have_waited = tool.digest and (reason or tool.mutates)
            if may_have_waited and (await self.tools.get(call.name, ctx)).digest != tool.digest:
                # It was rolled back meanwhile. What answers now needs an approval of its own.
                return await self._attempt(call, ctx, progress)
        reads = tool.repeatable and not tool.mutates
        if progress.before_effect and not reads:
            try:
                await progress.before_effect()
            except Exception as error:
                progress.hindrance = error  # It is the caller's own, and no answer of the tool's.
                return Response(success=False)
        if not progress.started:
            progress.started = True
            started = ToolStarted(call_id=call.id, name=call.name, arguments=call.arguments)
            journal = ctx.require(Journal)
            # A read is simply run again after a crash. In a cluster the write also proves the task ours.
            if reads and journal.log.store.poll_s is None:
                journal.stage(started)
            else:
                await journal.append(started)
        began = time.monotonic()
        try:
            return await tool.invoke(arguments, ctx)
        finally:
            progress.duration_ms = round((time.monotonic() - began) * 1000)

    def _result(
        self, call: ToolCall, response: Response, progress: _Progress, workspace: Workspace
    ) -> ToolCompleted:
        answerer = response if isinstance(response, VersionedResponse) else progress.tool
        bare = ToolCompleted(
            call_id=call.id,
            name=call.name,
            success=False,
            message="",
            version=answerer.version if answerer else None,
            digest=answerer.digest if answerer else None,
            duration_ms=progress.duration_ms,
        )
        fields = {name: getattr(response, name) for name in ("success", "message", "data", "images")}
        try:
            encoded = encode(bare.model_copy(update=fields), self._redaction(workspace))
            if len(encoded) > MAX_RESULT_CHARS:
                raise ValueError(f"it is over {MAX_RESULT_CHARS:,} characters")
            return ToolCompleted.model_validate_json(encoded)
        except (ValueError, RecursionError) as error:
            reason = str(error).splitlines()[0][:200]
            return bare.model_copy(
                update={"message": f"{call.name} ran, but its result is unusable: {reason}"}
            )

    def _redaction(self, workspace: Workspace) -> Callable[[str], str]:
        values = [form for value in workspace.secret_values() for form in (value, _escaped(value))]

        def redact(text: str) -> str:
            for value in values:
                text = text.replace(value, REDACTED)
            return self._config.redactor.redact(text)

        return redact


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


async def _answered(work: Awaitable[Response], name: str) -> Response:
    """Turn whatever a tool raises, except cancellation, into words that a model can act on."""
    try:
        return await work
    except Disconnected:
        raise  # It says nothing of the call. The task is resumed once the database is back.
    except (AgentEvolverError, ValueError) as error:
        message = str(error) or f"{name} refused these arguments."
    except OSError as error:
        message = f"{error.strerror}: {error.filename}" if error.filename else str(error) or repr(error)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        # A tool can leak the cancellation of some task of its own, which is not the caller's.
        if (
            isinstance(error, asyncio.CancelledError)
            and (task := asyncio.current_task())
            and task.cancelling()
        ):
            raise
        logger.exception("The tool %s crashed", name)
        message = f"{name} crashed with {type(error).__name__}: {error}"
    return Response(success=False, message=message)
