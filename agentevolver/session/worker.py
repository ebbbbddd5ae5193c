"""Taking a session's next task, running it, and ending it exactly once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from agentevolver.agent import (
    DELTAS,
    MessageCompleted,
    Runner,
    TaskCancelled,
    TaskCompleted,
    TaskError,
    TaskFailed,
    TaskResumed,
    TaskStarted,
    TaskSteered,
)
from agentevolver.approval import Approvals, has_open_request, waits_for_a_person
from agentevolver.capability import AgentEvolverError, Context, NotFound, Unavailable, paced
from agentevolver.event import Event, Fenced, Journal, Log, has_event
from agentevolver.model import OwnModel, Usage
from agentevolver.store import Disconnected, Row, Transaction, now_ms
from agentevolver.tool import ToolCompleted

from .endings import first_open_reply, only_waits, stop_task, with_written_text
from .follow_ups import FollowUps
from .passages import file_event, file_scripts
from .queries import next_task
from .spending import charge
from .types import Ending, Task

logger = logging.getLogger(__name__)

MAX_FRUITLESS_RESUMES = 3
KEPT_IN_AN_OUTAGE_CHARS = 20_000
"""Of a stopped reply. All of a long one might never fit on a full disk, and its deltas are in the log."""
RETRY_S = 1.0
DRAIN_POLL_S = 0.1
_STUCK = (
    f"The task was resumed {MAX_FRUITLESS_RESUMES} times without completing a step, so it was given up. "
    "It may be what stops the server: see the server's log."
)

Admit = Callable[[Transaction, Row], bool]
"""Lets a queue refuse a task. It is given the task's row while the stream is held."""


@dataclass(slots=True, eq=False)
class _Claim:
    """A task that this worker holds for as long as `fence` is the stream's."""

    task: Task
    fence: int
    stuck: bool = False
    ctx: Context | None = None
    """The agent's context, once it has one."""
    lost: Mapping[str, Usage] | None = None
    """What its stopped replies cost, by their ids."""
    ended: bool = False


class TaskWorker:
    def __init__(
        self,
        log: Log,
        runner: Runner,
        approvals: Approvals,
        context: Callable[[str], Awaitable[Context]],
    ) -> None:
        self.follow_ups = FollowUps()
        self.generation: Callable[[], Awaitable[int]] | None = None
        """Gives the number that pins a task to the components which are live as it starts."""
        self._log = log
        self._store = log.store
        self._runner = runner
        self._approvals = approvals
        self._context = context
        self._own_models: dict[str, OwnModel] = {}
        self._held: list[_Claim] = []
        self._working: dict[str, asyncio.Task[None]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._held or self.follow_ups.running)

    async def run_next(self, session_id: str, admit: Admit | None = None) -> bool:
        """Run the session's oldest unfinished task to its end. Return `False` if there is none to take.

        If this is cancelled or raises, the task stays resumable.
        """
        generation = await self.generation() if self.generation else 0
        try:
            claim = await self._store.write(lambda tx: self._claim(tx, session_id, generation, admit))
        except NotFound:
            return False
        if claim is None:
            return False
        self._held.append(claim)
        try:
            await self._run_to_end(claim)
        except Fenced:
            logger.warning("Task %s is no longer this worker's.", claim.task.id)
        finally:
            self._held.remove(claim)
        return True

    def keep_own_model(self, task_id: str, own: OwnModel) -> None:
        """Hold a task's own model and key, in memory alone, until the task ends."""
        self._own_models[task_id], self._log.task_secrets[task_id] = own, own.redactor

    def drop_own_model(self, task_id: str) -> None:
        if own := self._own_models.pop(task_id, None):
            del self._log.task_secrets[task_id]
            own.close()

    def interrupt(self, task_id: str) -> None:
        """Cancel a task if it runs here."""
        # Taken out, so that a second request cannot break into the clean-up that the first began.
        if work := self._working.pop(task_id, None):
            work.cancel()

    async def drain(self, timeout_s: float) -> None:
        """Wait until the tasks here have ended or only wait for a person, or until the time is up."""
        with suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(timeout_s):
                while await self._at_work():
                    await asyncio.sleep(DRAIN_POLL_S)

    async def close(self) -> None:
        await self.follow_ups.cancel()

    def end(self, tx: Transaction, task: Task, ending: Ending) -> None:
        """Record the task's one terminal event. The caller holds the stream and has seen it unfinished."""
        self._approvals.withdraw(tx, task.id)
        (event,) = self._log.record(tx, task.session_id, ending, task_id=task.id)
        tx.execute(
            "UPDATE tasks SET status = ?, finished_ms = ? WHERE id = ?",
            (ending.type.removeprefix("task."), event.time_ms, task.id),
        )
        file_scripts(tx, task.session_id, task.id, task.seq_no)
        if isinstance(ending, TaskCompleted):
            file_event(tx, event)
        charge(tx, task, ending.usage)
        tx.after_commit(partial(self.drop_own_model, task.id))

    async def _at_work(self) -> bool:
        for claim in [*self._held]:
            asking = await self._store.read(partial(waits_for_a_person, task_id=claim.task.id))
            if not (asking and only_waits(await self._events_of(claim.task))):
                return True
        return bool(self.follow_ups.running)

    async def _events_of(self, task: Task) -> list[Event]:
        events = await self._log.read(task.session_id, after_seq=task.seq_no - 1, skip=DELTAS)
        return [event for event in events if event.task_id == task.id]

    def _claim(self, tx: Transaction, session_id: str, generation: int, admit: Admit | None) -> _Claim | None:
        if next_task(tx, session_id) is None:
            return None  # Having changed nothing, this commits without waiting for the disk.
        self._log.hold(tx, session_id)
        if (row := next_task(tx, session_id)) is None or (admit and not admit(tx, row)):
            return None
        fence = self._log.claim(tx, session_id)
        resumes = _resumes_without_a_step(tx, row)
        if row["cancel_requested"] or resumes > MAX_FRUITLESS_RESUMES:
            return _Claim(Task.from_row(row), fence, stuck=not row["cancel_requested"])
        taken = TaskResumed() if row["status"] == "running" else TaskStarted(generation=generation)
        (event,) = self._log.record(tx, session_id, taken, task_id=row["id"])
        (row,) = tx.all(
            "UPDATE tasks SET status = 'running', taken_seq = ?, resumes = ?, "
            "generation = COALESCE(generation, ?), started_ms = COALESCE(started_ms, ?) "
            "WHERE id = ? RETURNING *",
            (event.seq_no, resumes, generation, now_ms(), row["id"]),
        )
        return _Claim(Task.from_row(row), fence)

    async def _run_to_end(self, claim: _Claim) -> None:
        task = claim.task
        if task.cancel_requested or claim.stuck:
            await self._stop(claim, _STUCK if claim.stuck else None)
            return
        journal = Journal(self._log, task.session_id, task_id=task.id, fence=claim.fence)
        with self._store.guarded(partial(self._require_ours, claim)):
            work = self._working[task.id] = asyncio.create_task(
                paced(task.submitter or "", self._work, claim, journal)
            )
        try:
            await work
            return
        except asyncio.CancelledError:
            if (current := asyncio.current_task()) and current.cancelling():
                raise
            error = None
        except (Fenced, Disconnected):
            raise
        except (TaskError, AgentEvolverError) as refusal:
            error = str(refusal)
        except Exception as crash:
            logger.exception("Task %s crashed", task.id)
            error = f"Internal error: {type(crash).__name__}: {crash}"
        finally:
            self._working.pop(task.id, None)
            # Also at shutdown: a result that is posted but not written would become "outcome unknown".
            with suppress(Exception):
                await journal.flush()
        await self._stop(claim, error)

    def _require_ours(self, claim: _Claim, tx: Transaction) -> None:
        """Undo a write for a task that we have lost. What outlives a task that ended here may go on."""
        if not claim.ended:
            self._log.hold(tx, claim.task.session_id, claim.fence)

    async def _work(self, claim: _Claim, journal: Journal) -> None:
        task = claim.task
        ctx = replace(
            await self._context(task.session_id),
            task_id=task.id,
            model=task.model,
            generation=task.generation,
            attended=task.attended,
            asked_by=task.submitter,
        ).providing(journal)
        if own := self._own_models.get(task.id):
            ctx = ctx.providing(own)
        if task.is_one_call:
            claim.ctx = ctx
            result = await self._runner.call(ctx)
            answer = TaskCompleted(text=result.text, usage=result.usage, output=result.output)
            await self._store.write(partial(self._finish_if_ours, claim=claim, ending=answer))
            return
        run = await self._runner.prepare(await self._runner.agents.get(task.agent, ctx), ctx)
        claim.ctx, claim.lost = run.ctx, run.spending.lost

        def complete(tx: Transaction, ending: TaskCompleted) -> bool:
            self._log.hold(tx, task.session_id, claim.fence)
            unread = has_event(tx, task.session_id, [TaskSteered.type], after_seq=run.history.read_seq)
            if not unread:
                self._finish(tx, claim, ending)
            return not unread

        done = False
        while not done:
            outcome = await self._runner.proceed(run)
            ending = TaskCompleted(
                text=outcome.text, usage=outcome.usage, output=outcome.output, cut_short=outcome.cut_short
            )
            done = await self._store.write(partial(complete, ending=ending))

    async def _stop(self, claim: _Claim, error: str | None) -> None:
        """End a task that failed with `error`, or was cancelled, as soon as the database allows."""
        complained = False
        while True:
            try:
                return await self._close_task(claim, error, KEPT_IN_AN_OUTAGE_CHARS if complained else None)
            except Unavailable as outage:
                if not complained:
                    logger.error(
                        "Task %s has stopped, which cannot be recorded yet. %s", claim.task.id, outage
                    )
                complained = True
                await asyncio.sleep(RETRY_S)

    async def _close_task(self, claim: _Claim, error: str | None, max_chars: int | None) -> None:
        task = claim.task

        def fence_off(tx: Transaction) -> int:
            self._log.hold(tx, task.session_id, claim.fence)
            return self._log.claim(tx, task.session_id)

        # A sub-agent's last write may still be on its way, and would give its call a second result.
        claim.fence = await self._store.write(fence_off)
        reason = "The task was cancelled." if error is None else "The task failed."
        events = await self._events_of(task)
        owed, usage = stop_task(events, task.id, reason, claim.lost)
        if (began := first_open_reply(events, owed)) is not None:
            owed = with_written_text(owed, await self._log.read(task.session_id, after_seq=began), max_chars)
        ending = TaskCancelled(usage=usage) if error is None else TaskFailed(error=error, usage=usage)

        def write(tx: Transaction) -> None:
            self._log.hold(tx, task.session_id, claim.fence)
            if tx.one("SELECT 1 FROM tasks WHERE id = ? AND finished_ms IS NULL", (task.id,)):
                self._log.insert(
                    tx, task.session_id, [self._log.prepare(*each) for each in owed], claim.fence
                )
                self._finish(tx, claim, ending)

        await self._store.write(write)

    def _finish_if_ours(self, tx: Transaction, claim: _Claim, ending: Ending) -> None:
        self._log.hold(tx, claim.task.session_id, claim.fence)
        self._finish(tx, claim, ending)

    def _finish(self, tx: Transaction, claim: _Claim, ending: Ending) -> None:
        self.end(tx, claim.task, ending)
        tx.after_commit(lambda: setattr(claim, "ended", True))
        if claim.ctx is not None:
            # The task's own journal is fenced off once the session's next task is taken.
            ctx = claim.ctx.providing(Journal(self._log, claim.task.session_id))
            tx.after_commit(lambda: self.follow_ups.start(ctx, ending, one_call=claim.task.is_one_call))


def _resumes_without_a_step(tx: Transaction, task: Row) -> int:
    """Count the resumes in a row that have completed no step, the one about to begin included."""
    if task["status"] == "queued":
        return 0
    steps = [MessageCompleted.type, ToolCompleted.type]
    stepped = has_event(tx, task["session_id"], steps, after_seq=task["taken_seq"], task_id=task["id"])
    # Waiting for a person is not being stuck, however many restarts it outlasts.
    return 1 if stepped or has_open_request(tx, task["id"]) else int(task["resumes"]) + 1
