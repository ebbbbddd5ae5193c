"""Providing approvals, and the executor that asks for them."""

from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.runtime import Services
from agentevolver.tool import Executor, HostApprover, Tools
from agentevolver.workspace import EnvSecrets

from .hosts import HostApprovals
from .server import Approvals


async def wire(services: Services, log: Log, config: Config, tools: Tools, secrets: EnvSecrets) -> None:
    approvals = services.provide(Approvals(log, config))
    services.provide(HostApprovals(approvals, log, config), also_as=HostApprover)
    services.provide(Executor(tools, approvals, config, secrets))
