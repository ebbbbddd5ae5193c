import sys

import httpx2
import pytest

from agentevolver.http_api import HttpListener


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder of packages that this process imports from."""
    (site := tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(site)
    yield site
    for name in [each for each in sys.modules if each.startswith("agentevolver_")]:
        del sys.modules[name]


@pytest.fixture
async def http(served):
    async with (
        HttpListener(served.gateway, 0) as listener,
        httpx2.AsyncClient(base_url=f"http://127.0.0.1:{listener.port}", trust_env=False) as client,
    ):
        yield client
