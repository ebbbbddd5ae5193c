from playwright.async_api import expect

from .browsing import IN_A_BROWSER, button, replies, requests, say, session_of

pytestmark = IN_A_BROWSER


async def test_a_double_click_acts_once_and_leaves_the_dialog_that_it_opened(served, visitor):
    served.model.play(["One.", "Two.", "Three.", "Four."])
    page = await visitor.open(served)
    await say(page, "Count.")

    await button(page, "Retry").dblclick(delay=60)
    await expect(button(page, "Retry")).to_have_count(2)
    await button(page, "Retry").last.evaluate("button => { button.click(); button.click(); }")
    await expect(button(page, "Retry")).to_have_count(3)
    await say(page, "Last.")
    await expect(requests(page)).to_have_text(["Count.", "Count.", "Count.", "Last."])
    await expect(replies(page).last).to_have_text("Four.")

    await button(page, "More actions").click()
    await page.get_by_role("menuitem", name="Delete").dblclick(delay=60)
    await expect(page.get_by_role("dialog")).to_be_visible()
    assert len((await served.client.call("task.list", session_id=session_of(page)))["tasks"]) == 4

    await page.goto(f"{served.url}/settings/access")
    await button(page, "New token").click()
    await page.get_by_label("Name", exact=True).fill("analyst")
    await button(page, "Create").dblclick(delay=60)
    await expect(page.get_by_role("dialog")).to_contain_text("The token for analyst")
