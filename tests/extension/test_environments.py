"""An evolved environment: checked by sequences of actions, and alive in the sandbox for one session."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from agentevolver.capability import Conflict
from agentevolver.environment import Environments
from agentevolver.model import Call, Turn
from tests.session.support import until

from .support import Evolved, check, double, new_session, play, statuses

pytestmark = pytest.mark.slow


def counter(step="self.total += amount"):
    return f'''
import os
from agentevolver import Environment, action

class Counter(Environment):
    name: str = "counter"
    description: str = "Keeps a running total."

    def __init__(self):
        self.total = 0

    @action
    def add(self, amount: int) -> int:
        """Add to the total, and return it."""
        if amount < 0:
            raise ValueError("It only counts up.")
        if amount == 666:
            os._exit(1)
        {step}
        return self.total

    @action
    def pid(self) -> int:
        """Say which process this is."""
        return os.getpid()

    def get_state(self):
        return {{"total": self.total}}
'''


def adding(amount, **expected):
    return {"action": "add", "arguments": {"amount": amount}, **expected}


CASES = [
    {"steps": [adding(1, expect=1)]},
    {"steps": [adding(1), adding(2, expect=3)]},
    {"steps": [adding(5), adding(-1, expect_failure=True)], "expect_state": {"total": 5}},
]


@pytest.fixture
def environment(served):
    return Evolved(served.client, "counter", "environment")


async def add(served, session_id, amount):
    return await served.client.call(
        "tool.call", name="counter_add", arguments={"amount": amount}, session_id=session_id
    )


async def test_an_agent_writes_one_and_uses_it_and_each_session_has_its_own_state(served, environment):
    author, other = await new_session(served.client), await new_session(served.client)
    calls = [
        Call("propose_environment", {"name": "counter", "source": counter(), "cases": CASES}),
        *(Call("counter_add", {"amount": amount}) for amount in (20, 22)),
        Call("counter_pid", {}),
    ]

    told, _, total, pid = await play(served, author, *(Turn(calls=[call]) for call in calls))

    assert "propose_environment" not in served.model.prompts[0].tools
    assert total["data"] == 42 and pid["data"] != os.getpid()
    assert "The tool counter_add is now available" in "".join(served.model.prompts[1].updates)
    assert not (await play(served, other, Turn(calls=[calls[1]])))[0]["success"]
    await environment.ask("promote", digest=told["data"]["digest"])
    assert [(await add(served, each, 1))["data"] for each in (other, author)] == [1, 43]
    (usage,) = (await environment.ask("usage"))["versions"]
    assert (usage["calls"], usage["sessions"]) == (5, 1)


async def test_a_wrong_step_is_named_and_a_held_out_sequence_is_only_counted(environment):
    await environment.ask("cases.add", cases=[{"steps": [adding(7777, expect=7777)]}])

    forgetful = await environment.propose(counter("self.total = amount"), CASES)
    capped = await environment.propose(counter("self.total += min(amount, 9)"), CASES, as_agent=True)
    unnamed = await environment.propose(counter().replace('"counter"', '"other"'), CASES)

    wrong = check(forgetful, "own_cases")["cases"][0]
    assert wrong["detail"] == "Step 2, add: Expected 3, got 2."
    assert (wrong["expected"], wrong["actual"]) == ("any\n3", "1\n2")
    assert statuses(capped)["held_out_cases"] == "failed" and "7777" not in str(capped)
    assert 'name: str = "counter"' in check(unnamed, "contract")["detail"]


async def test_a_death_loses_only_the_state_and_a_run_of_crashes_rolls_back(served, environment):
    first = await environment.ship(counter(), CASES)
    one, two = await new_session(served.client), await new_session(served.client)
    await add(served, one, 5)

    died = await add(served, one, 666)
    assert "Its state is lost" in died["message"]
    served.model.play(["I see."])
    await served.client.call("extension.repair", session_id=one, call_id=died["call_id"])
    await served.model.received(1)
    request = served.model.prompts[0].text
    assert "propose_environment" in request and "class Counter" in request
    assert f"{json.dumps(adding(5))}\n{json.dumps(adding(666))}" in request
    assert (await add(served, one, 1))["data"] == 1
    assert (await environment.ask("get"))["flag"]["version"] == 1

    await environment.ship(counter("self.total += amount * amount // amount"), CASES)
    assert not any([(await add(served, each, 0))["success"] for each in (one, two, one)])
    assert await environment.live() == first
    assert (await add(served, two, 0))["success"]

    await environment.ask("withdraw")
    assert not served.runtime.require(Environments).holds(two)
    (refused,) = await play(served, two, Turn(calls=[Call("counter_add", {"amount": 1})]))
    assert not refused["success"]


async def test_neither_an_action_nor_a_tool_can_take_the_others_name(served, environment):
    tool = Evolved(served.client, "counter_add")
    early = (await environment.propose(counter(), CASES))["digest"]
    first = await tool.ship(double(name=tool.name))
    with pytest.raises(Conflict, match="the tool 'counter_add' has that name"):
        await environment.ask("promote", digest=early)

    await tool.ask("withdraw")
    await environment.ask("promote", digest=early)
    with pytest.raises(Conflict, match="the environment 'counter' has that name"):
        await tool.ask("promote", digest=first)

    built_in = await Evolved(served.client, "python_run").propose(double(name="python_run"))
    assert "the name of something else" in check(built_in, "contract")["detail"]


async def test_an_action_that_a_rollback_would_bring_back_keeps_its_name(served, environment):
    await environment.ship(counter(), CASES)
    await environment.ship(counter().replace("def pid", "def process"), CASES)

    report = await Evolved(served.client, "counter_pid").propose(double(name="counter_pid"))

    assert "the environment 'counter' has that name" in check(report, "contract")["detail"]


async def test_a_prompt_counts_an_environment_by_its_actions(served, environment):
    await served.client.call("config.set", key="evolution.max_offered", value=3)
    await environment.ship(counter(), CASES)
    await Evolved(served.client, "tally", "environment").ship(
        counter().replace('"counter"', '"tally"'), CASES
    )
    call = Turn(calls=[Call("counter_add", {"amount": 2})])

    (answer,) = await play(served, await new_session(served.client), call)

    assert served.model.prompts[0].tools.keys() & {"counter_add", "tally_add"} == {"tally_add"}
    assert answer["data"] == 2


async def test_an_action_that_waits_its_turn_is_not_answered_by_a_version_rolled_back_meanwhile(
    served, environment
):
    await environment.ship(counter(), CASES)
    hold = 'while amount == 9 and not os.path.exists("go"): pass\n        self.total += amount'
    await environment.ship(counter(hold), CASES)
    session = await served.client.call("session.create")
    session_id = session["session_id"]
    actions = []
    for count, amount in enumerate((9, 1), 1):
        actions.append(asyncio.create_task(add(served, session_id, amount)))
        await until(served.client, session_id, "tool.started", count=count)

    await environment.ask("rollback")
    Path(session["workspace"], "go").touch()

    running, waiting = await asyncio.gather(*actions)
    assert running["data"] == 9
    assert not waiting["success"] and "Call it again" in waiting["message"]
    assert (await add(served, session_id, 1))["version"] == 1


async def test_a_call_that_waits_for_approval_is_not_answered_by_a_version_rolled_back_meanwhile(
    served, environment
):
    await environment.ship(counter(), CASES)
    await environment.ship(counter("self.total = self.total + amount"), CASES)
    session_id = await new_session(served.client)
    await served.client.call("session.mode.set", session_id=session_id, mode="ask")
    action = asyncio.create_task(add(served, session_id, 1))

    for count in (1, 2):
        asked = await until(served.client, session_id, "approval.requested", count=count)
        if count == 1:
            await environment.ask("rollback")
        await served.client.call(
            "approval.respond", approval_id=asked.payload["approval_id"], decision="allow_once"
        )

    assert (await action)["version"] == 1
