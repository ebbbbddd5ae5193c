import pytest

from agentevolver.sandbox import Sandbox
from tests.support.gateway import serving

from .support import Evolved


@pytest.fixture
async def served(tmp_path, request):
    """A gateway whose scripted model is asked to examine only if a test names it as the parameter."""
    async with serving(tmp_path / "home", examiner=getattr(request, "param", "off")) as served:
        if served.runtime.require(Sandbox).level == "process":
            pytest.skip("No confining sandbox works here.")
        yield served


@pytest.fixture
def tool(served):
    return Evolved(served.client)
