import asyncio
import random
from contextlib import nullcontext

import pytest

from agentevolver.capability import AgentEvolverError, Conflict, Unavailable
from agentevolver.gateway import Gateway
from agentevolver.tool import function_tool, tool_manager
from tests.support.gateway import serving

from .conftest import Counter
from .wire import socket_to


def bump(client, key="k", **params):
    return client.call("counter.bump", idempotency_key=key, **params)


async def test_resends_that_overlap_run_once_and_get_the_same_answer(served, counter):
    clients = [served.client, await served.connect(), await served.connect()]

    answers = await asyncio.gather(*(bump(client) for client in clients * 5))

    assert (answers, counter.count) == ([{"count": 1}] * 15, 1)


async def test_a_key_belongs_to_one_user_and_one_method(served, counter):
    analyst = await served.connect_as("analyst")

    assert [await bump(served.client), await bump(analyst)] == [{"count": 1}, {"count": 2}]
    assert "session_id" in await analyst.call("session.create", idempotency_key="k")


async def test_a_key_reused_for_other_parameters_is_a_conflict(served, counter):
    await bump(served.client, by=1)

    with pytest.raises(Conflict, match="other parameters"):
        await bump(served.client, by=2)


async def test_a_refused_command_can_be_retried_under_its_key(served, counter):
    with pytest.raises(Conflict, match="Not yet"):
        await bump(served.client, fail="refuse")
    await bump(served.client, "another")

    assert await bump(served.client, fail="refuse") == {"count": 2}


async def test_a_command_that_stopped_halfway_is_not_run_again(served, counter):
    with pytest.raises(AgentEvolverError, match="RuntimeError"):
        await bump(served.client, fail="crash")

    async with Gateway(served.runtime) as restarted, restarted.client() as client:
        restarted.commands.add(counter)
        with pytest.raises(Conflict) as caught:
            await bump(client, fail="crash")

    assert (caught.value.details, counter.count) == ({"outcome": "unknown"}, 1)


@pytest.mark.parametrize(("mutates", "runs"), [(True, 1), (False, 2)])
async def test_a_tool_call_that_never_ended_is_run_again_only_if_it_only_reads(served, mutates, runs):
    entered, gate, calls = asyncio.Event(), asyncio.Event(), []

    @function_tool(mutates=mutates)
    async def stall():
        """Wait at a gate, the first time."""
        calls.append(True)
        if not entered.is_set():
            entered.set()
            await gate.wait()

    tool_manager.register(stall)
    try:
        first = asyncio.create_task(served.client.call("tool.call", name="stall", idempotency_key="k"))
        await entered.wait()
        async with Gateway(served.runtime) as restarted, restarted.client() as client:
            with pytest.raises(Conflict, match="outcome is unknown") if mutates else nullcontext():
                await client.call("tool.call", name="stall", idempotency_key="k")
        gate.set()
        answer = await first
        assert await served.client.call("tool.call", name="stall", idempotency_key="k") == answer
    finally:
        tool_manager.unregister("stall")

    assert len(calls) == runs


@pytest.fixture
def payments(served):
    """The calls of a mutating tool, whose receipt is too large for a database that cannot grow."""
    calls = []

    @function_tool(mutates=True)
    async def pay():
        """Pay an invoice."""
        calls.append(True)
        return random.Random(0).randbytes(50_000).hex()

    tool_manager.register(pay)
    yield calls
    tool_manager.unregister("pay")


def pay(served):
    return served.client.call("tool.call", name="pay", idempotency_key="k")


async def test_an_effect_whose_result_met_a_full_disk_is_not_had_again(served, payments):
    store = served.runtime.store
    (pages,) = await store.one("PRAGMA page_count")
    await store.execute(f"PRAGMA max_page_count = {pages + 10}")
    with pytest.raises(Unavailable, match="disk is full"):
        await pay(served)
    await store.execute("PRAGMA max_page_count = 1000000")

    with pytest.raises(Conflict, match="outcome is unknown"):
        await pay(served)
    assert len(payments) == 1


async def test_a_call_whose_key_could_not_be_claimed_is_not_run_and_can_be_resent(served, payments):
    store = served.runtime.store
    await store.execute(
        "CREATE TRIGGER failing BEFORE INSERT ON receipts WHEN new.result IS NULL "
        "BEGIN SELECT RAISE(ABORT, ''); END"
    )
    with pytest.raises(AgentEvolverError):
        await pay(served)
    await store.execute("DROP TRIGGER failing")

    assert not payments
    assert ((await pay(served))["success"], len(payments)) == (True, 1)


async def test_a_command_runs_to_its_end_after_its_client_has_left(served, counter):
    counter.gate.clear()
    async with socket_to(served) as socket:
        await socket.send('{"id": 1, "method": "counter.bump", "params": {"idempotency_key": "k"}}')
        await counter.entered.wait()
    await served.client.call("hello")
    counter.gate.set()

    assert (await bump(served.client), counter.count) == ({"count": 1}, 1)


async def test_an_answer_outlasts_a_restart(tmp_path):
    counts = []
    for _ in range(2):
        async with serving(tmp_path) as served:
            served.gateway.commands.add(counter := Counter(served.gateway))
            counts.append((await bump(served.client, by=5), counter.count))

    assert counts == [({"count": 5}, 5), ({"count": 5}, 0)]


async def test_a_new_token_is_not_kept_for_a_resend(served):
    await served.client.call("token.create", name="analyst", idempotency_key="k")

    with pytest.raises(Conflict, match="given only once"):
        await served.client.call("token.create", name="analyst", idempotency_key="k")
