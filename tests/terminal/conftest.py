import os
from contextlib import AsyncExitStack

import pytest

from agentevolver.gateway import Address

from .emulator import Terminal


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
