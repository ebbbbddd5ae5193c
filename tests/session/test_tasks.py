"""Queueing, steering and cancelling tasks, and what they cost."""

import asyncio
import base64
from pathlib import Path

import pytest

from agentevolver.capability import InvalidRequest, RateLimited
from agentevolver.model import Call, Image, Turn
from agentevolver.session import Tasks
from tests.support.gateway import TERMINAL, WAIT_S, run_task, serving
from tests.support.requests import check_request

from .support import (
    PRICES,
    calling,
    costing,
    ending,
    new_session,
    pages,
    payloads,
    stalled,
    stored,
    submit,
    survivors,
    until,
    working_in,
)

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(24)).decode()


async def test_sessions_run_side_by_side_and_each_takes_its_tasks_in_turn(served):
    client, slow = served.client, stalled()
    served.model.play(lambda prompt: slow if prompt.text == "slow" else prompt.text)
    busy, other = await new_session(client), await new_session(client)
    queued = [await submit(client, busy, text) for text in ("slow", "second", "third")]
    await until(client, busy, "message.delta")

    assert (await run_task(client, other, "meanwhile"))[-1].payload["text"] == "meanwhile"
    unfinished = (await client.call("task.list", finished=False))["tasks"]
    assert {task["title"]: task["status"] for task in unfinished} == {
        "slow": "running",
        "second": "queued",
        "third": "queued",
    }
    assert await served.runtime.require(Tasks).busy()

    slow.pause.set()
    await ending(client, busy, queued[-1])
    turns = [e["task_id"] for e in await stored(client, busy) if e["type"] in ("task.started", *TERMINAL)]
    assert turns == [task_id for task_id in queued for _ in ("started", "ended")]
    listed = [task async for page in pages(client, "task.list", limit=3) for task in page["tasks"]]
    assert len(listed) == 4
    assert all(task["submitted_at"] <= task["started_at"] <= task["finished_at"] for task in listed)


async def test_a_full_queue_says_when_to_retry(tmp_path):
    async with serving(tmp_path / "home", tasks={"max_queued": 1, "drain_s": 0}) as served:
        served.model.play([stalled()])
        session_id = await new_session(served.client)
        await submit(served.client, session_id)

        with pytest.raises(RateLimited) as refusal:
            await submit(served.client, session_id)
        assert refusal.value.details["retry_after_s"] > 0


async def test_a_message_that_arrives_during_the_last_reply_is_still_answered(served):
    client, first = served.client, stalled()
    served.model.play([first, "In French, then."])
    session_id = await new_session(client)
    task_id = await submit(client, session_id)
    await until(client, session_id, "message.delta")

    assert await submit(client, session_id, "Use French.", steer=True, sender="reviewer") == task_id
    first.pause.set()

    assert (await ending(client, session_id)).payload["text"] == "In French, then."
    assert served.model.prompts[-1].text == "reviewer: Use French."


async def test_cancelling_during_a_reply_ends_the_task_once_and_starts_the_next(served):
    client = served.client
    served.model.play([stalled(), "Next."])
    session_id = await new_session(client)
    running, dropped, kept = [await submit(client, session_id, text) for text in ("one", "two", "three")]
    await until(client, session_id, "message.delta")

    assert await client.call("task.cancel", task_id=dropped) == {"cancelled": True}
    await asyncio.gather(*(client.call("task.cancel", task_id=running) for _ in range(3)))
    await ending(client, session_id, kept)

    events = await stored(client, session_id)
    assert [(event["task_id"], event["type"]) for event in events if event["type"] in TERMINAL] == [
        (dropped, "task.cancelled"),
        (running, "task.cancelled"),
        (kept, "task.completed"),
    ]
    assert len(payloads(events, "message.discarded")) == 1
    assert "two" not in [message.text for message in served.model.prompts[-1].messages]
    assert await client.call("task.cancel", task_id=kept) == {"cancelled": False}


async def test_cancelling_during_calls_gives_each_one_result_and_the_session_goes_on(served):
    client = served.client
    calls = [
        Call("write_file", {"path": "a.txt", "content": "a"}, "finished"),
        Call("ask_user", {"question": "Go on?"}, "running"),
        Call("write_file", {"path": "b.txt", "content": "b"}, "not_begun"),
    ]
    served.model.play([Turn(calls=calls), "Fine."])
    session_id = await new_session(client)
    task_id = await submit(client, session_id)
    await until(client, session_id, "approval.requested")

    await client.call("task.cancel", task_id=task_id)
    events = await stored(client, session_id)
    await run_task(client, session_id, "And now?")

    results = [(each["call_id"], each["success"]) for each in payloads(events, "tool.completed")]
    assert results == [("finished", True), ("running", False), ("not_begun", False)]
    assert [each["decision"] for each in payloads(events, "approval.resolved")] == ["cancelled"]
    assert (events[-1]["type"], events[-1]["payload"]["usage"]["input_tokens"]) == ("task.cancelled", 100)
    check_request("anthropic", served.model.prompts[-1].body)


async def test_a_cancelled_command_has_stopped_by_the_time_of_the_answer(served):
    served.model.play([calling("shell", command="trap '' TERM; sleep 600 & touch begun; wait")])
    session = await served.client.call("session.create")
    task_id = await submit(served.client, session["session_id"])
    processes = await working_in(Path(session["workspace"]))

    assert await served.client.call("task.cancel", task_id=task_id) == {"cancelled": True}

    assert survivors(processes) == []


async def test_an_unattended_task_waits_for_nobody(served):
    served.model.play([calling("ask_user", question="Which?"), "I assumed."])

    events = await run_task(served.client, await new_session(served.client), attended=False)

    assert [event.payload["decision"] for event in events if event.type == "approval.resolved"] == ["expired"]
    assert events[-1].type == "task.completed"


async def test_an_image_reaches_the_model_as_what_it_is_and_anything_else_is_refused(served):
    client = served.client
    served.model.play(["A picture."])
    session_id = await new_session(client)
    refused = {
        "%%%": "base64",
        f"data:image/png;base64,{PNG}": "base64",
        "PHN2Zz4=": "not a PNG",
        "": "not a PNG",
    }

    for data, reason in refused.items():
        with pytest.raises(InvalidRequest, match=f"images.0: .*{reason}"):
            await submit(client, session_id, images=[{"media_type": "image/png", "data": data}])
    await run_task(client, session_id, images=[{"media_type": "image/jpeg", "data": f"{PNG[:8]}\n{PNG[8:]}"}])

    (prompt,) = served.model.prompts
    assert Image(media_type="image/png", data=PNG) in prompt.messages[-1].parts


@pytest.mark.usefixtures("either_database")
async def test_spending_counts_running_tasks_and_outlasts_a_deletion(tmp_path):
    async with serving(tmp_path / "home", models=PRICES, limits={"daily_spend_usd": 2.5}) as served:
        analyst = await served.connect_as("analyst")
        asking = Turn(calls=[Call("ask_user", {"question": "More?"})], usage=costing(2))
        served.model.play([Turn("One.", usage=costing(1)), asking])
        session_id = await new_session(analyst)
        await run_task(analyst, session_id)
        task_id = await submit(analyst, session_id)
        await until(analyst, session_id, "approval.requested")

        task = await analyst.call("task.get", task_id=task_id)
        assert (task["waiting"], task["usage"]["cost_usd"]) == (True, 2)
        with pytest.raises(RateLimited, match=r"\$3.00"):
            await submit(analyst, session_id)

        await analyst.call("session.delete", session_id=session_id)
        with pytest.raises(RateLimited, match=r"\$3.00"):
            await submit(analyst, await new_session(analyst))
        usage = await served.client.call("task.usage", count=3, utc_offset_minutes=330)
        assert [period["start"][10:] for period in usage["periods"]] == ["T18:30:00.000Z"] * 3
        assert (usage["total"]["cost_usd"], sum(period["tasks"] for period in usage["periods"])) == (3, 2)


async def test_work_that_follows_a_task_holds_up_nothing_and_may_fail(served):
    seen, proceed = asyncio.Queue(), asyncio.Event()

    async def broken(ctx, ending):
        raise RuntimeError("A hook's own fault")

    async def slow(ctx, ending):
        seen.put_nowait((ctx.agent, ctx.session_id, ending.text))
        await proceed.wait()

    served.runtime.require(Tasks).after(broken)
    served.runtime.require(Tasks).after(slow)
    served.model.play(["One.", "Two."])
    session_id = await new_session(served.client)

    for text in ("One.", "Two."):
        await run_task(served.client, session_id)
        assert await asyncio.wait_for(seen.get(), WAIT_S) == ("default", session_id, text)
    assert await served.runtime.require(Tasks).busy()
    await served.client.call("session.delete", session_id=session_id)
    assert not await served.runtime.require(Tasks).busy()
