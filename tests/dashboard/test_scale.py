"""Long sessions and large results cost the page a bounded amount."""

import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from agentevolver.agent import MessageCompleted, TaskSteered
from agentevolver.model import Message, Stop, Text, Turn, Usage
from agentevolver.tool import ToolCompleted, ToolStarted
from tests.support.gateway import run_task

from .browsing import IN_A_BROWSER, button, composer, conversation, replies, say

pytestmark = IN_A_BROWSER

MAX_ROWS_ON_THE_PAGE = 80
MAX_OPENING_BYTES = 300_000
MAX_FIRST_LOAD_BYTES = 250_000

TRANSFERRED = """() => ['navigation', 'resource'].flatMap(type => performance.getEntriesByType(type))
    .reduce((sum, entry) => sum + entry.encodedBodySize, 0)"""


async def session_with(served, payloads):
    session_id = (await served.client.call("session.create", name="Long"))["session_id"]
    await append(served, session_id, payloads)
    return session_id


async def append(served, session_id, payloads):
    log = served.runtime.log
    await served.runtime.store.write(lambda tx: [log.record(tx, session_id, each) for each in payloads])


def messages(count):
    for number in range(1, count + 1):
        if number % 2:
            yield TaskSteered(content=f"Question {number}")
        else:
            said = Message(role="assistant", parts=(Text(text=f"Answer **{number}**"),))
            yield MessageCompleted(message_id=f"m{number}", message=said, stop=Stop.END, usage=Usage())


async def open_counting_bytes(visitor, served, session_id):
    received = []
    visitor.context.on(
        "page",
        lambda page: page.on(
            "websocket", lambda ws: ws.on("framereceived", lambda f: received.append(len(f)))
        ),
    )
    return await visitor.open(served, f"/chat/{session_id}"), received


async def test_a_first_visit_transfers_less_than_its_budget(served, visitor):
    page = await visitor.open(served)
    await expect(composer(page)).to_be_visible()
    await page.evaluate("document.fonts.ready")

    assert 0 < await page.evaluate(TRANSFERRED) < MAX_FIRST_LOAD_BYTES


async def test_a_session_keeps_its_agent_and_model_though_its_last_request_is_far_back(served, visitor):
    session_id = await session_with(served, [])
    served.model.play(["Done.", "Done again.", "And again."])
    await run_task(served.client, session_id, agent="toolsmith", model="openai-chat:small")
    await append(served, session_id, messages(400))
    page = await visitor.open(served, f"/chat/{session_id}")

    await expect(button(page, "Agent: toolsmith")).to_be_visible()
    await say(page, "Once more.")
    await button(page, "Retry").click()

    await expect(replies(page).last).to_have_text("And again.")
    assert [(each.model, list(each.tools)) for each in served.model.prompts] == [
        ("small", ["propose_tool"])
    ] * 3


@pytest.mark.release
async def test_ten_thousand_messages_open_at_the_tail_page_backwards_and_stream(serve, visitor):
    served = await serve(models={"context_windows": {"anthropic:claude-sonnet-5-6": 10_000_000}})
    page, received = await open_counting_bytes(visitor, served, await session_with(served, messages(10_000)))
    await expect(page.get_by_text("Answer 10000")).to_be_in_viewport()
    assert 0 < sum(received) < MAX_OPENING_BYTES

    await conversation(page).evaluate("list => list.scrollTo(0, 0)")
    await expect(page.get_by_text("Answer 9700")).to_be_attached()
    await expect(page.get_by_text("Question 9701")).to_be_in_viewport()
    assert await page.get_by_role("article").count() < MAX_ROWS_ON_THE_PAGE

    served.model.play([Turn("A line of the answer.\n\n" * 60 + "The end.", chunks=60, interval_s=0.005)])
    await say(page, "Go on.")
    await expect(replies(page).get_by_text("The end.")).to_be_in_viewport()
    assert await page.get_by_role("article").count() < MAX_ROWS_ON_THE_PAGE


async def test_a_five_megabyte_result_is_a_preview_until_the_rest_is_asked_for(served, visitor):
    result = "a line of the log\n" * 290_000 + "the last line"
    call = {"call_id": "1", "name": "fetch_log"}
    payloads = [ToolStarted(**call, arguments={}), ToolCompleted(**call, success=True, message=result)]
    page, received = await open_counting_bytes(visitor, served, await session_with(served, payloads))

    await page.get_by_role("button", name="fetch_log").click()
    await expect(page.get_by_text("Result (preview)")).to_be_visible()
    assert 0 < sum(received) < MAX_OPENING_BYTES

    await button(page, "Load the whole result").click()
    await expect(page.get_by_text(re.compile(r"and 5,1\d\d,\d+ more characters"))).to_be_attached()
    async with page.expect_download() as saved:
        await button(page, "Download").click()
    assert "the last line" in Path(await (await saved.value).path()).read_text()
