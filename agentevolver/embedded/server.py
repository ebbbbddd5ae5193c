"""Running one task from a program, with no gateway."""

import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, aclosing
from dataclasses import replace
from inspect import isawaitable
from pathlib import Path
from tempfile import TemporaryDirectory

from agentevolver.agent import (
    DEFAULT_AGENT,
    Agent,
    CompactionCompleted,
    History,
    HistoryImported,
    Outcome,
    TaskError,
)
from agentevolver.capability import OPERATOR
from agentevolver.event import Event
from agentevolver.model import Message, Models
from agentevolver.session import Sessions
from agentevolver.tool import Tool

from .files import moved_out, note
from .running import running
from .types import AgentLike, OnEvent, RunOptions

logger = logging.getLogger(__name__)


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
    api_key: str | None = None,
    base_url: str | None = None,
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
        api_key: The task's own key for `model`, where `models.task_addresses` allows it.
        base_url: Where to send `api_key`. By default the provider's own address.
    """
    options = RunOptions(agent, tuple(tools), tuple(team), model, workspace, home, api_key, base_url)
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
            async with running(options, home) as opened:
                runtime = opened.runtime
                own = runtime.require(Models).own(options.model, options.api_key, options.base_url)
                workspace = None if options.workspace is None else Path(options.workspace)
                session = await runtime.require(Sessions).create(OPERATOR, workspace=workspace)
                folder = session.workspace
                if earlier:
                    await runtime.log.append(session.id, HistoryImported(messages=tuple(earlier)))
                async with aclosing(opened.run(session, request, options.model, own)) as happening:
                    async for event in happening:
                        if on_event is not None and isawaitable(told := on_event(json.loads(event.frame))):
                            await told
                events = await opened.whole_events(event)
            outcome, messages = opened.outcome(events), _work_in(events)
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


def _work_in(events: Sequence[Event]) -> list[Message]:
    """Return the calls and their results. Read without its summaries, the history has every message."""
    history = History(event for event in events if event.type != CompactionCompleted.type)
    *work, _ = [message for message in history.messages if message.role != "user"]
    return [each for each in work if each.calls or each.results]
