import os
from contextlib import AsyncExitStack

import pytest

from agentevolver.client import Address
from tests.support.gateway import serving

from .emulator import Terminal


@pytest.fixture
async def served(tmp_path):
    """A gateway whose model is asked only by the agent."""
    async with serving(tmp_path / "home", examiner="off") as served:
        yield served


@pytest.fixture
def home(served):
    """The home of `served`, where commands find it as they would any running gateway."""
    home = served.runtime.config.home
    with Address(url=served.url, token=served.token, pid=os.getpid()).published(home):
        yield home


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
async def launch(home, folder):
    """Start `agentevolver` in a terminal, in `folder`."""
    async with AsyncExitStack() as stack:

        async def launch(*arguments, **options):
            return await stack.enter_async_context(Terminal(home, *arguments, cwd=folder, **options))

        yield launch
