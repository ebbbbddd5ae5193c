"""What ends with a token, and what the next token of that name gets."""

import pytest

from agentevolver.agent import TaskSubmitted
from agentevolver.capability import AgentEvolverError, Conflict, Forbidden, User
from agentevolver.model import ScriptedServer
from agentevolver.session import Sessions, Tasks
from tests.session.support import (
    calling,
    ending,
    new_session,
    stalled,
    stored,
    submit,
    survivors,
    until,
    working_in,
)
from tests.support.gateway import ServerProcess, run_cli, run_task
from tests.support.waiting import eventually


async def statuses(client, *task_ids):
    return [(await client.call("task.get", task_id=each))["status"] for each in task_ids]


async def start_stalled(client, session_id):
    task_id = await submit(client, session_id)
    await until(client, session_id, "message.delta")
    return task_id


async def test_revoking_ends_running_and_queued_tasks_and_jobs_and_nobody_elses(served):
    leaver, stayer = await served.connect_as("analyst"), await served.connect_as("analyst.laptop")
    job = calling("shell", command="touch begun; exec sleep 1000", background=True)
    served.model.play([job, "Started.", job, "Started.", stalled(), stalled()])
    jobs = {}
    for client in (leaver, stayer):
        session_id = await new_session(client)
        await run_task(client, session_id)
        jobs[client] = await working_in((await served.runtime.require(Sessions).get(session_id)).workspace)
    session_id = await new_session(leaver)
    running, queued = await start_stalled(leaver, session_id), await submit(leaver, session_id)
    other = await start_stalled(stayer, await new_session(stayer))

    await served.client.call("token.revoke", name="analyst")

    assert await statuses(served.client, running, queued, other) == ["cancelled", "cancelled", "running"]
    assert survivors(jobs[leaver]) == [] and survivors(jobs[stayer]) != []
    assert len(served.model.prompts) == 6
    await stayer.call("task.cancel", task_id=other)


async def test_a_revoked_operators_task_ends_in_someone_elses_session_and_their_tour_too(served):
    leaver = await served.connect_as("reviewer", "operator")
    served.model.play([stalled(), "Done."])
    session_id = await new_session(served.client)
    theirs = await start_stalled(leaver, session_id)
    ticket = await leaver.call("demo.start")

    await served.client.call("token.revoke", name="reviewer")

    assert await statuses(served.client, theirs) == ["cancelled"]
    assert (await run_task(served.client, session_id))[-1].type == "task.completed"
    await eventually(lambda: not served.gateway.guests)
    with pytest.raises(AgentEvolverError, match="valid token"):
        await served.connect(ticket["token"])


async def test_a_revoked_operators_jobs_end_in_someone_elses_session_and_the_owners_go_on(served):
    leaver, owner = await served.connect_as("reviewer", "operator"), await served.connect_as("analyst")
    session_id = await new_session(owner)

    async def call(client, name, **arguments):
        return (await client.call("tool.call", name=name, arguments=arguments, session_id=session_id))["data"]

    sleep = {"command": "exec sleep 1000", "background": True}
    jobs = []
    for client in (leaver, owner):
        served.model.play([calling("shell", **sleep), "Started."])
        (result,) = [each for each in await run_task(client, session_id) if each.type == "tool.completed"]
        jobs += [result.payload["data"]["job"], (await call(client, "shell", **sleep))["job"]]

    await served.client.call("token.revoke", name="reviewer")

    assert [(await call(owner, "job", id=each))["running"] for each in jobs] == [False, False, True, True]


async def test_a_task_that_was_on_its_way_is_refused_until_the_name_has_a_token_again(served):
    session_id = await new_session(await served.connect_as("analyst"))
    session = await served.runtime.require(Sessions).get(session_id)
    await served.client.call("token.revoke", name="analyst")

    with pytest.raises(Forbidden, match="revoked"):
        late = TaskSubmitted(content="Go.", agent="default")
        await served.runtime.require(Tasks).submit(session, late, by=User("analyst", "user"))

    served.model.play(["Done."])
    assert (await run_task(await served.connect_as("analyst"), session_id))[-1].type == "task.completed"


@pytest.mark.slow
async def test_revoking_with_no_gateway_running_resumes_none_of_the_users_tasks(tmp_path):
    home = tmp_path / "home"
    async with (
        ScriptedServer([stalled(), "Too late.", "Too late."]) as model,
        ServerProcess(home, **model.environment) as server,
    ):
        leaver = await server.connect_as("analyst")
        session_id = await new_session(leaver)
        tasks = [await start_stalled(leaver, session_id), await submit(leaver, session_id)]
        await leaver.close()
        await server.kill()

        assert (await run_cli(home, "token", "revoke", "analyst", **model.environment))[0] == 0
        status, _, errors = await run_cli(home, "token", "revoke", "analyst", **model.environment)
        assert status == 1 and "no token named" in errors

        await server.start()
        operator = await server.connect()
        await ending(operator, session_id, tasks[1])
        assert await statuses(operator, *tasks) == ["cancelled"] * 2
        events = await stored(operator, session_id)
        assert "task.resumed" not in [event["type"] for event in events] and len(model.prompts) == 1


async def test_a_used_name_says_what_it_would_pass_on_and_is_given_only_when_that_is_wanted(served):
    analyst = await served.connect_as("analyst")
    session_id = await new_session(analyst)
    await analyst.call("memory.set", content="- Prefers tea.")
    with pytest.raises(Conflict, match="already a token") as taken:
        await served.client.call("token.create", name="analyst", inherit=False)
    assert taken.value.details == {}
    await served.client.call("token.revoke", name="analyst")

    with pytest.raises(Conflict, match="1 session and 1 memory") as used:
        await served.client.call("token.create", name="analyst", inherit=False)

    assert used.value.details == {"inherits": {"sessions": 1, "memories": 1}}
    assert (await served.client.call("token.list"))["tokens"] == []
    await served.client.call("token.create", name="newcomer", inherit=False)
    await (await served.connect_as("analyst")).call("session.get", session_id=session_id)
