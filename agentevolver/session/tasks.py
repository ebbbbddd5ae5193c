"""Submitting, steering and cancelling tasks."""

import asyncio
from contextlib import aclosing

from agentevolver.agent import TERMINAL, TaskCancelled, TaskSteered, TaskSubmitted
from agentevolver.capability import NotFound, RateLimited, Unavailable, User
from agentevolver.config import Config
from agentevolver.event import Event, Log
from agentevolver.store import Transaction, new_id, now_ms

from .types import Session, Task, TaskQueue, TaskSettings
from .worker import Worker

STOP_WAIT_S = 30
NAME_CHARS = 60
_DAY_MS = 86_400_000


class Tasks:
    def __init__(self, log: Log, worker: Worker, queue: TaskQueue, config: Config) -> None:
        self._log = log
        self._store = log.store
        self._worker = worker
        self._queue = queue
        self._config = config

    async def submit(
        self, session: Session, request: TaskSubmitted, *, steer: bool = False, attended: bool = True
    ) -> str:
        """Queue a task and return its id. With `steer`, a running task gets the message instead."""
        max_queued = self._config.section(TaskSettings).max_queued

        def write(tx: Transaction) -> str:
            self._log.hold(tx, session.id)
            unfinished = tx.all(
                "SELECT * FROM tasks WHERE session_id = ? AND finished_ms IS NULL ORDER BY seq_no",
                (session.id,),
            )
            first = Task.from_row(unfinished[0]) if unfinished else None
            if steer and first and first.status == "running" and not first.cancel_requested:
                said = TaskSteered(content=request.content, images=request.images, sender=request.sender)
                self._log.record(tx, session.id, said, task_id=first.id)
                return first.id
            if len(unfinished) >= max_queued:
                raise RateLimited(f"This session already has {max_queued} tasks waiting.", retry_after_s=10)
            return self._insert(tx, session, request, attended)

        task_id = await self._store.write(write)
        await self._queue.wake(session.id)
        return task_id

    async def get(self, task_id: str, user: User) -> Task:
        row = await self._store.one(
            "SELECT tasks.*, owner FROM tasks JOIN sessions ON sessions.id = session_id WHERE tasks.id = ?",
            (task_id,),
        )
        if row is None or not (user.is_operator or row["owner"] == user.name):
            raise NotFound("There is no such task.")
        return Task.from_row(row)

    async def cancel(self, task: Task) -> bool:
        """Stop a task and wait until it has stopped. Return `False` if it ended in another way first."""

        def write(tx: Transaction) -> int | None:
            last_seq = self._log.hold(tx, task.session_id)
            row = tx.one(
                "UPDATE tasks SET cancel_requested = 1 WHERE id = ? AND finished_ms IS NULL RETURNING status",
                (task.id,),
            )
            if row is not None and row["status"] == "queued":
                self._worker.end(tx, task, TaskCancelled())
            return None if row is None else last_seq

        last_seq = await self._store.write(write)
        if last_seq is None:
            return False
        await self._queue.interrupt(task.session_id, task.id)
        try:
            async with asyncio.timeout(STOP_WAIT_S):
                return (await self.ending(task, after_seq=last_seq)).type == TaskCancelled.type
        except TimeoutError:
            raise Unavailable("The task was told to stop, but has not stopped yet.") from None

    async def ending(self, task: Task, *, after_seq: int | None = None) -> Event:
        """Wait for the task's terminal event."""
        async with aclosing(self._log.follow(task.session_id, after_seq or task.seq_no)) as batches:
            async for batch in batches:
                for event in batch:
                    if event.task_id == task.id and event.type in TERMINAL:
                        return event
        raise NotFound("The session was deleted.")

    async def spent_today(self, user: User) -> float:
        """Return the cost in US dollars of the user's tasks since midnight, UTC."""
        (row,) = await self._store.all(
            "SELECT COALESCE(SUM(cost_usd), 0) AS spent FROM tasks JOIN sessions ON sessions.id = session_id "
            "WHERE tasks.created_ms >= ? AND owner = ?",
            (now_ms() // _DAY_MS * _DAY_MS, user.name),
        )
        return float(row["spent"])

    def _insert(self, tx: Transaction, session: Session, request: TaskSubmitted, attended: bool) -> str:
        task_id = new_id("t")
        (event,) = self._log.record(tx, session.id, request, task_id=task_id)
        tx.execute(
            "INSERT INTO tasks (id, session_id, seq_no, status, agent, model, attended, created_ms) "
            "VALUES (?, ?, ?, 'queued', ?, ?, ?, ?)",
            (task_id, session.id, event.seq_no, request.agent, request.model, int(attended), event.time_ms),
        )
        # An unnamed session is named after its first request, as the log has it: redacted.
        words = event.payload["content"][: 4 * NAME_CHARS].replace("\0", " ").split()
        tx.execute(
            "UPDATE sessions SET updated_ms = ?, name = CASE name WHEN '' THEN ? ELSE name END WHERE id = ?",
            (event.time_ms, " ".join(words)[:NAME_CHARS], session.id),
        )
        return task_id
