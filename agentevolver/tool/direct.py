"""A call that a person makes, outside any task."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from agentevolver.capability import Context
from agentevolver.event import Journal
from agentevolver.model import ToolCall
from agentevolver.store import new_id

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
    call, journal = ToolCall(id=new_id("c"), name=name, arguments=arguments), ctx.require(Journal)
    ctx = executor.context_of(call, ctx)
    try:
        step = await executor.prepare(call, ctx)
        if isinstance(step, Ready):
            if claim and step.has_effect:
                await claim()
            step = await executor.run(step, ctx)
        return await executor.finish(call, step, ctx)
    except asyncio.CancelledError:
        # A task's calls are answered when it ends or resumes, but this one has no task.
        message = "This call was stopped, and may have had part of its effect."
        await journal.append(ToolCompleted(call_id=call.id, name=name, success=False, message=message))
        raise
