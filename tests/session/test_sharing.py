"""Several users on one server, and work whose cost must not grow with what came before."""

import asyncio
import json
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from agentevolver.agent.history import History
from agentevolver.capability import working_for
from agentevolver.config import Redactor
from agentevolver.session.commands import files
from agentevolver.store import DATABASE_FILE, sqlite
from agentevolver.tool import ToolStarted
from agentevolver.workspace import Workspace
from tests.support.gateway import run_task, serving

from .support import calling, ending, new_session, stalled, stored, submit, until


@pytest.mark.slow
async def test_a_task_that_waits_for_a_person_holds_no_slot_and_users_take_turns(tmp_path):
    async with serving(tmp_path / "home", tasks={"max_running": 1}) as served:
        analyst, operator = await served.connect_as("analyst"), served.client
        asking, *queued = [await new_session(analyst) for _ in range(5)]
        await analyst.call("session.mode.set", session_id=asking, mode="ask")
        served.model.play(
            [calling("write_file", path="a.txt", content="A"), slow := stalled(), *["Done."] * 5]
        )
        await submit(analyst, asking)
        approval = await until(analyst, asking, "approval.requested")

        await submit(analyst, queued[0])
        await until(analyst, queued[0], "message.delta")
        for session_id in queued[1:]:
            await submit(analyst, session_id, "The analyst's.")
        await submit(operator, own := await new_session(operator), "The operator's.")
        await analyst.call(
            "approval.respond", approval_id=approval.payload["approval_id"], decision="allow_once"
        )
        slow.pause.set()

        endings = [await ending(operator, each) for each in (asking, *queued, own)]
        assert {each.type for each in endings} == {"task.completed"}
        starts = [(await until(operator, each, "task.started")).timestamp for each in (own, queued[2])]
        assert starts[0] < starts[1]
        # The approved task went on only when it had a slot again.
        assert (await until(operator, asking, "tool.completed")).timestamp >= endings[1].timestamp


@pytest.mark.slow
async def test_a_later_task_reads_only_new_events_and_asks_what_a_full_reading_would(served, monkeypatch):
    client, applied, apply = served.client, [], History._apply
    monkeypatch.setattr(History, "_apply", lambda self, event: applied.append(event) or apply(self, event))
    session_id, counts = await new_session(client), []
    served.model.play([calling("list_dir"), "Done."] * 5)
    for _ in range(4):
        applied.clear()
        await run_task(client, session_id)
        counts.append(len(applied))
    fork_id = (await client.call("session.fork", session_id=session_id))["session_id"]
    asked = []
    for each in (session_id, fork_id):
        served.model.play(lambda prompt: asked.append(json.loads(prompt.raw)) or "Done.")
        await run_task(client, each, "Last.")

    assert counts[1] == counts[3]
    kept, fresh = (each["messages"] for each in asked if "tools" in each)
    assert len(kept) > 16 and kept[:16] == fresh[:16]


async def test_all_the_pages_of_a_folder_list_it_once_and_a_first_page_is_never_stale(served, monkeypatch):
    monkeypatch.setattr(files, "MAX_ENTRIES", 3)
    listed, entries = [], Workspace.entries
    session = await served.client.call("session.create")
    names = [f"{number:02}" for number in range(10)]
    for name in names:
        Path(session["workspace"], name).touch()
    monkeypatch.setattr(Workspace, "entries", lambda self, path: listed.append(path) or entries(self, path))

    async def page(offset):
        answer = await served.client.call("workspace.tree", session_id=session["session_id"], offset=offset)
        return [each["path"] for each in answer["entries"]], answer["next_offset"]

    found, offset = [], 0
    while offset is not None:
        paths, offset = await page(offset)
        found += paths
    assert (found, len(listed)) == (names, 1)

    assert await asyncio.gather(page(3), page(3)) == [(names[3:6], 6)] * 2
    Path(session["workspace"], "00").unlink()
    assert await page(0) == (names[1:4], 3)
    assert await page(3) == (names[4:7], 6)


async def test_deleting_an_empty_session_rewrites_little_of_a_large_database(served):
    store = served.runtime.store
    if not isinstance(store, sqlite.SqliteStore):
        pytest.skip("PostgreSQL's files are not in the home.")
    await store.execute("CREATE TABLE ballast AS SELECT zeroblob(20000000) AS data")
    await served.client.call("session.delete", session_id=await new_session(served.client))
    session_id, counters = (
        await new_session(served.client),
        Path(f"/proc/self/task/{store._writer.native_id}/io"),
    )
    if not counters.exists():
        pytest.skip("This system does not count what a thread writes.")

    def written():
        return int(counters.read_text().partition("wchar:")[2].split()[0])

    before = written()
    await served.client.call("session.delete", session_id=session_id)

    assert 0 < written() - before < (served.runtime.config.home / DATABASE_FILE).stat().st_size / 20


async def test_another_users_write_waits_for_one_slow_write_and_not_for_all(served):
    store, order, go = served.runtime.store, [], threading.Event()
    if not isinstance(store, sqlite.SqliteStore):
        pytest.skip("PostgreSQL runs writes side by side.")

    def write(number, tx):
        go.wait()
        until_s = time.thread_time() + sqlite.SLOW_WRITE_S * 1.1
        while number != "other" and time.thread_time() < until_s:
            pass
        order.append(number)

    with working_for("busy"):
        writes = [asyncio.create_task(store.write(partial(write, number))) for number in range(4)]
    with working_for("other"):
        writes.append(asyncio.create_task(store.write(partial(write, "other"))))
    await asyncio.sleep(0)
    go.set()
    await asyncio.gather(*writes)

    assert order == [0, "other", 1, 2, 3]


async def test_a_large_event_is_masked_off_the_loop_and_keeps_its_place(served, monkeypatch):
    threads, redact = set(), Redactor.redact_data

    def watched(self, data):
        threads.update([threading.current_thread()] if isinstance(data, ToolStarted) else [])
        return redact(self, data)

    monkeypatch.setattr(Redactor, "redact_data", watched)
    session_id, thought = await new_session(served.client), f"{'x ' * 50_000}{served.token}"

    await served.client.call("tool.call", session_id=session_id, name="think", arguments={"thought": thought})

    assert threads and threading.current_thread() not in threads
    started, completed = (await stored(served.client, session_id))[-2:]
    assert started["payload"]["arguments"]["thought"].endswith("x [redacted]")
    assert completed["type"] == "tool.completed"
