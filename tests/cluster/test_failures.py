"""Whatever stops, no accepted task is lost and nothing is done twice."""

import asyncio
import signal

import pytest

from agentevolver.model import Call, Turn
from tests.session.support import (
    calling,
    ending,
    new_session,
    payloads,
    stalled,
    submit,
    survivors,
    until,
    working_in,
)
from tests.support.gateway import TERMINAL, WAIT_S
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.asyncio(loop_scope="package")]

PAY = calling("shell", command="echo paid >> ledger")


def endings(events):
    return [event["type"] for event in events if event["type"] in TERMINAL]


async def test_after_kill_9_the_task_finishes_on_the_other_worker_and_repeats_no_call(cluster):
    cluster.script(calling("shell", command="echo paid >> ledger; touch begun; exec sleep 1000"), "Done.")
    session_id, seen = await new_session(cluster.one), []

    async with asyncio.timeout(WAIT_S), cluster.two.subscribe(session_id) as stream:
        await submit(cluster.one, session_id)
        processes = await working_in(cluster.workspace(session_id))
        await (killed := cluster.last_to_ask()).stop(signal.SIGKILL)
        async for event in stream:
            seen.append(event.seq_no)
            if event.type in TERMINAL:
                break

    events = await cluster.events(session_id)
    assert seen == [event["seq_no"] for event in events]
    assert endings(events) == ["task.completed"]
    assert cluster.last_to_ask() is not killed
    assert (cluster.workspace(session_id) / "ledger").read_text() == "paid\n"
    (result,) = payloads(events, "tool.completed")
    assert result["message"].startswith("Outcome unknown")
    assert survivors(processes) == []


async def test_a_frozen_worker_that_wakes_after_the_takeover_writes_nothing(cluster):
    stale = Turn("Let me pay.", [Call("write_file", {"path": "paid", "content": "x"})], pause=asyncio.Event())
    cluster.script(stale)
    session_id = await new_session(cluster.one)
    task_id = await submit(cluster.one, session_id)
    await until(cluster.one, session_id, "message.delta")
    frozen = cluster.last_to_ask()

    frozen.process.send_signal(signal.SIGSTOP)
    try:
        cluster.script(fresh := stalled("Nothing is owed."))
        stale.pause.set()  # The call is now in the frozen worker's socket.
        await until(cluster.two, session_id, "message.delta", count=2)
        before = await cluster.events(session_id)
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    await eventually(lambda: f"Task {task_id} is no longer this worker's" in frozen.log)
    assert await frozen.stop() == 0

    assert await cluster.events(session_id) == before
    assert not (cluster.workspace(session_id) / "paid").exists()
    fresh.pause.set()
    assert (await ending(cluster.one, session_id)).payload["text"] == fresh.text


async def test_a_worker_that_is_told_to_stop_hands_over_a_task_that_waits_for_a_person(cluster):
    cluster.script(PAY, "Done.")
    session_id = await new_session(cluster.one)
    await cluster.one.call("session.mode.set", session_id=session_id, mode="ask")
    await submit(cluster.one, session_id)
    request = (await until(cluster.one, session_id, "approval.requested")).payload

    assert await cluster.last_to_ask().stop() == 0
    await cluster.two.call("approval.respond", approval_id=request["approval_id"], decision="allow_once")

    assert (await ending(cluster.one, session_id)).type == "task.completed"
    assert (cluster.workspace(session_id) / "ledger").read_text() == "paid\n"
    assert len(payloads(await cluster.events(session_id), "approval.requested")) == 1


async def test_a_crash_of_postgresql_loses_no_accepted_task(cluster):
    cluster.script(PAY, reply := stalled(), "Second.", "Third.")
    session_id = await new_session(cluster.one)
    await submit(cluster.one, session_id)
    await submit(cluster.two, session_id)
    await until(cluster.one, session_id, "message.delta")
    watching = asyncio.create_task(until(cluster.two, session_id, *TERMINAL, count=3))

    await asyncio.to_thread(cluster.postgres.stop, cluster.postgres.crash)
    reply.pause.set()
    meanwhile = asyncio.create_task(submit(cluster.one, session_id))
    await asyncio.to_thread(cluster.postgres.start)

    assert (await watching).task_id == await meanwhile
    assert endings(await cluster.events(session_id)) == ["task.completed"] * 3
    assert (cluster.workspace(session_id) / "ledger").read_text() == "paid\n"


async def test_a_crash_of_temporal_loses_no_task_not_even_one_accepted_while_it_is_down(cluster):
    cluster.script(PAY, reply := stalled(), "Second.")
    busy, idle = [await new_session(cluster.one) for _ in range(2)]
    await submit(cluster.one, busy)
    await submit(cluster.two, busy)
    await until(cluster.one, busy, "message.delta")

    await asyncio.to_thread(cluster.temporal.stop, signal.SIGKILL)
    await submit(cluster.two, idle)
    await eventually(lambda: "Temporal cannot be reached" in cluster.gateways[1].log)
    await asyncio.to_thread(cluster.temporal.start)
    reply.pause.set()

    for session_id, count in ((busy, 2), (idle, 1)):
        await until(cluster.one, session_id, *TERMINAL, count=count)
        assert endings(await cluster.events(session_id)) == ["task.completed"] * count
        assert (cluster.workspace(session_id) / "ledger").read_text() == "paid\n"


async def test_one_reminder_brings_back_all_of_a_sessions_tasks_that_temporal_has_forgotten(cluster):
    cluster.script(stalled())
    session_id = await new_session(cluster.one)
    first, second = [await submit(cluster.one, session_id) for _ in range(2)]
    await until(cluster.one, session_id, "message.delta")
    cluster.script(reply := stalled("Done."), "Second.")

    def due():
        return cluster.sql("SELECT id FROM tasks WHERE session_id = %s AND remind_ms <= 1", session_id)

    await eventually(lambda: not due())
    await cluster.workflow("terminate", session_id)
    cluster.sql("UPDATE tasks SET remind_ms = 1 WHERE session_id = %s", session_id)
    await eventually(lambda: (first,) not in due())

    assert due() == [(second,)]
    cluster.sql("UPDATE tasks SET remind_ms = %s WHERE id = %s", 2**62, second)
    reply.pause.set()
    await ending(cluster.two, session_id, second)
    assert endings(await cluster.events(session_id)) == ["task.completed"] * 2
