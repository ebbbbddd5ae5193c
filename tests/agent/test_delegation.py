"""Sub-agents."""

import asyncio

import pytest

from agentevolver import function_tool
from agentevolver.agent import Runner, TaskError, parse_agent
from agentevolver.capability import OPERATOR, Contexts
from agentevolver.model import Call, HttpError, Turn

from .session import payloads

TEAM = ["planner", "researcher", "coder", "debugger", "data_analyst", "writer"]


def delegate(request, agent="default", id=None):
    return Call("delegate", {"agent": agent, "request": request}, id)


def write(path):
    return Call("write_file", {"path": path, "content": "x"})


def assert_all_closed(events):
    """Each sub-agent's branch begins and ends with its own events, and leaves nothing open."""
    for branch in {event.branch for event in events} - {None}:
        types = [event.type for event in events if event.branch == branch]
        assert (types[0], types[-1], types.count("agent.completed")) == (
            "agent.started",
            "agent.completed",
            1,
        )
        assert types.count("tool.started") == types.count("tool.completed")
        assert types.count("message.started") == types.count("message.completed") + types.count(
            "message.discarded"
        )


async def test_sub_agents_run_together_each_seeing_only_its_request(session):
    both = asyncio.Barrier(2)

    async def script(prompt):
        if prompt.text == "The secret plan.":
            return "All done." if prompt.step else Turn(calls=[delegate("A", id="a"), delegate("B", id="b")])
        await both.wait()
        assert [message.text for message in prompt.messages] == [prompt.text]
        return f"Did {prompt.text}."

    events = await session.run(script, "The secret plan.")

    assert [result.content for result in session.model.prompts[-1].results] == ["Did A.", "Did B."]
    calls = {each["branch"]: each["call_id"] for each in payloads(events, "agent.started")}
    answers = [each for each in events if each.type == "message.completed" and each.branch]
    assert {calls[each.branch]: each.payload["message"]["parts"][0]["text"] for each in answers} == {
        "a": "Did A.",
        "b": "Did B.",
    }
    assert events[-1].payload["usage"]["input_tokens"] == 400
    assert_all_closed(events)


async def test_two_replies_that_use_one_call_id_get_two_sub_agents(session):
    first, second = (Turn(calls=[delegate(request, id="call_0")]) for request in "AB")

    await session.run([first, "One.", second, "Two.", "Done."])

    assert session.model.prompts[-1].results[0].content == "Two."


async def test_delegation_stops_at_the_depth_limit_even_for_a_model_that_insists(session):
    events = await session.run(lambda prompt: "Done." if prompt.step else Turn(calls=[delegate("Deeper.")]))

    outer, inner = payloads(events, "agent.started")
    assert (outer["parent_branch"], inner["parent_branch"]) == (None, outer["branch"])
    assert "delegate" not in session.model.prompts[2].tools
    assert "not available" in session.model.prompts[3].results[0].content


async def test_a_sub_agent_gains_no_right_that_its_caller_lacks(session):
    session.declare("boss", "tools: [delegate, read_file]\nagents: [default]")
    calls = [delegate("Write."), delegate("Write.", "coder")]

    await session.run([Turn(calls=calls), Turn(calls=[write("no.txt")]), "Could not.", "Done."], agent="boss")

    assert not (session.workspace / "no.txt").exists()
    assert "may not use the agent 'coder'" in session.model.prompts[-1].results[1].content


async def test_a_sub_agent_keeps_its_own_model_and_its_failure_is_only_a_result(session):
    session.declare("cheap", "model: openai-chat:small")

    events = await session.run(
        [Turn(calls=[delegate("Try.", "cheap")]), HttpError(401, "Bad key."), "Alone, then."],
        model="anthropic:big",
    )

    assert [prompt.model for prompt in session.model.prompts] == ["big", "small", "big"]
    assert "Bad key." in session.model.prompts[-1].results[0].content
    assert events[-1].type == "task.completed"
    assert_all_closed(events)


@pytest.fixture
def stuck(register):
    """A tool that waits until it is cancelled, and reports both moments."""
    moments = asyncio.Queue()

    @function_tool(mutates=False)
    async def stuck():
        """Wait for ever."""
        moments.put_nowait("entered")
        try:
            await asyncio.Event().wait()
        finally:
            moments.put_nowait("stopped")

    register(tools=[stuck])
    return moments


async def test_cancelling_reaches_every_level_and_closes_every_branch(session, stuck):
    turns = {
        "Go.": Turn(calls=[delegate("Middle."), delegate("Talk.")]),
        "Middle.": Turn(calls=[delegate("Inner.")]),
        "Inner.": Turn(calls=[Call("stuck")]),
        "Talk.": Turn("On and on " * 500, chunks=500, interval_s=1),
    }
    session.model.play(lambda prompt: turns[prompt.text])
    await session.submit()
    await stuck.get()
    await session.model.received(4)

    await session.client.call("task.cancel", task_id=session.task_id)

    events = await session.ending()
    assert stuck.get_nowait() == "stopped"
    assert [each["success"] for each in payloads(events, "agent.completed")] == [False] * 3
    assert_all_closed(events)
    assert (await session.client.call("session.get", session_id=session.session_id))["last_seq"] == events[
        -1
    ].seq_no


@pytest.mark.slow
async def test_a_sub_agent_that_runs_out_of_time_takes_its_own_sub_agents_with_it(session, stuck):
    session.declare("hasty", "max_time_s: 1")
    turns = {
        "Go.": Turn(calls=[delegate("Middle.", "hasty")]),
        "Middle.": Turn(calls=[delegate("Inner.")]),
        "Inner.": Turn(calls=[Call("stuck")]),
    }

    events = await session.run(
        lambda prompt: prompt.results[0].content if prompt.step else turns[prompt.text]
    )

    assert "limit of 1 seconds" in events[-1].payload["text"]
    assert_all_closed(events)


async def test_after_a_restart_each_sub_agent_goes_on_from_where_it_was(session):
    def before(prompt):
        if prompt.text == "Go.":
            return Turn(calls=[delegate("Quick."), delegate("Slow.")])
        if prompt.text == "Quick.":
            return "Quick is done."
        return Turn("Hm", pause=asyncio.Event()) if prompt.step else Turn(calls=[write("once.txt")])

    session.model.play(before)
    await session.submit()
    await session.until("agent.completed")
    await session.model.received(4)

    await session.restart(["Slow is done.", "All done."])
    events = await session.ending()

    slow, main = session.model.prompts
    assert (slow.text, slow.step) == ("Slow.", 1)
    assert [result.content for result in main.results] == ["Quick is done.", "Slow is done."]
    assert [each["name"] for each in payloads(events, "tool.started")].count("write_file") == 1
    assert events[-1].payload["usage"]["input_tokens"] == 500
    assert_all_closed(events)


async def test_the_scientist_is_shown_its_six_and_each_works_with_real_tools(session):
    def script(prompt):
        if prompt.step:
            return "Done."
        if prompt.text == "Go.":
            return Turn(calls=[delegate(member, member) for member in TEAM])
        return Turn(calls=[write(f"{prompt.text}.md")])

    await session.run(script, agent="scientist")

    roster = session.model.prompts[0].system.partition("Agents for delegate:")[2].partition("\n\n")[0]
    listed = [line[2:].partition(":")[0] for line in roster.splitlines() if line[:2] == "- "]
    assert sorted(listed) == sorted(TEAM) == sorted(path.stem for path in session.workspace.glob("*.md"))
    assert not any("delegate" in prompt.tools for prompt in session.model.prompts if prompt.text in TEAM)


async def test_an_agent_can_be_asked_outside_any_session_with_a_fresh_context_each_time(served):
    agent = parse_agent("description: Echoes.\nprompt: Echo.", name="echo")
    served.model.play(["One.", HttpError(401, "Bad key.")])

    async with served.runtime.require(Contexts).for_work(OPERATOR, None) as ctx:
        assert (await served.runtime.require(Runner).ask(agent, "First.", ctx)).text == "One."
        with pytest.raises(TaskError, match="Bad key"):
            await served.runtime.require(Runner).ask(agent, "Second.", ctx)

    assert [message.text for message in served.model.prompts[1].messages] == ["Second."]
    assert_all_closed(await served.runtime.log.read("runtime"))
