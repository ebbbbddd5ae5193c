import json
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from agentevolver.sandbox import Sandbox
from tests.extension.support import Evolved
from tests.support.refunds import refund, refunds

from .browsing import IN_A_BROWSER, button
from .durations import review_of

pytestmark = IN_A_BROWSER

DESK = SimpleNamespace(host="api.desk.test", url="https://api.desk.test")


async def test_a_revision_of_an_api_tool_shows_what_it_sends_and_is_granted_with_its_promotion(
    served, visitor
):
    if not served.runtime.require(Sandbox).enforces_proxy:
        pytest.skip("No sandbox here holds code to its hosts.")
    tool, cases = Evolved(served.client, "refund"), refunds(DESK, 1, 2, 3)
    await tool.ask("promote", digest=(await tool.propose(refund(DESK), cases))["digest"], grant=True)
    report = await tool.propose(refund(DESK, 'return ask("/refunds", {"order": order * 10})["id"]'), cases)

    page = await visitor.open(served, review_of(report))
    await expect(
        page.get_by_text("Can send changes to api.desk.test, using DESK_TOKEN").first
    ).to_be_visible()
    await expect(page.get_by_role("list", name="Sends differently").first).to_have_text(
        f"POST {DESK.url}/refunds: body.order was 1, and is now 10"
    )
    await page.get_by_label("DESK_TOKEN is not set").fill("a-token-for-the-desk")
    await button(page, "Grant and promote").click()
    await expect(page.get_by_text("refund v2 is live")).to_be_visible()

    await page.get_by_role("link", name="Try it").click()
    await page.get_by_label("order").fill("2")
    await page.get_by_label("Answers to its requests").fill(json.dumps(cases[1]["http"]))
    await button(page, "Run").click()
    await expect(page.get_by_role("list", name="Requests")).to_contain_text('{"order": 20} → 201, offline')
