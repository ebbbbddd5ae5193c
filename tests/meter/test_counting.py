"""Every request is counted, whoever makes it and however it ends."""

import asyncio
import json

import pytest

from agentevolver.capability import RateLimited, Unavailable
from agentevolver.model import Call, HttpError
from agentevolver.sandbox import Sandbox
from tests.extension.support import Evolved, double, doubles
from tests.extension.test_skills_and_agents import CASES, clerk, manual
from tests.learning.support import RIGHT, proposal, suggestions, three_chores
from tests.session.support import ending, new_session, submit, until
from tests.support.gateway import run_task, serving

from .support import PRICED, costing, costs, idle


@pytest.fixture
async def served(tmp_path):
    async with serving(tmp_path, models=PRICED, agents={"backoff_s": 0.001}) as served:
        yield served


@pytest.fixture
def confined(served):
    if served.runtime.require(Sandbox).level == "process":
        pytest.skip("No confining sandbox works here.")


async def test_stopped_and_failed_replies_are_counted(served):
    client, session_id = served.client, await new_session(served.client)
    served.model.play([costing(0.3, "word " * 160, pause=asyncio.Event())])
    task_id = await submit(client, session_id)
    await until(client, session_id, "message.delta")
    await client.call("task.cancel", task_id=task_id)
    cancelled = await ending(client, session_id)

    # Half of its 800 characters had come, at four to a token.
    stopped = (await client.call("usage.report", task_id=task_id))["total"]
    assert (stopped["requests"], stopped["unanswered"], stopped["estimated"]) == (1, 1, 1)
    assert (stopped["usage"]["input_tokens"], stopped["usage"]["cost_usd"]) == (100, pytest.approx(0.1))
    assert (await until(client, session_id, "message.discarded")).payload["usage"] == stopped["usage"]
    assert cancelled.payload["usage"] == stopped["usage"]

    # It is paced as a real reply is. The HTTP client drops what arrives together with a cut.
    cut = costing(0.3, "word " * 160, fault="cut", interval_s=0.03)
    served.model.play([HttpError(500), cut, costing(0.05)])
    done = (await run_task(client, session_id))[-1]
    retried = (await client.call("usage.report", task_id=done.task_id))["total"]
    assert (retried["requests"], retried["unanswered"]) == (3, 2)
    assert retried["usage"]["cost_usd"] == done.payload["usage"]["cost_usd"] == pytest.approx(0.25)


@pytest.mark.parametrize(
    ("first", "is_charged"),
    [
        (costing(0.3, "word " * 160, fault="cut"), True),
        (b"", True),
        (b'data: {"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}\n\n', False),
    ],
    ids=["cut at once", "ended with nothing", "refused in the stream"],
)
async def test_input_is_charged_once_the_provider_has_accepted_a_request(served, first, is_charged):
    served.model.play([first, costing(0.05)])
    done = (await run_task(served.client, await new_session(served.client)))[-1]

    total = (await served.client.call("usage.report", task_id=done.task_id))["total"]
    assert (total["requests"], total["unanswered"], total["estimated"]) == (2, 1, int(is_charged))
    assert (total["usage"]["input_tokens"] > 100) == is_charged


async def test_sub_agents_summaries_extraction_and_probes_are_counted(served):
    client, session_id = served.client, await new_session(served.client)
    await client.call("config.set", key="memory.extract_after", value=2)
    delegating = costing(0.01, calls=[Call("delegate", {"agent": "coder", "request": "Help."})])
    served.model.play([delegating, costing(0.02), costing(0.03), costing(0.2, '{"facts": []}')])
    await run_task(client, session_id)
    await idle(served)
    served.model.play(lambda _: costing(0.1))
    await client.call("config.set", key="memory.extract_after", value=0)
    compacting = await client.call("session.compact", session_id=session_id)
    await ending(client, session_id, compacting["task_id"])
    await client.call("model.test")
    served.model.play([HttpError(401)])
    await client.call("model.test")

    expected = {"task": 0.04, "subagent": 0.02, "memory": 0.2, "summary": 0.1, "probe": 0.1}
    assert await costs(client) == expected
    assert await costs(client, "agent", purpose="subagent") == {"coder": 0.02}
    assert (await client.call("usage.report", purpose="probe"))["total"]["unanswered"] == 1


@pytest.mark.slow
@pytest.mark.usefixtures("confined")
async def test_the_gate_and_trials_are_charged_to_the_proposer_and_stop_at_the_cap(served):
    def reply(prompt):
        if prompt.system.startswith("You are the examiner"):
            return costing(0.1, json.dumps([*doubles(5, 7, 8), disputed]))
        return costing(0.05, double("return x + x"))

    disputed = {"arguments": {"x": 6}, "expect": 13}
    operator, analyst = served.client, await served.connect_as("analyst")
    served.model.play(reply)
    await Evolved(analyst).propose(double(), as_agent=True, reason="Twice a number.")
    assert await costs(operator, user="analyst") == {"examiner": 0.1, "second_author": 0.15}

    await operator.call("config.set", key="examiner", value="off")
    await operator.call("config.set", key="trials.runs", value=1)
    served.model.prompts.clear()
    served.model.play(clerk())
    await Evolved(analyst, "tickets", "skill").propose(manual(), CASES)
    trials = (await analyst.call("usage.report", purpose="trial"))["total"]
    assert trials["requests"] == len(served.model.prompts) > len(CASES)

    spent = (await analyst.call("usage.report"))["total"]["usage"]["cost_usd"]
    await operator.call("config.set", key="limits.daily_spend_usd", value=spent + 0.01)
    served.model.prompts.clear()
    with pytest.raises(Unavailable, match=r"no verdict\. You have spent"):
        await Evolved(analyst, "labels", "skill").propose(manual().replace("tickets", "labels"), CASES)
    assert len(served.model.prompts) == 1
    with pytest.raises(RateLimited):
        await Evolved(analyst, "triple").propose(double(name="triple"))


@pytest.mark.slow
@pytest.mark.usefixtures("confined")
async def test_all_that_an_accepted_suggestion_asks_is_counted_as_learning(served):
    def reply(prompt):
        if prompt.system.startswith(("You are the examiner", "You are a second author")):
            return "[]"
        return "Written." if prompt.step else proposal(RIGHT)

    client = served.client
    await three_chores(served)
    await idle(served)
    before = await costs(client)
    served.model.prompts.clear()
    served.model.play(reply)

    await client.call("suggestion.accept", suggestion_id=(await suggestions(client))[0]["suggestion_id"])
    await idle(served)

    assert any(each.system.startswith("You are the examiner") for each in served.model.prompts)
    assert await costs(client) == before | {"learning": round(0.02 * len(served.model.prompts), 6)}
