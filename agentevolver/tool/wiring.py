"""Providing the catalogue of tools. The executor needs an approver, so `approval` provides it."""

from agentevolver.capability import Rank
from agentevolver.runtime import Catalogues, Services

from .handle import Tools, TrustedTools
from .server import tool_manager

MANAGERS = [tool_manager]


async def wire(services: Services, catalogues: Catalogues) -> None:
    tools = services.provide(Tools())
    tools.add(TrustedTools(tool_manager), Rank.INSTALLED)
    catalogues.append(tools)
