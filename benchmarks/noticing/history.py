"""A real home whose tasks are written into the log as finished, and noticed as any others are."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from tempfile import TemporaryDirectory

from agentevolver import Config, Runtime
from agentevolver.agent import DEFAULT_AGENT, MessageCompleted, TaskCompleted, TaskStarted, TaskSubmitted
from agentevolver.capability import OPERATOR, Context
from agentevolver.learning.noticing import Noticer
from agentevolver.learning.server import Suggestions
from agentevolver.model import Message, Stop, Usage
from agentevolver.session import Session, Sessions, Tasks
from agentevolver.store import Transaction, now_ms
from agentevolver.tool import ToolCompleted, ToolStarted

from .tasks import Labelled

_REPLY = MessageCompleted(
    message_id="m", message=Message(role="assistant", parts=()), stop=Stop.END, usage=Usage()
)
_ENDING = TaskCompleted(text="Done.", usage=Usage())


class History:
    def __init__(self, runtime: Runtime) -> None:
        self.tasks: dict[str, Labelled] = {}
        self._runtime = runtime
        self._shared: dict[str, Session] = {}

    async def add(self, task: Labelled) -> float:
        """Return the CPU time, in seconds and over all threads, that noticing it took."""
        session, task_id = await self._runtime.store.write(lambda tx: self._record(tx, task))
        self.tasks[task_id] = task
        began = time.process_time()
        ctx = Context(session.workspace, session.id, task_id=task_id)
        await self._runtime.require(Noticer).after_task(ctx, _ENDING)
        return time.process_time() - began

    async def suggested(self) -> list[list[Labelled]]:
        """Return the tasks of each suggestion."""
        found = await self._runtime.require(Suggestions).of(OPERATOR)
        return [[self.tasks[each] for each in shown.task_ids] for _, shown in found]

    def _record(self, tx: Transaction, task: Labelled) -> tuple[Session, str]:
        runtime = self._runtime
        session = self._shared.get(task.label) or runtime.require(Sessions).create_in(
            tx, OPERATOR, "", "", runtime.config.home
        )
        if task.label.startswith("one session:"):
            self._shared[task.label] = session
        runtime.log.hold(tx, session.id)
        request = TaskSubmitted(content=task.request, agent=DEFAULT_AGENT)
        task_id = runtime.require(Tasks).submit_in(tx, session, request)
        calls = [
            payload
            for at, (name, arguments) in enumerate(task.calls)
            for payload in (
                ToolStarted(call_id=str(at), name=name, arguments=arguments),
                ToolCompleted(call_id=str(at), name=name, success=True, message=""),
            )
        ]
        runtime.log.record(tx, session.id, TaskStarted(), *calls, _REPLY, _ENDING, task_id=task_id)
        tx.execute("UPDATE tasks SET status = 'completed', finished_ms = ? WHERE id = ?", (now_ms(), task_id))
        return session, task_id


@asynccontextmanager
async def new_history() -> AsyncIterator[History]:
    with TemporaryDirectory(prefix="noticing-") as home:
        async with Runtime(Config.load(home, environ={})) as runtime:
            yield History(runtime)
