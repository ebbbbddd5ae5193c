"""Giving agents work, stopping it, and seeing what it costs."""

import base64
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field

from agentevolver.agent import DEFAULT_AGENT, Agents, AttachedText, TaskSubmitted
from agentevolver.capability import NotFound
from agentevolver.event import timestamp
from agentevolver.meter import PeriodParams
from agentevolver.model import Image, Models, ToolCall, Usage
from agentevolver.protocol import Call, Commands, Id, Params, command
from agentevolver.store import Store, new_id

from ..look_back import context_size, inherited_task
from ..results import Cancelled, ContextUse, Submitted, TaskInfo, TaskPage, UsageOverTime, UsagePeriod
from ..server import Sessions
from ..tasks import Tasks
from ..types import TaskSummary
from .sessions import PageParams, SessionParams

MAX_IMAGES = 20
MAX_ATTACHMENTS = 50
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
    api_key: str | None = Field(None, repr=False)
    """The task's own key for `model`, where `models.task_addresses` allows it. It is never stored."""
    base_url: str | None = None
    """Where to send `api_key`. By default the provider's own address."""
    images: tuple[Annotated[Image, AfterValidator(_readable)], ...] = Field((), max_length=MAX_IMAGES)
    """PNG, JPEG, GIF or WebP."""
    attachments: tuple[AttachedText, ...] = Field((), max_length=MAX_ATTACHMENTS)
    """The model reads each after `content`."""
    steer: bool = False
    """If a task is running, hand it this message for its next step instead of queueing a new task."""
    sender: Id | None = None
    """Who spoke, where several people share the session. It is shown to the model, and grants nothing."""
    attended: bool = True
    """False if nobody will answer: approvals and questions then expire at once."""


class CompactParams(Params):
    session_id: Id
    keep: str = Field("", max_length=2000)
    """What the summary must not lose."""
    model: Id | None = None


class ShellParams(Params):
    session_id: Id
    command: str = Field(pattern=r"\S")


class TaskParams(Params):
    task_id: Id


class GetTaskParams(TaskParams):
    session_id: Id | None = None
    """Describe it as this session has it. A fork has the tasks that came before it."""


class ListTasksParams(PageParams):
    session_id: Id | None = None
    finished: bool | None = None
    """False lists the queued and running ones, and true the rest. By default, all."""


class TaskUsageParams(PeriodParams):
    pass


@dataclass
class TaskCommands(Commands):
    agents: Agents
    models: Models
    store: Store
    sessions: Sessions
    tasks: Tasks

    @command(role="user", changes=True, repeatable=True)
    async def _command_task_submit(self, params: SubmitParams, call: Call) -> Submitted:
        """Queue a task behind the session's others. Subscribe to the session to follow it."""
        own = self.models.own(params.model, params.api_key, params.base_url)
        await self.gateway.admit_task(call.user, capped=own is None)
        session = await self.sessions.get(params.session_id, call.user)
        agent = params.agent or DEFAULT_AGENT
        await self.agents.get(agent, await self.sessions.context(session.id))
        request = TaskSubmitted(
            content=params.content,
            images=params.images,
            attachments=params.attachments,
            sender=params.sender,
            agent=agent,
            model=params.model,
        )
        task_id = await self.tasks.submit(
            session,
            request,
            by=call.user,
            steer=params.steer,
            attended=params.attended,
            key=call.key,
            own=own,
        )
        return Submitted(task_id=task_id)

    @command(role="user", changes=True, repeatable=True, spends=True)
    async def _command_session_compact(self, params: CompactParams, call: Call) -> Submitted:
        """Queue a task that replaces what the model reads with a summary. The transcript is unchanged."""
        session = await self.sessions.get(params.session_id, call.user)
        request = TaskSubmitted(
            content="Summarise the conversation so far." + f" Keep: {params.keep}" * bool(params.keep),
            agent=DEFAULT_AGENT,
            model=params.model,
            generated=True,
            summary_only=True,
        )
        return Submitted(task_id=await self.tasks.submit(session, request, by=call.user, key=call.key))

    @command(role="user", changes=True, repeatable=True)
    async def _command_session_shell(self, params: ShellParams, call: Call) -> Submitted:
        """Queue a task that runs one shell command and asks no model. Later tasks see its output."""
        session = await self.sessions.get(params.session_id, call.user)
        request = TaskSubmitted(
            content=f"!{params.command}",
            agent="",
            call=ToolCall(id=new_id("c"), name="shell", arguments={"command": params.command}),
        )
        return Submitted(task_id=await self.tasks.submit(session, request, by=call.user, key=call.key))

    @command(role="user", changes=True, repeatable=True)
    async def _command_task_cancel(self, params: TaskParams, call: Call) -> Cancelled:
        """Stop a queued or running task. The response comes once it has stopped."""
        task = await self.tasks.get(params.task_id, call.user)
        return Cancelled(cancelled=await self.tasks.cancel(task))

    @command(role="user")
    async def _command_task_get(self, params: GetTaskParams, call: Call) -> TaskInfo:
        """Describe one task."""
        if params.session_id is None:
            return TaskInfo.of(await self.sessions.overview.task(call.user, params.task_id))
        session = await self.sessions.get(params.session_id, call.user)
        with suppress(NotFound):
            own = await self.sessions.overview.task(call.user, params.task_id)
            if own.task.session_id == session.id:
                return TaskInfo.of(own)
        task, usage = await self.store.read(lambda tx: inherited_task(tx, session.id, params.task_id))
        return TaskInfo.of(TaskSummary(task, session.name, session.owner.name, False, usage))

    @command(role="user")
    async def _command_session_context(self, params: SessionParams, call: Call) -> ContextUse:
        """Say how full the model's context is."""
        session = await self.sessions.get(params.session_id, call.user)
        size = await self.store.read(lambda tx: context_size(tx, session.id))
        if size is None:
            return ContextUse(used_tokens=None, window_tokens=None)
        return ContextUse(used_tokens=size.tokens, window_tokens=await self.models.context_window(size.model))

    @command(role="user")
    async def _command_task_list(self, params: ListTasksParams, call: Call) -> TaskPage:
        """List your tasks across sessions, last submitted first. An operator sees everyone's."""
        if params.session_id is not None:
            await self.sessions.get(params.session_id, call.user)
        found = await self.sessions.overview.tasks(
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
        owner = None if call.user.is_operator else call.user.name
        periods = [
            UsagePeriod(start=timestamp(each.start_ms), tasks=each.tasks, usage=each.usage)
            for each in await self.sessions.overview.spent(owner, params.starts_ms())
        ]
        return UsageOverTime(periods=periods, total=sum((each.usage for each in periods), Usage()))
