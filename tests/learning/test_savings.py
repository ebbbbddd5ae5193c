"""What a component has saved, and the offer to schedule its work."""

import asyncio
import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from agentevolver.capability import InvalidRequest
from agentevolver.learning.rhythm import cron_for
from agentevolver.model import Call
from tests.extension.support import Evolved, results
from tests.support.gateway import WAIT_S, run_cli

from .support import RIGHT, chore, do, events_until, proposal, suggestions

ARGUMENTS = {"path": "may.csv", "out": "may.txt"}


@pytest.mark.slow
async def test_a_saving_is_measured_less_its_cost_and_weekly_work_is_offered_a_schedule(served, monkeypatch):
    client, tool, real = served.client, Evolved(served.client, "region_totals"), time.time_ns
    for weeks, month in enumerate(("january", "february", "march")):
        monkeypatch.setattr(time, "time_ns", lambda weeks=weeks: real() + weeks * 7 * 86_400 * 10**9)
        await chore(served, month)
    (found,) = await suggestions(client)
    for script in (["I cannot."], [proposal(RIGHT), "Written."]):
        served.model.play(script)
        accepted = await client.call("suggestion.accept", suggestion_id=found["suggestion_id"])
        events = await events_until(client, accepted["session_id"], "task.completed")
    assert (await client.call("savings.get"))["offers"] == []  # It is not live.
    await tool.ask("promote", digest=results(events)[0]["data"]["digest"])
    assert (await tool.ask("usage"))["payoff"]["saved"]["tokens"] == -240

    assert (await client.call("savings.get"))["offers"][0]["arguments"] is None  # It has had no call.

    async def use(by=client, out="may.txt"):
        files = {"may.csv": "region,amount\nnorth,2\n"}
        call = Call("region_totals", ARGUMENTS | {"out": out})
        return await do(served, "May's totals.", call, files=files, client=by)

    guest = await served.connect_as("guest")
    first, _ = await use(out="first.txt"), await use()
    _, undone = await use(guest, "guest.txt"), await use(out="undone.txt")
    await client.call("task.undo", task_id=undone.task_id)
    payoff = (await tool.ask("usage"))["payoff"]
    parts = ("before", "with_it", "writing", "saved")
    assert [[payoff[part][name] for name in ("tasks", "steps", "tokens")] for part in parts] == [
        [3, 9, 1080],
        [3, 6, 720],
        [1, 2, 240],
        [3, 1, 120],
    ]
    assert payoff["saved"]["cost_usd"] == pytest.approx(payoff["before"]["cost_usd"] / 9)
    assert payoff["writing"]["duration_ms"] > 0

    overview = await client.call("savings.get", timezone="Asia/Tokyo")
    assert overview["components"] == [payoff]
    assert (overview["other_learning"]["tokens"], overview["saved"]["tokens"]) == (120, 0)
    (offer,) = overview["offers"]
    assert offer["cron"].split()[2:4] == ["*", "*"] and "Asia/Tokyo" in offer["when"]
    assert offer["arguments"] == ARGUMENTS
    theirs = await guest.call("savings.get")
    assert (theirs["components"], theirs["offers"], theirs["saved"]["tokens"]) == ([], [], 0)
    with pytest.raises(InvalidRequest):
        await client.call("savings.get", timezone="Nowhere")
    cli = (served.runtime.config.home, "--url", served.url)
    (_, usage, _), (_, savings, _) = await asyncio.gather(
        run_cli(*cli, "ext", "usage", "region_totals"), run_cli(*cli, "savings", TZ="Asia/Tokyo")
    )
    assert "Before it (mean of 3 tasks) 3 360" in " ".join(usage.split())
    assert "tool/region_totals 3 3 1 120" in " ".join(savings.split()) and "schedule create" in savings
    assert f"--arguments '{json.dumps(ARGUMENTS)}'" in " ".join(savings.split())
    assert f"--cron '{offer['cron']}' --timezone Asia/Tokyo" in " ".join(savings.split())
    assert "add -w" in savings

    offered = {name: offer[name] for name in ("tool", "cron", "timezone", "arguments")}
    made = await client.call("schedule.create", name="Totals", session_id=first.session_id, **offered)
    await client.call("schedule.run", schedule_id=made["schedule_id"])
    async with asyncio.timeout(WAIT_S):
        while not (overview := await client.call("savings.get"))["components"][0]["without_model"]:
            await asyncio.sleep(0.02)
    assert (overview["saved"]["tokens"], overview["offers"]) == (360, [])


@pytest.mark.slow
async def test_a_tool_that_was_written_by_hand_is_set_against_the_work_that_it_describes(served):
    for month in ("january", "february", "april"):
        await chore(served, month)
    source = 'def sales_by_region(x: int):\n    """Total the sales amounts by region."""\n    return x * 2\n'
    fitting = Evolved(served.client, "sales_by_region")
    await fitting.ship(source)
    await do(served, "Total the sales.", Call("sales_by_region", {"x": 1}))
    assert (await fitting.ask("usage"))["payoff"]["saved"]["steps"] == 1


@pytest.mark.parametrize(
    ("days", "silence", "cron"),
    [
        ([0, 7, 14], 0, "0 9 * * MON"),
        ([0, 8, 14, 21, 35], 3, "0 9 * * MON"),
        ([3, 4, 7, 8], 0, "0 9 * * MON-FRI"),
        ([4, 5, 6, 6], 1, "0 9 * * *"),
        ([0, 31, 60], 10, "0 9 6 * *"),
        ([25, 53, 84], 0, "0 9 L * *"),
        ([0, 7, 14], 30, None),
        ([0, 0, 0, 7], 0, None),
        ([0, 3, 17, 19], 0, None),
    ],
)
def test_regular_times_become_a_cron_and_others_do_not(days, silence, cron):
    times = [datetime(2025, 1, 6, 9, 20, tzinfo=UTC) + timedelta(days=each) for each in days]

    assert cron_for(times, times[-1] + timedelta(days=silence)) == cron
