"""The loop. It does whatever the log says is next, so starting and resuming are the same thing."""

from agentevolver.model import Request, Stop
from agentevolver.tool import Executor

from .events import MessageDiscarded
from .replies import get_reply
from .run import Run
from .types import Outcome, TaskError


async def run_loop(run: Run, executor: Executor) -> Outcome:
    history = run.history
    while True:
        await run.catch_up()
        if history.open_message is not None:
            reason = "The server stopped during this reply."
            run.journal.post(MessageDiscarded(message_id=history.open_message.message_id, reason=reason))
        elif calls := history.owed:
            for call in calls:
                await executor.run(call, run.ctx, interrupted=history.has_started(call))
        elif answer := history.answer:
            if answer.stop is Stop.REFUSAL:
                raise TaskError(f"The model refused. {answer.detail or ''}".strip())
            return Outcome(answer.message.text, history.usage)
        elif history.steps >= run.agent.max_steps:
            raise TaskError(f"Stopped at the limit of {run.agent.max_steps} steps. Send a message to go on.")
        else:
            tools = [tool.schema for tool in await executor.tools.offered(run.ctx)]
            await get_reply(run, Request(run.system, history.context(), tools, run.agent.settings))
