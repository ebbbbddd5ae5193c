"""Giving agents work, stopping it, and seeing what it costs."""

import base64
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from agentevolver.agent import DEFAULT_AGENT, TaskSubmitted
from agentevolver.event import timestamp
from agentevolver.model import Image, Usage
from agentevolver.session import TaskStatus, TaskSummary
from agentevolver.store import now_ms

from ..dispatch import Call, Commands, command
from ..types import Id, Params, Result
from .session import PageParams

MAX_IMAGES = 20
_INTERVALS_MS = {"hour": 3_600_000, "day": 86_400_000}
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


def _readable(image: Image) -> Image:
    """Refuse here what a provider would, since in the history it would fail every later request too."""
    try:
        data = base64.b64decode("".join(image.data.split()), validate=True)
    except ValueError:
        raise ValueError("data must be base64, without a data: prefix") from None
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            # Browsers and chat apps go by the file's name, which is often wrong.
            return Image(media_type=media_type, data=base64.b64encode(data).decode())
    raise ValueError("this is not a PNG, JPEG, GIF or WebP image. Upload other files to the workspace")


class SubmitParams(Params):
    session_id: Id
    content: str = Field(pattern=r"\S")
    agent: Id | None = None
    model: Id | None = None
    """`provider:model`, for this task."""
    images: tuple[Annotated[Image, AfterValidator(_readable)], ...] = Field((), max_length=MAX_IMAGES)
    """PNG, JPEG, GIF or WebP."""
    steer: bool = False
    """If a task is running, hand it this message for its next step instead of queueing a new task."""
    sender: Id | None = None
    """Who spoke, where several people share the session. It is shown to the model, and grants nothing."""
    attended: bool = True
    """False if nobody will answer: approvals and questions then expire at once."""


class Submitted(Result):
    task_id: str
    """The new task, or the one that was steered."""


class TaskParams(Params):
    task_id: Id


class Cancelled(Result):
    cancelled: bool
    """False if the task had ended already."""


class TaskInfo(Result):
    task_id: str
    session_id: str
    session_name: str
    owner: str
    seq_no: int
    """Where its `task.submitted` is."""
    title: str
    """How its request begins."""
    status: TaskStatus
    waiting: bool
    """Whether it waits for an approval or an answer."""
    agent: str
    model: str | None
    """Null unless the request named one."""
    usage: Usage
    submitted_at: str
    started_at: str | None
    finished_at: str | None

    @classmethod
    def of(cls, summary: TaskSummary) -> Self:
        task = summary.task
        return cls(
            task_id=task.id,
            session_id=task.session_id,
            session_name=summary.session_name,
            owner=summary.owner,
            seq_no=task.seq_no,
            title=task.title,
            status=task.status,
            waiting=summary.waiting,
            agent=task.agent,
            model=task.model,
            usage=summary.usage,
            submitted_at=timestamp(task.created_ms),
            started_at=timestamp(task.started_ms) if task.started_ms else None,
            finished_at=timestamp(task.finished_ms) if task.finished_ms else None,
        )


class ListTasksParams(PageParams):
    session_id: Id | None = None
    finished: bool | None = None
    """False lists the queued and running ones, and true the rest. By default, all."""


class TaskPage(Result):
    tasks: list[TaskInfo]
    next_cursor: str | None


class TaskUsageParams(Params):
    interval: Literal["hour", "day"] = "day"
    count: int = Field(30, ge=1, le=1000)
    """How many periods, the present one included."""
    utc_offset_minutes: int = Field(0, ge=-14 * 60, le=14 * 60, multiple_of=15)
    """Where days begin. East of Greenwich is positive."""


class UsagePeriod(Result):
    start: str
    tasks: int
    usage: Usage


class UsageOverTime(Result):
    periods: list[UsagePeriod]
    """Oldest first, with no gaps. A task counts where it ended, and a running one in the last period."""
    total: Usage


class TaskCommands(Commands):
    @command(role="user", changes=True, repeatable=True, spends=True)
    async def _command_task_submit(self, params: SubmitParams, call: Call) -> Submitted:
        """Queue a task behind the session's others. Subscribe to the session to follow it."""
        session = await self.runtime.sessions.get(params.session_id, call.user)
        agent = params.agent or DEFAULT_AGENT
        await self.runtime.agents.get(agent, await self.runtime.sessions.context(session.id))
        request = TaskSubmitted(
            content=params.content,
            images=params.images,
            sender=params.sender,
            agent=agent,
            model=params.model,
        )
        task_id = await self.runtime.tasks.submit(
            session, request, by=call.user, steer=params.steer, attended=params.attended, key=call.key
        )
        return Submitted(task_id=task_id)

    @command(role="user", changes=True, repeatable=True)
    async def _command_task_cancel(self, params: TaskParams, call: Call) -> Cancelled:
        """Stop a queued or running task. The response comes once it has stopped."""
        task = await self.runtime.tasks.get(params.task_id, call.user)
        return Cancelled(cancelled=await self.runtime.tasks.cancel(task))

    @command(role="user")
    async def _command_task_get(self, params: TaskParams, call: Call) -> TaskInfo:
        """Describe one task."""
        return TaskInfo.of(await self.runtime.sessions.overview.task(call.user, params.task_id))

    @command(role="user")
    async def _command_task_list(self, params: ListTasksParams, call: Call) -> TaskPage:
        """List your tasks across sessions, last submitted first. An operator sees everyone's."""
        if params.session_id is not None:
            await self.runtime.sessions.get(params.session_id, call.user)
        found = await self.runtime.sessions.overview.tasks(
            call.user,
            session_id=params.session_id,
            finished=params.finished,
            before=params.before,
            limit=params.limit + 1,
        )
        page, cursor = params.split(found, lambda each: (each.task.created_ms, each.task.id))
        return TaskPage(tasks=[TaskInfo.of(each) for each in page], next_cursor=cursor)

    @command(role="user")
    async def _command_task_usage(self, params: TaskUsageParams, call: Call) -> UsageOverTime:
        """Give your tokens and cost over time, deleted sessions included. An operator gets everyone's."""
        interval_ms, offset_ms = _INTERVALS_MS[params.interval], params.utc_offset_minutes * 60_000
        since_ms = ((now_ms() + offset_ms) // interval_ms - params.count + 1) * interval_ms - offset_ms
        owner = None if call.user.is_operator else call.user.name
        periods = [
            UsagePeriod(start=timestamp(each.start_ms), tasks=each.tasks, usage=each.usage)
            for each in await self.runtime.sessions.overview.spent(owner, since_ms, interval_ms)
        ]
        return UsageOverTime(periods=periods, total=sum((each.usage for each in periods), Usage()))
