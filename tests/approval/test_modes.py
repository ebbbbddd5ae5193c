"""Modes, approvals and questions, as a client meets them."""

import pytest

from agentevolver import Response, Tool, tool_manager
from agentevolver.approval import Approvals
from agentevolver.capability import AgentEvolverError
from agentevolver.model import Call, Turn
from tests.agent.desk import open_desk, payloads

QUESTION = Turn(calls=[Call("ask_user", {"question": "Which colour?", "options": ["red", "blue"]})])
PLAN = Turn(calls=[Call("submit_plan", {"plan": "Write a.txt."})])


def write(path="a.txt"):
    return Turn(calls=[Call("write_file", {"path": path, "content": "the real content"})])


@pytest.fixture
async def desk(tmp_path):
    async with open_desk(tmp_path / "home") as desk:
        yield desk


async def begin(desk, mode, script, **params):
    await desk.client.call("session.mode.set", session_id=desk.session_id, mode=mode)
    desk.model.play(script)
    await desk.submit(**params)


async def answer(desk, decision, comment=None, *, nth=1):
    """Answer the task's nth request, and return that request."""
    request = (await desk.until("approval.requested", count=nth))[-1].payload
    await desk.client.call(
        "approval.respond", approval_id=request["approval_id"], decision=decision, comment=comment
    )
    return request


def written(desk):
    return sorted(path.name for path in desk.workspace.glob("*.txt"))


async def test_ask_mode_shows_the_real_arguments_and_asks_each_time_until_allowed_for_the_session(desk):
    look = Turn(calls=[Call("list_dir", {"path": "."})])
    await begin(desk, "ask", [look, write("a.txt"), write("b.txt"), write("c.txt"), write("d.txt"), "Done."])

    request = await answer(desk, "reject", "Not that one.")
    await answer(desk, "allow_once", nth=2)
    await answer(desk, "allow_session", nth=3)
    events = await desk.ending()

    assert request["arguments"] == {"path": "a.txt", "content": "the real content"}
    assert "Not that one." in desk.model.prompts[2].results[0].content
    assert written(desk) == ["b.txt", "c.txt", "d.txt"]
    assert len(payloads(events, "approval.requested")) == 3
    with pytest.raises(AgentEvolverError):
        await desk.client.call("approval.respond", approval_id=request["approval_id"], decision="allow_once")


async def test_plan_mode_changes_nothing_until_a_plan_is_accepted(desk):
    await begin(desk, "plan", [write("a.txt"), PLAN, write("b.txt"), PLAN, write("c.txt"), "Done."])

    await answer(desk, "reject", "Think again.")
    request = await answer(desk, "allow_once", nth=2)
    await desk.ending()

    assert (request["kind"], request["prompt"]) == ("plan", "Write a.txt.")
    assert written(desk) == ["c.txt"]


@pytest.mark.parametrize(("default", "chosen"), [("ask", "plan"), ("auto", "ask")])
async def test_any_agent_can_submit_a_plan_and_accepting_it_does_not_lift_ask(tmp_path, default, chosen):
    async with open_desk(tmp_path, approval={"mode": default}) as desk:
        await desk.client.call("session.mode.set", session_id=desk.session_id, mode=chosen)
        await begin(desk, "plan", [PLAN, write(), "Done."], agent="writer")

        await answer(desk, "allow_once")
        request = await answer(desk, "reject", nth=2)
        await desk.ending()

    assert request["name"] == "write_file" and written(desk) == []


async def test_plan_mode_outlasts_a_restart_and_holds_sub_agents_and_direct_calls(desk):
    await desk.client.call("session.mode.set", session_id=desk.session_id, mode="plan")
    await desk.restart(())
    handing_over = Turn(calls=[Call("delegate", {"agent": "default", "request": "Write."})])

    await desk.run([handing_over, write(), "Could not.", "Done."])
    direct = await desk.client.call(
        "tool.call", session_id=desk.session_id, name="write_file", arguments=write().calls[0].arguments
    )

    assert "plan mode" in desk.model.prompts[2].results[0].content
    assert not direct["success"] and written(desk) == []


async def test_auto_mode_runs_confined_work_and_asks_about_a_call_that_has_a_reason(desk):
    class Publish(Tool):
        name: str = "publish"
        description: str = "Send the work out."

        def approval_reason(self, arguments, ctx):
            return "It leaves this machine."

        async def __call__(self):
            return Response(message="Sent.")

    tool_manager.register(Publish)
    try:
        await begin(desk, "auto", [write(), Turn(calls=[Call("publish")]), "Done."])
        request = await answer(desk, "allow_once")
        await desk.ending()
    finally:
        tool_manager.unregister("publish")

    assert (request["name"], request["prompt"]) == ("publish", "It leaves this machine.")
    assert desk.model.prompts[-1].results[0].content == "Sent."


@pytest.mark.parametrize("turn", [write(), QUESTION], ids=["approval", "question"])
async def test_a_request_that_was_waiting_at_a_restart_is_answered_after_it_and_not_asked_again(desk, turn):
    await begin(desk, "ask", [turn])
    await desk.until("approval.requested")

    await desk.restart(["Done."])
    await answer(desk, "allow_once", "Blue.")
    events = await desk.ending()

    assert len(payloads(events, "approval.requested")) == 1
    assert desk.model.prompts[0].results[0].success


async def test_a_sub_agents_question_reaches_the_person_and_the_answer_comes_back(desk):
    handing_over = Turn(calls=[Call("delegate", {"agent": "default", "request": "Ask."})])
    await begin(desk, "auto", [handing_over, QUESTION, "Asked.", "Done."])

    request = await answer(desk, "allow_once", "Blue.")
    await desk.ending()

    assert (request["prompt"], request["options"]) == ("Which colour?", ["red", "blue"])
    assert desk.model.prompts[2].results[0].content == "Blue."


@pytest.mark.parametrize(("attended", "timeout_s"), [(False, 3600), (True, 0.05)])
async def test_with_nobody_there_approvals_and_questions_expire_and_the_task_goes_on(
    tmp_path, attended, timeout_s
):
    async with open_desk(tmp_path, approval={"timeout_s": timeout_s}) as desk:
        await begin(desk, "ask", [write(), QUESTION, "Done."], attended=attended)
        events = await desk.ending()

    assert [each["decision"] for each in payloads(events, "approval.resolved")] == ["expired", "expired"]
    assert all("Nobody was there" in prompt.results[0].content for prompt in desk.model.prompts[1:])
    assert events[-1].type == "task.completed" and written(desk) == []


@pytest.mark.usefixtures("either_database")
async def test_cancelling_a_task_withdraws_what_it_was_waiting_for(desk):
    await begin(desk, "ask", [write()])
    await desk.until("approval.requested")

    await desk.client.call("task.cancel", task_id=desk.task_id)

    assert [each["decision"] for each in payloads(await desk.ending(), "approval.resolved")] == ["cancelled"]
    assert (await desk.client.call("approval.list"))["approvals"] == []


@pytest.mark.usefixtures("either_database")
@pytest.mark.parametrize("restart", [False, True])
async def test_a_switch_to_plan_withdraws_a_change_that_was_waiting(desk, restart):
    await begin(desk, "ask", [write(), "Done."])
    request = (await desk.until("approval.requested"))[-1].payload
    if restart:
        await desk.restart(["Done."])

    await desk.client.call("session.mode.set", session_id=desk.session_id, mode="plan")

    with pytest.raises(AgentEvolverError):
        await desk.client.call("approval.respond", approval_id=request["approval_id"], decision="allow_once")
    events = await desk.ending()
    assert [each["decision"] for each in payloads(events, "approval.resolved")] == ["cancelled"]
    assert "plan mode" in desk.model.prompts[-1].results[0].content and written(desk) == []


async def test_a_switch_to_plan_that_misses_the_request_still_stops_the_call(desk, monkeypatch):
    ask = Approvals.ask

    async def switch_first(self, request, ctx):
        await desk.client.call("session.mode.set", session_id=desk.session_id, mode="plan")
        return await ask(self, request, ctx)

    monkeypatch.setattr(Approvals, "ask", switch_first)
    await begin(desk, "ask", [write(), "Done."])

    await answer(desk, "allow_once")
    await desk.ending()

    assert "plan mode" in desk.model.prompts[-1].results[0].content and written(desk) == []


async def test_a_switch_to_plan_leaves_a_question_waiting(desk):
    await begin(desk, "ask", [QUESTION, "Done."])
    await desk.until("approval.requested")

    await desk.client.call("session.mode.set", session_id=desk.session_id, mode="plan")
    await answer(desk, "allow_once", "Blue.")
    await desk.ending()

    assert desk.model.prompts[-1].results[0].content == "Blue."
