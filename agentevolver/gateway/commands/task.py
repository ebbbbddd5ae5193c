"""Giving agents work, and stopping it."""

from pydantic import Field

from agentevolver.agent import DEFAULT_AGENT, TaskSubmitted
from agentevolver.model import Image

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result


class SubmitParams(Params):
    session_id: Id
    content: str = Field(pattern=r"\S")
    agent: Id | None = None
    model: Id | None = None
    """`provider:model`, for this task."""
    images: tuple[Image, ...] = Field((), max_length=20)
    steer: bool = False
    """If a task is running, hand it this message for its next step instead of queueing a new task."""


class Submitted(Result):
    task_id: str
    """The new task, or the one that was steered."""


class TaskParams(Params):
    task_id: Id


class Cancelled(Result):
    cancelled: bool
    """False if the task had ended already."""


class TaskCommands(Commands):
    @command(role="user", changes=True, spends=True)
    async def _command_task_submit(self, params: SubmitParams, call: Call) -> Submitted:
        """Queue a task behind the session's others. Subscribe to the session to follow it."""
        session = await self.runtime.sessions.get(params.session_id, call.user)
        agent = params.agent or DEFAULT_AGENT
        await self.runtime.agents.get(agent, await self.runtime.sessions.context(session.id))
        request = TaskSubmitted(content=params.content, images=params.images, agent=agent, model=params.model)
        return Submitted(task_id=await self.runtime.tasks.submit(session, request, steer=params.steer))

    @command(role="user", changes=True, repeatable=True)
    async def _command_task_cancel(self, params: TaskParams, call: Call) -> Cancelled:
        """Stop a queued or running task. The response comes once it has stopped."""
        task = await self.runtime.tasks.get(params.task_id, call.user)
        return Cancelled(cancelled=await self.runtime.tasks.cancel(task))
