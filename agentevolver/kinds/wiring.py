"""Providing the family of every registered kind, and the runners that the kinds share."""

from agentevolver.capability import Rank
from agentevolver.gate import Neighbours
from agentevolver.runtime import Services
from agentevolver.tool import Tools

from .runner import ToolRunner
from .server import kind_manager
from .trials.runner import TrialRunner, UnrecordedTools
from .types import Families

MANAGERS = [kind_manager]


async def wire(services: Services, tools: Tools, neighbours: Neighbours) -> None:
    for service in (ToolRunner, TrialRunner):
        services.provide(services.call(service))
    tools.add(services.call(UnrecordedTools), Rank.TRIAL)
    families = [services.call(kind.wire) for kind in kind_manager.list()]
    neighbours.families |= {family.kind: family for family in families}
    services.provide(Families(neighbours.families))
