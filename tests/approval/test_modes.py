"""Modes, approvals and questions, as a client meets them."""

import pytest

from agentevolver import Response, Tool, tool_manager
from agentevolver.approval import Approvals
from agentevolver.capability import AgentEvolverError
from agentevolver.model import Call, Turn
from tests.agent.session import open_session, payloads

QUESTION = Turn(calls=[Call("ask_user", {"question": "Which colour?", "options": ["red", "blue"]})])
PLAN = Turn(calls=[Call("submit_plan", {"plan": "Write a.txt."})])


def write(path="a.txt"):
    return Turn(calls=[Call("write_file", {"path": path, "content": "the real content"})])


@pytest.fixture
async def session(tmp_path):
    async with open_session(tmp_path / "home") as session:
        yield session


async def begin(session, mode, script, **params):
    await session.client.call("session.mode.set", session_id=session.session_id, mode=mode)
    session.model.play(script)
    await session.submit(**params)


async def answer(session, decision, comment=None, *, nth=1):
    """Answer the task's nth request, and return that request."""
    request = (await session.until("approval.requested", count=nth))[-1].payload
    await session.client.call(
        "approval.respond", approval_id=request["approval_id"], decision=decision, comment=comment
    )
    return request


def written(session):
    return sorted(path.name for path in session.workspace.glob("*.txt"))


async def test_ask_mode_shows_the_real_arguments_and_asks_each_time_until_allowed_for_the_session(session):
    look = Turn(calls=[Call("list_dir", {"path": "."})])
    await begin(
        session, "ask", [look, write("a.txt"), write("b.txt"), write("c.txt"), write("d.txt"), "Done."]
    )

    request = await answer(session, "reject", "Not that one.")
    await answer(session, "allow_once", nth=2)
    await answer(session, "allow_session", nth=3)
    events = await session.ending()

    assert request["arguments"] == {"path": "a.txt", "content": "the real content"}
    assert "Not that one." in session.model.prompts[2].results[0].content
    assert written(session) == ["b.txt", "c.txt", "d.txt"]
    assert len(payloads(events, "approval.requested")) == 3
    with pytest.raises(AgentEvolverError):
        await session.client.call(
            "approval.respond", approval_id=request["approval_id"], decision="allow_once"
        )


async def test_plan_mode_changes_nothing_until_a_plan_is_accepted(session):
    await begin(session, "plan", [write("a.txt"), PLAN, write("b.txt"), PLAN, write("c.txt"), "Done."])

    await answer(session, "reject", "Think again.")
    request = await answer(session, "allow_once", nth=2)
    await session.ending()

    assert (request["kind"], request["prompt"]) == ("plan", "Write a.txt.")
    assert written(session) == ["c.txt"]


@pytest.mark.parametrize(("default", "chosen"), [("ask", "plan"), ("auto", "ask")])
async def test_any_agent_can_submit_a_plan_and_accepting_it_does_not_lift_ask(tmp_path, default, chosen):
    async with open_session(tmp_path, approval={"mode": default}) as session:
        await session.client.call("session.mode.set", session_id=session.session_id, mode=chosen)
        await begin(session, "plan", [PLAN, write(), "Done."], agent="writer")

        await answer(session, "allow_once")
        request = await answer(session, "reject", nth=2)
        await session.ending()

    assert request["name"] == "write_file" and written(session) == []


async def test_plan_mode_outlasts_a_restart_and_holds_sub_agents_and_direct_calls(session):
    await session.client.call("session.mode.set", session_id=session.session_id, mode="plan")
    await session.restart(())
    handing_over = Turn(calls=[Call("delegate", {"agent": "default", "request": "Write."})])

    await session.run([handing_over, write(), "Could not.", "Done."])
    direct = await session.client.call(
        "tool.call", session_id=session.session_id, name="write_file", arguments=write().calls[0].arguments
    )

    assert "plan mode" in session.model.prompts[2].results[0].content
    assert not direct["success"] and written(session) == []


async def test_auto_mode_runs_confined_work_and_asks_about_a_call_that_has_a_reason(session):
    class Publish(Tool):
        name: str = "publish"
        description: str = "Send the work out."

        def approval_reason(self, arguments, ctx):
            return "It leaves this machine."

        async def __call__(self):
            return Response(message="Sent.")

    tool_manager.register(Publish)
    try:
        await begin(session, "auto", [write(), Turn(calls=[Call("publish")]), "Done."])
        request = await answer(session, "allow_once")
        await session.ending()
    finally:
        tool_manager.unregister("publish")

    assert (request["name"], request["prompt"]) == ("publish", "It leaves this machine.")
    assert session.model.prompts[-1].results[0].content == "Sent."


@pytest.mark.parametrize("turn", [write(), QUESTION], ids=["approval", "question"])
@pytest.mark.slow
async def test_a_request_that_was_waiting_at_a_restart_is_answered_after_it_and_not_asked_again(
    session, turn
):
    await begin(session, "ask", [turn])
    await session.until("approval.requested")

    await session.restart(["Done."])
    await answer(session, "allow_once", "Blue.")
    events = await session.ending()

    assert len(payloads(events, "approval.requested")) == 1
    (told,) = session.model.prompts
    assert [result.success for message in told.messages for result in message.results] == [True]
    assert told.raw.count(b"Blue.") == 1


@pytest.mark.usefixtures("either_database")
@pytest.mark.slow
async def test_a_request_that_is_worded_anew_after_a_restart_takes_the_place_of_the_old_one(session):
    reasons = ["It leaves this machine."]

    class Publish(Tool):
        name: str = "publish"
        description: str = "Send the work out."

        def approval_reason(self, arguments, ctx):
            return reasons[-1]

        async def __call__(self):
            return Response(message="Sent.")

    tool_manager.register(Publish)
    try:
        await begin(session, "auto", [Turn(calls=[Call("publish")])])
        await session.until("approval.requested")
        reasons.append("Anyone can read it.")

        await session.restart(["Done."])
        await session.until("approval.requested", count=2)
        waiting = (await session.client.call("approval.list"))["approvals"]
        assert [each["request"]["prompt"] for each in waiting] == ["Anyone can read it."]

        await answer(session, "allow_once", nth=2)
        events = await session.ending()
    finally:
        tool_manager.unregister("publish")

    assert [each["decision"] for each in payloads(events, "approval.resolved")] == ["cancelled", "allow_once"]
    assert [each["message"] for each in payloads(events, "tool.completed")] == ["Sent."]


async def test_a_sub_agents_question_reaches_the_person_and_the_answer_comes_back(session):
    handing_over = Turn(calls=[Call("delegate", {"agent": "default", "request": "Ask."})])
    await begin(session, "auto", [handing_over, QUESTION, "Asked.", "Done."])

    request = await answer(session, "allow_once", "Blue.")
    await session.ending()

    assert (request["prompt"], request["options"]) == ("Which colour?", ["red", "blue"])
    assert session.model.prompts[2].results[0].content == "Blue."


@pytest.mark.parametrize(("attended", "timeout_s"), [(False, 3600), (True, 0.05)])
async def test_with_nobody_there_approvals_and_questions_expire_and_the_task_goes_on(
    tmp_path, attended, timeout_s
):
    async with open_session(tmp_path, approval={"timeout_s": timeout_s}) as session:
        await begin(session, "ask", [write(), QUESTION, "Done."], attended=attended)
        events = await session.ending()

    assert [each["decision"] for each in payloads(events, "approval.resolved")] == ["expired", "expired"]
    assert all("Nobody was there" in prompt.results[0].content for prompt in session.model.prompts[1:])
    assert events[-1].type == "task.completed" and written(session) == []


@pytest.mark.usefixtures("either_database")
async def test_cancelling_a_task_withdraws_what_it_was_waiting_for(session):
    await begin(session, "ask", [write()])
    await session.until("approval.requested")

    await session.client.call("task.cancel", task_id=session.task_id)

    assert [each["decision"] for each in payloads(await session.ending(), "approval.resolved")] == [
        "cancelled"
    ]
    assert (await session.client.call("approval.list"))["approvals"] == []


@pytest.mark.usefixtures("either_database")
@pytest.mark.parametrize("restart", [False, True])
async def test_a_switch_to_plan_withdraws_a_change_that_was_waiting(session, restart):
    await begin(session, "ask", [write(), "Done."])
    request = (await session.until("approval.requested"))[-1].payload
    if restart:
        await session.restart(["Done."])

    await session.client.call("session.mode.set", session_id=session.session_id, mode="plan")

    with pytest.raises(AgentEvolverError):
        await session.client.call(
            "approval.respond", approval_id=request["approval_id"], decision="allow_once"
        )
    events = await session.ending()
    assert [each["decision"] for each in payloads(events, "approval.resolved")] == ["cancelled"]
    assert "plan mode" in session.model.prompts[-1].results[0].content and written(session) == []


async def test_a_switch_to_plan_that_misses_the_request_still_stops_the_call(session, monkeypatch):
    ask = Approvals.ask

    async def switch_first(self, request, ctx):
        await session.client.call("session.mode.set", session_id=session.session_id, mode="plan")
        return await ask(self, request, ctx)

    monkeypatch.setattr(Approvals, "ask", switch_first)
    await begin(session, "ask", [write(), "Done."])

    await answer(session, "allow_once")
    await session.ending()

    assert "plan mode" in session.model.prompts[-1].results[0].content and written(session) == []


async def test_a_switch_to_plan_leaves_a_question_waiting(session):
    await begin(session, "ask", [QUESTION, "Done."])
    await session.until("approval.requested")

    await session.client.call("session.mode.set", session_id=session.session_id, mode="plan")
    await answer(session, "allow_once", "Blue.")
    await session.ending()

    assert session.model.prompts[-1].results[0].content == "Blue."


def shell(command):
    return Turn(calls=[Call("shell", {"command": command})])


@pytest.mark.slow
async def test_a_prefix_allows_commands_that_begin_so_and_nothing_joined_to_them(session):
    joined = [
        "git status; touch a.txt",
        "git status $(touch a.txt)",
        'git status "`touch a.txt`"',
        "git status > a.txt",
        "git status\ntouch a.txt",
        "git status <(touch a.txt)",
        "git statuses",
        "git push",
        "bash -c 'touch a.txt'",
        "A=1 git status",
        "npm run build",
        "python -m pytest -q",
    ]
    commands = ["git status -s", "git  status 'a; b'", *joined]
    await begin(session, "ask", [*map(shell, commands), "Done."])

    first = await answer(session, "allow_prefix")
    asked = [await answer(session, "reject", nth=nth) for nth in range(2, len(joined) + 2)]
    await session.ending()

    assert first["prefix"] == "git status"
    assert [each["arguments"]["command"] for each in asked] == joined
    offered = [each["prefix"] for each in asked if each["prefix"]]
    assert offered == ["git statuses", "git push", "npm run build", "python -m pytest"]
    assert written(session) == []


async def test_the_request_for_a_file_change_shows_its_diff_without_the_files_secrets(session):
    (session.workspace / ".env").write_text("API_KEY=sk-live-9f8e7d6c5b4a39281706\nDEBUG=0\n")
    edit = Turn(calls=[Call("edit_file", {"path": ".env", "old": "DEBUG=0", "new": "DEBUG=1"})])
    await begin(session, "ask", [edit, write(), "Done."])

    edited, created = await answer(session, "reject"), await answer(session, "reject", nth=2)
    await session.ending()

    assert edited["diff"].endswith(" API_KEY=[redacted]\n-DEBUG=0\n+DEBUG=1\n")
    assert created["diff"].startswith("--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+the real content")
    assert "DEBUG=0" in (session.workspace / ".env").read_text() and written(session) == []
