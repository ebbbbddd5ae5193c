"""Joining the components that agents and people write to the runtime's catalogues."""

from agentevolver.agent import Agents, BriefingOrder, Runner
from agentevolver.approval import Approvals
from agentevolver.capability import Rank
from agentevolver.config import Config
from agentevolver.environment import Environments
from agentevolver.event import Log
from agentevolver.model import Models
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.session import Worker, charge_user
from agentevolver.skill import Skills
from agentevolver.tool import Tools

from .kinds.wiring import add_kinds
from .server import Extensions
from .watcher import ComponentFolder


async def wire(
    services: Services,
    log: Log,
    config: Config,
    sandbox: Sandbox,
    models: Models,
    approvals: Approvals,
    tools: Tools,
    skills: Skills,
    agents: Agents,
    environments: Environments,
    runner: Runner,
    worker: Worker,
) -> None:
    extensions = await services.start(Extensions(log, config, sandbox, models, approvals, charge_user))
    tools.add(extensions.tools, Rank.EVOLVED)
    add_kinds(extensions, log, sandbox, tools, skills, agents, environments)
    runner.add_briefing(extensions.briefing, BriefingOrder.NOTICES)
    worker.generation = extensions.generation
    services.start_last(ComponentFolder(extensions, log, config, services))
