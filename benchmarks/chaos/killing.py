"""The life of one home: every kind of work at once, kills, and then the checks."""

import asyncio
import random
import signal
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from agentevolver.client import Client
from tests.support.gateway import WAIT_S

from . import remains
from .commands import Bulk, Forks, Promotions, Undo
from .server import Server
from .tasks import Approvals, Schedules, Tasks
from .work import Work

KINDS = {
    "tasks": Tasks,
    "approvals": Approvals,
    "promotions": Promotions,
    "undo": Undo,
    "bulk calls": Bulk,
    "schedules": Schedules,
    "uploads and forks": Forks,
}
STARTING = "starting up"
COMPANIONS = 2
"""How many other kinds begin a round before each kill, beside those that the last one interrupted."""
MAX_PASSED_MOMENTS = 3
SETTLE_S = 20
SETTINGS = {
    "AGENTEVOLVER_MODEL": "openai-chat:scripted",
    "AGENTEVOLVER_SCHEDULES__KEEP_RUNS": "100000",
}

Tally = Counter[tuple[str, str]]
"""Counts by kind of work and by column."""


async def live_through_kills(folder: Path, model: Mapping[str, str], seed: str, kills: int) -> Tally:
    """The seed gives the order of the aims and each one's delay. The machine's timing does the rest."""
    server, tally = Server(folder, {**model, **SETTINGS}), Tally()
    server.launch()
    try:
        began = time.monotonic()
        await server.listening()
        start_s = time.monotonic() - began
        async with Client(server.dial) as client:
            works = {name: kind(server, client, random.Random(seed + name)) for name, kind in KINDS.items()}
            for work in works.values():
                await work.prepare()
            over = asyncio.Event()
            async with asyncio.timeout(None) as limit, asyncio.TaskGroup() as group:
                for work in works.values():
                    group.create_task(_keep_working(work, over))
                await _kill(server, works, random.Random(seed), kills, start_s, tally)
                over.set()
                for work in works.values():
                    work.may_begin.set()
                limit.reschedule(asyncio.get_running_loop().time() + WAIT_S)
            async with asyncio.timeout(WAIT_S):
                for name, work in works.items():
                    await work.check()
                    tally[name, "done"], tally[name, "unknown"] = work.steps, work.unknown
                sessions = await remains.session_ids(client)
                left = await remains.left_in_the_log(client, sessions)
            left += await _settled(lambda: remains.left_on_disk(server, sessions))
        assert await server.stop(kill=False) == 0, "The last server did not stop cleanly."
        left += await _settled(lambda: remains.left_running(server))
        assert not left, f"Left behind: {left}"
        assert not (damage := remains.damage(server)), f"Damage or an error: {damage}"
    finally:
        await server.stop()
    return tally


async def _keep_working(work: Work, over: asyncio.Event) -> None:
    while await work.may_begin.wait() and not over.is_set():
        if not work.is_aim:
            work.may_begin.clear()
        await work.step()
        work.steps += 1


async def _kill(
    server: Server, works: Mapping[str, Work], chance: random.Random, kills: int, start_s: float, tally: Tally
) -> None:
    aims: list[str] = []
    while len(aims) < kills:  # Each round has every aim once, and never begins with a start.
        first, *rest = chance.sample([*works], len(works))
        aims += [first, *chance.sample([*rest, STARTING], len(works))]
    for aim in aims[:kills]:
        passed, share = chance.randint(0, MAX_PASSED_MOMENTS), chance.random()
        span_s, others = start_s, chance.sample([name for name in works if name != aim], COMPANIONS)
        if aim != STARTING:
            began = time.monotonic()
            if server.kills:
                await asyncio.wait_for(server.listening(), WAIT_S)
                start_s = time.monotonic() - began
            for name in (aim, *others):
                works[name].may_begin.set()
            works[aim].is_aim = True
            for _ in range(1 if aim == "schedules" else 1 + passed):
                span_s = await asyncio.wait_for(works[aim].next_moment(), WAIT_S)
            works[aim].is_aim = False
            works[aim].may_begin.clear()
        await asyncio.sleep(span_s * share)
        tally[aim, "aimed"] += 1
        tally.update((name, "hit") for name, work in works.items() if work.under_way and aim != STARTING)
        assert await server.stop() == -signal.SIGKILL, (
            f"The server ended by itself:\n{server.log.read_text()}"
        )
        server.launch()
    await asyncio.wait_for(server.listening(), WAIT_S)


async def _settled(look: Callable[[], list[str]]) -> list[str]:
    """A server reclaims in the background, so give it a moment."""
    with suppress(TimeoutError):
        async with asyncio.timeout(SETTLE_S):
            while look():
                await asyncio.sleep(0.1)
    return look()
