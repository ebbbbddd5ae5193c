import re

from playwright.async_api import expect

from .browsing import IN_A_BROWSER, button, link
from .durations import BRITTLE, FIRST, KEY, SECOND, SECOND_OWN, live_version, propose, review_of

pytestmark = IN_A_BROWSER

COMPONENT = "/components/tool/parse_duration"


async def test_promoting_stops_for_a_newly_changed_answer_and_for_a_version_that_was_rolled_back(
    served, visitor
):
    await propose(served.client, FIRST, live=True)
    version = await propose(served.client, SECOND, SECOND_OWN)
    await served.client.call("tool.call", name=KEY["name"], arguments={"text": "1.5h"})
    page = await visitor.open(served, "/review")
    await page.get_by_role(
        "link", name=re.compile("1 new call to replay.*Checked only by its author")
    ).click()
    await expect(button(page, "Check again")).to_be_visible()

    await button(page, "Promote").click()
    await button(page.get_by_role("dialog", name="Newer calls show a difference"), "Cancel").click()
    checks = page.get_by_role("region", name="Checks")
    await expect(checks).to_contain_text("Answered before: 18000Answers now: 5400")
    await expect(checks.get_by_role("button", name="Replay").get_by_role("img")).to_have_accessible_name(
        "changed"
    )
    await button(page, "Promote").click()
    await expect(page.get_by_text("parse_duration v2 is live")).to_be_visible()

    await served.client.call("extension.rollback", **KEY, reason="Halves were wrong.")
    await expect(page.get_by_text("It was rolled back by operator")).to_be_visible()
    await button(page, "Promote").click()
    await expect(page.get_by_role("dialog", name="Bring back")).to_contain_text("Halves were wrong.")
    assert await live_version(served.client) == 1
    await button(page, "Promote anyway").click()
    await link(page, "Versions and rollback").click()
    await link(page, "History").click()
    await expect(page.get_by_role("region", name="History")).to_contain_text(
        re.compile("Promoted.*Rolled back.*Halves were wrong.*Promoted.*Checked")
    )
    assert (await served.client.call("extension.get", **KEY))["live"] == version["digest"]


async def test_a_crash_becomes_a_case_which_can_be_retired_and_restored_and_a_case_takes_a_large_file(
    served, visitor
):
    version = await propose(served.client, BRITTLE, live=True)
    await served.client.call("tool.call", name=KEY["name"], arguments={"text": "1w"})
    page = await visitor.open(served, f"{COMPONENT}/cases")

    await button(page, "Save as a case").click()
    await page.get_by_label("The right answer").fill("604800")
    await button(page.get_by_role("dialog"), "Save").click()
    await expect(page.get_by_text("The live version fails 1 case")).to_be_visible()
    row = page.get_by_role("listitem").filter(has_text="604800")
    await button(row, "Retire").click()
    await button(page.get_by_role("dialog", name="Retire this case?"), "Retire").click()
    await button(row, "Restore").click()
    await expect(button(row, "Retire")).to_be_visible()

    await button(page, "Add held-out cases").click()
    await page.get_by_role("textbox", name="Cases").fill('{"arguments": {"text": "1s"}, "expect": 1}')
    file = {"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%" * 1_200_000}
    await page.get_by_label("Files (optional)").set_input_files(file)
    await button(page.get_by_role("dialog"), "Add").click()
    await expect(page.get_by_role("listitem").filter(has_text="a.pdf")).to_contain_text("1200000")
    page = await visitor.open(served, review_of(version))
    await button(page, "Check again").click()
    await expect(page.get_by_role("region", name="Checks")).to_contain_text("Not fixed")
