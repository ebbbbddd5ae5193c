"""A cap is passed by one reply at most."""

import asyncio

import pytest

from agentevolver.capability import RateLimited
from agentevolver.model import Call, ScriptedServer
from tests.session.support import ending, new_session, submit, until
from tests.support.gateway import ServerProcess, run_task, serving

from .support import MODEL, PRICED, costing, costs, idle


@pytest.mark.slow
@pytest.mark.usefixtures("either_database")
async def test_a_hundred_queued_tasks_pass_the_cap_by_one_reply_at_most(tmp_path):
    async with serving(tmp_path, models=PRICED, limits={"daily_spend_usd": 1}) as served:
        analyst, held = await served.connect_as("analyst"), asyncio.Event()
        served.model.play(lambda _: costing(0.3, pause=held))
        sessions = [await new_session(analyst) for _ in range(20)]
        for session_id in sessions * 5:
            await submit(analyst, session_id)
        held.set()
        await idle(served)

        assert len(served.model.prompts) == 4
        assert await costs(analyst) == {"task": 1.2}
        tasks = (await analyst.call("task.list", limit=100))["tasks"]
        assert sorted(task["status"] for task in tasks) == ["completed"] * 4 + ["failed"] * 96
        with pytest.raises(RateLimited, match=r"\$1.20 of today's \$1.00"):
            await submit(analyst, sessions[0])


async def test_a_cap_below_a_cent_is_not_shown_as_nothing(tmp_path):
    async with serving(tmp_path, models=PRICED, limits={"daily_spend_usd": 0.002}) as served:
        analyst = await served.connect_as("analyst")
        served.model.play([costing(0.003)])
        await run_task(analyst, session_id := await new_session(analyst))

        with pytest.raises(RateLimited, match=r"\$0.0030 of today's \$0.0020"):
            await submit(analyst, session_id)


async def test_a_long_task_stops_at_the_cap_and_a_model_with_no_price_is_refused(tmp_path):
    settings = {"models": PRICED, "limits": {"daily_spend_usd": 0.5}, "fallback_model": "anthropic:spare"}
    async with serving(tmp_path, **settings) as served:
        analyst = await served.connect_as("analyst")
        steps = [costing(0.2, calls=[Call("todo", {"items": [f"Step {step}"]})]) for step in range(15)]
        served.model.play(lambda prompt: [*steps, costing(0.2)][prompt.step])

        refused = (await run_task(analyst, await new_session(analyst), model="anthropic:unheard-of"))[-1]
        assert "no price for anthropic:unheard-of" in refused.payload["error"]
        assert served.model.prompts == []

        stopped = (await run_task(analyst, await new_session(analyst)))[-1]
        assert "You have spent $0.60 of today's $0.50" in stopped.payload["error"]
        assert len(served.model.prompts) == 3

        operator = served.client
        assert (await run_task(operator, await new_session(operator)))[-1].type == "task.completed"
        assert await costs(operator, "user") == {"operator": 3.2, "analyst": 0.6}
        caps = (await operator.call("usage.report"))["caps"]
        assert [(each["cap_usd"], each["exempt"]) for each in caps] == [(None, True), (0.5, False)]
        await operator.call("config.set", key="limits.include_operators", value=True)
        with pytest.raises(RateLimited):
            await submit(operator, await new_session(operator))


async def test_a_request_that_is_stopped_while_it_waits_for_room_costs_nothing_and_holds_none(tmp_path):
    async with serving(tmp_path, models=PRICED, limits={"daily_spend_usd": 0.25}) as served:
        analyst, held = await served.connect_as("analyst"), asyncio.Event()
        served.model.play([costing(0.1, pause=held), costing(0.1)])
        first, second = await new_session(analyst), await new_session(analyst)
        await submit(analyst, first)
        await until(analyst, first, "message.delta")
        waiting = await submit(analyst, second)
        await until(analyst, second, "message.started")

        await analyst.call("task.cancel", task_id=waiting)
        assert (await ending(analyst, second)).type == "task.cancelled"
        held.set()

        assert (await run_task(analyst, second))[-1].type == "task.completed"
        assert (len(served.model.prompts), await costs(analyst)) == (2, {"task": 0.2})


@pytest.mark.slow
async def test_a_request_in_flight_at_a_crash_is_charged_and_holds_no_room(tmp_path):
    limits = "[limits]\ndaily_spend_usd = 0.25\ninclude_operators = true\n"
    (home := tmp_path / "home").mkdir()
    (home / "config.toml").write_text(f'{limits}[models.prices."{MODEL}"]\ninput = 0\noutput = 1000\n')
    async with ScriptedServer() as model, ServerProcess(home, **model.environment) as server:
        model.play([costing(0.1, pause=asyncio.Event()), costing(0.1)])
        session_id = await new_session(client := await server.connect())
        await submit(client, session_id)
        await until(client, session_id, "message.delta")

        await server.restart()

        client = await server.connect()
        assert (await ending(client, session_id)).type == "task.completed"
        total = (await client.call("usage.report"))["total"]
        assert (total["requests"], total["unanswered"], total["estimated"]) == (2, 1, 1)
        assert total["usage"]["input_tokens"] > 1000
