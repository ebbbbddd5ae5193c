from itertools import count

import pytest

from agentevolver.config import Redactor
from agentevolver.event import Log, Payload, find_events, has_event, last_numbers, oldest_events

pytestmark = pytest.mark.usefixtures("either_database")


class Counted(Payload):
    n: int


# Set afterwards, so that it does not join the protocol's schema.
Counted.type = "test.counted"


@pytest.fixture
async def log(store):
    log = Log(store, Redactor())
    await store.write(lambda tx: [log.create(tx, stream) for stream in "ab"])
    return log


async def test_the_oldest_events_are_found_among_more_places_than_one_query_takes(log, store, monkeypatch):
    monkeypatch.setattr("agentevolver.event.server.now_ms", count().__next__)
    events = await store.write(lambda tx: [log.record(tx, "ab"[n % 2], Counted(n=n))[0] for n in range(450)])
    places = [(event.stream, event.seq_no) for event in reversed(events[1:])]

    assert await store.read(lambda tx: oldest_events(tx, places, 60)) == events[1:61]
    assert await store.read(lambda tx: oldest_events(tx, [], 60)) == []


async def test_events_are_found_by_type_task_branch_and_number(log, store):
    def check(tx):
        (first,) = log.record(tx, "a", Counted(n=1), task_id="t1")
        (second,) = log.record(tx, "a", Counted(n=2), task_id="t2", branch="b1")
        types = [Counted.type]

        assert find_events(tx, "a", types) == [first, second]
        assert find_events(tx, "a", types, task_id="t1") == [first]
        assert find_events(tx, "a", types, newest_first=True, limit=1) == [second]
        assert find_events(tx, "a", ["test.other"]) == find_events(tx, "a", []) == []
        assert has_event(tx, "a", types, after_seq=1)
        assert not has_event(tx, "a", types, after_seq=1, main_branch=True)
        assert last_numbers(tx, ["a", "b", "gone"]) == {"a": 2, "b": 0}

    await store.write(check)
