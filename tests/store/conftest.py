import pytest

from agentevolver.store import open_store
from tests.support.services import database_settings


@pytest.fixture
async def reopen(tmp_path):
    """Open the test's one database, as often as is wanted."""
    opened = []

    async def reopen(url=None):
        url = url or database_settings(tmp_path).get("AGENTEVOLVER_DATABASE_URL")
        opened.append(await open_store(tmp_path, url))
        return opened[-1]

    yield reopen
    for store in opened:
        await store.close()


@pytest.fixture
async def store(reopen):
    return await reopen()
