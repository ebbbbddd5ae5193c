"""Providing environments, whose actions are tools and whose instances end with their sessions."""

from agentevolver.capability import Rank
from agentevolver.runtime import Catalogues, Services
from agentevolver.session import Sessions
from agentevolver.tool import Tools

from .instances import Environments
from .server import environment_manager
from .tools import ActionTools

MANAGERS = [environment_manager]


async def wire(services: Services, catalogues: Catalogues, tools: Tools, sessions: Sessions) -> None:
    environments = await services.start(Environments())
    catalogues.append(environments.catalogue)
    tools.add(ActionTools(environments), Rank.ACTIONS)
    sessions.holders.append(environments)
