"""Submitting, steering and cancelling tasks."""

import asyncio
from contextlib import aclosing, suppress

from agentevolver.agent import TERMINAL, TaskCancelled, TaskSteered, TaskSubmitted
from agentevolver.capability import InvalidRequest, NotFound, RateLimited, Unavailable, User
from agentevolver.config import Config
from agentevolver.event import Event, Log
from agentevolver.model import OwnModel
from agentevolver.store import Transaction, new_id

from .accepted import recall, remember
from .barring import UNFINISHED_OF_USER, require_unbarred
from .passages import file_event
from .search_text import one_line
from .server import Sessions, hold_session, set_name
from .types import AfterTask, Session, Task, TaskQueue, TaskSettings
from .worker import TaskWorker

STOP_WAIT_S = 30
SESSIONS_STOPPED_AT_ONCE = 32
NAME_CHARS = 60
TITLE_CHARS = 200
_UNFINISHED = "SELECT * FROM tasks WHERE session_id = ? AND finished_ms IS NULL ORDER BY seq_no"


class Tasks:
    def __init__(self, log: Log, worker: TaskWorker, queue: TaskQueue, config: Config) -> None:
        self._log = log
        self._store = log.store
        self._worker = worker
        self.queue = queue
        """Decides where tasks run. Another may be put in its place until this has started."""
        self._config = config

    async def start(self) -> None:
        await self.queue.start()

    async def close(self) -> None:
        await self.queue.close()

    def after(self, hook: AfterTask) -> None:
        """Have `hook` run in the background, where a task ran, once it has ended.

        It holds up no one, its failure is only logged, and a crash or a shutdown may lose it.
        """
        self._worker.follow_ups.hooks.append(hook)

    def after_call(self, hook: AfterTask) -> None:
        """As `after`, for the tasks that are one call with no agent, which that leaves out."""
        self._worker.follow_ups.call_hooks.append(hook)

    async def submit(
        self,
        session: Session,
        request: TaskSubmitted,
        *,
        by: User | None = None,
        steer: bool = False,
        attended: bool = True,
        key: str | None = None,
        own: OwnModel | None = None,
    ) -> str:
        """Queue a task and return its id. With `steer`, a running task gets the message instead.

        `by` is who asks, if not the session's owner. A second call with the same `key` adds nothing, and
        returns the same id. `own` is the model that the task brings, in place of the request's.
        """
        if own and steer:
            raise InvalidRequest("A running task keeps its model, so steer cannot go with api_key.")
        max_queued = self._config.section(TaskSettings).max_queued
        submitter = (by or session.owner).name
        new_task_id = new_id("t")
        if own:
            request = request.model_copy(update={"model": None, "own_model": own.id})
            self._worker.keep_own_model(new_task_id, own)

        def write(tx: Transaction) -> str:
            require_unbarred(tx, submitter)
            hold_session(self._log, tx, session.id)
            if earlier := recall(tx, key):
                return earlier
            unfinished = tx.all(_UNFINISHED, (session.id,))
            first = Task.from_row(unfinished[0]) if unfinished else None
            if steer and first and _can_be_steered(first):
                said = TaskSteered(**{name: getattr(request, name) for name in TaskSteered.model_fields})
                (event,) = self._log.record(tx, session.id, said, task_id=first.id)
                file_event(tx, event)
                task_id = first.id
            elif len(unfinished) >= max_queued:
                raise RateLimited(f"This session already has {max_queued} tasks waiting.", retry_after_s=10)
            else:
                task_id = self._enqueue(tx, new_task_id, session, request, attended, submitter)
            remember(tx, key, session.id, task_id)
            return task_id

        task_id = None
        try:
            task_id = await self._store.write(write)
        finally:
            if task_id != new_task_id:
                self._worker.drop_own_model(new_task_id)
        await self.queue.wake(session.id)
        return task_id

    def submit_in(self, tx: Transaction, session: Session, request: TaskSubmitted) -> str:
        """Queue the owner's task in a session that `tx` has made. Call `queue.wake` after the commit."""
        require_unbarred(tx, session.owner.name)
        return self._enqueue(tx, new_id("t"), session, request, True, session.owner.name)

    def _enqueue(
        self,
        tx: Transaction,
        task_id: str,
        session: Session,
        request: TaskSubmitted,
        attended: bool,
        submitter: str,
    ) -> str:
        (event,) = self._log.record(tx, session.id, request, task_id=task_id)
        _insert(tx, event, attended, submitter)
        file_event(tx, event)
        return task_id

    async def get(self, task_id: str, user: User) -> Task:
        row = await self._store.one(
            "SELECT tasks.*, owner FROM tasks JOIN sessions ON sessions.id = session_id WHERE tasks.id = ?",
            (task_id,),
        )
        if row is None or not (user.is_operator or row["owner"] == user.name):
            raise NotFound("There is no such task.")
        return Task.from_row(row)

    async def unfinished(self) -> bool:
        """Whether any task is queued or running."""
        return await self._store.one("SELECT 1 FROM tasks WHERE finished_ms IS NULL LIMIT 1") is not None

    async def busy(self) -> bool:
        """Whether any task is unfinished, or the work that follows one is."""
        return await self.unfinished() or self._worker.busy

    async def cancel(self, task: Task) -> bool:
        """Stop a task and wait until it has stopped. Return `False` if it ended in another way first."""

        def write(tx: Transaction) -> int | None:
            last_seq = self._log.hold(tx, task.session_id)
            row = tx.one(
                "UPDATE tasks SET cancel_requested = 1, remind_ms = 0 "
                "WHERE id = ? AND finished_ms IS NULL RETURNING status",
                (task.id,),
            )
            if row is not None and row["status"] == "queued":
                self._worker.end(tx, task, TaskCancelled())
            return None if row is None else last_seq

        last_seq = await self._store.write(write)
        if last_seq is None:
            return False
        await self.queue.interrupt(task.session_id, task.id)
        try:
            async with asyncio.timeout(STOP_WAIT_S):
                return (await self.ending(task, after_seq=last_seq)).type == TaskCancelled.type
        except TimeoutError:
            raise Unavailable("The task was told to stop, but has not stopped yet.") from None

    async def stop_all(self, session_id: str) -> None:
        """Cancel a session's tasks and what follows them. The last go first, so that none gets to start."""
        for row in reversed(await self._store.all(_UNFINISHED, (session_id,))):
            await self.cancel(Task.from_row(row))
        await self.queue.release(session_id)

    async def stop_user(self, name: str, sessions: Sessions) -> None:
        """End a barred user's tasks, and the jobs and environments of their sessions.

        Raises `Unavailable`, once all the rest has ended, if a task has not stopped in time.
        """
        slots = asyncio.Semaphore(SESSIONS_STOPPED_AT_ONCE)

        async def cancel(task: Task) -> None:
            with suppress(NotFound):  # Its session is being deleted.
                await self.cancel(task)

        async def release(session_id: str) -> None:
            async with slots:
                await self.queue.release(session_id)
                await sessions.release(session_id)

        rows = await self._store.all(f"SELECT * FROM tasks WHERE {UNFINISHED_OF_USER}", (name, name))
        failures = await asyncio.gather(*(cancel(Task.from_row(row)) for row in rows), return_exceptions=True)
        await asyncio.gather(*map(release, await sessions.owned_by(name)))
        for failure in filter(None, failures):
            raise failure

    async def ending(self, task: Task, *, after_seq: int | None = None) -> Event:
        """Wait for the task's terminal event."""
        async with aclosing(self._log.follow(task.session_id, after_seq or task.seq_no)) as batches:
            async for batch in batches:
                for event in batch:
                    if event.task_id == task.id and event.branch is None and event.type in TERMINAL:
                        return event
        raise NotFound("The session was deleted.")


def _can_be_steered(task: Task) -> bool:
    return task.status == "running" and not task.cancel_requested and not task.is_one_call


def _insert(tx: Transaction, submitted: Event, attended: bool, submitter: str) -> None:
    request = submitted.payload  # As the log has it: redacted.
    title = one_line(request["content"], TITLE_CHARS)
    tx.execute(
        "INSERT INTO tasks (id, session_id, seq_no, status, title, agent, model, attended, created_ms, "
        "submitter) VALUES (?, ?, ?, 'queued', ?, ?, ?, ?, ?, ?)",
        (
            *(submitted.task_id, submitted.stream, submitted.seq_no, title),
            *(request["agent"], request["model"], int(attended), submitted.time_ms, submitter),
        ),
    )
    (session,) = tx.all(
        "UPDATE sessions SET updated_ms = ? WHERE id = ? RETURNING name",
        (submitted.time_ms, submitted.stream),
    )
    if not session["name"]:
        set_name(tx, submitted.stream, one_line(title, NAME_CHARS))
