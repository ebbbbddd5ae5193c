"""Providing memories: recalled before each task, and added to after it."""

import asyncio

from agentevolver.agent import BriefingOrder, Runner
from agentevolver.config import Config
from agentevolver.event import Log
from agentevolver.meter import Meter
from agentevolver.runtime import Services
from agentevolver.session import Tasks

from .pages import Pages
from .server import Memories, memory_manager
from .storage import SqlStorage, storage_at
from .types import MemorySettings

MANAGERS = [memory_manager]


async def wire(
    services: Services, log: Log, config: Config, meter: Meter, runner: Runner, tasks: Tasks
) -> None:
    elsewhere = None
    if url := config.section(MemorySettings).url:
        elsewhere = await asyncio.to_thread(storage_at, url)
        services.on_close(elsewhere.close)
    memories = services.provide(Memories(log, config, meter, Pages(SqlStorage(log.store), elsewhere)))
    runner.add_briefing(memories.briefing, BriefingOrder.MEMORY)
    tasks.after(lambda ctx, _: memories.extract(ctx))
