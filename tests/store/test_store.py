import asyncio
import re
import threading

import pytest

from agentevolver.capability import Unavailable
from agentevolver.store.schema import migrations

pytestmark = pytest.mark.usefixtures("either_database")

ADD = "INSERT INTO streams (id) VALUES (?)"


async def ids(store):
    return [row["id"] for row in await store.all("SELECT id FROM streams ORDER BY id")]


async def test_what_was_written_is_there_after_reopening(reopen):
    store = await reopen()
    await store.execute(ADD, ("100% kept?",))
    await store.close()

    assert await ids(await reopen()) == ["100% kept?"]


async def test_a_failing_transaction_undoes_itself_and_none_of_its_neighbours(store):
    told = []

    def add(name):
        def work(tx):
            tx.execute(ADD, (name,))
            tx.after_commit(lambda: told.append(name))
            if name == "b":
                raise KeyError(name)

        return store.write(work)

    outcomes = await asyncio.gather(*map(add, "abc"), return_exceptions=True)

    assert [type(each) for each in outcomes] == [type(None), KeyError, type(None)]
    assert await ids(store) == sorted(told) == ["a", "c"]


async def test_a_write_that_was_handed_over_survives_its_callers_cancellation(store):
    entered, release, committed = asyncio.Event(), threading.Event(), asyncio.Event()
    loop = asyncio.get_running_loop()

    def work(tx):
        loop.call_soon_threadsafe(entered.set)
        release.wait()
        tx.execute(ADD, ("kept",))
        tx.after_commit(committed.set)

    writing = asyncio.create_task(store.write(work))
    await entered.wait()
    writing.cancel()
    release.set()
    await committed.wait()

    assert await ids(store) == ["kept"]


async def test_a_lock_makes_read_then_write_safe(store):
    await store.execute(ADD, ("counter",))

    def increment(tx):
        tx.lock("counter")
        tx.execute("UPDATE streams SET fence = ?", (tx.one("SELECT fence FROM streams")["fence"] + 1,))

    await asyncio.gather(*(store.write(increment) for _ in range(40)))

    assert (await store.one("SELECT fence FROM streams"))["fence"] == 40


async def applied(store):
    rows = await store.all("SELECT module, number FROM module_migrations ORDER BY module, number")
    return [(row["module"], row["number"]) for row in rows]


@pytest.mark.parametrize(
    "mark", ["migrations VALUES (9999, 0)", "module_migrations VALUES ('event', 9999, 0)"]
)
async def test_a_database_from_a_newer_release_is_refused_untouched(reopen, mark):
    store = await reopen()
    await store.execute(f"INSERT INTO {mark}")
    await store.execute("DELETE FROM module_migrations WHERE module = 'memory'")
    before = await applied(store)

    with pytest.raises(Unavailable, match="newer AgentEvolver"):
        await reopen()

    assert await applied(store) == before


async def test_a_database_of_the_first_release_gets_only_the_later_migrations(reopen):
    store = await reopen()
    complete = await applied(store)

    def as_released(tx):
        tx.lock("migrations")
        for script in reversed(migrations()):
            for statement in reversed(script.statements(tx.dialect)):
                if made := re.search(r"(?:CREATE (?:VIRTUAL )?TABLE|RENAME TO) (\w+)", statement):
                    tx.execute(f"DROP TABLE IF EXISTS {made[1]}")
        tx.execute("DROP TABLE module_migrations")
        tx.execute("DELETE FROM migrations")
        for script in sorted(
            (each for each in migrations() if each.released_as), key=lambda each: each.released_as
        ):
            for statement in script.statements(tx.dialect):
                tx.execute(statement.replace("PACKED ", ""))
            tx.execute("INSERT INTO migrations VALUES (?, 0) ON CONFLICT DO NOTHING", (script.released_as,))
        tx.execute(ADD, ("kept",))

    await store.write(as_released)
    store = await reopen()

    assert await applied(store) == complete and await ids(store) == ["kept"]
    assert await store.all("SELECT name FROM barred_users") == []
    # The first release refuses any number that it does not know.
    assert [row["number"] for row in await store.all("SELECT number FROM migrations ORDER BY number")] == [
        *range(1, 11)
    ]


async def test_any_text_comes_back_as_it_was_and_sorts_by_code_point(store):
    texts = ["a\0b", "\uffff0", "\uffff\0\uffff", "Z", "_x", "a", "é", "'?'", "$1", "\\x00", "🙂"]
    for text in texts:
        await store.execute(ADD, (text,))

    assert sorted(await ids(store)) == sorted(texts)
    assert [each for each in await ids(store) if each in ("Z", "_x", "a", "é")] == ["Z", "_x", "a", "é"]
    assert (await store.one("SELECT id, '?' AS mark FROM streams WHERE id = ?", ("a\0b",)))["mark"] == "?"


async def test_flags_and_sums_are_plain_whole_numbers(store):
    await store.execute("INSERT INTO streams (id, fence) VALUES ('a', ?), ('b', ?)", (True, 2**40))

    total = (await store.one("SELECT SUM(fence) AS total FROM streams"))["total"]

    assert (type(total), total) == (int, 2**40 + 1)


async def test_one_holder_at_a_time_has_a_name(store):
    order = []

    async def second():
        async with store.exclusive("channel"):
            order.append("second")

    async with store.exclusive("channel"):
        waiting = asyncio.create_task(second())
        async with store.exclusive("another"):
            await ids(store)
            order.append("first")
    await waiting

    assert order == ["first", "second"]
