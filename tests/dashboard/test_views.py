"""Every view, with realistic content."""

from pprint import pformat

import pytest
from playwright.async_api import expect

from .browsing import IN_A_BROWSER, button, link, serious_violations
from .showcase import SETTINGS, stock

pytestmark = IN_A_BROWSER

# Colours do not depend on the width, nor the layout on the theme, so two passes cover all four pairs.
LOOKS = [("light", 1280), ("dark", 390)]

SPILLING = """() => [...document.querySelectorAll('html, main, main > [tabindex], [aria-label=Conversation]')]
    .filter(each => each.scrollWidth > each.clientWidth).map(each => each.cloneNode().outerHTML)"""


@pytest.mark.timeout(600)
@pytest.mark.release
async def test_every_view_has_an_address_fits_its_window_and_passes_axe(serve, visitor):
    served = await serve(**SETTINGS)
    views = await stock(served)
    page = await visitor.open(served)
    await expect(link(page, "Activity")).to_be_visible()
    problems = {}
    for scheme, width in LOOKS:
        await page.emulate_media(color_scheme=scheme)
        await page.set_viewport_size({"width": width, "height": 900})
        for name, (path, text) in views.items():
            await page.evaluate("path => history.pushState(null, '', path)", path)
            await expect(page.get_by_role("main")).to_contain_text(text)
            await expect(page.get_by_role("status", name="Loading")).to_have_count(0)
            # What surrounds the view is the same everywhere, and most of what axe would have to read.
            within = "html" if name in ("home", "review") else "main"
            if found := await serious_violations(page, within) + await page.evaluate(SPILLING):
                problems[name, scheme] = found
    assert not problems, pformat(problems)

    await button(page, "Open the navigation").click()
    assert await serious_violations(page) == []
    await link(page, "Activity").click()
    await expect(page.get_by_role("dialog")).to_be_hidden()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Activity")
