"""What schedules cost while none is due."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from .report import Report, Target, figure, ratios
from .rig import Rig, cpu_s, memory_bytes, settled_cpu_s

FEW = 10
AT_ONCE = 50


async def schedules(rig: Rig) -> Report:
    """The servers idle side by side. Two hold the same, which shows how much of a difference is noise."""
    counts, window_s = rig.size((FEW, 10_000, FEW), (FEW, 20)), rig.size(20, 0.1)
    async with AsyncExitStack() as stack:
        pids = []
        for count in counts:
            await _fill(rig, home := rig.new_home(), count)
            pids.append((await stack.enter_async_context(rig.warm_server(home))).pid)
        used_ms: list[list[float]] = [[] for _ in pids]
        for _ in range(rig.size(5, 1)):
            before = [await settled_cpu_s(pid) for pid in pids]
            await asyncio.sleep(window_s)
            for used, pid, before_s in zip(used_ms, pids, before, strict=True):
                used.append((cpu_s(pid) - before_s) * 1000 * 60 / window_s)
        rows = [
            [f"{count:,}", figure(used), f"{memory_bytes(pid) / 1e6:.0f}"]
            for count, used, pid in zip(counts, used_ms, pids, strict=True)
        ]
    what = f"CPU with {counts[1]:,} idle schedules, over {FEW}"
    return Report(
        [["Idle schedules", "CPU ms a minute, whole server", "Memory, MB"], *rows],
        [Target(what, ratios(used_ms[1], used_ms[0]), at_most=1)],
    )


async def _fill(rig: Rig, home: Path, count: int) -> None:
    async with rig.server(home) as server:
        client = await server.connect()
        work = {"tool": "think", "arguments": {"thought": "Tick."}}
        for first in range(0, count, AT_ONCE):
            await asyncio.gather(
                *(
                    client.call("schedule.create", name=f"Chore {number}", every_s=86_400 + number, **work)
                    for number in range(first, min(first + AT_ONCE, count))
                )
            )
