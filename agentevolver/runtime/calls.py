"""Work that a person asks for directly, outside any task."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from agentevolver.capability import Context, User
from agentevolver.event import RUNTIME_STREAM, Journal
from agentevolver.model import ToolCall
from agentevolver.store import new_id
from agentevolver.tool import Ready, ToolCompleted

from .server import Runtime


async def call_tool(
    runtime: Runtime,
    name: str,
    arguments: dict[str, Any],
    ctx: Context,
    claim: Callable[[], Awaitable[None]] | None = None,
) -> ToolCompleted:
    """Run one call under the same rules as a model's. An unknown tool raises `NotFound`.

    `claim` is awaited just before a call that has an effect. If it raises, nothing is run or logged.
    The result is posted to the context's journal, which the caller flushes.
    """
    await runtime.tools.get(name, ctx)
    call, journal = ToolCall(id=new_id("c"), name=name, arguments=arguments), ctx.require(Journal)
    executor = runtime.executor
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


@asynccontextmanager
async def direct_context(runtime: Runtime, user: User, session_id: str | None) -> AsyncIterator[Context]:
    """Yield the context of one of the user's sessions, or of an empty scratch workspace."""
    if session_id is not None:
        yield (await runtime.sessions.context(session_id, user)).providing(Journal(runtime.log, session_id))
        return
    scratch = runtime.config.home / "workspaces" / new_id("scratch")
    scratch.mkdir(parents=True)
    try:
        # Nobody follows a call that has no session, so it must not wait for an approval.
        ctx = Context(scratch, user=user, attended=False, services=runtime.services)
        yield ctx.providing(Journal(runtime.log, RUNTIME_STREAM))
    finally:
        await runtime.sandbox.forget(scratch)
        await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)
