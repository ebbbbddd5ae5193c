import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.support.gateway import WAIT_S, serving


class Session:
    """A session of a real gateway, whose tools are called as a client calls them."""

    def __init__(self, served, created):
        self.served = served
        self.id = created["session_id"]
        self._answered = 0

    async def call(self, name, /, **arguments):
        return await self.served.client.call("tool.call", name=name, arguments=arguments, session_id=self.id)

    async def ok(self, name, /, **arguments):
        """Return the message of a call that must succeed."""
        result = await self.call(name, **arguments)
        assert result["success"], result["message"]
        return result["message"]

    async def refusal(self, name, /, **arguments):
        result = await self.call(name, **arguments)
        assert not result["success"], result["message"]
        return result["message"]

    async def answering(self, decision, name, /, **arguments):
        """Make a call that must ask first. Return the request and the result."""
        calling = asyncio.create_task(self.call(name, **arguments))
        async with asyncio.timeout(WAIT_S), self.served.client.subscribe(self.id, self._answered) as events:
            async for event in events:
                if event.type == "approval.requested":
                    break
        self._answered = event.seq_no
        await self.served.client.call(
            "approval.respond", approval_id=event.payload["approval_id"], decision=decision
        )
        return event.payload, await calling


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
async def open_session(tmp_path, workspace):
    """Return a function that serves a gateway with these settings, and opens a session on `workspace`."""
    async with AsyncExitStack() as stack:

        async def open_session(**flags):
            served = await stack.enter_async_context(serving(tmp_path / "home", **flags))
            return Session(served, await served.client.call("session.create", workspace=str(workspace)))

        yield open_session


@pytest.fixture
async def session(open_session):
    return await open_session()
