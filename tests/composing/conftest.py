import pytest

from tests.extension.conftest import served as served
from tests.extension.conftest import tool as tool


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work" / "in").mkdir(parents=True)
    return tmp_path / "work"


@pytest.fixture
async def session_id(served, folder):
    return (await served.client.call("session.create", workspace=str(folder)))["session_id"]
