"""Providing the catalogue of agents, and their runner."""

from agentevolver.approval import Approvals
from agentevolver.config import Config
from agentevolver.meter import Meter
from agentevolver.runtime import Catalogues, Services
from agentevolver.tool import Executor, background_jobs, checklist
from agentevolver.workspace import EnvSecrets

from .middleware import middleware_manager
from .server import Runner, agent_manager
from .sources import Agents
from .surroundings import Surroundings
from .types import BriefingOrder

MANAGERS = [agent_manager, middleware_manager]


async def wire(
    services: Services,
    config: Config,
    catalogues: Catalogues,
    meter: Meter,
    executor: Executor,
    approvals: Approvals,
    secrets: EnvSecrets,
) -> None:
    agents = services.provide(Agents(config.home))
    catalogues.append(agents)
    runner = services.provide(Runner(agents, meter, executor, config, secrets))
    runner.add_briefing(approvals.briefing, BriefingOrder.MODE)
    around = services.call(Surroundings)
    services.on_close(around.close)
    for briefing in (around.date, around.system, around.workspace, around.git, around.sandbox):
        runner.add_briefing(briefing, BriefingOrder.SURROUNDINGS)
    runner.add_working_state(checklist)
    runner.add_working_state(background_jobs)
