"""Running the calls of one reply: those that only read together, the others one by one, in order."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Literal

from agentevolver.capability import AgentEvolverError, Context, Response
from agentevolver.model import ToolCall
from agentevolver.tool import OUTCOME_UNKNOWN, Executor

from .middleware import layers, through
from .run import Run
from .types import DELEGATE

CallGroup = Literal["reading", "delegating", "alone"]


async def run_calls(run: Run, executor: Executor, calls: Sequence[ToolCall]) -> None:
    """Post one result for each call. No call starts before all that could affect it has ended."""
    for result in run.history.close_nested(OUTCOME_UNKNOWN):
        run.journal.post(result)
    ctx = run.ctx.providing(run, run.history.files)
    hooks = [layer.call_tool for layer in layers(run.middleware)]
    around = partial(through, hooks, Response, ctx) if hooks else None

    async def run_call(call: ToolCall) -> None:
        result = await executor.call(call, ctx, around=around, interrupted=run.history.has_started(call))
        run.history.files.note(result)  # The history catches up only after the reply's last call.

    if len(calls) == 1:
        await run_call(calls[0])
        return
    groups = {call.id: await _group_of(call, executor, ctx) for call in calls}
    for group, batch in groupby(calls, key=lambda call: groups[call.id]):
        await _run_concurrently(
            [*batch], run_call, 1 if group == "alone" else run.settings.max_parallel_calls
        )


async def _group_of(call: ToolCall, executor: Executor, ctx: Context) -> CallGroup:
    # Sub-agents may write, so they run beside each other but not beside the caller's reads.
    if call.name == DELEGATE:
        return "delegating"
    try:
        return "alone" if (await executor.tools.get(call.name, ctx)).mutates else "reading"
    except AgentEvolverError:
        # An earlier call of this reply may yet bring the tool into being.
        return "alone"


async def _run_concurrently(
    calls: list[ToolCall], run_call: Callable[[ToolCall], Awaitable[None]], width: int
) -> None:
    waiting = iter(calls)

    async def work() -> None:
        for call in waiting:
            await run_call(call)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(width, len(calls))):
                group.create_task(work())
    except ExceptionGroup as failures:
        # Only the log can fail here, and the worker tells its errors apart by their type.
        raise failures.exceptions[0] from None
