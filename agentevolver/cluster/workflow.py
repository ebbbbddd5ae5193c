"""One workflow for each session with work, which is what keeps its tasks to one at a time.

Temporal replays this code against the histories of running workflows. A change to which activities or
timers it starts must therefore go behind `workflow.patched`.
"""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ActivityError, CancelledError

from .types import RELEASE, RUN_TASK, RunRequest, RunResult, WorkflowState

HOLDER_WAIT = timedelta(seconds=5)
"""How long a task waits for the worker that has its session's resources, before any other may take it."""
HOLDER_REMEMBERED = timedelta(days=1)
RELEASE_TIMEOUT = timedelta(seconds=45)
MAX_HISTORY_EVENTS = 200
_NO_LIMIT = timedelta(days=3650)
"""Temporal wants one. A task has its own budgets, and its heartbeats show that it lives."""
_ONCE = RetryPolicy(maximum_attempts=1)
_UNTIL_DONE = RetryPolicy(initial_interval=timedelta(milliseconds=100), maximum_interval=timedelta(seconds=2))


@workflow.defn(name="session")
class SessionWorkflow:
    @workflow.init
    def __init__(self, state: WorkflowState) -> None:
        self._state = state
        self._announced: str | None = None
        self._cancelled: set[str] = set()
        self._deleted = False

    @workflow.signal
    def announce(self, task_id: str, cancelled: bool) -> None:
        """The database has this task, unfinished. It may be said twice, late or out of order."""
        self._announced = task_id
        if cancelled:
            self._cancelled.add(task_id)

    @workflow.signal
    def delete(self) -> None:
        self._deleted = True

    @workflow.run
    async def run(self, state: WorkflowState) -> None:
        while task_id := await self._next():
            if workflow.info().get_current_history_length() > MAX_HISTORY_EVENTS:
                state.task_id = task_id
                workflow.continue_as_new(state)
            await self._run(task_id)
        if self._deleted and state.holder:
            with suppress(ActivityError):  # A worker that has died holds nothing.
                await workflow.execute_activity(
                    RELEASE,
                    state.session_id,
                    task_queue=state.holder,
                    schedule_to_start_timeout=HOLDER_WAIT,
                    start_to_close_timeout=RELEASE_TIMEOUT,
                    retry_policy=_ONCE,
                )

    async def _next(self) -> str | None:
        state = self._state
        if state.holder and not state.task_id:
            with suppress(TimeoutError):
                await workflow.wait_condition(
                    lambda: bool(self._announced or self._deleted), timeout=HOLDER_REMEMBERED
                )
        # Each result looks at the database afresh, so it will cover whatever has been announced so far.
        task_id = state.task_id or self._announced
        self._announced = None
        self._cancelled.clear()
        return None if self._deleted else task_id

    async def _run(self, task_id: str) -> None:
        state = self._state
        running = workflow.start_activity(
            RUN_TASK,
            RunRequest(state.session_id, task_id),
            result_type=RunResult,
            task_queue=state.holder,
            schedule_to_start_timeout=HOLDER_WAIT if state.holder else None,
            start_to_close_timeout=_NO_LIMIT,
            heartbeat_timeout=timedelta(seconds=state.takeover_s),
            retry_policy=_ONCE if state.holder else _UNTIL_DONE,
            cancellation_type=workflow.ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
        )
        await workflow.wait_condition(lambda: running.done() or task_id in self._cancelled)
        running.cancel()
        try:
            result: RunResult = await running
        except ActivityError as error:
            # It is still unfinished. If it was cancelled, the worker that takes it next will record that.
            result = RunResult(task_id, state.holder if isinstance(error.cause, CancelledError) else None)
        state.task_id, state.holder = result.next_task_id, result.holder
