"""Pages in real Redis and MongoDB servers."""

import asyncio
import sys
from datetime import UTC, datetime, time, timedelta

import pytest

from agentevolver.capability import OPERATOR, Conflict, Contexts, NotFound, Unavailable
from agentevolver.config import ConfigError
from agentevolver.memory import Memories, MemoryScope, check_memory_store, memory_manager
from agentevolver.memory.page import today
from agentevolver.memory.storage import MAX_REVISIONS, Revision
from tests.support.docs import code_blocks
from tests.support.gateway import run_task, serving
from tests.support.services import MongoDB, Redis
from tests.support.waiting import eventually

from .test_memory import content, new_session, next_prompt, remember

pytestmark = pytest.mark.slow


class RedisPages(Redis):
    def expiries(self):
        import redis

        with redis.Redis.from_url(self.url) as client:
            times = [client.expiretime(key) for key in set(client.scan_iter())]
        return [None if each < 0 else datetime.fromtimestamp(each - 1, UTC) for each in times]


class MongoPages(MongoDB):
    def expiries(self):
        import pymongo

        with pymongo.MongoClient(self.url, tz_aware=True) as client:
            times = [page["expires"] for page in client.notes.agentevolver_memory.find()]
        return [each and each.replace(microsecond=0) for each in times]


@pytest.fixture(scope="module", params=[RedisPages, MongoPages], ids=["redis", "mongodb"])
def server(request):
    yield from request.param().serve()


def home_on(url, home):
    """Write the manual's line for this kind of server in a home's `.env`, with this address."""
    lines = dict(
        line.split("://")[0].split("=")[::-1] for line in code_blocks("docs/memory.md", "dotenv")[0].split()
    )
    home.mkdir(exist_ok=True)
    (home / ".env").write_text(f"{lines.get(url.partition(':')[0], lines['redis'])}={url}\n")
    return home


@pytest.fixture
async def served(server, tmp_path):
    async with serving(home_on(server.url, tmp_path / "home")) as served:
        yield served
        await served.client.call("memory.clear")


async def test_the_store_conforms_and_the_check_leaves_nothing(served, server):
    async with served.runtime.require(Contexts).for_work(OPERATOR, None) as ctx:
        await check_memory_store(memory_manager.get("database"), ctx)

    assert server.expiries() == []


async def test_two_runtimes_share_a_page_and_lose_none_of_each_others_changes(served, server, tmp_path):
    facts = [f"Fact <{number}>" for number in range(10)]
    async with serving(home_on(server.url, tmp_path / "other")) as other:
        clients = [served.client, other.client] * 5
        await asyncio.gather(*map(remember, clients, facts))
        assert sorted((await content(other.client)).splitlines()) == [f"- {fact}" for fact in facts]

        await other.client.call("memory.set", content='$set "100%" 日本語', expected_revision=10)
        with pytest.raises(Conflict):
            await served.client.call("memory.set", content="Stale", expected_revision=10)
    assert '$set "100%" 日本語' in await next_prompt(served)

    assert (await served.client.call("memory.undo"))["content"].count("Fact") == 10
    history = (await served.client.call("memory.history"))["revisions"]
    assert [each["action"] for each in history] == ["undone", "edited", *["remembered"] * 10]
    assert "127.0.0.1" not in str(await served.client.call("config.get", key="memory.url"))


async def test_only_the_latest_revisions_are_kept_and_a_write_that_is_sent_twice_counts_once(
    served, monkeypatch
):
    pages = served.runtime.require(Memories).pages
    scope = MemoryScope(OPERATOR.tenant, OPERATOR.name, "default", "")
    for number in range(1, MAX_REVISIONS + 2):
        await pages.edit(scope, f"Page {number}", "analyst", None)
    assert [each.number for each in await pages.history(scope)] == [*range(MAX_REVISIONS + 1, 1, -1)]
    with pytest.raises(NotFound):
        await pages.get(scope, 1)

    append = pages._storage.append

    async def losing_the_first_answer(*write):
        await append(*write)
        return await append(*write)

    monkeypatch.setattr(pages._storage, "append", losing_the_first_answer)
    assert (await pages.undo(scope, "analyst", None)).content == f"Page {MAX_REVISIONS}"
    assert not await append(scope, Revision(1, "From before the others"), None)


async def test_the_server_deletes_a_page_once_nothing_in_it_or_its_history_holds(served, server):
    last_day, past = today() + timedelta(9), f"- Is on leave (until {today() - timedelta(2)})"
    await served.client.call("memory.set", content=past)
    await eventually(lambda: not server.expiries())

    await served.client.call("memory.set", content=f"- Is abroad (until {last_day})\n\n{past}")
    assert server.expiries() == [datetime.combine(last_day, time(23, 59, 59), UTC)]

    await remember(served.client, "Prefers tea")
    await served.client.call("memory.set", content=past)
    assert server.expiries() == [None]
    assert "Prefers tea" in (await served.client.call("memory.undo"))["content"]


async def test_tasks_run_while_the_server_is_down_and_its_pages_return_with_it(server, tmp_path, monkeypatch):
    async with serving(home_on(server.url, tmp_path)) as served:
        await remember(served.client, "Prefers tea")
        await asyncio.to_thread(server.stop)
        try:
            with monkeypatch.context() as patch:
                patch.setattr("agentevolver.memory.server.STORE_TIMEOUT_S", 0.05)
                served.model.play(["Done."])
                assert (await run_task(served.client, await new_session(served.client)))[
                    -1
                ].type == "task.completed"
            with monkeypatch.context() as patch:
                patch.setattr("agentevolver.memory.storage.mongodb.TIMEOUT_S", 0.05)
                async with serving(home_on(server.url, tmp_path / "other")) as other:
                    with pytest.raises(Unavailable, match=r"server in memory\.url failed"):
                        await content(other.client)
        finally:
            await asyncio.to_thread(server.start)

        assert await content(served.client) == "- Prefers tea"
        await served.client.call("memory.clear")


@pytest.mark.parametrize("server", [RedisPages], indirect=True)
async def test_clearing_also_reaches_the_pages_from_before_the_move(server, tmp_path):
    async with serving(tmp_path) as served:
        await remember(served.client, "Prefers tea")
    async with serving(home_on(server.url, tmp_path)) as served:
        assert await content(served.client) == ""
        await served.client.call("memory.clear")
    (tmp_path / ".env").unlink()

    async with serving(tmp_path) as served:
        assert await content(served.client) == ""


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("http://127.0.0.1", "must begin redis://"),
        ("redis://me:hunter/2@127.0.0.1", "percent-encode"),
        ("redis://me:hunter@127.0.0.1?colour=red", "port and options"),
        ("mongodb://me:hunter@2@127.0.0.1", "percent-encode"),
    ],
)
async def test_a_bad_address_stops_the_start_and_is_not_quoted(url, advice, tmp_path):
    with pytest.raises(ConfigError, match=advice) as raised:
        async with serving(home_on(url, tmp_path)):
            pass

    assert "hunter" not in str(raised.value)


async def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "agentevolver.memory.storage.redis", raising=False)
    monkeypatch.setitem(sys.modules, "redis", None)

    with pytest.raises(ConfigError, match=r"agentevolver\[redis\]"):
        async with serving(home_on("redis://127.0.0.1:1", tmp_path)):
            pass
