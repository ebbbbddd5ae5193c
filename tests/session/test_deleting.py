"""A deleted session is gone: its work, its folder, and its bytes."""

import asyncio
import random
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from agentevolver.agent import MessageDelta
from agentevolver.capability import NotFound
from agentevolver.session import Deletions, Sessions, Tasks
from agentevolver.store import sqlite
from tests.support.gateway import WAIT_S, run_task, serving

from .support import calling, new_session, stalled, submit, survivors, until, working_in


def files_holding(home, text):
    # In another process, because closing the database's file in this one would drop SQLite's locks.
    found = subprocess.run(["grep", "-rlF", text, home], capture_output=True, text=True)
    return found.stdout.split()


async def test_deleting_stops_the_work_and_leaves_no_trace_in_the_home(served):
    client, home = served.client, served.runtime.config.home
    writing = calling("write_file", path="note.txt", content="zanzibar")
    served.model.play([writing, "zanzibar " * 20_000, stalled("zanzibar again"), "Still here."])
    session = await client.call("session.create", name="zanzibar")
    session_id, other, released = session["session_id"], await new_session(client), []

    async def broken(session_id):
        raise RuntimeError("One manager's fault")

    async def release(session_id):
        released.append((session_id, await served.runtime.require(Tasks).busy()))

    served.runtime.require(Sessions).holders += [
        SimpleNamespace(release=release),
        SimpleNamespace(release=broken),
    ]
    await run_task(client, session_id, "Write of zanzibar.")
    running, _ = [await submit(client, session_id, "More of zanzibar.") for _ in range(2)]
    await until(client, session_id, "message.delta", task_id=running)
    assert files_holding(home, "zanzibar")

    async with client.subscribe(session_id) as stream:
        await client.call("session.delete", session_id=session_id)
        async with asyncio.timeout(WAIT_S):
            assert [event async for event in stream]

    assert files_holding(home, "zanzibar") == files_holding(home, session_id) == []
    assert not Path(session["workspace"]).exists()
    assert released == [(session_id, False)]
    with pytest.raises(NotFound):
        await client.call("task.get", task_id=running)
    assert (await run_task(client, other))[-1].payload["text"] == "Still here."


async def test_deleting_stops_a_job_that_the_session_left_running(served):
    session = await served.client.call("session.create")
    arguments = {"command": "touch begun; sleep 600", "background": True}
    await served.client.call("tool.call", name="shell", arguments=arguments, session_id=session["session_id"])
    job = await working_in(Path(session["workspace"]))

    await served.client.call("session.delete", session_id=session["session_id"])

    assert survivors(job) == []


@pytest.mark.slow
async def test_rows_that_earlier_deletions_moved_between_pages_leave_no_copy_behind(served):
    # With this seed and these sizes, secure_delete alone leaves rows of several sessions. Each holds its id.
    log, chance = served.runtime.log, random.Random(3)
    sessions = [await new_session(served.client) for _ in range(20)]

    def interleave(tx):
        for _ in range(1500):
            session_id = chance.choice(sessions)
            text = chance.randbytes(chance.randrange(1, 200)).hex()
            log.record(tx, session_id, MessageDelta(message_id="m", part="text", text=text))

    await log.store.write(interleave)
    for session_id in sessions:
        await served.client.call("session.delete", session_id=session_id)
        assert files_holding(served.runtime.config.home, session_id) == []


async def test_deleting_rebuilds_nothing_and_the_room_is_given_back_at_a_quiet_moment(served, monkeypatch):
    store, session_id = served.runtime.store, await new_session(served.client)
    text = random.Random(1).randbytes(500_000).hex()
    await served.runtime.log.append(session_id, MessageDelta(message_id="m", part="text", text=text))

    async def free_pages():
        return (await store.one("PRAGMA freelist_count"))[0]

    await served.client.call("session.delete", session_id=session_id)
    assert await free_pages() > 100
    monkeypatch.setattr(sqlite, "QUIET_S", 0.01)
    await new_session(served.client)

    async with asyncio.timeout(WAIT_S):
        while await free_pages():
            await asyncio.sleep(0.01)


async def test_a_folder_that_an_operator_named_is_never_removed(served, tmp_path):
    client = served.client
    (project := tmp_path / "project").mkdir()
    (project / "keep.txt").write_text("keep")
    linking, lending = await client.call("session.create"), await client.call("session.create")
    Path(linking["workspace"], "link").symlink_to(project)
    in_project = await new_session(client, workspace=str(project))
    await new_session(client, workspace=lending["workspace"])

    for session_id in (linking["session_id"], lending["session_id"], in_project):
        await client.call("session.delete", session_id=session_id)

    assert (project / "keep.txt").read_text() == "keep"
    assert Path(lending["workspace"]).is_dir() and not Path(linking["workspace"]).exists()


async def test_a_deletion_that_was_cut_short_is_finished_by_the_next_start(tmp_path):
    home, reached = tmp_path / "home", asyncio.Event()

    async def hang(session_id):
        reached.set()
        await asyncio.Event().wait()

    async with serving(home) as served:
        session = await served.runtime.require(Sessions).get(
            await new_session(served.client, name="zanzibar")
        )
        served.runtime.require(Sessions).holders.append(SimpleNamespace(release=hang))
        deleting = asyncio.create_task(served.runtime.require(Deletions).delete(session))
        await reached.wait()
        deleting.cancel()
        assert (await served.client.call("session.list"))["sessions"] == []
    assert files_holding(home, "zanzibar") and session.workspace.exists()

    async with serving(home), asyncio.timeout(WAIT_S):
        while files_holding(home, "zanzibar"):
            await asyncio.sleep(0.05)
    assert not session.workspace.exists()
