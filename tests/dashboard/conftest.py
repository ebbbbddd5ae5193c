"""One Chromium for all of these tests, and for each a fresh profile and a real gateway."""

from contextlib import AsyncExitStack

import pytest
import pytest_asyncio

from agentevolver.gateway.dashboard import ROOT
from tests.support.gateway import serving

from .browsing import CHROMIUM, Visitor, chromium

SETTINGS = {"examiner": "off", "memory": {"extract_after": 0}}


@pytest_asyncio.fixture(scope="package", loop_scope="session")
async def browser():
    if CHROMIUM is None:
        pytest.skip("chromium is not on PATH")
    if not (ROOT / "index.html").exists():
        pytest.skip("the dashboard is not built: run `npm run build` in frontend/")
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="session")
async def serve(browser, tmp_path):
    """Start a gateway with these settings, whose model is scripted."""
    async with AsyncExitStack() as stack:
        yield lambda **flags: stack.enter_async_context(serving(tmp_path / "home", **(SETTINGS | flags)))


@pytest_asyncio.fixture(loop_scope="session")
async def served(serve):
    return await serve()


@pytest_asyncio.fixture(loop_scope="session")
async def visitor(browser, serve):
    """A browser profile. The test fails if a page throws, breaks the CSP or contacts another host."""
    viewport = {"width": 1280, "height": 900}
    async with await browser.new_context(viewport=viewport, reduced_motion="reduce") as context:
        visitor = Visitor(context)
        yield visitor
        assert visitor.faults == []
