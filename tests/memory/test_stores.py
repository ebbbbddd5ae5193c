import asyncio
from dataclasses import replace

import pytest

from agentevolver.capability import OPERATOR, Contexts, Scope
from agentevolver.memory import check_memory_store, memory_manager
from tests.support.docs import code_blocks
from tests.support.gateway import run_task


@pytest.fixture
def example():
    """The store that the manual shows."""
    names = {}
    exec(code_blocks("docs/memory.md")[0], names)
    return names["ScratchMemory"]


@pytest.fixture
async def plugin():
    scope = Scope("plugin")
    yield scope
    await scope.close()


@pytest.mark.usefixtures("either_database")
async def test_the_database_store_conforms_and_the_check_leaves_nothing(served):
    async with served.runtime.require(Contexts).for_work(OPERATOR, None) as ctx:
        await check_memory_store(memory_manager.get("database"), ctx)

    assert (await served.client.call("memory.list"))["scopes"] == []


async def test_the_manuals_store_conforms(example):
    await check_memory_store(example())


@pytest.mark.parametrize("field", ["tenant", "user", "agent", "source"])
async def test_the_suite_catches_a_store_that_ignores_part_of_the_scope(example, field):
    class Leaky(example):
        async def retrieve(self, scope, query, ctx):
            blurred = replace(scope, **{field: getattr(scope, field).rstrip("%")})
            return await super().retrieve(blurred, query, ctx)

    with pytest.raises(AssertionError, match="no other's"):
        await check_memory_store(Leaky())


@pytest.mark.parametrize(("lost", "promise"), [({"until": None}, "last day"), ({"replaces": ""}, "replaced")])
async def test_the_suite_catches_a_store_that_ignores_part_of_a_fact(example, lost, promise):
    class Careless(example):
        async def add(self, scope, facts, ctx):
            await super().add(scope, [replace(fact, **lost) for fact in facts], ctx)

    with pytest.raises(AssertionError, match=promise):
        await check_memory_store(Careless())


async def test_a_plugins_store_is_asked_with_the_request_and_a_bad_one_fails_no_task(
    served, example, plugin, monkeypatch
):
    class Searching(example):
        async def retrieve(self, scope, query, ctx):
            return f"Found for: {query}"

    class Broken(example):
        name: str = "broken"

        async def retrieve(self, scope, query, ctx):
            raise RuntimeError("down")

    class Silent(example):
        name: str = "silent"

        async def retrieve(self, scope, query, ctx):
            return None

    class Hanging(example):
        name: str = "hanging"

        async def retrieve(self, scope, query, ctx):
            await asyncio.Event().wait()

    monkeypatch.setattr("agentevolver.memory.server.STORE_TIMEOUT_S", 0.05)
    for store in (Searching, Broken, Silent, Hanging):
        plugin.register(memory_manager, store)
    served.model.play(["Done."])

    session = await served.client.call("session.create")
    events = await run_task(served.client, session["session_id"], "Where is the report?")

    assert events[-1].type == "task.completed"
    assert "Found for: Where is the report?" in served.model.prompts[0].system


async def test_remembering_and_clearing_reach_every_store(served, example, plugin):
    store = plugin.register(memory_manager, example)

    await served.client.call("tool.call", name="remember", arguments={"fact": "Prefers tea"})
    assert [list(facts) for facts in store.kept.values()] == [["Prefers tea"]]

    assert (await served.client.call("memory.clear"))["cleared"] == 1
    assert store.kept == {}
