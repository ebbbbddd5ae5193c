"""Taking a session's next task, running it, and ending it exactly once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from agentevolver.agent import (
    DELTAS,
    Runner,
    TaskCancelled,
    TaskCompleted,
    TaskError,
    TaskFailed,
    TaskResumed,
    TaskStarted,
    TaskSteered,
    read_branches,
)
from agentevolver.approval import Approvals
from agentevolver.capability import AgentEvolverError, Context, NotFound
from agentevolver.event import Fenced, Journal, Log
from agentevolver.model import Usage
from agentevolver.store import Transaction, now_ms

from .types import Task

logger = logging.getLogger(__name__)

Ending = TaskCompleted | TaskFailed | TaskCancelled


class Worker:
    def __init__(
        self,
        log: Log,
        runner: Runner,
        approvals: Approvals,
        context: Callable[[str], Awaitable[Context]],
        generation: Callable[[], Awaitable[int]],
    ) -> None:
        self._log = log
        self._runner = runner
        self._approvals = approvals
        self._context = context
        self._generation = generation
        self._running: dict[str, asyncio.Task[None]] = {}

    async def run_next(self, session_id: str) -> bool:
        """Run the session's oldest unfinished task to its end. Return `False` if there is none.

        If this is cancelled, the task stays resumable.
        """
        generation = await self._generation()
        try:
            claim = await self._log.store.write(lambda tx: self._claim(tx, session_id, generation))
        except NotFound:
            return False
        if claim is None:
            return False
        with suppress(Fenced):
            await self._see_through(*claim)
        return True

    def interrupt(self, task_id: str) -> None:
        """Cancel a task if it runs here."""
        # Taken out, so that a second request cannot break into the clean-up that the first began.
        if work := self._running.pop(task_id, None):
            work.cancel()

    def _claim(self, tx: Transaction, session_id: str, generation: int) -> tuple[Task, Journal] | None:
        fence = self._log.claim(tx, session_id)
        row = tx.one(
            "SELECT * FROM tasks WHERE session_id = ? AND finished_ms IS NULL ORDER BY seq_no LIMIT 1",
            (session_id,),
        )
        if row is None:
            return None
        task = Task.from_row(row)
        journal = Journal(self._log, session_id, task_id=task.id, fence=fence)
        if task.status == "running":
            journal.record(tx, TaskResumed())
            return task, journal
        tx.execute("UPDATE tasks SET status = 'running', generation = ? WHERE id = ?", (generation, task.id))
        journal.record(tx, TaskStarted(generation=generation))
        return replace(task, status="running", generation=generation), journal

    async def _see_through(self, task: Task, journal: Journal) -> None:
        work = self._running[task.id] = asyncio.create_task(self._work(task, journal))
        if task.cancel_requested:
            self.interrupt(task.id)
        try:
            await work
        except asyncio.CancelledError:
            if (current := asyncio.current_task()) and current.cancelling():
                raise
            await self._stop(task, journal, None)
        except Fenced:
            raise
        except (TaskError, AgentEvolverError) as error:
            await self._stop(task, journal, str(error))
        except Exception as error:
            logger.exception("Task %s crashed", task.id)
            await self._stop(task, journal, f"Internal error: {type(error).__name__}: {error}")
        finally:
            self._running.pop(task.id, None)

    async def _work(self, task: Task, journal: Journal) -> None:
        ctx = replace(
            await self._context(task.session_id),
            task_id=task.id,
            model=task.model,
            generation=task.generation,
            attended=task.attended,
        ).providing(journal)
        run = await self._runner.prepare(await self._runner.agents.get(task.agent, ctx), ctx)

        def complete(tx: Transaction, ending: TaskCompleted) -> bool:
            self._log.hold(tx, task.session_id, journal.fence)
            unread = tx.one(
                "SELECT 1 FROM events WHERE stream = ? AND seq_no > ? AND type = ?",
                (task.session_id, run.history.read_seq, TaskSteered.type),
            )
            if not unread:
                self.end(tx, task, ending)
            return not unread

        done = False
        while not done:
            outcome = await self._runner.proceed(run)
            ending = TaskCompleted(text=outcome.text, usage=outcome.usage)
            done = await self._log.store.write(partial(complete, ending=ending))

    async def _stop(self, task: Task, journal: Journal, error: str | None) -> None:
        """End a task that failed with `error`, or was cancelled, and close all that it left open."""
        with suppress(AgentEvolverError):
            await journal.flush()
        events = await self._log.read(task.session_id, after_seq=task.seq_no - 1, skip=DELTAS)
        histories = read_branches(event for event in events if event.task_id == task.id)
        usage = sum((history.usage for history in histories.values()), Usage())
        ending = TaskCancelled(usage=usage) if error is None else TaskFailed(error=error, usage=usage)
        reason = "The task was cancelled." if error is None else "The task failed."

        def write(tx: Transaction) -> None:
            self._log.hold(tx, task.session_id, journal.fence)
            if tx.one("SELECT 1 FROM tasks WHERE id = ? AND finished_ms IS NULL", (task.id,)):
                for branch, history in reversed(histories.items()):
                    ends = history.loose_ends(reason)
                    self._log.record(tx, task.session_id, *ends, task_id=task.id, branch=branch)
                self.end(tx, task, ending)

        await self._log.store.write(write)

    def end(self, tx: Transaction, task: Task, ending: Ending) -> None:
        """Record the task's one terminal event. The caller holds the stream and has seen it unfinished."""
        status = ending.type.removeprefix("task.")
        tx.execute(
            "UPDATE tasks SET status = ?, cost_usd = ?, finished_ms = ? WHERE id = ?",
            (status, ending.usage.cost_usd, now_ms(), task.id),
        )
        self._approvals.withdraw(tx, task.id)
        self._log.record(tx, task.session_id, ending, task_id=task.id)
