import asyncio
from contextlib import asynccontextmanager

import pytest
from textual import events

from agentevolver.session import open_session
from agentevolver.terminal import target
from agentevolver.tui.server import FullScreen
from tests.support.gateway import WAIT_S
from tests.terminal.conftest import folder, home, launch, served  # noqa: F401


class Person:
    """Someone at the screen, who presses keys through Textual's pilot and reads what is drawn."""

    def __init__(self, pilot):
        self.pilot, self.app, self.press = pilot, pilot.app, pilot.press
        self._drawn = asyncio.Event()
        self.app.post_display_hook = self._drawn.set

    @property
    def rows(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(row.text.rstrip() for row in self.rows)

    def place(self, text):
        y = next(y for y, row in enumerate(self.rows) if text in row.text)
        return self.rows[y].text.index(text), y

    def style(self, text):
        return next(piece.style for row in self.rows for piece in row if text in piece.text)

    def paste(self, text):
        self.app.post_message(events.Paste(text))

    async def send(self, text):
        self.paste(text)
        await self.press("enter")

    async def sees(self, *texts, without=()):
        def is_so(screen):
            return all(text in screen for text in texts) and not any(text in screen for text in without)

        try:
            async with asyncio.timeout(WAIT_S):
                while not is_so(self.screen):
                    self._drawn.clear()
                    await self._drawn.wait()
        except TimeoutError:
            raise AssertionError(f"It never showed {texts} without {without}:\n{self.screen}") from None


@pytest.fixture
def opened(served, folder, monkeypatch):  # noqa: F811
    """Open the screen on a real gateway, at 80 by 24 unless told otherwise."""
    monkeypatch.setattr(target, "home", served.runtime.config.home)

    @asynccontextmanager
    async def opened(*, client=None, resume=None, mode=None, size=(80, 24), workspace=str(folder)):
        client = client or await served.connect()
        session = await open_session(client, workspace, resume, mode=mode)
        async with FullScreen(client, session, folder=workspace).run_test(size=size) as pilot:
            person = Person(pilot)
            await person.sees(f"· {session.mode}")
            yield person

    return opened
