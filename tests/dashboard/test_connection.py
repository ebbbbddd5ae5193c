import asyncio

import pytest
from playwright.async_api import expect

from agentevolver.model import ScriptedServer, Turn
from tests.support.gateway import ServerProcess

from .browsing import (
    IN_A_BROWSER,
    button,
    composer,
    link,
    replies,
    requests,
    say,
    serious_violations,
    session_of,
)

pytestmark = IN_A_BROWSER


async def test_a_reload_in_mid_stream_keeps_the_reply_and_the_draft_and_two_tabs_agree(served, visitor):
    rest = asyncio.Event()
    served.model.play([Turn("First half. Other half.", pause=rest)])
    page = await visitor.open(served)
    await say(page, "Speak.")
    await expect(replies(page)).to_contain_text(["First half"])
    await composer(page).fill("A draft")

    await page.reload()
    other = await visitor.open(served, f"/chat/{session_of(page)}")
    for tab in (page, other):
        await expect(replies(tab)).to_contain_text(["First half"])
        await expect(composer(tab)).to_have_value("A draft")
    rest.set()
    for tab in (page, other):
        await expect(replies(tab)).to_have_text(["First half. Other half."])
        await expect(requests(tab)).to_have_text(["Speak."])

    await served.client.call("session.delete", session_id=session_of(page))
    await expect(other.get_by_text("This session was deleted.")).to_be_visible()


@pytest.mark.release
async def test_a_server_restart_shows_resumes_and_neither_loses_nor_repeats_a_message(visitor, tmp_path):
    script = [Turn("This is cut off.", pause=asyncio.Event()), "First answer.", "Second answer."]
    async with (
        ScriptedServer(script) as model,
        ServerProcess(tmp_path / "home", **model.environment) as server,
    ):
        page = await visitor.open(server)
        await say(page, "One.")
        await expect(replies(page)).to_contain_text(["This is"])

        await server.kill()
        await expect(page.get_by_text("Connection lost")).to_be_visible()
        await button(page, "Files").click()
        await composer(page).fill("Two.")
        await button(page, "Queue").click()
        await expect(page.get_by_text("Waiting to send")).to_be_visible()
        await composer(page).fill("Not sent yet")
        await server.start()
        # It finds the same message unacknowledged, and sends it too.
        other = await visitor.open(server, f"/chat/{session_of(page)}")

        for tab in (page, other):
            await expect(replies(tab)).to_have_text(["First answer.", "Second answer."])
            await expect(requests(tab)).to_have_text(["One.", "Two."])
            await expect(tab.get_by_text("Waiting to send")).to_be_hidden()
        await expect(page.get_by_text("Connection lost")).to_be_hidden()
        await expect(composer(page)).to_have_value("Not sent yet")
        await expect(page.get_by_text("No files here")).to_be_visible()
        assert len((await (await server.connect()).call("task.list"))["tasks"]) == 2


async def test_a_page_first_opened_during_an_outage_comes_once_the_server_is_back(visitor, tmp_path):
    async with ServerProcess(tmp_path / "home") as server:
        page = await visitor.open(server, "/memory")
        await expect(page.get_by_role("main")).to_contain_text("Nothing is remembered yet")
        await server.kill()
        await expect(page.get_by_text("Connection lost")).to_be_visible()

        await link(page, "Schedules").click()
        await server.start()

        await expect(page.get_by_role("main")).to_contain_text("No schedules yet")


async def test_a_refused_message_goes_back_into_the_box(serve, visitor):
    served = await serve(limits={"tasks_per_hour": 1, "include_operators": True})
    served.model.play(["Yes."])
    page = await visitor.open(served)
    await say(page, "One.")
    await expect(button(page, "Fork from here")).to_be_visible()

    await say(page, "One too many.")

    await expect(page.get_by_text("Your message was not sent")).to_be_visible()
    await expect(composer(page)).to_have_value("One too many.")


async def test_a_wrong_token_says_so_and_no_token_stays_in_the_address(served, visitor):
    page = await visitor.open(served, "/activity", token="not-the-token")
    await expect(page.get_by_role("alert")).to_contain_text("That token was not accepted")
    assert page.url == f"{served.url}/activity"
    assert await serious_violations(page) == []

    await page.get_by_label("Token").fill(served.token)
    await button(page, "Sign in").click()
    await expect(page.get_by_text("No tasks yet")).to_be_visible()
    await page.reload()
    await expect(page.get_by_text("No tasks yet")).to_be_visible()


async def test_a_user_is_offered_no_operator_views_and_is_put_out_when_revoked(served, visitor):
    token = (await served.client.call("token.create", name="analyst"))["token"]
    page = await visitor.open(served, token=token)
    await expect(composer(page)).to_be_visible()
    await expect(link(page, "Settings").or_(link(page, "Review"))).to_have_count(0)

    await served.client.call("token.revoke", name="analyst")

    await expect(page.get_by_role("alert")).to_contain_text("That token was not accepted")
