"""Providing the catalogue of agents, and their runner."""

from agentevolver.approval import Approvals
from agentevolver.config import Config
from agentevolver.model import Models
from agentevolver.runtime import Catalogues, Services
from agentevolver.tool import Executor
from agentevolver.workspace import EnvSecrets

from .middleware import middleware_manager
from .server import Runner, agent_manager
from .sources import Agents
from .types import BriefingOrder

MANAGERS = [agent_manager, middleware_manager]


async def wire(
    services: Services,
    config: Config,
    catalogues: Catalogues,
    models: Models,
    executor: Executor,
    approvals: Approvals,
    secrets: EnvSecrets,
) -> None:
    agents = services.provide(Agents(config.home))
    catalogues.append(agents)
    runner = services.provide(Runner(agents, models, executor, config, secrets))
    runner.add_briefing(approvals.briefing, BriefingOrder.MODE)
