"""Calling one tool many times. A batch is one call of the executor, with its own calls nested in it."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import to_json

from agentevolver.capability import (
    AgentEvolverError,
    Context,
    Forbidden,
    Response,
    TooLarge,
    current_user,
    paced,
)
from agentevolver.model import ToolCall
from agentevolver.store import new_id

from .callers import Caller
from .conversion import with_declared_types
from .direct import answering_if_stopped
from .events import ToolCompleted
from .executor import MAX_RESULT_CHARS, Answered, Executor
from .handle import Approver, Handle, Ready
from .progress import Progress
from .results import MAX_BATCH, BatchItem

WIDTH = 4
MAX_NAMED_FAILURES = 5
MAX_NAMED_REASONS = 5
MAX_SHOWN_CHARS = 200
_ROOM_CHARS = MAX_RESULT_CHARS // 2
_NOT_RUN = {"success": False, "message": "The batch was stopped, and this call was not run."}
_STOPPED = {"success": False, "message": "The batch was stopped while this call ran."}
_TOO_MUCH = {
    "success": False,
    "message": f"It ran, but a batch's results may have {_ROOM_CHARS:,} characters in all.",
}

Arguments = dict[str, Any]


async def map_tool(
    executor: Executor,
    name: str,
    calls: Sequence[Arguments],
    ctx: Context,
    *,
    call_id: str | None = None,
    claim: Callable[[], Awaitable[None]] | None = None,
    stop: asyncio.Event | None = None,
) -> ToolCompleted:
    """Run a batch as `call_tool` runs a call. Its `data` has the `results`, unless all of it was refused.

    Setting `stop` ends it early, with the results so far.
    """
    if len(calls) > MAX_BATCH:
        raise TooLarge(f"A batch may have {MAX_BATCH:,} calls, and this has {len(calls):,}. Split it.")
    tool, above = await executor.tools.get(name, ctx), Caller.of(ctx)
    if above:
        above.admit(tool)
    outer = above.batch if above else None
    approver = outer if isinstance(outer, _BatchApprover) else _BatchApprover(executor.approver)
    batch = _Batch(tool, calls, executor, approver, stop or asyncio.Event())
    call = ToolCall(id=call_id or new_id("c"), name=name, arguments={"calls": calls})
    ctx, ready = executor.context_of(call, ctx), Ready(call, batch, {})
    async with answering_if_stopped(call, ctx):
        try:
            await approver.authorize_all(ready, await _reasons(tool, calls, ctx), ctx)
        except Forbidden as refusal:
            answer = Answered(Response(success=False, message=refusal.message), batch)
        else:
            if claim and not tool.repeatable:
                await claim()
            answer = await executor.run(ready, ctx, around=above.around if above else None)
        return await executor.finish(call, answer, ctx)


async def _reasons(tool: Handle, calls: Sequence[Arguments], ctx: Context) -> list[str | None]:
    """Return each distinct reason why one of the calls needs a person, so that they are asked once."""
    reasons: dict[str | None, None] = {}
    # An evolved tool's reason is about its version, never its arguments.
    for arguments in calls[:1] if tool.digest else calls:
        with suppress(AgentEvolverError, ValueError, OSError):  # That call fails when its turn comes.
            typed = with_declared_types(ToolCall(id="", name=tool.name, arguments=arguments), tool.parameters)
            reasons[await tool.approval_reason(tool.bind(typed.arguments, ctx), ctx)] = None
        await asyncio.sleep(0)
    return [*reasons] or [None]


class _Many(Handle):
    """A tool as a person is asked about it for a whole batch."""

    def __init__(self, tool: Handle, count: int) -> None:
        super().__init__(
            tool.name,
            tool.description,
            mutates=tool.mutates,
            source=tool.source,
            version=tool.version,
            digest=tool.digest,
        )
        self.repeatable, self.effect, self.batch = tool.repeatable, tool.effect, count
        self.tool, self.writes_workspace = tool, tool.writes_workspace

    @property
    def parameters(self) -> dict[str, Any]:
        return self.tool.parameters

    async def invoke(self, arguments: Arguments, ctx: Context) -> Response:
        return await self.tool.invoke(arguments, ctx)


class _BatchApprover:
    """Remembers a person's answer for the rest of a batch. A switch to plan mode still stops its effects."""

    def __init__(self, approver: Approver) -> None:
        self._approver = approver
        self._refusals: dict[tuple[str, str | None, str | None], str | None] = {}
        self._asking = asyncio.Lock()
        self._count = 0

    async def authorize_all(self, ready: Ready, reasons: Sequence[str | None], ctx: Context) -> None:
        self._count = self._count or ready.tool.batch or 0
        keys = [(ready.tool.name, ready.tool.digest, reason) for reason in reasons]
        async with self._asking:
            if new := [key for key in keys if key not in self._refusals]:
                try:
                    await self._approver.authorize(ready, _joined([key[2] for key in new]), ctx)
                    self._refusals |= dict.fromkeys(new)
                except Forbidden as refusal:
                    self._refusals |= dict.fromkeys(new, refusal.message)
        for message in filter(None, map(self._refusals.get, keys)):
            raise Forbidden(message)

    async def authorize(self, ready: Ready, reason: str | None, ctx: Context) -> None:
        """A call that the batch's own approval did not foresee is asked about once, for all like it."""
        await self.authorize_all(replace(ready, tool=_Many(ready.tool, self._count)), [reason], ctx)
        if ready.has_effect:
            await self.refuse_in_plan(ready.tool.name, ctx)

    async def refuse_in_plan(self, name: str, ctx: Context) -> object:
        return await self._approver.refuse_in_plan(name, ctx)


class _Batch(_Many):
    def __init__(
        self,
        tool: Handle,
        calls: Sequence[Arguments],
        executor: Executor,
        approver: Approver,
        stop: asyncio.Event,
    ) -> None:
        super().__init__(tool, len(calls))
        self._calls = calls
        self._executor = executor
        self._approver = approver
        self._stop = stop
        self._items: list[dict[str, Any]] = [_NOT_RUN] * len(calls)
        """Each is a `BatchItem` as it is logged. So many models would slow the garbage collector."""
        self._done = self._failed = 0
        self._room = _ROOM_CHARS

    async def invoke(self, arguments: Arguments, ctx: Context) -> Response:
        caller = Caller.running(ctx)
        # The outermost batch already keeps the machine busy.
        width = 1 if caller.batch or self.mutates or not self.repeatable else _width(self.tool)
        below, waiting = replace(caller, batch=self._approver).below(ctx), iter(range(len(self._calls)))
        with closing(Progress(ctx)) as progress:
            work = partial(paced, current_user(), self._work, waiting, progress, below)
            lanes = [asyncio.create_task(work()) for _ in range(width)]
            await _until(self._stop, lanes)
        failures = [index for index, item in enumerate(self._items) if _has_failed(item)]
        results = [*map(dict, self._items)]
        return Response(success=not failures, message=self._summary(failures), data={"results": results})

    async def _work(self, waiting: Iterator[int], progress: Progress, ctx: Context) -> None:
        for index in waiting:
            if self._stop.is_set():
                return
            call = ToolCall(id=f"{ctx.call_id}.{index}", name=self.name, arguments=self._calls[index])
            self._items[index] = _STOPPED
            result = await nested_call(self._executor, call, ctx)
            self._items[index] = item = self._kept(result)
            self._done, self._failed = self._done + 1, self._failed + _has_failed(item)
            progress.report(self._done, len(self._calls), failed=self._failed)
            await asyncio.sleep(0)  # A call that is refused at once waits for nothing.

    def _kept(self, result: ToolCompleted) -> dict[str, Any]:
        item = BatchItem.of(result, self.digest).model_dump(exclude_defaults=True)
        size = len(to_json(item).decode())
        if size > self._room:
            return _TOO_MUCH
        self._room -= size
        return item

    def _summary(self, failures: list[int]) -> str:
        total = len(self._items)
        lines = [f"{total - len(failures):,} of {total:,} calls succeeded."]
        for index in failures[:MAX_NAMED_FAILURES]:
            given = json.dumps(self._calls[index], ensure_ascii=False)
            # Text that is cut short could hold half of a secret, which no mask would then recognise.
            given = given if len(given) <= MAX_SHOWN_CHARS else f"Call {index + 1}"
            reason = self._items[index].get("message", "").partition("\n")[0]
            lines.append(f"{given}: {reason[:MAX_SHOWN_CHARS]}")
        if len(failures) > MAX_NAMED_FAILURES:
            lines.append(f"And {len(failures) - MAX_NAMED_FAILURES:,} more.")
        return "\n".join(lines)


def _has_failed(item: dict[str, Any]) -> bool:
    return not item.get("success", True)


async def nested_call(executor: Executor, call: ToolCall, ctx: Context) -> ToolCompleted:
    """Run a call for the `Caller` in the context, inside the same middleware as that one's own."""
    async with answering_if_stopped(call, ctx):
        return await executor.call(call, ctx, around=ctx.require(Caller).around)


async def _until(stop: asyncio.Event, lanes: list["asyncio.Task[None]"]) -> None:
    """Return once every lane has ended, ending them early on `stop`, a cancellation or a failure."""
    stopping: asyncio.Future[Any] = asyncio.create_task(stop.wait())
    working = asyncio.gather(*lanes)
    try:
        await asyncio.wait([stopping, working], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            working.result()
    finally:
        for task in (stopping, *lanes):
            task.cancel()
        await asyncio.gather(stopping, working, *lanes, return_exceptions=True)


def _width(tool: Handle) -> int:
    # Each parallel call of an evolved tool starts a worker and loads its packages, so it needs a free core.
    return min(WIDTH, max(2, os.cpu_count() or 1)) if tool.digest else WIDTH


def _joined(reasons: list[str | None]) -> str | None:
    given = [each for each in reasons if each]
    more = len(given) - MAX_NAMED_REASONS
    return " ".join([*given[:MAX_NAMED_REASONS], *([f"And {more:,} more like these."] * (more > 0))]) or None
