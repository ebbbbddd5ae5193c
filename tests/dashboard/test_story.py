"""The main job, as a person does it: on the built files, through Vite, and on the tour."""

import asyncio
import os
import re
import shutil
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from agentevolver.model import Call, ScriptedServer, Turn
from tests.support.gateway import WAIT_S, ServerProcess

from .browsing import FRONTEND, IN_A_BROWSER, button, conversation, link, replies, say
from .durations import FIRST, FORGETFUL, HELD_OUT, KEY, live_version, proposing

pytestmark = IN_A_BROWSER


async def play_the_story(page, model, client):
    await client.call("extension.cases.add", **KEY, cases=HELD_OUT)
    model.play([Turn(calls=[proposing(FORGETFUL)]), Turn(calls=[proposing(FIRST)]), "It is ready."])
    await say(page, "Write a tool that reads durations.")
    await expect(replies(page).last).to_have_text("It is ready.")
    await expect(page.get_by_role("link", name="parse_duration v1")).to_contain_text("Failed the gate")

    await page.get_by_role("link", name="parse_duration v2").click()
    await expect(page.get_by_role("region", name="Why it was written")).to_contain_text("Timesheets give")
    await expect(page.get_by_role("region", name="A new tool")).to_contain_text("text.lower()")
    assert await live_version(client) is None
    await button(page, "Promote").click()
    await expect(page.get_by_text("parse_duration v2 is live")).to_be_visible()
    assert await live_version(client) == 2

    model.play([Turn(calls=[Call("parse_duration", {"text": "2H"})]), "Two hours."])
    await link(page, "New session").click()
    await say(page, "How long is 2H?")
    await page.get_by_role("button", name=re.compile("parse_duration v2 .* Succeeded")).click()
    await expect(conversation(page)).to_contain_text("7200")

    await link(page, "Components").click()
    await page.get_by_role("link", name=re.compile("parse_duration .* v2 live")).click()
    await button(page, "Roll back").click()
    confirmation = page.get_by_role("dialog", name="Roll back parse_duration v2?")
    await expect(confirmation).to_contain_text("No version will be live")
    await button(confirmation, "Withdraw it").click()
    await expect(page.get_by_role("list", name="Versions")).to_contain_text("Rolled back by operator")
    assert await live_version(client) is None


async def test_a_tool_is_written_reviewed_promoted_used_and_rolled_back(visitor, tmp_path):
    async with (
        ScriptedServer() as model,
        ServerProcess(tmp_path / "home", AGENTEVOLVER_EXAMINER="off", **model.environment) as server,
    ):
        await play_the_story(await visitor.open(server), model, await server.connect())


@asynccontextmanager
async def vite(gateway):
    """Run what `npm run dev` runs, on a free port, in front of a gateway."""
    if shutil.which("node") is None:
        pytest.skip("node is not on PATH")
    process = await asyncio.create_subprocess_exec(
        *("node", "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0"),
        cwd=FRONTEND,
        env=os.environ | {"AGENTEVOLVER_GATEWAY_URL": gateway.url, "NO_COLOR": "1"},
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        async with asyncio.timeout(WAIT_S):
            await process.stdout.readuntil(b"Local:")
            url = (await process.stdout.readline()).decode().strip().rstrip("/")
        yield SimpleNamespace(url=url, token=gateway.token)
    finally:
        process.kill()
        await process.communicate()


@pytest.mark.release
async def test_the_same_story_works_through_the_vite_proxy(served, visitor):
    async with vite(served) as proxy:
        page = await visitor.open(proxy)
        await play_the_story(page, served.model, served.client)
        await page.close()


async def test_the_tour_plays_in_a_throwaway_home_and_can_be_left(serve, visitor):
    served = await serve(environ={"ANTHROPIC_API_KEY": ""})
    page = await visitor.open(served)
    await button(page, "Take the tour").click()

    banner = page.get_by_role("region", name="Tour")
    await expect(banner).to_contain_text("scripted")
    while (step := re.search(r"Tour (\d+)/(\d+)", await banner.inner_text()))[1] != step[2]:
        if step[1] == "3":
            empty = page.get_by_text("Nothing waits for review")
            shown = link(page, "See what came of it").or_(empty).or_(page.get_by_text("Tour 4/"))
            await expect(shown.first).to_be_visible()
            assert not await empty.count()
        # Left alone, the tour goes on by itself, so on a slow machine the button may have gone.
        await button(banner, "Next").evaluate_all("found => found[0]?.click()")
        await expect(banner).not_to_contain_text(step[0])
    await expect(page.get_by_role("list", name="Versions")).to_contain_text("Rolled back")

    await button(banner, "Set up a model").click()
    await expect(button(page, "Test and save")).to_be_visible()
    await link(page, "New session").click()
    await expect(page.get_by_role("heading", name="Welcome to AgentEvolver")).to_be_visible()
    assert (await served.client.call("session.list"))["sessions"] == []
    assert (await served.client.call("extension.list"))["components"] == []
