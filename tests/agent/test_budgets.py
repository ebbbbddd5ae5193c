"""Limits on steps, tokens, cost and time."""

import asyncio

import pytest

from agentevolver.agent.budget import worked_s
from agentevolver.event import Event
from agentevolver.model import Call, Turn

from .session import open_session, payloads

LOOK = Turn(calls=[Call("list_dir", {"path": "."})])
"""Like every scripted reply, it takes 100 tokens in and gives 20 out."""
PRICES = {"prices": {"anthropic:priced": {"input": 1000, "output": 0}}}


def delegate(agent="default", request="Help."):
    return Call("delegate", {"agent": agent, "request": request})


@pytest.mark.parametrize(
    ("limit", "replies", "named"),
    [
        ("max_steps: 2", 2, "2 steps"),
        ("max_total_tokens: 300", 3, "300 tokens"),
        ("max_cost_usd: 0.35", 4, "$0.35"),
    ],
)
async def test_a_task_stops_at_its_limit_with_every_call_answered(tmp_path, limit, replies, named):
    async with open_session(tmp_path, models=PRICES) as session:
        session.declare("frugal", f"model: anthropic:priced\n{limit}")
        events = await session.run(lambda _: LOOK, agent="frugal")

        assert f"limit of {named}" in events[-1].payload["error"]
        assert len(session.model.prompts) == len(payloads(events, "tool.completed")) == replies
        assert (await session.run(["On I go."], agent="frugal"))[-1].type == "task.completed"


async def test_the_operators_limit_holds_an_agent_that_allows_itself_more(tmp_path):
    async with open_session(tmp_path, agents={"max_total_tokens": 200}) as session:
        session.declare("lavish", "max_total_tokens: 1000000")

        assert "200 tokens" in (await session.run(lambda _: LOOK, agent="lavish"))[-1].payload["error"]


async def test_a_cost_limit_on_a_model_with_no_price_is_reported_and_not_ignored(session):
    session.declare("frugal", "model: anthropic:unheard-of\nmax_cost_usd: 1")

    assert "no price" in (await session.run(lambda _: LOOK, agent="frugal"))[-1].payload["error"]


async def test_the_time_limit_ends_a_reply_that_never_would(session):
    session.declare("hasty", "max_time_s: 0.2")

    events = await session.run(lambda _: Turn("Slow", pause=asyncio.Event()), agent="hasty")

    assert "0.2 seconds" in events[-1].payload["error"]
    assert len(payloads(events, "message.discarded")) == len(payloads(events, "message.started"))


async def test_sub_agents_that_run_side_by_side_share_the_tasks_steps_exactly(session):
    session.declare("boss", "max_steps: 6")

    events = await session.run(
        lambda prompt: Turn(calls=[delegate()] * 3) if "boss" in prompt.system[:20] else LOOK, agent="boss"
    )

    assert len(session.model.prompts) == 6
    assert "6 steps" in events[-1].payload["error"]
    assert events[-1].payload["usage"]["input_tokens"] == 600
    assert [each["success"] for each in payloads(events, "agent.completed")] == [False] * 3


async def test_what_a_finished_sub_agent_spent_still_counts_after_a_restart(session):
    session.declare("boss", "max_steps: 5")
    session.model.play([Turn(calls=[delegate()]), LOOK, "Helped.", Turn("Hm", pause=asyncio.Event())])
    await session.submit(agent="boss")
    await session.model.received(4)

    await session.restart(lambda _: LOOK)

    assert "5 steps" in (await session.ending())[-1].payload["error"]
    assert len(session.model.prompts) == 2


def test_the_time_that_a_task_lay_stopped_is_not_charged_to_it():
    moments = [
        ("task.started", 0),
        ("tool.started", 2_000),
        ("task.resumed", 90_000),
        ("tool.completed", 91_000),
    ]

    assert worked_s([Event("s", 0, kind, "t", None, ms, False, "{}") for kind, ms in moments]) == 3
