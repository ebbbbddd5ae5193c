"""A runtime that is open for a program's agent, and the tasks that the program is waiting for."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress
from pathlib import Path

from agentevolver.agent import (
    CUT_SHORT_NOTICE,
    DELTAS,
    TERMINAL,
    Agent,
    Agents,
    MessageCompleted,
    Outcome,
    TaskCompleted,
    TaskError,
    TaskSubmitted,
    parse_output,
)
from agentevolver.capability import OPERATOR, AgentEvolverError, Context, Manager, NotFound, Rank, Registered
from agentevolver.config import Config, ConfigError
from agentevolver.event import Event
from agentevolver.model import Message, OwnModel
from agentevolver.runtime import Runtime
from agentevolver.session import Session, Task, Tasks
from agentevolver.tool import Tool, Tools, TrustedTools, tool_manager
from agentevolver.workspace import WritableFolders

from .types import RunOptions

logger = logging.getLogger(__name__)

_SHARED_STATE = ("AGENTEVOLVER_DATABASE_URL", "AGENTEVOLVER_TEMPORAL_ADDRESS")


class RunningAgent:
    def __init__(self, runtime: Runtime, agent: Agent) -> None:
        self.runtime = runtime
        self.agent = agent
        self._tasks = runtime.require(Tasks)
        self._unfinished: set[asyncio.Task[Task]] = set()

    async def run(
        self, session: Session, request: Message, model: str | None, own: OwnModel | None
    ) -> AsyncGenerator[Event]:
        """Submit a task and yield its events. Closing this before the last one cancels the task."""
        images = tuple(part for part in request.parts if part.type == "image")
        submitted = TaskSubmitted(content=request.text, images=images, agent=self.agent.name, model=model)
        # Shielded, so that a caller who is cancelled now still learns which task to stop.
        submitting = asyncio.create_task(self._submit(session, submitted, own))
        self._unfinished.add(submitting)
        try:
            task = await asyncio.shield(submitting)
            async with aclosing(self.runtime.log.follow(session.id, task.seq_no - 1)) as batches:
                async for batch in batches:
                    for event in (each for each in batch if each.task_id == task.id):
                        if event.type in TERMINAL:
                            self._unfinished.discard(submitting)
                            yield event
                            return
                        yield event
            raise NotFound("The conversation was deleted.")
        finally:
            if submitting in self._unfinished:
                await asyncio.shield(self._stop(submitting))

    async def whole_events(self, ending: Event) -> list[Event]:
        """Return the events of an ended task's own agent. Those that `run` yields may be previews."""
        task = await self._tasks.get(ending.task_id or "", OPERATOR)
        events = await self.runtime.log.read(
            task.session_id, after_seq=task.seq_no - 1, before_seq=ending.seq_no + 1, skip=DELTAS
        )
        return [event for event in events if event.task_id == task.id and event.branch is None]

    def outcome(self, events: Sequence[Event]) -> Outcome:
        """Read the answer in a task's whole events, or raise `TaskError`."""
        if events[-1].type != TaskCompleted.type:
            raise TaskError(events[-1].payload.get("error", "The task was cancelled."))
        completed, output = events[-1].parse(TaskCompleted), None
        if (schema := self.agent.output_schema) is not None:
            # The log holds data, and the caller expects its own class.
            answer = next(each for each in reversed(events) if each.type == MessageCompleted.type)
            output = parse_output(schema, answer.parse(MessageCompleted).message.text)
        if completed.cut_short:
            logger.warning("%s: %s", self.agent.name, CUT_SHORT_NOTICE)
        return Outcome(completed.text, completed.usage, output, cut_short=completed.cut_short)

    async def close(self) -> None:
        await asyncio.gather(*map(self._stop, self._unfinished))

    async def _submit(self, session: Session, request: TaskSubmitted, own: OwnModel | None) -> Task:
        return await self._tasks.get(
            await self._tasks.submit(session, request, attended=False, own=own), OPERATOR
        )

    async def _stop(self, submitting: asyncio.Task[Task]) -> None:
        """Left as it is, the task would work on, and be resumed by whoever next opens this home."""
        try:
            with suppress(AgentEvolverError):  # It was refused, or its session has gone.
                await self._tasks.cancel(await submitting)
        finally:
            self._unfinished.discard(submitting)


@asynccontextmanager
async def running(options: RunOptions, home: str | Path) -> AsyncIterator[RunningAgent]:
    agents, tools = Manager("agent", Agent, described=False), type(tool_manager)("tool", Tool)
    name = options.agent if isinstance(options.agent, str) else agents.register(options.agent).name
    for member in options.team:
        agents.register(member)
    listed = [tool for each in agents.list() for tool in each.tools or () if isinstance(tool, Tool)]
    for given in (*options.tools, *listed):
        tool = given() if isinstance(given, type) else given
        if tool not in tools.list():
            tools.register(tool)
    workspace = None if options.workspace is None else Path(options.workspace)
    # A temporary home must not join a server's database or queue, whose workers lack these tools.
    environ = {key: value for key, value in os.environ.items() if options.home or key not in _SHARED_STATE}
    config = Config.load(home, environ=environ)
    if config.settings.temporal_address and (agents.list() or tools.list()):
        raise ConfigError(
            "This home's tasks run on a cluster's workers, which lack the agents and tools given here. "
            "Install those as a plugin, or use another home."
        )
    if workspace and workspace.expanduser().is_dir():
        # Before the runtime looks for its programs, since a temporary home knows no earlier workspace.
        WritableFolders(config.home).add(workspace.expanduser())
    runtime = Runtime(config)

    def add_the_programs_own() -> None:
        runtime.require(Agents).add(Registered(agents), Rank.PROGRAM)
        runtime.require(Tools).add(TrustedTools(tools), Rank.PROGRAM)

    runtime.on_wired = add_the_programs_own
    async with runtime:
        agent = await runtime.require(Agents).get(name, Context(config.home, services=runtime.services))
        opened = RunningAgent(runtime, agent)
        try:
            yield opened
        finally:
            await opened.close()
