"""Providing memories: recalled before each task, and added to after it."""

from agentevolver.agent import BriefingOrder, Runner
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.meter import Meter
from agentevolver.runtime import Services
from agentevolver.session import Tasks

from .server import Memories, memory_manager

MANAGERS = [memory_manager]


async def wire(
    services: Services, log: Log, config: Config, meter: Meter, runner: Runner, tasks: Tasks
) -> None:
    memories = services.provide(Memories(log, config, meter))
    runner.add_briefing(memories.briefing, BriefingOrder.MEMORY)
    tasks.after(lambda ctx, _: memories.extract(ctx))
