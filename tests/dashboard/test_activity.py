import csv

from playwright.async_api import expect

from agentevolver.model import Call, HttpError
from tests.meter.support import PRICED, costing
from tests.session.support import new_session
from tests.support.gateway import run_task

from .browsing import IN_A_BROWSER, button, pick, serious_violations

pytestmark = IN_A_BROWSER


async def test_cost_is_broken_down_filtered_and_exported_and_each_call_opens(serve, visitor):
    served = await serve(models=PRICED, limits={"daily_spend_usd": 2})
    analyst = await served.connect_as("analyst")
    delegations = [Call("delegate", {"agent": "coder", "request": each}) for each in ("Works.", "Fails.")]

    def reply(prompt):
        if prompt.step:
            return costing(0.1)
        subagents = {"Works.": costing(0.25), "Fails.": HttpError(400, "Not today.")}
        return subagents.get(prompt.text) or costing(0.2, calls=delegations)

    served.model.play(reply)
    task_id = (await run_task(analyst, await new_session(analyst)))[-1].task_id
    page = await visitor.open(served, "/activity")

    caps = page.get_by_role("region", name="Daily cap")
    await expect(caps).to_contain_text("$0.55 of $2.00")
    await expect(caps).to_contain_text("Operators are exempt")
    agents = page.get_by_role("region", name="Cost by agent").get_by_role("row")
    await expect(agents).to_contain_text(["Agent", "$0.30", "$0.25"])
    await pick(page, "Purpose", "subagent")
    await expect(agents).to_contain_text(["Agent", "coder"])
    await expect(agents).to_have_count(2)
    async with page.expect_download() as download:
        await button(page, "Export CSV").click()
    (row,) = csv.DictReader((await (await download.value).path()).read_text().splitlines())
    assert (row["agent"], row["requests"], row["unanswered"]) == ("coder", "2", "1")

    await page.evaluate("path => history.pushState(null, '', path)", f"/activity/{task_id}")
    rows = page.get_by_role("region", name="Model and tool calls").get_by_role("listitem")
    await expect(rows).to_contain_text(["claude", *["delegate", "coder", "claude"] * 2, "claude"])
    for place, shown in ((3, "Cost$0.25Tokens in100Tokens out250"), (6, "Not today.")):
        await rows.nth(place).get_by_role("button").click()
        await expect(rows.nth(place)).to_contain_text(shown)
    assert not await serious_violations(page)
