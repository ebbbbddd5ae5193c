"""`Sandbox`: starts confined processes, and owns every one of them until it has ended."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from agentevolver.capability import InvalidRequest, User
from agentevolver.workspace import protection, repository_of

from .checkout import SURVEY, SURVEY_TIMEOUT_S, Checkout, survey_policy, surveyed
from .folders import Folders, remove
from .job import Job, Jobs
from .launch import LaunchSettings
from .loopback import Loopback, Loopbacks
from .pool import IDLE_S, MAX_WORKERS, Pool, WorkerKey
from .probe import probe
from .process import Supervisor
from .route import Proxy
from .types import LEVELS, CommandResult, Level, Policy, SandboxError, Serve, WorkerReply
from .worker import DEFAULT_TIMEOUT_S, StatefulWorker, Worker

logger = logging.getLogger(__name__)

MAX_SUPERVISORS = 512
PRUNE_INTERVAL_S = 3600.0

Running = TypeVar("Running", Job, Worker, StatefulWorker)


class Sandbox:
    """Runs commands and Python handlers at the strongest level that works here, or at the one forced.

    A *handler* is named as `package.module:function`. It is trusted code, imported once before any fork,
    and is a plain function from a JSON request to a JSON value. It runs confined, in the workspace.
    """

    def __init__(
        self, home: Path, level: str | None = None, *, max_workers: int = MAX_WORKERS, idle_s: float = IDLE_S
    ) -> None:
        self._candidates = [each for each in LEVELS if level in (None, "", each)]
        if not self._candidates:
            raise InvalidRequest(f"There is no sandbox level {level!r}. Use one of: {', '.join(LEVELS)}.")
        self.home = home.resolve()
        self.not_blocked: tuple[str, ...] = ()
        """What confined code can still do here, as phrases such as "using the network"."""
        self.passed_over: dict[Level, str] = {}
        """Why each stronger level is not in use."""
        self.starts = 0
        """How many interpreters have been started, the probe's aside."""
        self.jobs = Jobs()
        self._settings: LaunchSettings | None = None
        self._open = False
        self._idle_s = idle_s
        self._pool = Pool(self._start_pooled, max_workers, idle_s)
        self._owners: dict[Job | Worker | StatefulWorker, str | None] = {}
        self._loopbacks = Loopbacks(self.home)
        self._not_preloadable: set[object] = set()
        self._tidying: asyncio.Task[None] | None = None

    @property
    def level(self) -> Level:
        return self._started().level

    @property
    def enforces_proxy(self) -> bool:
        """Whether `proxied` code has no other way out."""
        return self._started().enforces_proxy

    async def start(self) -> None:
        """Probe for the level. Raises `SandboxError`, with the reason, if a forced one does not work."""
        folders = Folders(self.home)
        try:
            self._settings = await self._choose(folders)
        except BaseException:
            folders.close()
            raise
        self._open = True
        self._tidying = asyncio.create_task(self._tidy(folders))

    async def close(self) -> None:
        """Stop every process, and return once that is confirmed."""
        if not self._open or self._tidying is None:
            return
        self._open = False
        self._tidying.cancel()
        await asyncio.wait([self._tidying])
        await self._close_where(lambda _: True)
        self._loopbacks.let_go()
        await asyncio.to_thread(self._started().folders.close)

    async def run(self, argv: Sequence[str], policy: Policy, *, timeout_s: float) -> CommandResult:
        """Run a command to its end. Cancelling stops it, and returns only once it has stopped."""
        job = await self.spawn(argv, policy, timeout_s=timeout_s)
        try:
            return await job.wait()
        finally:
            await job.close()

    async def spawn(
        self,
        argv: Sequence[str],
        policy: Policy,
        *,
        timeout_s: float,
        session_id: str | None = None,
        log: Path | None = None,
        proxy: Proxy | None = None,
    ) -> Job:
        """Start a command in the background. All of its output is appended to `log`, if given."""
        return await self._launch(
            list(argv), policy, session_id, lambda started: Job(started, timeout_s, log, proxy)
        )

    async def call(
        self,
        handler: str,
        request: Any,
        policy: Policy,
        *,
        session_id: str,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        rehearsal: Any = None,
        proxy: Proxy | None = None,
        serve: Serve | None = None,
        nested: bool = False,
    ) -> WorkerReply:
        """Make one call, as `Worker.call` does, on a warm worker that only this session has used.

        A `nested` call is one that another worker waits for. It waits for no room, which that one may hold.
        """
        async with self._pool.lend(WorkerKey.of(session_id, handler, policy), nested=nested) as worker:
            return await worker.call(
                request, timeout_s=timeout_s, rehearsal=rehearsal, proxy=proxy, serve=serve
            )

    @asynccontextmanager
    async def worker(self, handler: str, policy: Policy) -> AsyncIterator[Worker]:
        """Yield a worker that is used for nothing else, and destroy it afterwards."""
        worker = await self._launch(handler, policy, None, Worker)
        try:
            yield worker
        finally:
            await worker.close()

    async def stateful_worker(
        self, target: str | Sequence[str], policy: Policy, *, session_id: str | None = None
    ) -> StatefulWorker:
        """Start one lasting child: a handler, or a command that answers requests itself.

        Such a command reads `{"request": …}` lines on descriptor 3, and writes `{"value": …}` lines back.
        """
        return await self._launch(target, policy, session_id, StatefulWorker)

    def holds(self, session_id: str) -> bool:
        """Whether the session has background jobs here."""
        return bool(self.jobs.of(session_id))

    async def release(self, session_id: str) -> None:
        """Stop a session's jobs and workers."""
        await self._close_where(lambda owner: owner == session_id)
        self.jobs.forget(session_id)
        self._loopbacks.let_go([session_id])

    def private_folder(self, workspace: Path) -> Path:
        """Return where a workspace's private `HOME`, virtual environment and logs are, if it has any."""
        return self._started().folders.persistent(workspace)

    async def forget(self, workspace: Path) -> None:
        """Delete the private `HOME`, virtual environment and logs that were kept for a workspace."""
        await asyncio.to_thread(remove, self.private_folder(workspace))

    def serves(self, user: User) -> bool:
        """Whether this user may run code at all. Unconfined, any code could take the operator's token."""
        return self.level != "process" or user.is_operator

    def approval_reason(self, policy: Policy) -> str | None:
        """Why a person must allow code to run under this policy, or None if it is confined well enough."""
        if self.level == "process":
            return "This machine has no sandbox, so it runs with all your rights."
        folders = (*([policy.workspace] if policy.workspace and policy.writable else []), *policy.shared)
        reasons = (protection(each).approval_reason(enforced=self.level == "bubblewrap") for each in folders)
        return next(filter(None, reasons), None)

    def logs(self, workspace: Path) -> Path:
        """Return a folder for a workspace's logs, which commands with a `development` policy can read."""
        folder = self._started().folders.claim(workspace) / "logs"
        folder.mkdir(exist_ok=True)
        return folder

    def temporary_folder(self) -> Path:
        """Return a new folder, which a policy can make readable. It goes when the sandbox closes."""
        return self._started().folders.temporary()

    def _started(self) -> LaunchSettings:
        if self._settings is None:
            raise SandboxError("The sandbox has not been started.")
        return self._settings

    async def _choose(self, folders: Folders) -> LaunchSettings:
        candidates = [
            LaunchSettings(level, self.home, folders, checks_syscalls)
            for level in self._candidates
            for checks_syscalls in ((True, False) if level == "landlock" else (False,))
        ]
        for settings in candidates:
            level = settings.level
            try:
                if level != "process" and sys.platform != "linux":
                    raise SandboxError("It needs Linux.")
                self.not_blocked = await probe(settings)
            except SandboxError as error:
                self.passed_over[level] = error.message
            else:
                self.passed_over.pop(level, None)
                return settings
        raise SandboxError(f"The sandbox level {level!r} does not work here. {self.passed_over[level]}")

    async def _launch(
        self,
        target: str | Sequence[str],
        policy: Policy,
        session_id: str | None,
        kind: Callable[[Supervisor], Running],
    ) -> Running:
        if len(self._owners) >= MAX_SUPERVISORS:
            raise SandboxError(f"{MAX_SUPERVISORS} sandboxed processes are running already. Try again later.")
        self._check_open()
        self.starts += 1
        checkout = await self._checkout(policy)
        loopback = await self._loopback(policy, session_id)
        start = partial(
            Supervisor.start,
            self._started(),
            stateful=kind is StatefulWorker,
            loopback=loopback,
            checkout=checkout,
        )
        supervisor, imports = None, (policy.packages, policy.preload)
        forks = isinstance(target, str) and kind is not StatefulWorker
        if policy.preload and forks and self.level == "bubblewrap" and imports not in self._not_preloadable:
            try:
                supervisor = await start(policy, target)
            except SandboxError as error:
                self._not_preloadable.add(imports)
                logger.info("Each call will import %s afresh. %s", policy.preload[0], error.message)
        supervisor = supervisor or await start(replace(policy, preload=()), target)
        try:
            self._check_open()
            running = kind(supervisor)
        except BaseException:
            await supervisor.close()
            raise
        self._owners[running] = session_id
        supervisor.on_closed = lambda: self._owners.pop(running)
        return running

    async def _checkout(self, policy: Policy) -> Checkout | None:
        """Return the repository outside the workspace that a command is to have, if there is one."""
        if (
            not (policy.workspace and policy.development and policy.outer_repository)
            or self.level == "process"
        ):
            return None
        workspace = policy.workspace.resolve()
        repository = repository_of(workspace, self.home)
        if (
            repository is None
            or workspace in repository.common.parents
            or workspace.is_relative_to(repository.common)
        ):
            return None
        if repository.root == workspace:
            return Checkout(repository)
        if self.level == "landlock" and repository.root in self.home.parents:
            return None  # Landlock could not let git list the folders on the way to the home.
        folder = self.temporary_folder()
        try:
            log = folder / "survey"
            job = await self.spawn(
                ["sh", "-c", SURVEY], survey_policy(repository), timeout_s=SURVEY_TIMEOUT_S, log=log
            )
            try:
                ok = (await job.wait()).ok
            finally:
                await job.close()
            return (
                await asyncio.to_thread(lambda: surveyed(repository, workspace, log.read_bytes()))
                if ok
                else None
            )
        finally:
            remove(folder)

    async def _loopback(self, policy: Policy, session_id: str | None) -> Loopback | None:
        shares = self.level == "bubblewrap" and policy.development and not policy.network
        return await self._loopbacks.of(session_id) if shares and session_id else None

    def _check_open(self) -> None:
        if not self._open:
            raise SandboxError("The sandbox is not running.")

    async def _start_pooled(self, key: WorkerKey) -> Worker:
        policy = key.policy
        harmless = self.level != "process" and not (
            policy.writable or policy.shared or policy.network or policy.proxied
        )
        return await self._launch(key.handler, policy, key.session_id, partial(Worker, eager=harmless))

    async def _close_where(self, chosen: Callable[[str | None], bool]) -> None:
        await asyncio.gather(*(running.close() for running, owner in self._owners.items() if chosen(owner)))

    async def _tidy(self, folders: Folders) -> None:
        clock = asyncio.get_running_loop().time
        prune_at = clock()
        while True:
            if clock() >= prune_at:
                prune_at = clock() + PRUNE_INTERVAL_S
                with suppress(OSError):
                    await asyncio.to_thread(folders.prune)
            await asyncio.sleep(self._idle_s / 10)
            await self._pool.reap()
            self._loopbacks.let_go()
