"""Whether anything slows down as a home fills up."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from agentevolver.client import Client
from tests.extension.support import promote_many
from tests.support.gateway import serving

from .report import Report, Target, figure, ratios
from .rig import Rig, run_task, time_for
from .script import Task
from .tools import call_tool, ship

FACTOR = 10
AT_ONCE = 20
WHOLE_LIST = "`capability.list` with no limit"
"""Its answer grows with the home, so it is shown and has no bound."""


async def scale(rig: Rig) -> Report:
    sessions, steps, tools, repeats = rig.size((200, 200, 100, 20), (2, 2, 2, 2))

    async def typical_s(operation: Callable[[], Awaitable[object]]) -> float:
        return median([await time_for(operation) for _ in range(repeats)])

    async with AsyncExitStack() as stack:
        operations, sizes = {}, []
        for factor in (1, FACTOR):
            home = await _with_tools(rig.new_home(), tools * factor)
            server = await stack.enter_async_context(rig.warm_server(home))
            client = await server.connect()
            session = await _fill(client, sessions * factor, steps * factor)
            processes = len(psutil.Process(server.pid).children(recursive=True))
            await call_tool(client, session["session_id"])
            operations[factor] = _operations(client, session["session_id"], session["last_seq"])
            sizes.append(
                f"{sessions * factor:,} sessions, {session['last_seq']:,} events, {tools * factor:,} tools"
            )
        report = Report([["ms", *sizes]])
        for name in operations[1]:
            found = await rig.interleave(
                {each: partial(typical_s, operations[each][name]) for each in operations}
            )
            report.rows.append([name, figure(found[1], 1e3), figure(found[FACTOR], 1e3)])
            if name == WHOLE_LIST:
                continue
            slowing = ratios(found[FACTOR], found[1])
            report.targets.append(Target(f"{name}, the larger over the smaller", slowing, at_most=2))
    report.targets.append(
        Target(f"Processes with {tools * FACTOR:,} live tools, none called", [processes], at_most=0)
    )
    return report


async def _with_tools(home: Path, count: int) -> Path:
    async with serving(home) as served:
        await promote_many(served, range(count - 1))
        await ship(served.client)
    return home


async def _fill(client: Client, sessions: int, steps: int) -> dict:
    """Give the home so many sessions that have each had a task, and one long one, which is returned."""
    waiting = iter(range(sessions))

    async def work() -> None:
        for _ in waiting:
            await run_task(client, Task(1))

    await asyncio.gather(*(work() for _ in range(AT_ONCE)))
    session_id = (await client.call("session.create"))["session_id"]
    await run_task(client, Task(steps), session_id)
    return await client.call("session.get", session_id=session_id)


def _operations(client: Client, session_id: str, last_seq: int) -> dict[str, Callable[[], Awaitable[object]]]:
    async def subscribe() -> None:
        """Catch up on the last few events, as a client does that comes back."""
        async with client.subscribe(session_id, after_seq=last_seq - 5) as events:
            await anext(events)

    call = client.call
    return {
        "`session.subscribe`": subscribe,
        "A page of `session.events`": partial(
            call, "session.events", session_id=session_id, before_seq=last_seq
        ),
        "A page of `session.list`": partial(call, "session.list"),
        "A page of `task.list`": partial(call, "task.list"),
        "A page of `extension.list`": partial(call, "extension.list"),
        "A page of `capability.list`": partial(call, "capability.list", limit=100),
        WHOLE_LIST: partial(call, "capability.list"),
        "`session.search` with no match": partial(call, "session.search", query="absent"),
        "`tool.call`": partial(call_tool, client, session_id),
        "A new session's task of 5 steps": partial(run_task, client, Task(5)),
    }
