"""What a restart keeps: tasks, requests to a person, and the promise to do nothing twice."""

import asyncio
import signal
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from agentevolver.model import Call, ScriptedServer, Turn
from agentevolver.tool import Executor
from tests.support.gateway import TERMINAL, WAIT_S, ServerProcess, serving
from tests.support.requests import check_request
from tests.support.waiting import eventually

from .support import (
    calling,
    ending,
    new_session,
    payloads,
    stalled,
    stored,
    submit,
    survivors,
    until,
    working_in,
)


@asynccontextmanager
async def life(home, *script, drain_s=0):
    """One run of a server, which by default stops its tasks wherever they are."""
    async with (
        ScriptedServer(script) as model,  # Ready before the runtime, which resumes its tasks as it opens.
        serving(home, environ=model.environment, tasks={"drain_s": drain_s}) as served,
    ):
        served.model = model
        yield served


def task_events(events):
    return [e["type"] for e in events if e["type"] in ("task.started", "task.resumed", *TERMINAL)]


@pytest.mark.slow
async def test_a_task_fails_after_three_resumes_in_a_row_that_complete_no_step(tmp_path):
    async with life(tmp_path, stalled()) as served:
        session_id = await new_session(served.client)
        stuck, queued = await submit(served.client, session_id), await submit(served.client, session_id)
        await served.model.received(1)
    step = [calling("list_dir", path=".")]
    for script in ([], [], step, [], [], []):
        async with life(tmp_path, *script, stalled()) as served:
            await served.model.received(len(script) + 1)

    async with life(tmp_path, "The next task.") as served:
        failure = await ending(served.client, session_id, stuck)
        await ending(served.client, session_id, queued)
        events = await stored(served.client, session_id)

    assert "resumed 3 times without completing a step" in failure.payload["error"]
    assert task_events(events) == [
        *("task.started", *["task.resumed"] * 6, "task.failed"),
        *("task.started", "task.completed"),
    ]
    assert len(payloads(events, "message.discarded")) == 7


@pytest.mark.slow
async def test_approvals_and_questions_outlast_any_number_of_restarts_and_hold_up_none(tmp_path):
    never = {"drain_s": 10 * WAIT_S}
    asking = [calling("write_file", path="a.txt", content="a"), calling("ask_user", question="Which?")]
    async with life(tmp_path, *asking, **never) as served:
        sessions, requests = [await new_session(served.client) for _ in asking], []
        await served.client.call("session.mode.set", session_id=sessions[0], mode="ask")
        for session_id in sessions:
            await submit(served.client, session_id)
            requests.append((await until(served.client, session_id, "approval.requested")).payload)
    for count in range(1, 5):
        async with life(tmp_path, **never) as served:
            for session_id in sessions:
                await until(served.client, session_id, "task.resumed", count=count)

    async with life(tmp_path, "Done.", "Done.") as served:
        client = served.client
        waiting = (await client.call("approval.list"))["approvals"]
        assert [each["request"] for each in waiting] == requests
        for session_id, request in zip(sessions, requests, strict=True):
            await client.call(
                "approval.respond", approval_id=request["approval_id"], decision="allow_once", comment="Blue."
            )
            assert (await ending(client, session_id)).type == "task.completed"
            assert len(payloads(await stored(client, session_id), "approval.requested")) == 1
        assert (await client.call("workspace.read", session_id=sessions[0], path="a.txt"))["text"] == "a"
        assert served.model.prompts[-1].results[0].content == "Blue."


async def test_an_answer_outlasts_a_stop_that_comes_before_its_call_has_started(tmp_path):
    saving = asyncio.Event()

    class SlowSaver:
        async def around(self, *_, **__):
            saving.set()
            await asyncio.Future()

    async with life(tmp_path, calling("write_file", path="a.txt", content="a")) as served:
        served.runtime.require(Executor).saver = SlowSaver()
        session_id = await new_session(served.client)
        await served.client.call("session.mode.set", session_id=session_id, mode="ask")
        await submit(served.client, session_id)
        approval_id = (await until(served.client, session_id, "approval.requested")).payload["approval_id"]
        await served.client.call("approval.respond", approval_id=approval_id, decision="allow_once")
        await saving.wait()

    async with life(tmp_path, "Done.") as served:
        following = await until(served.client, session_id, "approval.requested", "tool.completed", count=2)
        assert following.type == "tool.completed" and following.payload["success"]


async def test_a_shutdown_waits_for_a_sub_agent_at_work_although_its_sibling_waits_for_a_person(tmp_path):
    working = stalled()
    lines = {
        "Go.": Turn(calls=[Call("delegate", {"agent": "default", "request": each}) for each in ("a", "b")]),
        "a": calling("write_file", path="a.txt", content="a"),
        "b": working,
    }
    async with life(tmp_path, drain_s=10 * WAIT_S) as served:
        served.model.play(lambda prompt: lines[prompt.text])
        session_id = await new_session(served.client)
        await served.client.call("session.mode.set", session_id=session_id, mode="ask")
        await submit(served.client, session_id)
        await until(served.client, session_id, "approval.requested")
        await served.model.received(3)
        asyncio.get_running_loop().call_later(0.5, working.pause.set)

    async with life(tmp_path) as served:
        events = await stored(served.client, session_id)
    assert [each["text"] for each in payloads(events, "agent.completed")] == [working.text]
    assert payloads(events, "message.discarded") == []


async def test_a_resend_whose_answer_was_never_recorded_adds_nothing(tmp_path):
    async def send_all(client):
        session_id = await new_session(client, idempotency_key="create")
        task_id = await submit(client, session_id, idempotency_key="submit")
        await until(client, session_id, "message.delta")
        steered = await submit(client, session_id, "Be brief.", steer=True, idempotency_key="steer")
        fork = await client.call("session.fork", session_id=session_id, idempotency_key="fork")
        return session_id, task_id, steered, fork["session_id"]

    async with life(tmp_path, stalled()) as served:
        first = await send_all(served.client)
        # The state that a crash leaves if it comes between each command's work and its receipt.
        assert await served.runtime.store.execute("DELETE FROM receipts") == 4

    async with life(tmp_path, "Done.") as served:
        await ending(served.client, first[0])
        assert await send_all(served.client) == first
        events = await stored(served.client, first[0])
    assert len(payloads(events, "task.submitted")) == len(payloads(events, "task.steered")) == 1
    assert len(list((tmp_path / "workspaces").iterdir())) == 2


@pytest.mark.slow
async def test_after_kill_9_a_mutating_call_is_unknown_not_repeated_and_its_process_is_gone(tmp_path):
    script = [
        calling("shell", command="echo ran >> runs.txt; touch begun; sleep 600"),
        "Checked.",
        "Next.",
    ]
    async with (
        ScriptedServer(script) as model,
        ServerProcess(tmp_path / "home", **model.environment) as server,
    ):
        client = await server.connect()
        session = await client.call("session.create")
        session_id, runs = session["session_id"], Path(session["workspace"], "runs.txt")
        await submit(client, session_id)
        queued = await submit(client, session_id, "And then?")
        children = await working_in(runs.parent)

        await server.restart(signal.SIGKILL)
        await ending(client, session_id, queued)
        events = await stored(client, session_id)

    assert survivors(children) == []
    assert runs.read_text() == "ran\n"
    (result,) = payloads(events, "tool.completed")
    assert result["message"].startswith("Outcome unknown") and not result["success"]
    assert "Outcome unknown" in model.prompts[1].results[0].content
    assert task_events(events) == [
        "task.started",
        "task.resumed",
        "task.completed",
        "task.started",
        "task.completed",
    ]
    check_request("anthropic", model.prompts[-1].body)


@pytest.mark.slow
async def test_sigterm_lets_a_running_task_finish_and_leaves_the_queue_for_the_next_start(tmp_path):
    slow, drain = stalled(), {"AGENTEVOLVER_TASKS__DRAIN_S": str(WAIT_S)}
    async with (
        ScriptedServer([slow, "Later."]) as model,
        ServerProcess(tmp_path / "home", **model.environment, **drain) as server,
    ):
        client = await server.connect()
        session_id = await new_session(client)
        _, queued = await submit(client, session_id), await submit(client, session_id)
        await until(client, session_id, "message.delta")

        stopping = asyncio.create_task(server.stop(signal.SIGTERM))
        await eventually(lambda: not (server.home / "gateway.json").exists())
        await asyncio.wait([stopping], timeout=1)
        assert not stopping.done()
        slow.pause.set()
        assert await stopping == 0 and len(model.prompts) == 1

        await server.start()
        await ending(client, session_id, queued)
        assert task_events(await stored(client, session_id)) == ["task.started", "task.completed"] * 2
