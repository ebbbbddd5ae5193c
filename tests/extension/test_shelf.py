import pytest

from agentevolver.approval import Approvals
from agentevolver.capability import Context, NotFound
from agentevolver.config import Redactor
from agentevolver.event import Log
from agentevolver.extension import Extensions
from agentevolver.model import Models
from agentevolver.sandbox import Sandbox
from agentevolver.store import open_store

from .support import double, new_session


async def test_another_node_answers_with_the_right_version_at_its_very_next_call(served, tool):
    """The second node shares only the database, and has seen nothing of the first one's events."""
    runtime = served.runtime
    store = await open_store(runtime.config.home, None)
    store.poll_s = 60
    node = Extensions(
        Log(store, Redactor()),
        runtime.config,
        runtime.require(Sandbox),
        runtime.require(Models),
        runtime.require(Approvals),
        runtime.require(Extensions).charge,
    )
    session_id = await new_session(served.client)

    async def answering(**where):
        found = await node.tools.find("double", Context(runtime.config.home, **where))
        return found and (found.version, found.source)

    try:
        assert await answering() is None
        await tool.ship(double())
        pinned = await node.generation()
        second = (await tool.propose(double("return x + x"), session_id=session_id))["digest"]
        assert (await answering(), await answering(session_id=session_id)) == ((1, "evolved"), (2, "draft"))
        await tool.ask("promote", digest=second)
        assert (await answering(), await answering(generation=pinned)) == ((2, "evolved"), (1, "evolved"))
        await tool.ask("rollback")
        assert await answering(generation=pinned + 1) == (1, "evolved")
        assert await answering(session_id=session_id, generation=pinned) == (1, "evolved")
        await tool.ask("rollback")
        with pytest.raises(NotFound, match="withdrawn"):
            await answering(generation=pinned)
    finally:
        await node.close()
        await store.close()


async def test_pages_of_the_catalogue_join_up_and_follow_a_promotion(served, tool):
    async def names(**params):
        page = await served.client.call("capability.list", **params)
        found = [each["name"] for each in page["capabilities"]]
        assert 0 < len(found) <= params.get("limit", len(found))
        return found + (
            await names(**params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        )

    before = await names()
    await tool.ship(double())

    assert await names(limit=7) == await names() != before
    assert "double" in await names(kind="tool", limit=7)
