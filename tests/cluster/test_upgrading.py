"""Nodes start in any order, however long the first of them takes to bring the database up to date."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from agentevolver.capability import Unavailable
from agentevolver.store import open_store
from tests.session.support import new_session
from tests.support.gateway import WAIT_S, serving

pytestmark = pytest.mark.cluster


@pytest.fixture
def impatient(monkeypatch):
    """Makes a write give up on a lock at once, and not after 20 seconds."""
    monkeypatch.setattr("agentevolver.store.postgres.store.PATIENCE_S", 0)
    monkeypatch.setattr("agentevolver.store.postgres.connections._SESSION", "SET lock_timeout = '200ms'")


@asynccontextmanager
async def busy_node(url, statement, *params):
    """Hold the locks of a statement, as a node does that is in the middle of a long transaction."""
    import psycopg

    async with await psycopg.AsyncConnection.connect(url) as connection:
        await connection.execute(statement, params)
        yield


def migrating(url):
    from agentevolver.store.postgres.transaction import lock_number

    return busy_node(url, "SELECT pg_advisory_xact_lock(%s)", lock_number("transaction:migrations"))


async def test_a_node_waits_for_another_that_is_migrating(postgres, tmp_path, impatient, caplog, monkeypatch):
    monkeypatch.setattr("agentevolver.store.server.QUIET_WAIT_S", 0.5)
    url = postgres.database_for(tmp_path)

    async def start():
        async with serving(tmp_path) as served:
            return await served.client.call("session.list")

    async with migrating(url), asyncio.timeout(WAIT_S):
        starting = asyncio.create_task(start())
        while not (starting.done() or "Another node is upgrading" in caplog.text):
            await asyncio.sleep(0.02)

    assert (await starting)["sessions"] == []


async def test_the_wait_for_a_migration_has_a_limit(postgres, tmp_path, impatient, monkeypatch):
    monkeypatch.setattr("agentevolver.store.server.MIGRATION_WAIT_S", 0.2)
    url = postgres.database_for(tmp_path)

    async with migrating(url):
        with pytest.raises(Unavailable, match="Start this one when it has finished"):
            await open_store(tmp_path, url)


async def test_a_node_starts_while_another_is_indexing_and_does_what_that_leaves(postgres, tmp_path, request):
    async with serving(tmp_path) as served:
        await new_session(served.client)
        await served.runtime.store.execute("INSERT INTO unindexed_sessions SELECT id FROM sessions")
    request.getfixturevalue("impatient")

    async with AsyncExitStack() as stack:
        async with busy_node(postgres.database_for(tmp_path), "SELECT 1 FROM unindexed_sessions FOR UPDATE"):
            served = await stack.enter_async_context(serving(tmp_path))
        async with asyncio.timeout(WAIT_S):
            while await served.runtime.store.all("SELECT 1 FROM unindexed_sessions"):
                await asyncio.sleep(0.02)
