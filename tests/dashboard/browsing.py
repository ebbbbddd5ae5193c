"""What a person does in the dashboard, in the words of its labels."""

import shutil
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright, expect

WAIT_MS = 60_000
"""Generous, since it is only ever waited out by a failing test."""
FRONTEND = Path(__file__).parents[2] / "frontend"

IN_A_BROWSER = [pytest.mark.browser, pytest.mark.slow, pytest.mark.asyncio(loop_scope="session")]

# What Chromium itself logs while a server is down or refuses a token.
_EXPECTED = ("WebSocket connection to", "Failed to load resource")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_UNWANTED_FEATURES = [
    # Each new window would spend a second on drawing an address bar that nobody sees.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "PreloadTopChromeWebUI"),
    # This list replaces Playwright's own, so it repeats those that contact other hosts or hold back a page.
    *("AimEnabled", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PreconnectToSearch"),
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "LensOverlay", "PaintHolding"),
    *("DestroyProfileOnBrowserClose", "AvoidUnnecessaryBeforeUnloadCheckSync"),
]
_FLAGS = [
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@asynccontextmanager
async def chromium():
    expect.set_options(timeout=WAIT_MS)
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser,
    ):
        yield browser


class Visitor:
    def __init__(self, context):
        self.context = context
        self.faults = []
        context.set_default_timeout(WAIT_MS)
        context.on("weberror", lambda error: self.faults.append(str(error.error)))
        context.on("console", self._on_console)
        context.on("request", self._on_request)

    async def open(self, server, path="/", token=None):
        """Open a view in a new tab, by a link that carries the token."""
        page = await self.context.new_page()
        address = urlsplit(server.url + path)
        await page.goto(address._replace(query=f"token={token or server.token}&{address.query}").geturl())
        return page

    def _on_console(self, message):
        if message.type == "error" and not message.text.startswith(_EXPECTED):
            self.faults.append(message.text)

    def _on_request(self, request):
        address = urlsplit(request.url)
        if address.scheme in ("http", "https") and address.hostname != "127.0.0.1":
            self.faults.append(f"It asked for {request.url}")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def link(scope, name):
    return scope.get_by_role("link", name=name, exact=True)


def composer(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def requests(page):
    return page.get_by_role("article", name="Request")


def replies(page):
    return page.get_by_role("article", name="Reply")


def conversation(page):
    return page.get_by_role("region", name="Conversation")


def session_of(page):
    return urlsplit(page.url).path.removeprefix("/chat/")


async def say(page, text):
    await composer(page).fill(text)
    await composer(page).press("Enter")


async def pick(page, picker, choice):
    await page.get_by_role("button", name=picker).click()
    await page.get_by_role("menuitemradio", name=choice).click()


async def serious_violations(page, within="html"):
    """Return what axe-core finds of serious or critical impact, with where."""
    if not await page.evaluate("'axe' in window"):
        # Evaluated through the debugger, since the page's CSP would refuse it as a script.
        await page.evaluate((FRONTEND / "node_modules/axe-core/axe.min.js").read_text(encoding="utf-8"))
    found = await page.evaluate(
        "within => axe.run(within, {resultTypes: ['violations'], preload: false}).then(r => r.violations)",
        within,
    )
    return [
        f"{violation['id']}: {node['html'][:160]} {node['failureSummary']}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]
