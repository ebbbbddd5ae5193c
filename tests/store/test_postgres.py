"""What only a database on another machine can do: vanish, go deaf, and leave a commit unanswered."""

import asyncio
from contextlib import aclosing, asynccontextmanager, suppress

import pytest

from agentevolver.config import Redactor
from agentevolver.event import Log
from agentevolver.store import Disconnected
from tests.support.gateway import WAIT_S

from .test_log import Noted

pytestmark = pytest.mark.cluster


@asynccontextmanager
async def cutting_one_commit(postgres, url, *, delivered):
    """Yield a URL, and an event. Once that is set, the next COMMIT's connection drops without an answer."""
    armed, links = asyncio.Event(), []

    async def relay(reader, writer, other):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                if armed.is_set() and b"COMMIT" in data:
                    armed.clear()
                    other.close()
                    writer.write(data if delivered else b"")
                    break
                writer.write(data)
        writer.close()

    async def link(from_client, to_client):
        links.append(asyncio.current_task())
        from_server, to_server = await asyncio.open_connection("127.0.0.1", postgres.port)
        await asyncio.gather(
            relay(from_client, to_server, to_client), relay(from_server, to_client, to_server)
        )

    async with await asyncio.start_server(link, "127.0.0.1", 0) as proxy:
        yield url.replace(f":{postgres.port}/", f":{proxy.sockets[0].getsockname()[1]}/"), armed
    await asyncio.wait_for(asyncio.gather(*links), WAIT_S)


@pytest.mark.parametrize("delivered", [True, False])
async def test_a_commit_that_gets_no_answer_takes_effect_exactly_once(postgres, reopen, tmp_path, delivered):
    reported = []

    def count(tx):
        tx.after_commit(lambda: reported.append(True))
        return tx.one("UPDATE streams SET fence = fence + 1 RETURNING fence")["fence"]

    async with cutting_one_commit(postgres, postgres.database_for(tmp_path), delivered=delivered) as (
        url,
        armed,
    ):
        store = await reopen(url)
        await store.execute("INSERT INTO streams (id) VALUES ('a')")
        armed.set()

        assert await store.write(count) == 1
        assert not armed.is_set()
        assert ((await store.one("SELECT fence FROM streams"))["fence"], reported) == (1, [True])
        await store.close()


async def two_logs(reopen):
    logs = [Log(await reopen(), Redactor()) for _ in range(2)]
    await logs[0].store.write(lambda tx: logs[0].create(tx, "s"))
    await logs[0].append("s", Noted(value="first"))
    return logs


@pytest.mark.parametrize("way", ["notice", "poll"])
async def test_either_a_notice_or_a_look_of_its_own_is_enough_for_a_reader_on_another_node(reopen, way):
    writer, reader = await two_logs(reopen)
    if way == "notice":
        reader.store.poll_s = 10 * WAIT_S
    else:
        reader.store._listeners.clear()
        reader.store.poll_s /= 10

    async with asyncio.timeout(WAIT_S), aclosing(reader.follow("s", 0)) as batches:
        await anext(batches)
        for text in "abc":
            waiting = asyncio.ensure_future(anext(batches))
            await reader.head("s")
            await writer.append("s", Noted(value=text))
            assert [event.payload["value"] for event in await waiting] == [text]


async def test_a_reader_outlasts_an_outage_that_a_writer_is_told_of(postgres, reopen, monkeypatch):
    monkeypatch.setattr("agentevolver.store.postgres.store.PATIENCE_S", 0)
    writer, reader = await two_logs(reopen)
    await asyncio.to_thread(postgres.stop)

    async with asyncio.timeout(WAIT_S), aclosing(reader.follow("s", 1)) as batches:
        waiting = asyncio.ensure_future(anext(batches))
        with pytest.raises(Disconnected, match="PostgreSQL cannot be reached"):
            await writer.append("s", Noted(value="refused"))
        monkeypatch.undo()
        await asyncio.to_thread(postgres.start)
        await writer.append("s", Noted(value="kept"))

        assert [(event.seq_no, event.payload["value"]) for event in await waiting] == [(2, "kept")]


async def test_a_node_that_loses_its_hold_on_a_name_is_told_and_another_gets_it(postgres, reopen):
    one, two = await reopen(), await reopen()
    holding = asyncio.Event()

    async def hold_for_ever():
        async with one.exclusive("channel"):
            holding.set()
            await asyncio.Future()

    holder = asyncio.create_task(hold_for_ever())
    await holding.wait()
    postgres.run("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")

    async with asyncio.timeout(WAIT_S), two.exclusive("channel"):
        with pytest.raises(Disconnected, match="lost its hold on channel"):
            await holder
