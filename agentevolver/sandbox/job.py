"""A command that is running, or has run."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from weakref import WeakKeyDictionary

from .exchange import explain
from .output import Output
from .process import Supervisor
from .route import Proxy
from .types import CommandResult, FaultKind, SandboxError

MAX_FINISHED_JOBS = 128


class Job:
    """It ends by itself, at its deadline, or when stopped; in each case nothing that it started is left."""

    def __init__(
        self, supervisor: Supervisor, timeout_s: float, log: Path | None, proxy: Proxy | None
    ) -> None:
        self.log = log
        """The file with all of its output, which exists once it has printed something."""
        self.argv: list[str] = supervisor.launch.plan["argv"]
        self.proxy = proxy
        self.afterwards: Callable[[], Awaitable[None]] | None = None
        """Awaited when its processes have gone, and before it counts as ended."""
        self.was_stopped = False
        self._supervisor = supervisor
        self._timeout_s = timeout_s
        self._limit: asyncio.Timeout | None = None
        self._pauses = 0
        self._left_s = timeout_s
        self._child = supervisor.fork(log)
        self._child.watch()
        self._running = asyncio.create_task(self._run())

    @property
    def alive(self) -> bool:
        return not self._running.done()

    @property
    def output(self) -> Output:
        """What it has printed so far."""
        return self._child.output

    async def wait(self) -> CommandResult:
        """Wait for its end. Cancelling the wait leaves it running."""
        await asyncio.shield(self._running)
        return self._child.outcome()

    async def stop(self) -> CommandResult:
        """Send SIGTERM, wait, send SIGKILL, wait, and report. Harmless if it has ended."""
        await self.close()
        return self._child.outcome()

    async def close(self) -> None:
        self.was_stopped |= self.alive
        await self._end(None)
        await asyncio.shield(self._running)

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Leave this time out of its limit, because it is waiting for a person."""
        clock = asyncio.get_running_loop().time
        if self._limit and not self._limit.expired() and (when := self._limit.when()):
            self._left_s = when - clock()
            self._limit.reschedule(None)
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1
            if self._limit and not self._limit.expired() and not self._pauses:
                self._limit.reschedule(clock() + self._left_s)

    def explain(self) -> str:
        """Say in a sentence how it ended."""
        return explain(self._child.outcome(), self._supervisor.policy.limits, self._timeout_s)

    async def _run(self) -> None:
        try:
            with self._supervisor.proxying(self.proxy):
                async with asyncio.timeout(self._timeout_s) as self._limit:
                    await self._child.ended.wait()
        except TimeoutError:
            await self._end("timeout")
        finally:
            self._limit = None
            await self._supervisor.close()
            if self.afterwards:
                await self.afterwards()

    async def _end(self, fault: FaultKind | None) -> None:
        with suppress(SandboxError):  # It is raised again for whoever asks for the outcome.
            await self._child.stop(fault)


class Jobs:
    """The jobs that sessions can come back to, by id. The oldest finished ones are forgotten."""

    def __init__(self) -> None:
        self._jobs: dict[tuple[str, str], Job] = {}
        self._starters: WeakKeyDictionary[Job, str] = WeakKeyDictionary()

    def add(self, session_id: str, job_id: str, job: Job, started_by: str) -> None:
        self._starters[job] = started_by
        self._jobs[session_id, job_id] = job
        finished = [key for key, each in self._jobs.items() if not each.alive]
        for key in finished[:-MAX_FINISHED_JOBS]:
            del self._jobs[key]

    def of(self, session_id: str | None) -> dict[str, Job]:
        return {job_id: job for (owner, job_id), job in self._jobs.items() if owner == session_id}

    def starters(self) -> set[str]:
        """Return the names of those who have a job running."""
        return {name for job, name in self._starters.items() if job.alive}

    async def stop_started_by(self, name: str) -> None:
        """Stop one person's jobs, in whichever sessions they are."""
        await asyncio.gather(*(job.close() for job, starter in self._starters.items() if starter == name))

    def growing_logs(self) -> set[Path | None]:
        """Return the logs of every session's running jobs, since sessions may share a workspace."""
        return {job.log for job in self._jobs.values() if job.alive}

    def forget(self, session_id: str) -> None:
        for job_id in self.of(session_id):
            del self._jobs[session_id, job_id]
