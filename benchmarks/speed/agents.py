"""What an agent's work costs: a step, many sessions, a delta and the disk."""

import asyncio
from functools import partial
from statistics import median

from .contenders import BARE, LANGGRAPH, OURS, Contender, contenders
from .report import Report, Target, figure, number, ratios
from .rig import Rig, memory_bytes
from .script import Task

STORING = (LANGGRAPH, "openai_agents", "agno")


async def steps(rig: Rig) -> Report:
    short, long = rig.size((20, 200), (5, 20))

    async def step_s(contender: Contender, count: int, tasks: int) -> float:
        return sum([await contender.cpu_s(Task(count)) for _ in range(tasks)]) / count / tasks

    async with contenders(rig) as field:
        short_s, long_s = [
            await rig.interleave({name: partial(step_s, each, *sizes) for name, each in field.items()}, 3)
            for sizes in ((short, rig.size(3, 1)), (long, 1))
        ]
        report = Report([["", f"CPU ms a step, {short} steps", f"{long} steps", "Memory, MB"]])
        for name, each in field.items():
            times = figure(short_s[name], 1e3), figure(long_s[name], 1e3)
            report.rows.append([each.label, *times, number(memory_bytes(each.pid) / 1e6)])

    frameworks = [name for name in field if name not in (OURS, BARE)]
    fastest = min(frameworks, key=lambda name: median(long_s[name]), default=None)
    for count, found, peer, words, bound in (
        (long, long_s, BARE, "the bare loop's", 1),
        (long, long_s, LANGGRAPH, "LangGraph's", 1 / 5),
        (long, long_s, fastest, f"the fastest peer's ({fastest})", 1 / 2),
        (short, short_s, LANGGRAPH, "LangGraph's", 1 / 4),
    ):
        if peer in field:
            what = f"CPU a step at {count} steps, over {words}"
            report.targets.append(Target(what, ratios(found[OURS], found[peer]), at_most=bound))
    return report


async def disk(rig: Rig) -> Report:
    short, long = rig.size((50, 200), (5, 20))
    found = {}
    async with contenders(rig, *STORING) as field:
        for name, each in field.items():
            sizes = [each.disk_bytes()]
            for count in (long, short):
                await each.run(Task(count), 1)
                sizes.append(each.disk_bytes())
            found[name] = [size / 1e3 for size in (sizes[0], sizes[1] - sizes[0], sizes[2] - sizes[1])]
    heading = [
        "Database, kB",
        "After a first small task",
        f"A task of {long} steps adds",
        f"One of {short} adds",
    ]
    first_kb, long_kb, short_kb = found[OURS]
    return Report(
        [heading, *([field[name].label, *map(number, found[name])] for name in field)],
        [
            Target(f"kB that {long} steps add", [long_kb], at_most=400),
            Target("kB in the whole file then, the empty tables included", [first_kb + long_kb], at_most=400),
            Target(
                f"Bytes a step at {long} steps, over {short}",
                [long_kb / long / max(short_kb / short, 1e-3)],
                at_most=1.25,
            ),
        ],
    )


async def sessions(rig: Rig) -> Report:
    count, task = rig.size((100, Task(10)), (10, Task(3)))
    async with contenders(rig, BARE, LANGGRAPH) as field:
        trials = {name: partial(each.cpu_s, task, count) for name, each in field.items()}
        found = await rig.interleave(trials, rounds=3)
        report = Report([[f"{count} sessions of {task.steps} steps at once", "CPU ms a step", "Memory, MB"]])
        for name, each in field.items():
            step = figure(found[name], 1e3 / count / task.steps)
            report.rows.append([each.label, step, number(memory_bytes(each.pid) / 1e6)])
    if LANGGRAPH in found:
        share = ratios(found[OURS], found[LANGGRAPH])
        report.targets.append(Target("CPU a step, over LangGraph's", share, at_most=1 / 4))
    return report


async def deltas(rig: Rig) -> Report:
    flood, paced = Task(1, rig.size(5000, 500)), Task(1, rig.size(1000, 20), interval_s=0.01)
    async with contenders(rig) as field:
        flood_s = await rig.interleave({name: partial(each.cpu_s, flood) for name, each in field.items()}, 3)
        # They mostly wait, so they can all do it at once.
        paced_s = [
            await asyncio.gather(*(each.cpu_s(paced) for each in field.values()))
            for _ in range(rig.size(3, 1))
        ]
    report = Report([["", f"CPU µs a delta, {flood.deltas:,} at once", f"{paced.deltas:,} at 100 a second"]])
    for (name, each), slowly_s in zip(field.items(), zip(*paced_s, strict=True), strict=True):
        costs = figure(flood_s[name], 1e6 / flood.deltas), figure(slowly_s, 1e6 / paced.deltas)
        report.rows.append([each.label, *costs])
    if LANGGRAPH in field:
        share = ratios(flood_s[OURS], flood_s[LANGGRAPH])
        report.targets.append(Target("CPU a delta at once, over LangGraph's", share, at_most=1 / 6))
    return report
