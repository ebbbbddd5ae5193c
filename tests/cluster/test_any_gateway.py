"""A client cannot tell which gateway it has, nor which worker runs its task."""

import asyncio
import base64
import json
import re

import psutil
import pytest
from websockets.asyncio.client import connect

from agentevolver.capability import AgentEvolverError
from tests.extension.support import DOUBLES, Evolved, double, results
from tests.extension.test_environments import CASES, counter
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
from tests.support.gateway import TERMINAL, WAIT_S, run_cli, run_task
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.asyncio(loop_scope="package")]


async def test_a_task_submitted_on_one_gateway_streams_on_the_other(cluster):
    cluster.script(reply := stalled("Half now, half later."))
    session_id, seen = await new_session(cluster.one), []

    async with asyncio.timeout(WAIT_S), cluster.two.subscribe(session_id) as stream:
        task_id = await submit(cluster.one, session_id, "Something confidential.")
        async for event in stream:
            seen.append(event)
            if event.type == "message.delta":
                reply.pause.set()  # The reply ends only once a part of it has been seen here.
            if event.type in TERMINAL:
                break

    assert [event.seq_no for event in seen] == list(range(1, len(seen) + 1))
    assert (seen[-1].type, seen[-1].payload["text"]) == ("task.completed", reply.text)
    history = await cluster.workflow("show", session_id, "--output", "json")
    carried = "".join(base64.b64decode(each).decode() for each in re.findall(r'"data": "(.*?)"', history))
    assert task_id in carried
    assert not re.search("confidential|Half", history + carried)


async def test_a_sessions_tasks_run_one_at_a_time_in_order_and_a_resend_adds_none(cluster):
    cluster.script(*"abcdef")
    session_id = await new_session(cluster.one)

    sent = await asyncio.gather(
        *(
            submit(client, session_id, idempotency_key=f"{session_id}-{number}")
            for number in range(6)
            for client in (cluster.one, cluster.two)
        )
    )
    await until(cluster.two, session_id, *TERMINAL, count=6)

    events = await cluster.events(session_id)
    order = [event["task_id"] for event in events if event["type"] == "task.submitted"]
    assert sent[::2] == sent[1::2]
    assert sorted(order) == sorted(sent[::2])
    assert [(e["task_id"], e["type"]) for e in events if e["type"] in ("task.started", *TERMINAL)] == [
        (task_id, kind) for task_id in order for kind in ("task.started", "task.completed")
    ]


async def test_a_task_is_approved_steered_and_cancelled_from_the_other_gateway(cluster):
    cluster.script(calling("write_file", path="a.txt", content="a"), stalled())
    session_id = await new_session(cluster.one)
    await cluster.one.call("session.mode.set", session_id=session_id, mode="ask")
    task_id = await submit(cluster.one, session_id)
    request = (await until(cluster.two, session_id, "approval.requested")).payload

    assert await submit(cluster.two, session_id, "Mind the step.", steer=True) == task_id
    await cluster.two.call("approval.respond", approval_id=request["approval_id"], decision="allow_once")
    await until(cluster.one, session_id, "message.delta")

    assert (cluster.workspace(session_id) / "a.txt").read_text() == "a"
    assert b"Mind the step." in cluster.model.prompts[-1].raw
    assert await cluster.two.call("task.cancel", task_id=task_id) == {"cancelled": True}


async def test_temporal_carries_a_cancellation_whose_gateway_died_after_storing_it(cluster):
    cluster.script(stalled(), "Never said.")
    session_id = await new_session(cluster.one)
    task_id = await submit(cluster.one, session_id)
    await until(cluster.one, session_id, "message.delta")

    cluster.sql("UPDATE tasks SET cancel_requested = 1, remind_ms = 0 WHERE id = %s", task_id)

    assert (await ending(cluster.two, session_id)).type == "task.cancelled"
    cluster.script("What was stopped stays in the history.", "The next one is left alone.")
    assert (await run_task(cluster.two, session_id))[-1].type == "task.completed"


async def test_of_two_racing_promotions_one_wins_and_every_node_follows_it_and_its_rollback(cluster):
    tool = {"kind": "tool", "name": "double"}
    clients = (cluster.one, cluster.two)

    async def propose(client, body):
        source = double(body)
        return (await client.call("extension.propose", **tool, files={"tool.py": source}, cases=DOUBLES))[
            "digest"
        ]

    async def answers():
        cluster.script(calling("double", x=100), "Done.")
        (by_worker,) = results(await run_task(cluster.one, await new_session(cluster.one)))
        direct = [await client.call("tool.call", name="double", arguments={"x": 100}) for client in clients]
        return [each["data"] for each in (by_worker, *direct)]

    await cluster.one.call("extension.promote", **tool, digest=await propose(cluster.two, "return x * 2"))
    assert await answers() == [200] * 3
    rivals = {
        await propose(client, f"return {mark} if x == 100 else x * 2"): mark
        for mark, client in enumerate(clients, 1)
    }
    outcomes = await asyncio.gather(
        *(each.call("extension.promote", **tool, digest=d) for each, d in zip(clients, rivals, strict=True)),
        return_exceptions=True,
    )

    (won,) = [each for each in outcomes if isinstance(each, dict)]
    assert [each.code for each in outcomes if isinstance(each, AgentEvolverError)] == ["conflict"]
    assert await answers() == [rivals[won["live"]]] * 3
    await cluster.two.call("extension.rollback", **tool)
    assert await answers() == [200] * 3


async def test_a_rollback_ends_an_environments_instances_on_other_nodes_and_none_answers_again(cluster):
    environment = Evolved(cluster.one, "counter", "environment")
    await environment.ship(counter(), CASES)
    await environment.ship(counter("self.total = self.total + amount"), CASES)
    cluster.script(*[calling("counter_add", amount=5), "Done."] * 2)
    busy, idle = await new_session(cluster.one), await new_session(cluster.one)
    await run_task(cluster.one, busy)
    await cluster.two.call("tool.call", name="counter_add", arguments={"amount": 5}, session_id=idle)
    instances = []
    for folder in map(cluster.workspace, (busy, idle)):
        (folder / "begun").touch()
        instances += await working_in(folder)

    await environment.ask("rollback")

    (by_worker,) = results(await run_task(cluster.one, busy))
    assert (by_worker["version"], by_worker["data"]) == (1, 5)
    await asyncio.wait_for(eventually(lambda: not survivors(instances)), 15)


async def test_a_session_stays_with_the_worker_that_has_its_jobs_until_deleting_it_stops_them(cluster):
    start = calling("shell", command="touch begun; exec sleep 1000", background=True)
    cluster.script(start, *["Done."] * 5)
    session_id = await new_session(cluster.one)
    await run_task(cluster.one, session_id)
    jobs = await working_in(cluster.workspace(session_id))

    for client in (cluster.two, cluster.one) * 2:
        await run_task(client, session_id)

    assert len(set(map(cluster.asker, cluster.model.prompts))) == 1
    assert psutil.Process(cluster.last_to_ask().process.pid) in jobs[0].parents()
    await cluster.two.call("session.delete", session_id=session_id)
    assert survivors(jobs) == []
    assert not cluster.workspace(session_id).exists()


async def test_a_token_revoked_on_one_gateway_is_cut_off_at_the_other(cluster):
    token = (await cluster.one.call("token.create", name="leaver"))["token"]
    async with connect(f"{cluster.gateways[1].ws_url}?token={token}") as socket:
        await cluster.one.call("token.revoke", name="leaver")
        await asyncio.wait_for(socket.wait_closed(), WAIT_S)

    assert socket.close_code == 4401


async def test_revoking_a_token_ends_its_users_tasks_and_jobs_on_whichever_worker_has_them(cluster):
    leaver = await cluster.gateways[1].connect_as("dismissed")
    start = calling("shell", command="touch begun; exec sleep 1000", background=True)
    cluster.script(start, "Done.")
    idle, busy = await new_session(leaver), await new_session(leaver)
    await run_task(leaver, idle)
    jobs = await working_in(cluster.workspace(idle))
    cluster.script(stalled())
    tasks = [await submit(leaver, busy), await submit(leaver, busy)]
    await until(cluster.one, busy, "message.delta")

    await cluster.one.call("token.revoke", name="dismissed")

    assert survivors(jobs) == []
    assert [(await cluster.two.call("task.get", task_id=each))["status"] for each in tasks] == [
        "cancelled"
    ] * 2


async def test_a_revoked_operators_job_in_someone_elses_session_ends_on_its_worker(cluster):
    leaver = await cluster.gateways[1].connect_as("departed", "operator")
    cluster.script(calling("shell", command="touch begun; exec sleep 1000", background=True), "Done.")
    session_id = await new_session(cluster.one)
    await run_task(leaver, session_id)
    jobs = await working_in(cluster.workspace(session_id))

    await cluster.one.call("token.revoke", name="departed")

    await eventually(lambda: survivors(jobs) == [])


async def test_settings_and_secrets_saved_on_any_gateway_reach_the_next_task_and_none_is_lost(cluster):
    secret = "a-value-that-no-pattern-knows"
    await asyncio.gather(
        cluster.one.call("config.set", key="model", value="anthropic:claude-opus-5-6"),
        cluster.two.call("config.set", key="tasks.max_queued", value=77),
    )
    await cluster.two.call("secret.set", name="SHOP_KEY", value=secret)
    cluster.script(f"It is {secret}.")

    events = await run_task(cluster.one, session_id := await new_session(cluster.one))

    assert cluster.model.prompts[-1].model == "claude-opus-5-6"
    assert "max_queued = 77" in (cluster.home / "config.toml").read_text()
    assert secret not in events[-1].payload["text"]
    assert len(payloads(await cluster.events(session_id), "task.completed")) == 1
    history = (await cluster.one.call("config.history"))["snapshots"]
    assert sorted(each["reason"] for each in history) == ["first start", "set model", "set tasks.max_queued"]


async def test_a_node_without_the_shared_volume_refuses_to_start_and_doctor_says_why(cluster, tmp_path):
    async def doctor(home, **variables):
        _, output, _ = await run_cli(home, "doctor", "--offline", "--json", **cluster.variables | variables)
        return {each["check"]: each for each in json.loads(output)["checks"]}

    (status, _, errors), healthy, astray = await asyncio.gather(
        run_cli(tmp_path, "worker", **cluster.variables),
        doctor(cluster.home),
        doctor(tmp_path, TEMPORAL_NAMESPACE="absent"),
    )

    assert status == 1
    assert f"{tmp_path / 'workspaces'} is not the cluster's shared volume" in errors
    assert [healthy[check]["status"] for check in ("database", "volume", "temporal")] == ["ok"] * 3
    assert [astray[check]["status"] for check in ("database", "volume", "temporal")] == ["ok", "fail", "fail"]
    assert "absent" in astray["temporal"]["detail"]
