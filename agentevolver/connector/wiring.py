"""Connecting to the MCP servers, and offering their tools."""

from agentevolver.capability import Rank
from agentevolver.config import Config
from agentevolver.runtime import Services
from agentevolver.tool import Tools

from .server import Connectors


async def wire(services: Services, config: Config, tools: Tools) -> None:
    tools.add(await services.start(Connectors(config)), Rank.MCP)
