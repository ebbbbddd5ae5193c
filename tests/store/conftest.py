import pytest

from agentevolver.store import open_store


@pytest.fixture
async def reopen(tmp_path):
    """Open the test's one database, as often as is wanted."""
    opened = []

    async def reopen():
        opened.append(await open_store(tmp_path))
        return opened[-1]

    yield reopen
    for store in opened:
        await store.close()


@pytest.fixture
async def store(reopen):
    return await reopen()
