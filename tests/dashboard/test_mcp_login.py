"""Signing in to an MCP server from the Integrations page."""

from playwright.async_api import expect

from tests.connector.hosted import Protected, hosting, shop
from tests.connector.support import connect

from .browsing import IN_A_BROWSER, button, link

pytestmark = IN_A_BROWSER


async def test_an_operator_declines_then_signs_in_and_out(served, visitor):
    async with hosting(service := Protected(shop().streamable_http_app())) as origin:
        await connect(served, shop={"url": f"{origin}/mcp"})
        page = await visitor.open(served, "/settings/integrations")
        await expect(page.get_by_text("needs signing in")).to_be_visible()

        service.declines = True
        await button(page, "Sign in").click()
        await expect(page.get_by_text("access_denied")).to_be_visible()

        service.declines = False
        await link(page, "Back to Integrations").click()
        await button(page, "Sign in").click()
        await expect(page.get_by_text("http · 1 tool")).to_be_visible()
        assert page.url == f"{served.url}/settings/integrations"

        await button(page, "Sign out").click()
        await expect(button(page, "Sign in")).to_be_visible()
        await connect(served)
