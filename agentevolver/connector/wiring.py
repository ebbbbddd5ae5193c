"""Connecting to the MCP servers, and offering their tools and instructions."""

from agentevolver.agent import BriefingOrder, Runner
from agentevolver.capability import Rank
from agentevolver.config import Config
from agentevolver.runtime import Services
from agentevolver.tool import Tools

from .server import Connectors


async def wire(services: Services, config: Config, tools: Tools, runner: Runner) -> None:
    connectors = await services.start(Connectors(config))
    tools.add(connectors, Rank.MCP)
    runner.add_briefing(connectors.briefing, BriefingOrder.NOTICES)
