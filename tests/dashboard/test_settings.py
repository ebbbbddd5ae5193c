"""First run, settings, memory and the manual."""

import json
import re

from playwright.async_api import expect

from agentevolver.model import HttpError

from .browsing import IN_A_BROWSER, button, link, pick, replies, say, serious_violations

pytestmark = IN_A_BROWSER


async def test_the_first_run_tests_a_key_and_says_when_it_is_refused(serve, visitor):
    served = await serve(environ={"ANTHROPIC_API_KEY": ""})
    served.model.play([HttpError(401, "No such key."), "OK", "Hello."])
    page = await visitor.open(served)
    await page.get_by_label("API key").fill("a-mistyped-key")
    assert await serious_violations(page) == []
    await button(page, "Test and save").click()
    await expect(page.get_by_role("alert")).to_contain_text("No such key.")

    await page.get_by_label("API key").fill("the-right-key")
    await button(page, "Test and save").click()
    await say(page, "Hi.")

    await expect(replies(page)).to_have_text(["Hello."])
    assert "the-right-key" in str(served.model.prompts[-1].headers)


async def test_the_first_run_takes_a_local_address(serve, visitor):
    served = await serve(environ={"ANTHROPIC_API_KEY": ""})
    served.model.play(["OK", "Hello."])
    page = await visitor.open(served)
    await pick(page, "Provider:", "llamacpp")
    await page.get_by_label("Model", exact=True).fill("small")
    await page.get_by_label("Address").fill(f"{served.model.url}/v1")
    await button(page, "Test and save").click()
    await say(page, "Hi.")

    await expect(replies(page)).to_have_text(["Hello."])
    assert served.model.prompts[-1].model == "small"


async def test_a_key_and_an_address_that_fail_their_test_replace_nothing(serve, visitor):
    served = await serve(environ={"ANTHROPIC_API_KEY": ""})
    await served.client.call("secret.set", name="ANTHROPIC_API_KEY", value="the-key-that-works")
    page = await visitor.open(served, "/settings")
    served.model.play([HttpError(401, "No such key.")])
    await page.get_by_label("API key").fill("a-mistyped-key")
    await page.get_by_label("Address").fill(f"{served.model.url}/mistyped")
    await button(page, "Test and save").click()

    await expect(page.get_by_role("alert")).to_contain_text("The model did not answer")
    assert served.runtime.config.secrets.get("ANTHROPIC_API_KEY") == "the-key-that-works"
    assert len((await served.client.call("config.history"))["snapshots"]) == 1


async def test_a_setting_is_changed_refused_when_wrong_and_rolled_back(served, visitor):
    async def tries():
        return (await served.client.call("config.get", key="evolution.tries_per_day"))["value"]

    page = await visitor.open(served, "/settings/configuration")
    field = page.get_by_role("textbox", name="evolution.tries_per_day")
    await field.fill("0")
    await field.press("Enter")
    await expect(page.get_by_role("dialog")).to_contain_text("tries_per_day")
    await field.fill("9")
    await field.press("Enter")
    await expect(button(page, "Reset evolution.tries_per_day")).to_be_visible()
    assert await tries() == 9

    await link(page, "History").click()
    await expect(page.locator(".diff-code-insert").last).to_have_text("tries_per_day = 9")
    await button(page, "Roll back to #1").click()
    await button(page, "Roll back").click()
    await expect(button(page, "Roll back to #2")).to_be_visible()
    assert await tries() == 5


async def test_a_token_is_shown_once_and_a_broken_mcp_server_says_why(serve, visitor, tmp_path):
    (tmp_path / "home").mkdir()
    servers = {"tracker": {"command": str(tmp_path / "absent")}}
    (tmp_path / "home/mcp.json").write_text(json.dumps({"mcpServers": servers}))
    served = await serve()
    page = await visitor.open(served, "/settings/access")
    await button(page, "New token").click()
    await page.get_by_label("Name", exact=True).fill("analyst")
    await button(page, "Create").click()
    await expect(button(page, "Done")).to_be_visible()
    await page.mouse.click(5, 5)
    analyst = await served.connect(await page.get_by_role("dialog").locator("code").inner_text())
    assert (await analyst.call("hello"))["user"] == "analyst"

    await button(page, "Done").click()
    await button(page, "Revoke analyst").click()
    await button(page, "Revoke").click()
    await expect(page.get_by_text("Only the server’s own token exists")).to_be_visible()

    await link(page, "Integrations").click()
    await expect(page.get_by_role("region", name="MCP servers")).to_contain_text(
        re.compile("trackerFailed.*absent")
    )


async def test_memory_is_read_edited_and_undone_and_an_edit_meanwhile_is_not_lost(served, visitor):
    await served.client.call("memory.set", content="- Prefers tea.")
    page = await visitor.open(served, "/memory")
    await button(page, "Edit").click()
    await page.get_by_role("textbox", name="Memory").fill("- Prefers coffee.")
    await served.client.call("memory.set", content="- Prefers water.")
    await button(page, "Save").click()
    await expect(page.get_by_role("status").filter(has_text="It changed")).to_contain_text("Prefers water.")

    await button(page, "Replace it with mine").click()
    await expect(page.get_by_role("listitem").first).to_have_text("Prefers coffee.")
    await button(page, "Undo").click()
    await expect(page.get_by_role("listitem").first).to_have_text("Prefers water.")

    await page.get_by_role("button", name="#1").click()
    await expect(page.locator(".diff-code-insert")).to_have_text("- Prefers tea.")
    await button(page, "Restore #1").click()
    await expect(page.get_by_role("listitem").first).to_have_text("Prefers tea.")

    await button(page, "Edit").click()
    await page.get_by_role("textbox", name="Memory").fill("- Prefers cocoa.")
    await link(page, "Docs").click()
    await link(page, "Memory").first.click()
    await expect(page.get_by_role("textbox", name="Memory")).to_have_value("- Prefers cocoa.")
    await button(page, "Cancel").click()
    await button(page, "Discard").click()
    await expect(page.get_by_role("listitem").first).to_have_text("Prefers tea.")


async def test_the_manual_has_an_address_for_each_page_and_its_links_lead_on(served, visitor):
    page = await visitor.open(served, "/docs/dashboard#limits")
    await expect(page.get_by_role("heading", name="Limits")).to_be_in_viewport()
    await page.get_by_role("article").get_by_role("link", name="gateway").first.click()

    await expect(page).to_have_url(f"{served.url}/docs/gateway")
    title = (await served.client.call("docs.get", path="gateway.md"))["title"]
    await expect(page.get_by_role("article").get_by_role("heading", level=1)).to_have_text(title)

    await page.get_by_label("Search the docs").fill("when the connection DROPS")
    await page.get_by_role("list", name="Matches").get_by_role("link").first.click()
    await expect(page.get_by_role("heading", name="When the connection drops")).to_be_in_viewport()
    await link(page, "Architecture").click()
    await page.get_by_role("article").get_by_role("link", name="the recipe").first.click()
    await expect(page).to_have_url(f"{served.url}/docs/cookbook/module")
    await link(page.get_by_role("article"), "plugin").click()
    await expect(page).to_have_url(f"{served.url}/docs/plugins")
