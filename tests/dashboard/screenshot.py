"""Take the manual's picture of Review again: `python -m tests.dashboard.screenshot`."""

import asyncio
import tempfile
from pathlib import Path

from playwright.async_api import expect

from tests.support.gateway import serving

from .browsing import FRONTEND, Visitor, chromium
from .showcase import SETTINGS, stock

PICTURE = FRONTEND.parent / "docs/images/review.png"


async def main():
    with tempfile.TemporaryDirectory() as folder:
        async with serving(Path(folder, "home"), **SETTINGS) as served, chromium() as browser:
            path, _ = (await stock(served))["review"]
            window = {"width": 1280, "height": 1300}
            context = await browser.new_context(viewport=window, device_scale_factor=1.5)
            page = await Visitor(context).open(served, path)
            await expect(page.locator(".diff .token").first).to_be_visible()
            await page.evaluate("document.fonts.ready")
            await page.screenshot(path=PICTURE)


if __name__ == "__main__":
    asyncio.run(main())
