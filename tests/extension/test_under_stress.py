import asyncio
import os
import random
import signal
import sqlite3
import sys
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path

import pytest

from agentevolver.model import Call, Turn
from agentevolver.store import DATABASE_FILE
from tests.support.gateway import run_task, serving, stored_payloads

from .support import Evolved, double, new_session, results

pytestmark = pytest.mark.slow


def on_disk(home):
    """Return the stack, and what was live after each move according to the history and to the log."""
    with closing(sqlite3.connect(home / DATABASE_FILE)) as database:
        stack = database.execute("SELECT digest FROM stack WHERE popped IS NULL ORDER BY pushed").fetchall()
        history = database.execute(
            "SELECT record ->> 'live' FROM component_history ORDER BY generation"
        ).fetchall()
    moves = stored_payloads(home, "type IN ('extension.promoted', 'extension.rolled_back')")
    logged = [each.get("live", each["digest"]) for each in moves]
    return [row[0] for row in stack], [row[0] for row in history], logged


@pytest.mark.release
async def test_a_kill_at_any_moment_leaves_the_old_version_or_the_new_and_history_agrees(tmp_path):
    home, moments = tmp_path / "home", random.Random(9)
    async with serving(home) as served:
        old = await Evolved(served.client).ship(double())
        new = (await Evolved(served.client).propose(double("return x + x")))["digest"]
    mover = await asyncio.create_subprocess_exec(
        sys.executable, Path(__file__).with_name("mover.py"), home, new, stdin=-1, stdout=-1
    )
    seen, moves = set(), 1
    try:
        for number in range(200):
            mover.stdin.write(b"\n")
            pid = int(await mover.stdout.readline())
            # On a busy machine no move would end within that pause, so some kills come after the first.
            first = await mover.stdout.readline() if number % 4 == 0 else b""
            await asyncio.sleep(moments.uniform(0, 0.008))
            os.kill(pid, signal.SIGKILL)
            *confirmed, _ = (first + await mover.stdout.readuntil(b"gone\n")).split()
            told = int(confirmed[-1]) if confirmed else moves

            stack, history, logged = on_disk(home)
            moves = len(history)
            assert moves in (told, told + 1)
            assert history == logged == ([old, new] * moves)[:moves]
            assert stack == ([old] if moves % 2 else [old, new])
            seen.add(stack[-1])
    finally:
        mover.stdin.close()
        await mover.wait()

    assert seen == {old, new}
    async with serving(home) as served:
        assert (await Evolved(served.client).call(x=2))["digest"] == stack[-1]


@pytest.mark.release
async def test_fifty_tasks_see_no_failed_call_while_their_tool_is_promoted_and_rolled_back(served, tool):
    await tool.ship(double())
    new = (await tool.propose(double("return x + x")))["digest"]
    everyone, one_at_a_time = asyncio.Barrier(50), asyncio.Lock()
    moves = cycle([partial(tool.ask, "rollback"), partial(tool.ask, "promote", digest=new)])
    # One move or three come before each call, so that the calls find each version live in turn.
    counts = cycle([1, 3])

    async def script(prompt):
        if len(prompt.messages) > 3:
            return "Done."
        if len(prompt.messages) == 1:
            await everyone.wait()
        async with one_at_a_time:
            for _ in range(next(counts)):
                await next(moves)()
        return Turn(calls=[Call("double", {"x": 21})])

    served.model.play(script)
    sessions = [await new_session(served.client) for _ in range(50)]
    await tool.ask("promote", digest=new)

    tasks = await asyncio.gather(*(run_task(served.client, each) for each in sessions))

    answers = [answer for events in tasks for answer in results(events)]
    assert [(each["success"], each["data"]) for each in answers] == [(True, 42)] * 100
    assert {each["version"] for each in answers} == {1, 2}
    assert len((await tool.ask("get"))["history"]) == 202
