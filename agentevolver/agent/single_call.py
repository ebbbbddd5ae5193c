"""A task that is one call of a tool, and asks no model."""

import asyncio

from agentevolver.capability import Context
from agentevolver.config import count_masks
from agentevolver.event import Journal
from agentevolver.model import Usage
from agentevolver.tool import Executor, ToolCompleted

from .budget import least
from .history import History
from .run import task_events
from .types import AgentSettings, Outcome, TaskError

_MASKED = "its arguments hold one of the server's secrets, which the log does not keep."


async def run_single_call(
    executor: Executor, settings: AgentSettings, history: History, ctx: Context
) -> Outcome:
    """Make the call of the task that was last started, from wherever it stands, or raise `TaskError`."""
    journal = ctx.require(Journal)
    if history.owed:
        (call,) = history.owed
        if history.submitted.masked and count_masks(call.arguments):
            call = call.model_copy(update={"error": _MASKED})
        time_s = least(history.budget.max_time_s, settings.max_time_s)
        try:
            async with asyncio.timeout(time_s):
                result = await executor.call(call, ctx, interrupted=history.has_started(call))
        except TimeoutError:
            raise TaskError(f"Stopped at the limit of {time_s:g} seconds.") from None
        await journal.flush()
    else:
        # Calls that the tool made itself ended before it did.
        events = await task_events(journal, history.request_seq)
        results = [each for each in events if each.type == ToolCompleted.type and each.branch is None]
        result = results[-1].parse(ToolCompleted)
    if not result.success:
        raise TaskError(result.content)
    return Outcome(result.content, Usage(), result.data)
