import asyncio
import sqlite3

import psutil
import pytest

from agentevolver.agent import MessageDelta
from agentevolver.capability import InvalidRequest
from tests.support.gateway import ServerProcess, serving

from .wire import Noted, ask, new_session, receive, socket_to, take

MB = 1_000_000


async def test_the_response_comes_first_then_backlog_and_live_events_without_gap_or_repeat(served):
    session_id = await new_session(served.client)
    await served.runtime.log.append(session_id, *[Noted()] * 1500)

    async def keep_writing():
        for _ in range(50):
            await served.runtime.log.append(session_id, *[Noted()] * 10)

    async with socket_to(served) as socket, asyncio.TaskGroup() as group:
        group.create_task(keep_writing())
        response = await ask(socket, "session.subscribe", session_id=session_id, after_seq=100)
        numbers = [(await receive(socket))["seq_no"] for _ in range(1901)]

    assert response["result"]["last_seq"] >= 1501
    assert numbers == list(range(101, 2002))


async def test_subscribing_again_replaces_and_unsubscribing_ends(served):
    session_id = await new_session(served.client)
    async with socket_to(served) as socket:
        for _ in range(2):
            await ask(socket, "session.subscribe", session_id=session_id, after_seq=1)
        await served.runtime.log.append(session_id, Noted())
        assert (await receive(socket))["seq_no"] == 2

        ended = await ask(socket, "session.unsubscribe", session_id=session_id)
        await served.runtime.log.append(session_id, Noted())

        assert ended["result"] == {"unsubscribed": True}
        assert (await ask(socket, "hello"))["kind"] == "response"


@pytest.mark.parametrize("method", ["session.subscribe", "session.events"])
async def test_a_cursor_past_the_end_is_an_error_that_names_the_end(served, method):
    session_id = await new_session(served.client)

    with pytest.raises(InvalidRequest) as caught:
        await served.client.call(method, session_id=session_id, after_seq=2)

    assert caught.value.details == {"last_seq": 1}


async def test_history_pages_both_ways_in_the_same_envelopes_as_live_events(served):
    session_id = await new_session(served.client)
    await served.runtime.log.append(session_id, *[Noted(text="é")] * 8)
    await served.runtime.log.append(session_id, MessageDelta(message_id="m", part="text", text="a"))

    async def page(**params):
        result = await served.client.call("session.events", session_id=session_id, limit=4, **params)
        return [event["seq_no"] for event in result["events"]], result["has_more"]

    assert await page() == ([1, 2, 3, 4], True)
    assert await page(after_seq=6) == ([7, 8, 9, 10], False)
    assert await page(before_seq=11) == ([7, 8, 9, 10], True)
    assert await page(before_seq=11, deltas=False) == ([6, 7, 8, 9], True)
    assert await page(before_seq=3) == ([1, 2], False)
    async with socket_to(served) as socket:
        stored = (await ask(socket, "session.events", session_id=session_id))["result"]["events"]
        await ask(socket, "session.subscribe", session_id=session_id, after_seq=0)
        assert [await receive(socket) for _ in stored] == stored


async def test_a_large_event_is_a_preview_with_the_rest_on_request(served):
    session_id = await new_session(served.client)
    text = '😀"\n' * 300_000
    await served.runtime.log.append(session_id, Noted(text=text))

    async with served.client.subscribe(session_id, 1) as events:
        event = await anext(events)

    assert event.truncated and len(event.payload["text"]) < 20_000
    assert await served.client.payload(event) == {"text": text}


async def test_deleting_a_stream_ends_its_subscriptions(served):
    session_id = await new_session(served.client)
    events = await served.client.subscribe(session_id, 1)

    await served.runtime.store.write(lambda tx: served.runtime.log.delete(tx, session_id))

    assert [event async for event in events] == []


async def test_a_client_that_stopped_reading_catches_up_from_the_log(served):
    session_id = await new_session(served.client)
    async with socket_to(served) as socket:
        await ask(socket, "session.subscribe", session_id=session_id, after_seq=1)
        socket.transport.pause_reading()
        for _ in range(12):
            await served.runtime.log.append(session_id, *[Noted(text="x" * 100_000)] * 10)
        socket.transport.resume_reading()

        assert [(await receive(socket))["seq_no"] for _ in range(120)] == list(range(2, 122))


@pytest.mark.slow
async def test_a_client_that_never_reads_100_mb_costs_under_20_mb_and_delays_no_one(tmp_path):
    async with ServerProcess(tmp_path / "home") as server:
        client = await server.connect()
        session_id = await new_session(client)
        events = await client.subscribe(session_id, 1)

        async def emit(megabytes):
            """Each call's arguments are logged, and the reading client must see them before the next."""
            for _ in range(megabytes * 10):
                arguments = {"padding": "x" * 100_000}
                await client.call("tool.call", name="list_dir", arguments=arguments, session_id=session_id)
                started, _ = await take(events, 2)
                assert started.payload["arguments"] == arguments

        await emit(5)
        before = psutil.Process(server.pid).memory_info().rss
        async with socket_to(server, ping_interval=None) as stalled:
            await ask(stalled, "session.subscribe", session_id=session_id, after_seq=events.cursor)
            stalled.transport.pause_reading()
            await emit(100)
            grown = psutil.Process(server.pid).memory_info().rss - before
            stalled.transport.abort()

    print(f"The server grew by {grown / MB:.1f} MB.")
    assert grown < 20 * MB


@pytest.mark.slow
async def test_subscribing_at_the_tail_costs_the_same_in_a_long_session(tmp_path, monkeypatch):
    # Counted in SQLite's own instructions, which unlike time do not depend on the machine's load.
    steps, connections, connect = [], [], sqlite3.connect

    def remembered(*args, **kwargs):
        connections.append(connect(*args, **kwargs))
        return connections[-1]

    monkeypatch.setattr(sqlite3, "connect", remembered)
    async with serving(tmp_path) as served:
        sessions = {length: await new_session(served.client) for length in (100, 100_000)}
        for length, session_id in sessions.items():
            await served.runtime.log.append(session_id, *[Noted()] * (length - 1))
        await asyncio.gather(*(served.runtime.log.page(sessions[100_000]) for _ in range(8)))
        for connection in connections:
            connection.set_progress_handler(lambda: steps.append(1), 1)

        costs = []
        for length, session_id in sessions.items():
            steps.clear()
            async with served.client.subscribe(session_id, length - 10) as events:
                assert (await take(events, 10))[-1].seq_no == length
            costs.append(len(steps))

    print(f"SQLite instructions: {costs}")
    assert 0 < costs[1] < 1.5 * costs[0]
