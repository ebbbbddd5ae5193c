"""Providing sessions and tasks, and taking up the tasks that wait."""

from pathlib import Path

from agentevolver.agent import Runner
from agentevolver.approval import Approvals
from agentevolver.capability import Contexts
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.gateway import Hosting
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.store import Disconnected, Store
from agentevolver.tool import Executor
from agentevolver.workspace import WritableFolders

from .contexts import SessionContexts
from .deletion import Deletions
from .leftovers import Leftovers
from .passages import index_earlier_sessions
from .queries import chosen_workspaces
from .queue import EmbeddedQueue
from .quota import Quota
from .server import Sessions
from .spending import UNMETERED, meter_earlier_replies
from .tasks import Tasks
from .worker import TaskWorker


async def wire_home(store: Store, config: Config) -> None:
    """A home may be older than its record of where agents have written, and than its meter."""
    for folder in await store.read(chosen_workspaces):
        WritableFolders(config.home).add(Path(folder))
    if await store.one(f"SELECT 1 FROM tasks WHERE {UNMETERED} LIMIT 1"):
        await store.write(meter_earlier_replies)


async def wire(
    services: Services,
    log: Log,
    config: Config,
    sandbox: Sandbox,
    executor: Executor,
    runner: Runner,
    approvals: Approvals,
) -> None:
    leftovers = services.provide(Leftovers(log, config, sandbox, approvals))
    await leftovers.close_calls()  # Before a client can send one of them again.
    services.run_in_background(leftovers.keep_reclaiming)
    executor.quota = quota = services.provide(Quota(log.store, config, sandbox))
    services.on_close(quota.close)
    sessions = services.provide(Sessions(log, config, approvals.modes, quota, services))
    sessions.holders += [sandbox, runner.histories]
    services.provide(SessionContexts(sessions, log, sandbox, services), also_as=Contexts)
    worker = services.provide(TaskWorker(log, runner, approvals, sessions.context))
    tasks = services.start_last(Tasks(log, worker, EmbeddedQueue(worker, log.store, config), config))
    services.start_last(Deletions(log, sessions, tasks, sandbox))

    async def index_some() -> bool:
        try:
            return await index_earlier_sessions(log)
        except Disconnected:  # The store has tried for a while. Another node may be busy with the same ones.
            return True

    async def index_the_rest() -> None:
        while await index_some():
            pass

    if await index_some():
        services.run_in_background(index_the_rest)


async def wire_server(hosting: Hosting, tasks: Tasks) -> None:
    hosting.work.append(tasks)
