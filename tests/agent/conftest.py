import pytest

from agentevolver import agent_manager, tool_manager
from agentevolver.agent import middleware_manager
from agentevolver.capability import Scope

from .session import open_session


@pytest.fixture
async def session(tmp_path):
    async with open_session(tmp_path / "home") as session:
        yield session


@pytest.fixture
async def register():
    """Register tools, agents and middleware for one test."""
    scope = Scope("test")

    def register(*, tools=(), agents=(), middleware=()):
        for manager, items in (
            (tool_manager, tools),
            (agent_manager, agents),
            (middleware_manager, middleware),
        ):
            for item in items:
                scope.register(manager, item)

    yield register
    assert await scope.close() == {}
