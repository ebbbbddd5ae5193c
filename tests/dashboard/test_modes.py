import re

from playwright.async_api import expect

from agentevolver.model import Call, Turn
from tests.default_tools.test_fetch_approvals import LOOPBACK, serve_site
from tests.extension.support import Evolved, double

from .browsing import IN_A_BROWSER, button, pick, replies, say
from .durations import review_of

pytestmark = IN_A_BROWSER


async def test_a_host_is_allowed_by_name_and_a_switch_to_plan_withdraws_a_waiting_change(serve, visitor):
    served = await serve(web=LOOPBACK)
    async with serve_site() as site:
        fetches = [Turn(calls=[Call("fetch_page", {"url": f"{site.url}/{n}"})]) for n in (1, 2)]
        write = Turn(calls=[Call("write_file", {"path": "note.txt", "content": "hello"})])
        served.model.play([*fetches, write, "Done."])
        page = await visitor.open(served)
        await pick(page, re.compile("^Mode(:|$)"), "Asks before every call")
        await say(page, "Look it up, and leave a note.")

        await expect(button(page, f"Allow {site.host} for session")).to_be_visible()
        await button(page, f"Allow {site.host} for session").click()
        await expect(page.get_by_role("region", name="Allow write_file?")).to_be_visible()
        await pick(page, re.compile("^Mode(:|$)"), "Only reads")

        await expect(replies(page).last).to_have_text("Done.")
        await expect(page.get_by_text("The session was switched to plan mode.")).to_be_visible()
        assert site.seen == ["/1", "/2"] and not served.model.prompts[-1].results[0].success


async def test_a_commands_host_is_allowed_always_and_withdrawn_in_the_settings(served, visitor):
    async with serve_site() as site:
        served.model.play([Turn(calls=[Call("shell", {"command": f"curl -s {site.url}"})]), "Done."])
        page = await visitor.open(served)
        await say(page, "Get it.")

        await expect(page.get_by_role("region", name=f"Allow shell to reach {site.host}?")).to_be_visible()
        await button(page, "Always allow").click()
        await expect(replies(page).last).to_have_text("Done.")
        assert site.seen == ["/"]

    page = await visitor.open(served, "/settings/access")
    await button(page, f"Withdraw {site.host} from operator").click()
    await expect(page.get_by_text("None is allowed")).to_be_visible()


async def test_a_review_says_that_the_network_is_an_effect(served, visitor):
    tool = Evolved(served.client)
    digest = (await tool.propose(double(), grants={"network": True}))["digest"]
    await tool.ask("grant", digest=digest)

    page = await visitor.open(
        served, f"{review_of({'kind': 'tool', 'name': 'double', 'digest': digest})}/try"
    )

    await expect(page.get_by_text("May change things anywhere on the network")).to_be_visible()
    await expect(page.get_by_text("It uses the network for real")).to_be_visible()
