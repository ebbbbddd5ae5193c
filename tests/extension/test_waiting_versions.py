"""A version that passed and waits for review is found from its user's other sessions, and by nobody else."""

import pytest

from agentevolver.model import Call, Turn
from agentevolver.store.schema import migrations
from tests.support.gateway import run_task

from .support import Evolved, double, new_session, results

REQUEST = "Try multiplying 21 by two."


async def use(client, session_id, tool, **arguments):
    return await client.call("tool.call", name=tool, arguments=arguments, session_id=session_id)


@pytest.mark.slow
@pytest.mark.usefixtures("either_database")
async def test_a_waiting_version_is_found_and_used_by_its_own_user_alone(served):
    analyst, reviewer = await served.connect_as("analyst"), await served.connect_as("reviewer")
    ours, operators = Evolved(analyst), Evolved(served.client)
    first = await ours.propose(double(), session_id=await new_session(analyst), reason=r"Mind \u0000")

    def as_if_upgraded(tx):
        (migration,) = (each for each in migrations() if "ADD COLUMN proposer" in each.script)
        assert tx.all("SELECT proposer FROM versions")[0]["proposer"] == "analyst"
        tx.execute("UPDATE versions SET proposer = NULL")
        tx.execute(migration.statements(tx.dialect)[-1])

    await served.runtime.store.write(as_if_upgraded)

    async def asked(client, request=REQUEST):
        calls = [Call("find_component", {"query": "double"}), Call("double", {"x": 21})]
        served.model.play([*(Turn(calls=[each]) for each in calls), "Done."])
        found, called = results(await run_task(client, await new_session(client), request))
        return "- tool double: " in served.model.prompts[-1].system, found["message"], called["data"]

    told, found, answer = await asked(analyst)
    assert told and "waits for review. You can use it now" in found and answer == 42
    assert await asked(reviewer) == (False, "Nothing matches.", None)
    assert not (await use(reviewer, None, "read_component", name="double", version=1))["success"]

    await operators.ask("lock", locked=True)
    told, found, answer = await asked(analyst, "Write a poem.")
    assert not told and "Give read_component" in found and answer is None
    await operators.ask("lock", locked=False)

    await operators.ask("promote", digest=first["digest"])
    second = await ours.propose(double("return x + x if x < 9 else 0"), session_id=await new_session(analyst))
    _, found, answer = await asked(analyst)
    assert "Version 2 passed" in found and answer == 42
    assert "x + x" in (await use(analyst, None, "read_component", name="double", version=2))["message"]
    assert "x * 2" in (await use(analyst, None, "read_component", name="double"))["message"]

    await operators.ask("reject", digest=second["digest"], reason="It is wrong from 9 on.")
    assert "Version 2" not in (await use(analyst, None, "find_component", query="double"))["message"]
