"""Running an agent from a program, with no gateway."""

import json
import logging
import os
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import ExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from inspect import isawaitable
from pathlib import Path
from tempfile import TemporaryDirectory

from agentevolver.agent import (
    CUT_SHORT_NOTICE,
    DEFAULT_AGENT,
    DELTAS,
    TERMINAL,
    Agent,
    Agents,
    CompactionCompleted,
    History,
    HistoryImported,
    Outcome,
    TaskCompleted,
    TaskError,
    TaskSubmitted,
    parse_output,
)
from agentevolver.capability import OPERATOR, Context, Manager, Rank, Registered
from agentevolver.config import Config, ConfigError
from agentevolver.event import Event
from agentevolver.model import Message
from agentevolver.runtime import Runtime
from agentevolver.session import Session, Sessions, Task, Tasks
from agentevolver.tool import Tool, Tools, TrustedTools, tool_manager
from agentevolver.workspace import WritableFolders

from .files import moved_out, note
from .types import AgentLike, OnEvent, RunOptions

logger = logging.getLogger(__name__)

_SHARED_STATE = ("AGENTEVOLVER_DATABASE_URL", "AGENTEVOLVER_TEMPORAL_ADDRESS")


async def run_agent(
    request: str,
    *,
    agent: AgentLike = DEFAULT_AGENT,
    tools: Iterable[Tool | type[Tool]] = (),
    team: Iterable[Agent | type[Agent]] = (),
    model: str | None = None,
    workspace: str | Path | None = None,
    home: str | Path | None = None,
    on_event: OnEvent | None = None,
) -> Outcome:
    """Run one task to its end and return the answer, or raise `TaskError`.

    Nobody attends it: a call that needs approval is refused at once, and the model is told so.

    Args:
        request: What to do.
        agent: A name, or a class or instance of your own.
        tools: Tools of your own, for this run alone. They win over others of the same name.
        team: Agents of your own that it may delegate to.
        model: `provider:model`. By default the agent's, or else `AGENTEVOLVER_MODEL`.
        workspace: An existing folder to work in. By default an empty one: see `Outcome.workspace`.
        home: Where settings are read and the log is kept. By default a folder that is removed afterwards.
        on_event: Is given each event of the task as it happens, in the protocol's envelope.
    """
    options = RunOptions(agent, tuple(tools), tuple(team), model, workspace, home)
    outcome, _ = await converse(options, (), Message.user(request), on_event)
    return outcome


async def converse(
    options: RunOptions, earlier: Sequence[Message], request: Message, on_event: OnEvent | None
) -> tuple[Outcome, list[Message]]:
    """Go on with a conversation in a session of its own. Return the outcome and the new messages."""
    folder: Path | None = None
    with ExitStack() as stack:
        home = options.home or stack.enter_context(TemporaryDirectory(prefix="agentevolver-"))
        # The files move only once the runtime has closed, when nothing can still be writing.
        try:
            async with _opened(options, home) as (runtime, session, agent):
                folder = session.workspace
                events = await _run(runtime, session, agent, options.model, earlier, request, on_event)
            outcome, messages = _outcome(agent, events)
        except BaseException as error:
            if folder and (kept := moved_out(folder) if options.is_temporary else folder):
                _tell(error, kept, moved=options.is_temporary)
            raise
        return replace(outcome, workspace=moved_out(folder) if options.is_temporary else folder), messages


def _tell(error: BaseException, folder: Path, *, moved: bool) -> None:
    if isinstance(error, TaskError):
        error.workspace = folder
    elif moved:  # Nobody sees the note on a cancellation.
        logger.warning("The task was stopped. %s", note(folder))
    if moved:
        error.add_note(note(folder))


async def _run(
    runtime: Runtime,
    session: Session,
    agent: Agent,
    model: str | None,
    earlier: Sequence[Message],
    request: Message,
    on_event: OnEvent | None,
) -> list[Event]:
    """Return the task's own events, once it has ended."""
    if earlier:
        await runtime.log.append(session.id, HistoryImported(messages=tuple(earlier)))
    images = tuple(part for part in request.parts if part.type == "image")
    submitted = TaskSubmitted(content=request.text, images=images, agent=agent.name, model=model)
    task = await runtime.require(Tasks).get(
        await runtime.require(Tasks).submit(session, submitted, attended=False), OPERATOR
    )
    try:
        await _follow(runtime, task, on_event)
    except BaseException:
        # Left as it is, the task would work on, and be resumed by whoever next opens this home.
        await runtime.require(Tasks).cancel(task)
        raise
    events = await runtime.log.read(session.id, after_seq=task.seq_no - 1, skip=DELTAS)
    return [event for event in events if event.task_id == task.id and event.branch is None]


@asynccontextmanager
async def _opened(options: RunOptions, home: str | Path) -> AsyncIterator[tuple[Runtime, Session, Agent]]:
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
            "Install those as a plugin, or leave `home` out."
        )
    if workspace and workspace.expanduser().is_dir():
        # Before the runtime looks for its programs, since a temporary home knows no earlier workspace.
        WritableFolders(config.home).add(workspace.expanduser())
    async with Runtime(config) as runtime:
        runtime.require(Agents).add(Registered(agents), Rank.PROGRAM)
        runtime.require(Tools).add(TrustedTools(tools), Rank.PROGRAM)
        agent = await runtime.require(Agents).get(name, Context(Path(home), services=runtime.services))
        session = await runtime.require(Sessions).create(OPERATOR, workspace=workspace)
        yield runtime, session, agent


async def _follow(runtime: Runtime, task: Task, on_event: OnEvent | None) -> None:
    async with aclosing(runtime.log.follow(task.session_id, task.seq_no - 1)) as batches:
        async for batch in batches:
            for event in (each for each in batch if each.task_id == task.id):
                if on_event is not None and isawaitable(told := on_event(json.loads(event.frame))):
                    await told
                if event.type in TERMINAL:
                    return


def _outcome(agent: Agent, events: Sequence[Event]) -> tuple[Outcome, list[Message]]:
    ending = next(event for event in events if event.type in TERMINAL)
    if ending.type != TaskCompleted.type:
        raise TaskError(ending.payload.get("error", "The task was cancelled."))
    completed = ending.parse(TaskCompleted)
    # Read without its summaries, the history has every message.
    history = History(event for event in events if event.type != CompactionCompleted.type)
    *work, answer = [message for message in history.messages if message.role != "user"]
    # The log holds data, and the caller expects its own class.
    output = None if agent.output_schema is None else parse_output(agent.output_schema, answer.text)
    if completed.cut_short:
        logger.warning("%s: %s", agent.name, CUT_SHORT_NOTICE)
    return Outcome(completed.text, completed.usage, output, cut_short=completed.cut_short), [
        each for each in work if each.calls or each.results
    ]
