"""Saving around each call, and providing `Undo`."""

from agentevolver.approval import Approvals
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.session import Deletions, Sessions, Tasks
from agentevolver.tool import Executor
from agentevolver.workspace import EnvSecrets

from .saver import WorkspaceSaver
from .server import Undo
from .turns import Turns


async def wire(
    services: Services,
    log: Log,
    config: Config,
    sandbox: Sandbox,
    secrets: EnvSecrets,
    executor: Executor,
    approvals: Approvals,
    sessions: Sessions,
    tasks: Tasks,
    deletions: Deletions,
) -> None:
    turns = Turns(config, sandbox, in_cluster=log.store.shared)
    services.on_close(turns.close)
    executor.saver = saver = WorkspaceSaver(turns, config, sessions, approvals, sandbox)
    services.on_close(saver.close)
    undo = services.provide(Undo(turns, log, config, sessions, secrets))
    sessions.rewind = undo.rewind
    deletions.erasers.append(undo.forget)
    if log.store.shared:
        tasks.after(undo.close_calls)
    services.run_in_background(undo.tidy_regularly)
