"""What else is noticed, what is not, and the three modes."""

import asyncio
import time

import pytest

from agentevolver.capability import InvalidRequest
from agentevolver.model import Call
from agentevolver.session import Tasks
from tests.extension.support import Evolved, double, doubles
from tests.support.gateway import WAIT_S

from .support import RIGHT, chore, do, events_until, proposal, suggestions, three_chores

pytestmark = pytest.mark.slow


async def kinds(client):
    return sorted(each["kind"] for each in await suggestions(client))


async def test_one_session_routine_work_and_a_live_tools_work_are_no_candidates(served):
    client = served.client
    session_id = (await client.call("session.create"))["session_id"]
    await three_chores(served, session_id=session_id)
    for _ in range(3):
        await do(
            served, "List the files here.", Call("shell", {"command": "ls -la | sort"}), Call("list_dir")
        )
    assert await kinds(client) == []
    await chore(served, "april")
    assert await kinds(client) == ["repeated_work"]

    source = 'def sales_by_region(x: int):\n    """Total the sales amounts by region."""\n    return x * 2\n'
    await Evolved(client, "sales_by_region").ship(source)
    assert await kinds(client) == []


async def test_a_shell_comment_hides_no_work_and_a_continued_line_makes_none(served):
    for _ in range(3):
        await do(served, "List the hidden files by size.", Call("shell", {"command": "ls \\\n  --all -S"}))
    assert await kinds(served.client) == []
    command = "# Square the digits\nseq 9 | awk '{ print $1 * $1 }' | paste -sd+"
    for _ in range(3):
        await do(served, "Square the digits.", Call("shell", {"command": command}))
    assert await kinds(served.client) == ["repeated_work"]


async def test_corrections_and_tools_that_fail_are_noticed(served, monkeypatch):
    client, model = served.client, served.model
    said = (
        "No, use tabs for indentation.",
        "I told you: indent with tabs",
        "Always use tabs to indent, not spaces",
    )
    for correction in said:
        await do(served, correction, session_id=(await do(served, "Write a function.")).session_id)
    (found,) = await suggestions(client)
    assert (found["kind"], found["title"]) == ("repeated_correction", said[0])
    model.play(["Saved."])
    accepted = await client.call("suggestion.accept", suggestion_id=found["suggestion_id"])
    await events_until(client, accepted["session_id"], "task.completed")
    assert said[2] in model.prompts[-1].text and await kinds(client) == []

    body = "if x < 0:\n    raise ValueError('No negatives.')\nreturn x * 2 if x else [][0]"
    await Evolved(client).ship(double(body))
    for _ in range(3):
        await do(served, "Double -4.", Call("double", {"x": -4}), Call("shell", {"command": "expr -4 + -4"}))
    for _ in range(3):
        await do(served, "Double 0.", Call("double", {"x": 0}))
    crashing, worked_around = await suggestions(client)
    assert (crashing["kind"], worked_around["kind"]) == ("crashing_tool", "worked_around_tool")
    for each, quoted in ((crashing, "IndexError"), (worked_around, "expr -4")):
        model.play(["No."])
        accepted = await client.call("suggestion.accept", suggestion_id=each["suggestion_id"])
        await events_until(client, accepted["session_id"], "task.completed")
        assert quoted in model.prompts[-1].text

    await Evolved(client).ship(double(), doubles(0, 1, 2))
    await Evolved(client, "twice").ship(double(name="twice"))
    assert await kinds(client) == ["near_copies"]
    real = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: real() + 31 * 86_400 * 10**9)
    await Evolved(client).call(x=1)
    _, unused = await suggestions(client)
    assert unused["title"] == "twice is unused" and await kinds(await served.connect_as("guest")) == []
    with pytest.raises(InvalidRequest):
        await client.call("suggestion.accept", suggestion_id=unused["suggestion_id"])
    await client.call("suggestion.dismiss", suggestion_id=unused["suggestion_id"])
    assert await kinds(client) == ["near_copies"]


async def test_off_notices_nothing_and_auto_keeps_to_its_budget(served):
    client, tasks = served.client, served.runtime.require(Tasks)
    await client.call("config.set", key="learning.mode", value="off")
    await three_chores(served)
    await client.call("config.set", key="learning.mode", value="auto")
    await client.call("config.set", key="learning.daily_budget_tokens", value=250)
    await chore(served, "january")
    await chore(served, "february")
    assert await suggestions(client, decided=True) == []

    async def idle():
        async with asyncio.timeout(WAIT_S):
            while await tasks.busy():
                await asyncio.sleep(0.02)

    await chore(served, "march", author=lambda prompt: "Written." if prompt.step else proposal(RIGHT))
    await idle()
    (entry,) = (await client.call("extension.inbox"))["entries"]
    assert (entry["name"], entry["needs"], entry["evidence"]) == ("region_totals", "promotion", "independent")

    (learned,) = await suggestions(client, decided=True)
    await client.call("session.delete", session_id=learned["session_id"])  # That gives no budget back.
    for number in range(3):
        command = f"seq {number} 9 | awk '{{ print $1 * $1 }}' | paste -sd+ | tr + ' '"
        await do(served, f"Square the digits from {number}.", Call("shell", {"command": command}))
    await idle()
    assert await kinds(client) == ["repeated_work"]
    assert (await suggestions(client))[0]["session_id"] is None
