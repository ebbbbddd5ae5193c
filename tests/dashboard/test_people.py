"""Keys stay with their addresses, and nothing of one person stays for the next."""

import pytest
from playwright.async_api import expect

from agentevolver.model import ScriptedServer
from tests.support.gateway import ServerProcess

from .browsing import IN_A_BROWSER, button, composer, link, pick, replies, say, serious_violations, session_of

pytestmark = IN_A_BROWSER


async def kept(page):
    return await page.evaluate("JSON.stringify({...localStorage})")


def sign_in_page(page):
    return page.get_by_role("heading", name="Sign in to AgentEvolver")


async def test_test_and_save_sends_a_key_only_to_the_address_beside_it(serve, visitor):
    served = await serve(environ={"ANTHROPIC_API_KEY": ""})
    await served.client.call("secret.set", name="ANTHROPIC_API_KEY", value="the-old-key")
    async with ScriptedServer(["OK", "Hello."]) as new:
        page = await visitor.open(served, "/settings")
        await expect(page.get_by_label("Address")).to_have_value(served.model.url)
        await page.get_by_label("Address").fill(new.url)
        await button(page, "Test and save").click()
        await expect(page.get_by_role("alert")).to_contain_text("was not sent")

        await page.get_by_label("API key").fill("the-new-key")
        await button(page, "Test and save").click()
        await expect(page.get_by_text("It is now the default model.")).to_be_visible()
        await page.goto(served.url)
        await say(page, "Hi.")

        await expect(replies(page)).to_have_text(["Hello."])
        assert [prompt.headers["authorization"] for prompt in new.prompts] == ["Bearer the-new-key"] * 2
        assert not served.model.prompts


async def test_the_tour_offers_no_form_for_a_key(served, visitor):
    page = await visitor.open(served)
    await button(page, "Take the tour").click()
    await expect(page.get_by_role("region", name="Tour")).to_be_visible()

    async def settings_shown():  # The tour leads on by itself, so a step may take the page away once.
        await link(page, "Settings").click()
        await expect(page.get_by_text("Leave the tour to connect a model")).to_be_visible(timeout=5000)

    try:
        await settings_shown()
    except AssertionError:
        await settings_shown()
    await expect(button(page, "Test and save")).to_have_count(0)


async def test_signing_out_reaches_every_tab_and_leaves_no_draft(served, visitor):
    page, other = await visitor.open(served), await visitor.open(served)
    await composer(other).fill("A private draft")
    await expect(composer(page)).to_have_value("A private draft")

    await page.get_by_role("button", name="operator").click()
    await page.get_by_role("menuitem", name="Sign out").click()

    for tab in (page, other):
        await expect(sign_in_page(tab)).to_be_visible()
    assert await kept(other) == "{}"


async def test_a_user_who_follows_a_link_to_the_settings_is_offered_no_form(served, visitor):
    token = (await served.client.call("token.create", name="analyst"))["token"]
    main = (await visitor.open(served, "/settings/access", token=token)).get_by_role("main")

    await expect(main).to_contain_text("Only an operator can see the settings")
    await expect(main.get_by_role("textbox")).to_have_count(0)


async def test_a_revoked_users_draft_goes_at_once_or_when_the_page_is_next_opened(served, visitor):
    for name, tab_is_open in (("analyst", True), ("reviewer", False)):
        token = (await served.client.call("token.create", name=name))["token"]
        page = await visitor.open(served, token=token)
        await composer(page).fill("A private draft")

        if tab_is_open:
            async with page.expect_event("load"):  # A new page takes its place.
                await served.client.call("token.revoke", name=name)
        else:
            await page.goto("about:blank")
            await served.client.call("token.revoke", name=name)
            await page.goto(served.url)

        await expect(page.get_by_role("alert")).to_contain_text("That token was not accepted")
        assert await kept(page) == "{}"
        await page.close()


@pytest.mark.release
async def test_a_mistyped_link_loses_nothing_and_the_next_person_gets_no_draft_or_unsent_message(
    visitor, tmp_path
):
    async with (
        ScriptedServer(["Yes.", "Hello."]) as model,
        ServerProcess(tmp_path / "home", **model.environment) as server,
    ):
        token = (await (await server.connect()).call("token.create", name="analyst"))["token"]
        page = await visitor.open(server, token=token)
        await say(page, "One.")
        await expect(button(page, "Fork from here")).to_be_visible()
        path = f"/chat/{session_of(page)}"
        await server.kill()
        await say(page, "A private message")
        await expect(page.get_by_text("Waiting to send")).to_be_visible()
        await composer(page).fill("A private draft")
        await page.close()
        await server.start()

        page = await visitor.open(server, path, token="mistyped")
        await expect(page.get_by_role("alert")).to_contain_text("That token was not accepted")
        assert "A private draft" in await kept(page) and "A private message" in await kept(page)
        await page.get_by_label("Token").fill(server.token)
        await button(page, "Sign in").click()

        await expect(composer(page)).to_have_value("")
        assert "private" not in await kept(page)
        await say(page, "Two.")
        await expect(replies(page)).to_have_text(["Yes.", "Hello."])
        tasks = (await (await server.connect()).call("task.list"))["tasks"]
        assert [task["title"] for task in tasks] == ["Two.", "One."]


async def test_a_token_under_a_revoked_name_is_made_only_after_asking(served, visitor):
    await (await served.connect_as("analyst")).call("session.create")
    await served.client.call("token.revoke", name="analyst")
    page = await visitor.open(served, "/settings/access")
    await button(page, "New token").click()
    await page.get_by_label("Name", exact=True).fill("analyst")
    await button(page, "Create").click()

    await expect(page.get_by_role("dialog")).to_contain_text("their 1 session")
    assert await serious_violations(page) == []
    assert (await served.client.call("token.list"))["tokens"] == []
    await button(page, "Yes, pass them on").click()
    await expect(page.get_by_role("dialog")).to_contain_text("The token for analyst")


async def test_a_new_session_keeps_its_choices_with_its_text_until_it_is_sent(served, visitor, tmp_path):
    (folder := tmp_path / "storefront").mkdir()
    served.model.play(["A plan."])
    page = await visitor.open(served, "/?agent=coder")
    await composer(page).fill("Tidy up.")
    await pick(page, "Mode:", "Plan")
    await pick(page, "Agent:", "writer")
    await page.get_by_role("button", name="Workspace:").click()
    await page.get_by_role("menuitem", name="A folder on the server").click()
    await page.get_by_label("Folder", exact=True).fill(str(folder))
    await button(page, "Use it").click()
    await page.reload()
    notes = {"name": "notes.txt", "mimeType": "text/plain", "buffer": b"Notes."}
    await page.locator("input[type=file]").set_input_files(notes)

    await link(page, "Memory").click()
    await expect(composer(page)).to_be_hidden()
    await page.go_back()
    await expect(page.get_by_role("list", name="Attachments")).to_contain_text("notes.txt")
    await composer(page).press("Enter")

    await expect(replies(page)).to_have_text(["A plan."])
    session = await served.client.call("session.get", session_id=session_of(page))
    assert (session["mode"], session["workspace"]) == ("plan", str(folder))
    assert (await served.client.call("task.list"))["tasks"][0]["agent"] == "writer"
    await page.goto(served.url)
    await expect(page.get_by_role("button", name="Mode:")).to_contain_text("Auto")
    await expect(page.get_by_role("button", name="Workspace:")).to_contain_text("Fresh folder")
