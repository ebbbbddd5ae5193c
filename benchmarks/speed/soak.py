"""Whether anything leaks or stalls while many sessions stay busy."""

import asyncio
import time
from functools import partial
from statistics import median

import psutil

from agentevolver.client import Client

from .gateway import dial_gateway, exchange
from .report import Report, Target, number
from .rig import Rig, run_task, time_for
from .script import Task
from .tools import ship

TASKS_A_SESSION = 3
SANDBOXED_SHARE = 10
"""One session in this many calls an evolved tool, and so keeps starting workers."""
PROBE_S = 0.01
SAMPLES = 120


async def soak(rig: Rig) -> Report:
    width, steps = rig.size((100, 10), (5, 2))
    deadline = 0.0
    done: list[int] = []
    waits_s: list[float] = []

    async def keep_busy(tool: str) -> None:
        """Come and go as a user does: connect, work in a new session, and leave."""
        while time.monotonic() < deadline:
            async with Client(server.url, server.token) as client:
                session_id = (await client.call("session.create"))["session_id"]
                for _ in range(TASKS_A_SESSION):
                    await run_task(client, Task(steps, tool=tool), session_id)
                    done.append(steps)

    async def probe() -> None:
        async with dial_gateway(server) as connection:
            while time.monotonic() < deadline:
                waits_s.append(await time_for(partial(exchange, connection, "hello")))
                await asyncio.sleep(PROBE_S)

    async def watch(process: psutil.Process) -> list[tuple[float, int, int, int]]:
        def look() -> tuple[float, int, int, int]:
            children = len(process.children(recursive=True))
            return process.memory_info().rss / 1e6, process.num_fds(), children, process.num_threads()

        samples = []
        for left in range(SAMPLES, 0, -1):
            await asyncio.sleep((deadline - time.monotonic()) / left)
            samples.append(look())
        return samples

    async with rig.warm_server() as server:
        await ship(await server.connect())
        deadline = time.monotonic() + rig.soak_s
        users = (keep_busy("think" if each % SANDBOXED_SHARE else "measure") for each in range(width))
        samples, *_ = await asyncio.gather(watch(psutil.Process(server.pid)), probe(), *users)

    quarters = [samples[start : start + SAMPLES // 4] for start in range(0, SAMPLES, SAMPLES // 4)]
    title = f"{width} busy sessions for {number(rig.soak_s)} s, {sum(done):,} steps"
    report = Report([[title, "First quarter", "Second", "Third", "Last"]])
    for column, name in enumerate(("Memory, MB", "Descriptors", "Child processes", "Threads")):
        levels = [median(sample[column] for sample in quarter) for quarter in quarters]
        report.rows.append([name, *map(number, levels)])
        growth = levels[3] / max(levels[1], 1)
        report.targets.append(Target(f"{name}: the last quarter over the second", [growth], at_most=1.1))
    report.notes = (
        f"A `hello` sent every {PROBE_S * 1e3:g} ms waited {number(median(waits_s) * 1e3)} ms at the median, "
        f"{number(sorted(waits_s)[len(waits_s) * 99 // 100] * 1e3)} ms at the 99th percentile and "
        f"{number(max(waits_s) * 1e3)} ms at worst. No stall of the event loop was longer than that."
    )
    return report
