"""Whether a session's later tasks, and a large folder's pages, cost more than they should."""

from functools import partial
from pathlib import Path
from statistics import median

from agentevolver.client import Client

from .report import Report, Target, figure, ratios
from .rig import Rig, cpu_for, run_task
from .script import Task

FACTOR = 10


async def growth(rig: Rig) -> Report:
    tasks, files, around = rig.size((30, 5000, 5), (1, 120, 1))
    async with rig.warm_server() as server:
        client = await server.connect()

        async def one_session() -> list[float]:
            """Return the cost of a task that is early in a session, and of a late one."""
            task = partial(run_task, client, Task(1), (await client.call("session.create"))["session_id"])
            costs, done = [], 0
            for last in (tasks, tasks * FACTOR):
                for _ in range(last - around - done):
                    await task()
                costs.append(median([await cpu_for(server.pid, task) for _ in range(around)]))
                done = last
            return costs

        early, late = (await rig.columns({"tasks": one_session}, rounds=3))["tasks"]
        listings = {}
        for count in (files, files * FACTOR):
            session = await client.call("session.create")
            for number in range(count):
                Path(session["workspace"], str(number)).touch()
            listings[count] = partial(
                cpu_for, server.pid, partial(_list, client, session["session_id"], count)
            )
        few, many = (await rig.interleave(listings)).values()

    rows = [
        ["Server CPU, ms", "The smaller", "Ten times as much"],
        [f"A small task, the last of {tasks} in its session", figure(early, 1e3), figure(late, 1e3)],
        [f"Every page of a folder of {files:,} files", figure(few, 1e3), figure(many, 1e3)],
    ]
    for_each_file = [ratio / FACTOR for ratio in ratios(many, few)]
    return Report(
        rows,
        [
            Target("The later task over the earlier", ratios(late, early), at_most=2),
            Target("A file of the larger folder over one of the smaller", for_each_file, at_most=2),
        ],
    )


async def _list(client: Client, session_id: str, count: int) -> None:
    listed, offset = 0, 0
    while offset is not None:
        page = await client.call("workspace.tree", session_id=session_id, offset=offset)
        listed, offset = listed + len(page["entries"]), page["next_offset"]
    if listed != count:
        raise RuntimeError(f"The pages had {listed} entries, not {count}.")
