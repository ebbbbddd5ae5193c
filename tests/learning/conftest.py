import pytest

from agentevolver.sandbox import Sandbox
from tests.support.gateway import serving


@pytest.fixture
async def served(tmp_path):
    async with serving(tmp_path / "home", examiner="off") as served:
        if served.runtime.require(Sandbox).level == "process":
            pytest.skip("No confining sandbox works here.")
        yield served
