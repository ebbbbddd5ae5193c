import asyncio
import random
import signal
import subprocess
import sys

import pytest

from agentevolver.capability import InvalidRequest, TooLarge, Unavailable
from agentevolver.client import Address, Client, subscription
from agentevolver.protocol.types import Unauthorized
from tests.support.gateway import ServerProcess, serving

from .wire import Noted, Relay, new_session, take


async def test_a_subscription_resumes_from_its_cursor_through_cut_connections(served):
    session_id = await new_session(served.client)
    chance = random.Random(7)
    numbers = []
    async with Relay(served).open() as relay, Client(relay.url, served.token) as client:
        events = await client.subscribe(session_id)
        for _ in range(12):
            await served.runtime.log.append(session_id, *[Noted()] * 20)
            numbers += [event.seq_no for event in await take(events, chance.randint(1, 20))]
            relay.cut()
        numbers += [event.seq_no for event in await take(events, 241 - len(numbers))]

    assert numbers == list(range(1, 242))


async def test_a_command_whose_answer_was_lost_is_resent_and_runs_once(served, counter):
    async with Relay(served).open() as relay, Client(relay.url, served.token) as client:
        relay.swallow_answers = True
        call = asyncio.create_task(client.call("counter.bump"))
        await relay.swallowed.wait()
        relay.swallow_answers = False
        relay.cut()

        assert (await call, counter.count) == ({"count": 1}, 1)


async def test_a_slow_reader_holds_little_blocks_no_call_and_misses_nothing(served, monkeypatch):
    monkeypatch.setattr(subscription, "MAX_UNREAD_BYTES", 2000)
    session_id = await new_session(served.client)
    slow, quick = await served.client.subscribe(session_id), await served.client.subscribe(session_id)

    for number in range(1, 60):
        await served.runtime.log.append(session_id, Noted())
        assert (await anext(quick)).seq_no == number

    assert slow.received_seq < 20
    assert [event.seq_no for event in await take(slow, 60)] == list(range(1, 61))
    assert (await anext(quick)).seq_no == 60


async def test_a_second_reader_cannot_start_past_the_end_either(served):
    session_id = await new_session(served.client)
    await served.client.subscribe(session_id)

    with pytest.raises(InvalidRequest):
        await served.client.subscribe(session_id, 5)


async def test_what_the_server_could_not_read_is_refused_before_it_is_sent(served):
    with pytest.raises(TooLarge):
        await served.client.call("docs.get", path="x" * 5_000_000)
    with pytest.raises(InvalidRequest):
        await served.client.call("docs.get", path="\ud83d")

    assert (await served.client.call("hello"))["protocol_version"] == 1


async def test_the_printed_address_is_enough_and_a_wrong_token_is_not_retried(served):
    async with Client(f"{served.url}/?token={served.token}") as client:
        assert (await client.call("hello"))["role"] == "operator"
    with pytest.raises(Unauthorized):
        await Client(served.url, "wrong").open()
    with pytest.raises(InvalidRequest, match="address"):
        await Client("no address").open()


async def test_an_outage_past_the_clients_patience_fails_calls_and_subscriptions(tmp_path):
    async with serving(tmp_path) as served:
        client = await Client(served.url, served.token, reconnect_s=0).open()
        events = await client.subscribe(await new_session(client), 1)

    with pytest.raises(Unavailable, match="lost"):
        await anext(events)
    with pytest.raises(Unavailable, match="lost"):
        await client.call("hello")
    await client.close()


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
async def test_a_local_client_follows_its_gateway_through_a_restart_on_another_port(tmp_path, number):
    async with (
        ServerProcess(tmp_path / "home") as server,
        Address.client(server.home, reconnect_s=300) as client,
    ):
        session_id = await new_session(client)
        events = await client.subscribe(session_id)
        await server.stop(number)
        call = asyncio.create_task(
            client.call("tool.call", name="list_dir", arguments={}, session_id=session_id)
        )
        server.port = 0
        await server.start()
        await call

        assert [event.type for event in await take(events, 3)] == [
            "session.created",
            "tool.started",
            "tool.completed",
        ]


def test_importing_the_client_loads_no_server_and_no_sdk():
    code = "import sys; from agentevolver import Client; print(*sys.modules)"
    # With no environment, since measuring coverage in the child would import sqlite3.
    loaded = subprocess.run([sys.executable, "-c", code], env={}, capture_output=True, text=True, check=True)

    assert not {"anthropic", "openai", "sqlite3", "agentevolver.runtime"} & set(loaded.stdout.split())
