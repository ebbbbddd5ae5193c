"""What a person sees of a session that is under way, and after a reload."""

import asyncio
from pathlib import Path

from playwright.async_api import expect

from agentevolver.model import Call, Turn
from tests.session.support import ending, new_session, submit, until

from .browsing import (
    IN_A_BROWSER,
    button,
    composer,
    conversation,
    pick,
    replies,
    requests,
    say,
    serious_violations,
    session_of,
)

pytestmark = IN_A_BROWSER


async def test_a_steer_keeps_its_place_output_shows_and_the_box_answers_stops_and_recalls(served, visitor):
    pause = asyncio.Event()
    command = "echo compiling; until [ -e go ]; do sleep 0.05; done"
    served.model.play(
        [
            Turn("Looking around.", [Call("shell", {"command": command})], pause=pause),
            Turn(calls=[Call("ask_user", {"question": "Which format?"})]),
            Turn("This takes for ever.", pause=asyncio.Event()),
        ]
    )
    page = await visitor.open(served)
    await pick(page, "Mode:", "Asks before every call")
    await say(page, "Build it.")
    await expect(replies(page)).to_contain_text("Looking")
    await say(page, "Tall.\n" * 60)
    await expect(requests(page).last).to_contain_text("Tall")  # The first may now be too far up to be drawn.
    pause.set()
    await button(page, "Allow once").click()
    await expect(composer(page)).to_be_focused()
    await expect(page.get_by_role("log", name="Output so far")).to_have_text("compiling")
    await expect(page.get_by_role("log", name="Output so far")).to_be_in_viewport()

    await page.reload()
    await expect(requests(page).last).to_contain_text("Tall")
    await conversation(page).evaluate("list => list.scrollTo(0, 0)")
    await expect(conversation(page).get_by_role("article")).to_contain_text(["Build", "Looking", "Tall"])
    (Path((await served.client.call("session.get", session_id=session_of(page)))["workspace"]) / "go").touch()
    await expect(page.get_by_role("region", name="The agent has a question")).to_be_in_viewport(ratio=1)
    assert await serious_violations(page) == []
    await say(page, "CSV, please.")
    await expect(composer(page)).to_have_value("")
    await button(page, "Latest").click()
    await expect(replies(page).last).to_contain_text("This")
    assert served.model.prompts[2].messages[-1].results[0].content == "CSV, please."

    await composer(page).press("Escape")
    await expect(page.get_by_text("Stopped", exact=True)).to_be_visible()
    await composer(page).press("ArrowUp")
    await expect(composer(page)).to_have_value(("Tall.\n" * 60).strip())


async def test_a_long_task_hides_neither_a_queued_request_the_checklist_nor_a_search_hit(served, visitor):
    client, session_id = served.client, await new_session(served.client)
    start, finish = asyncio.Event(), asyncio.Event()
    thoughts = [Call("think", {"thought": f"Step {step}."}) for step in range(160)]
    served.model.play(
        [
            Turn("Planning.", [Call("todo", {"items": ["[x] Plan", "[>] Think"]})], pause=start),
            Turn(calls=thoughts),
            Turn("First done.", pause=finish),
            "Second done.",
        ]
    )
    await submit(client, session_id, "Consider the quince.")
    await until(client, session_id, "message.started")
    second = await submit(client, session_id, "Then the pear.")
    start.set()
    await until(client, session_id, "message.started", count=3)

    page = await visitor.open(served, f"/chat/{session_id}")
    waiting = page.get_by_role("region", name="Waiting")
    await expect(waiting).to_contain_text("Then the pear.Queued")
    finish.set()
    await ending(client, session_id, second)
    await page.reload()
    await expect(conversation(page).get_by_role("article")).to_have_text(
        ["First done.", "Then the pear.", "Second done."]
    )
    await expect(waiting).to_have_text("1 of 2 doneThink")

    await client.call("session.rename", session_id=session_id, name="Orchard")
    await page.get_by_label("Search sessions").fill("quince")
    await page.get_by_role("link", name="Orchard Consider the quince.").click()
    await expect(conversation(page).locator("[aria-current]")).to_have_text("Consider the quince.")
    await expect(requests(page).first).to_be_in_viewport()
