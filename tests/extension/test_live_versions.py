import pytest

from agentevolver.capability import Context, NotFound
from agentevolver.component import Components, Key, LiveVersions
from agentevolver.config import Redactor
from agentevolver.event import Log
from agentevolver.store import open_store

from .support import double, new_session


async def test_another_node_answers_with_the_right_version_at_its_very_next_call(served, tool):
    """The second node shares only the database, and has seen nothing of the first one's events."""
    runtime = served.runtime
    store = await open_store(runtime.config.home, None)
    store.poll_s = 60
    node = LiveVersions(Components(store), Log(store, Redactor()), runtime.config)
    session_id = await new_session(served.client)

    async def answering(**where):
        found = await node.find(Key("tool", "double"), Context(runtime.config.home, **where))
        return found and (found.version, "draft" if found.draft else "evolved")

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
