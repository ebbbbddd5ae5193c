"""The message box, and what can be done with a request, a reply, a file and a session."""

import re
import zipfile
from pathlib import Path

from playwright.async_api import expect

from tests.undo.support import lay_out

from .browsing import (
    IN_A_BROWSER,
    button,
    composer,
    link,
    pick,
    replies,
    requests,
    say,
    serious_violations,
    session_of,
)
from .test_chat import PIXEL

pytestmark = IN_A_BROWSER

DROP = """() => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["not a picture"], "broken.png", {type: "image/png"}));
    document.querySelector("nav").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


async def saved(page, control):
    async with page.expect_download() as download:
        await control.click()
    return Path(await (await download.value).path())


async def test_files_are_dropped_mentioned_linked_and_downloaded(served, visitor):
    session = await served.client.call("session.create")
    root = lay_out(Path(session["workspace"]), {"out/sales report.md": "Up by a third.\n"})
    (root / "out/chart.png").write_bytes(PIXEL)
    reply = f"![chart]({root}/out/chart.png) [report](<{root}/out/sales report.md>) [folder](out)"
    served.model.play([f"{reply}\n\nFrom $3 to $4 is \\(\\frac{{1}}{{3}}\\) more."])
    page = await visitor.open(served, f"/chat/{session['session_id']}")
    await expect(composer(page)).to_be_focused()
    await page.evaluate(DROP)
    await page.keyboard.type("Read @sal")
    await expect(page.get_by_role("option")).to_have_text(["out/sales report.md"])
    assert await serious_violations(page, "form") == []
    await page.keyboard.press("Enter")
    await page.reload()
    await expect(page.get_by_role("list", name="Attachments")).to_contain_text("broken.png")
    await composer(page).press("Enter")

    await expect(page.get_by_text("broken.png is not a readable image")).to_be_visible()
    await expect(page.get_by_alt_text("chart")).to_have_js_property("naturalWidth", 1)
    await expect(replies(page).locator("mfrac")).to_have_text(["13"])
    assert "Up by a third." in served.model.prompts[0].messages[-1].text
    assert (root / "uploads/broken.png").read_text() == "not a picture"

    panel = page.get_by_role("complementary", name="Files")
    await link(page, "report").click()
    await expect(panel).to_contain_text("Up by a third.")
    await expect(panel.get_by_role("heading")).to_be_focused()
    await link(page, "folder").click()
    with zipfile.ZipFile(await saved(page, button(panel, "Download this folder"))) as archive:
        assert (archive.namelist(), archive.read("chart.png")) == (["chart.png", "sales report.md"], PIXEL)
    await button(panel, "Close the files").click()
    await expect(button(page, "Files")).to_be_focused()


async def test_an_edited_request_goes_to_a_fork_that_outlives_its_original(serve, visitor):
    served = await serve(model="anthropic:small", models={"context_windows": {"anthropic:small": 12_000}})
    served.model.play(["**One**.", "Two.", "Three.", "One again."])
    await visitor.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = await visitor.context.new_page()
    await page.goto(served.url)
    await page.get_by_label("Token").fill(f"{served.url}/?token={served.token}")
    await button(page, "Sign in").click()
    await say(page, "First.")
    await button(page, "Copy the reply").click()
    await expect(button(page, "Copied")).to_be_visible()
    assert await page.evaluate("navigator.clipboard.readText()") == "**One**."
    await expect(button(page, "Context: 1% full")).to_be_visible()
    await say(page, "Secnod.")
    await expect(button(page, "Retry")).to_have_count(2)
    original = session_of(page)

    await button(page, "Edit and resend").last.click()
    await page.get_by_role("textbox", name="Request").fill("Second.")
    await page.keyboard.press("Enter")
    await expect(replies(page)).to_have_text(["One.", "Three."])
    await expect(requests(page)).to_have_text(["First.", "Second."])

    sessions = page.get_by_role("region", name="Sessions")

    async def choose(session_id, item):
        await button(sessions.locator(f"div:has(> [href$='{session_id}'])"), "Session options").click()
        await page.get_by_role("menuitem", name=item).click()

    await choose(original, "Pin")
    await expect(sessions).to_have_text("PinnedFirst.TodayFirst.")
    await choose(original, "Delete")
    await button(page.get_by_role("dialog"), "Delete").click()
    await expect(sessions).to_have_text("TodayFirst.")
    await choose(session_of(page), "Rename")
    await page.get_by_label("Name", exact=True).fill("  ")
    await expect(page.locator("input:invalid")).to_have_count(1)
    await page.get_by_label("Name", exact=True).fill("Counting")
    await page.keyboard.press("Enter")

    await pick(page, "Model: small", "openai-chat")
    await button(page, "Retry").first.click()
    await expect(replies(page).last).to_have_text("One again.")
    assert (served.model.prompts[3].api, served.model.prompts[3].messages[-1].text) == ("chat", "First.")
    await button(page, "More actions").click()
    markdown = (await saved(page, page.get_by_role("menuitem", name="Export as Markdown"))).read_text()
    assert markdown.startswith("# Counting\n\n## User\n\nFirst.\n\n## Agent\n\n**One**.\n")
    await link(page, "Timeline").first.click()
    await expect(page.get_by_role("heading", level=2).first).to_have_text("First.")

    await page.keyboard.press("Control+k")
    await page.get_by_role("combobox").fill("three")
    await expect(page.get_by_role("option")).to_have_text([re.compile("^Counting")])
    assert await serious_violations(page, "[role=dialog]") == []
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("main").locator("[aria-current]")).to_have_text("Three.")
