"""Asking for changes, and what a decision leaves behind."""

import asyncio

from playwright.async_api import expect

from agentevolver.model import Turn

from .browsing import IN_A_BROWSER, button, link, serious_violations
from .durations import BRITTLE, FIRST, KEY, SECOND, SECOND_OWN, propose, proposing, review_of

pytestmark = IN_A_BROWSER


async def test_comments_go_to_an_agent_and_its_revision_comes_back_to_be_promoted(served, visitor):
    page = await visitor.open(served, "/memory")
    await expect(button(page, "Edit")).to_be_visible()
    first = await propose(served.client, FIRST)
    await link(page.get_by_role("dialog", name="parse_duration v1 waits for review"), "Open it").click()

    await link(page, "Try it").click()
    await page.get_by_label("text string").fill("3m")
    await link(page, "Evidence").click()
    await link(page, "Try it").click()
    await expect(page.get_by_label("text string")).to_have_value("3m")
    await link(page, "Evidence").click()

    await button(page, "Comment on line 3 of tool.py").click()
    await page.get_by_role("textbox", name="Comment").fill("Days are missing.")
    await button(page, "Add the comment").click()
    await page.reload()
    await expect(page.get_by_text("Days are missing.")).to_be_visible()
    assert await serious_violations(page, "main") == []
    go_on, lines = asyncio.Event(), iter([Turn("", [proposing(SECOND, SECOND_OWN)]), "Done."])

    async def revise(prompt):
        await go_on.wait()
        return next(lines)

    served.model.play(revise)
    await page.get_by_role("button", name="Request changes").click()
    await button(page, "Send to an agent").click()
    await expect(page.get_by_text("An agent is working on it")).to_be_visible()
    await expect(button(page, "Promote")).to_be_disabled()
    await served.client.call("extension.promote", **first)
    go_on.set()

    await expect(page.get_by_role("heading", level=1)).to_have_text("parse_duration v2")
    request = page.get_by_role("region", name="Changes requested to v1")
    await expect(request).to_contain_text("Days are missing.")
    await expect(request.locator(".diff-code-insert").first).to_contain_text('"d": 86400')
    await button(page, "Promote with a note").click()
    await page.get_by_label("Note", exact=True).fill("Checked against March.")
    await button(page.get_by_role("dialog", name="Promote parse_duration"), "Promote").click()
    await expect(page.get_by_role("region", name="What it changed from v1")).to_contain_text("86400")

    await page.goto(f"{served.url}/review/closed")
    await expect(page.get_by_role("main").get_by_role("listitem").first).to_contain_text("against March.")


async def test_a_hidden_reason_a_new_description_and_a_whole_trace_are_shown_as_such(served, visitor):
    await propose(served.client, BRITTLE, live=True, reason="For the timesheets.")
    await served.client.call("tool.call", name=KEY["name"], arguments={"text": "2d"})
    page = await visitor.open(served, "/components/tool/parse_duration")
    await button(page, "Show the whole trace").first.click()
    await expect(page.get_by_role("main").locator(".text-danger.line-clamp-3")).to_have_count(0)

    second = await propose(served.client, FIRST, live=True, reason="For the timesheets.")
    await propose(served.client, FIRST, description="Reads a duration.")
    await link(page, "Compare").click()
    await expect(page.get_by_role("insertion")).to_have_text("+ Reads a duration.")
    await expect(page.get_by_text("The files are the same")).to_be_hidden()
    await page.close()

    token = (await served.client.call("token.create", name="analyst"))["token"]
    page = await visitor.open(served, review_of(second), token)
    await expect(page.get_by_text("Only its author and operators can see the reason.")).to_be_visible()
