import asyncio
import json
import random
from contextlib import aclosing
from typing import Any

import pytest

from agentevolver.capability import NotFound, Unavailable
from agentevolver.config import Redactor
from agentevolver.event import Fenced, Journal, Log, Payload

pytestmark = pytest.mark.usefixtures("either_database")

SECRET = 'sk-planted"key-0123456789'


class Noted(Payload):
    value: Any


# Set afterwards, so that it does not join the protocol's schema.
Noted.type = "test.noted"


@pytest.fixture
async def log(store):
    log = Log(store, Redactor([SECRET]))
    await store.write(lambda tx: log.create(tx, "s"))
    return log


async def follow(log, after_seq, until_seq):
    seen = []
    async with aclosing(log.follow("s", after_seq)) as batches:
        async for batch in batches:
            seen += [event.seq_no for event in batch]
            if seen[-1] >= until_seq:
                break
    return seen


async def test_followers_who_join_at_any_moment_get_every_event_once_and_in_order(log):
    followers = []
    for turn in range(20):
        followers.append(asyncio.create_task(follow(log, turn, 100)))
        await asyncio.gather(*(log.append("s", Noted(value="x" * 30_000)) for _ in range(5)))

    assert await asyncio.gather(*followers) == [list(range(turn + 1, 101)) for turn in range(20)]


async def test_a_follower_that_stalls_catches_up_from_the_database(log):
    await log.append("s", Noted(value=0))
    async with aclosing(log.follow("s", 0)) as batches:
        seen = await anext(batches)
        await log.append("s", *[Noted(value="x" * 100_000)] * 30)
        while seen[-1].seq_no < 31:
            seen += await anext(batches)

    assert [event.seq_no for event in seen] == list(range(1, 32))


async def test_an_event_whose_transaction_failed_is_never_seen_and_leaves_no_gap(log):
    seen = []
    log.observe(seen.append)

    def fail(tx):
        log.record(tx, "s", Noted(value="lost"))
        raise KeyError

    with pytest.raises(KeyError):
        await log.store.write(fail)
    await log.append("s", Noted(value="kept"))

    assert [(event.seq_no, event.payload["value"]) for event in seen] == [(1, "kept")]


@pytest.mark.parametrize(
    "value",
    ["🙂" * 400_000, list(range(200_000)), [[["y" * 150] * 12] * 12] * 12],
    ids=["text", "wide", "deep"],
)
async def test_a_large_payload_is_a_preview_in_pages_and_whole_when_read(log, value):
    await log.append("s", Noted(value=value))

    (preview,) = (await log.page("s")).events
    (whole,) = await log.read("s")

    assert json.loads(preview.frame)["truncated"] and len(preview.frame) < 130_000
    assert whole.payload["value"] == value


async def test_pages_run_both_ways(log):
    await log.append("s", *[Noted(value=each) for each in range(10)])

    async def page(**where):
        found = await log.page("s", limit=3, **where)
        return [event.seq_no for event in found.events], found.has_more

    assert await page(after_seq=2) == ([3, 4, 5], True)
    assert await page(after_seq=7) == ([8, 9, 10], False)
    assert await page(before_seq=9) == ([6, 7, 8], True)
    assert await page(before_seq=3) == ([1, 2], False)


async def test_secrets_and_unencodable_text_never_reach_the_log(log):
    await log.append("s", Noted(value={SECRET: [f"key={SECRET}"]}), Noted(value=["a\udc80\0", float("nan")]))

    secret, odd = await log.read("s")

    assert "planted" not in secret.payload_json and secret.payload["value"]
    assert odd.payload["value"] == ["a?\0", None]


async def test_a_journal_that_lost_its_fence_appends_nothing(log):
    first = Journal(log, "s", fence=await log.store.write(lambda tx: log.claim(tx, "s")))
    await first.append(Noted(value=1))
    await log.store.write(lambda tx: log.claim(tx, "s"))

    with pytest.raises(Fenced):
        await first.append(Noted(value=2))
    assert await log.head("s") == 1


async def test_a_journal_hears_what_others_wrote_in_its_branch(log):
    journal = Journal(log, "s")
    await journal.read_new()
    await journal.append(Noted(value="mine"))
    await log.append("s", Noted(value="theirs"))
    await journal.branching("aside").append(Noted(value="a sub-agent's"))
    journal.post(Noted(value="mine again"))

    assert [event.payload["value"] for event in await journal.read_new()] == ["mine", "theirs", "mine again"]
    assert await journal.read_new() == []


# On PostgreSQL commits are reported in any order, so each follower reads the database.
@pytest.mark.parametrize("either_database", ["sqlite"])
async def test_followers_that_keep_up_share_one_encoding_of_an_event(log):
    await log.append("s", Noted(value=0))
    async with aclosing(log.follow("s", 0)) as first, aclosing(log.follow("s", 0)) as second:
        await anext(first), await anext(second)
        await log.append("s", Noted(value=1))
        (mine,), (theirs,) = await anext(first), await anext(second)

    assert mine.frame is theirs.frame


@pytest.mark.parametrize("either_database", ["sqlite"])
async def test_a_follower_that_sometimes_falls_behind_still_gets_every_event_once_and_in_order(log):
    chance, seen, done = random.Random(3), [], asyncio.Event()

    async def read():
        async with aclosing(log.follow("s", 0)) as batches:
            async for batch in batches:
                seen.extend(event.seq_no for event in batch)
                if seen[-1] == 200:
                    done.set()
                while chance.random() < 0.7:
                    await log.store.write(lambda _: None)  # It takes about as long as an append.

    reader = asyncio.create_task(read())
    for _ in range(100):
        size = chance.choice([1, 1, 120_000])
        await asyncio.gather(*(log.append("s", Noted(value="x" * size)) for _ in range(2)))
    await done.wait()
    await log.store.write(lambda tx: log.delete(tx, "s"))
    await reader

    assert seen == list(range(1, 201))


@pytest.mark.parametrize("either_database", ["sqlite"])
@pytest.mark.parametrize("damage", ["SUBSTR(payload, 1, 20)", "X'00ff'"])
async def test_a_damaged_payload_is_reported_and_never_read_as_something_else(log, damage):
    await log.append("s", Noted(value="Worth keeping, and long enough to be cut."))
    await log.store.execute(f"UPDATE events SET payload = {damage}")

    with pytest.raises(Unavailable, match="damaged"):
        await log.read("s")


async def test_a_staged_event_shares_the_next_ones_commit_or_goes_by_itself(log):
    journal = Journal(log, "s")
    async with aclosing(log.follow("s", 0)) as batches:
        journal.stage(Noted(value="staged"))
        await journal.append(Noted(value="posted"))
        together = await anext(batches)
        journal.stage(Noted(value="alone"))
        (alone,) = await anext(batches)
    journal.stage(Noted(value="flushed"))
    await journal.flush()

    assert [event.payload["value"] for event in (*together, alone)] == ["staged", "posted", "alone"]
    assert await log.head("s") == 4


async def test_work_that_goes_along_with_a_flush_stands_or_falls_with_its_events(log):
    def fail(tx):
        raise KeyError("no")

    journal, heads = Journal(log, "s"), []
    journal.post(Noted(value="kept"))
    for _ in range(2):  # The second time there is no event left to go with.
        await journal.flush(along=lambda tx: heads.append(log.hold(tx, "s")))
    journal.post(Noted(value="undone"))
    with pytest.raises(KeyError):
        await journal.flush(along=fail)

    assert heads == [1, 1]
    assert await log.head("s") == 1


async def test_deleting_a_stream_ends_its_followers(log):
    await log.append("s", Noted(value=0))
    async with aclosing(log.follow("s", 0)) as batches:
        await anext(batches)
        waiting = asyncio.ensure_future(anext(batches, "ended"))
        await log.store.write(lambda tx: log.delete(tx, "s"))

        assert await waiting == "ended"
    with pytest.raises(NotFound):
        await log.head("s")
