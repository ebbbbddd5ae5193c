"""A call that a person makes, outside any task."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from agentevolver.capability import AgentEvolverError, Context
from agentevolver.event import Journal
from agentevolver.model import ToolCall
from agentevolver.store import new_id

from .callers import Caller
from .events import ToolCompleted
from .executor import Executor
from .handle import Ready


async def call_tool(
    executor: Executor,
    name: str,
    arguments: dict[str, Any],
    ctx: Context,
    claim: Callable[[], Awaitable[None]] | None = None,
) -> ToolCompleted:
    """Run one call under the same rules as a model's. An unknown tool raises `NotFound`.

    `claim` is awaited just before a call that has an effect. If it raises, nothing is run or logged.
    The result is posted to the context's journal, which the caller flushes.
    """
    await executor.tools.get(name, ctx)
    call = ToolCall(id=new_id("c"), name=name, arguments=arguments)
    ctx = executor.context_of(call, ctx)
    async with answering_if_stopped(call, ctx):
        step = await executor.prepare(call, ctx)
        if isinstance(step, Ready):
            if claim and step.has_effect:
                await claim()
            step = await executor.run(step, ctx)
        return await executor.finish(call, step, ctx)


@asynccontextmanager
async def answering_if_stopped(call: ToolCall, ctx: Context) -> AsyncIterator[None]:
    """Give a cancelled call its result. A model's calls get theirs when the task ends or resumes."""
    try:
        yield
    except asyncio.CancelledError:
        caller = Caller.of(ctx)
        if caller is None or call.id in caller.tally.open:
            result = ToolCompleted(
                call_id=call.id,
                name=call.name,
                success=False,
                message="This call was stopped, and may have had part of its effect.",
                parent_call_id=caller.call_id if caller else None,
            )
            with suppress(AgentEvolverError):  # Another worker has the task, and closes what is open.
                await ctx.require(Journal).append(result)
        raise
