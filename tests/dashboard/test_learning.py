"""From the third chore to a suggestion, a saving and a schedule, as a person sees them."""

import time

from playwright.async_api import expect

from agentevolver.model import Call
from tests.learning.support import RIGHT, chore, do, proposal

from .browsing import IN_A_BROWSER, button, link, replies, serious_violations

pytestmark = IN_A_BROWSER


async def test_a_suggestion_is_accepted_and_its_tool_shows_a_saving(served, visitor, monkeypatch):
    real = time.time_ns
    for weeks, month in ((2, "january"), (1, "february"), (0, "march")):
        monkeypatch.setattr(time, "time_ns", lambda weeks=weeks: real() - weeks * 7 * 86_400 * 10**9)
        third = await chore(served, month)
    page = await visitor.open(served, f"/chat/{third.session_id}")
    line = page.get_by_role("complementary", name="Suggestion")
    await expect(line).to_contain_text("You have had this done 3 times")

    await page.get_by_role("link", name="Review").click()
    suggestions = page.get_by_role("region", name="Suggestions")
    await expect(suggestions).to_contain_text("3 tasks took 9 steps · 1.1K tokens")
    assert await serious_violations(page) == []
    served.model.play([proposal(RIGHT), "It is written."])
    await button(suggestions, "Accept").click()
    await expect(replies(page).last).to_have_text("It is written.")

    (entry,) = (await served.client.call("extension.inbox"))["entries"]
    await served.client.call(
        "extension.promote", **{name: entry[name] for name in ("kind", "name", "digest")}
    )
    call = Call("region_totals", {"path": "may.csv", "out": "may.txt"})
    await do(served, "May's totals.", call, files={"may.csv": "region,amount\nnorth,2\n"})
    for number in range(3):
        command = f"seq {number} 9 | awk '{{ print $1 * $1 }}' | paste -sd+ | tr + ' '"
        await do(served, f"Square the digits from {number}.", Call("shell", {"command": command}))
    await link(page, "Learning").click()
    await expect(page.get_by_role("row", name="region_totals")).to_contain_text("3 tasks before, 1 with it")
    await button(suggestions, "Dismiss").click()
    await expect(suggestions).to_have_count(0)
    assert await serious_violations(page) == []

    await link(page, "region_totals").click()
    await expect(page.get_by_role("row", name="Saved so far")).to_contain_text("\N{MINUS SIGN}120")
    await page.go_back()
    await link(page, "Schedule it").click()
    await expect(page.get_by_label("Tool", exact=True)).to_have_value("region_totals")
    await expect(page.get_by_label("Arguments", exact=True)).to_have_value(
        '{"path":"may.csv","out":"may.txt"}'
    )
