"""How the calls of a reply are run, and what becomes of them when a task is stopped."""

import asyncio
import itertools

import pytest

from agentevolver import function_tool
from agentevolver.model import Call, Stop, Turn
from tests.support.requests import check_request

from .session import open_session, payloads


def write(path, content="x"):
    return Call("write_file", {"path": path, "content": content})


@pytest.fixture
def hang(register):
    """A mutating tool whose first call never returns. The queue has an item for each time it was entered."""
    entered, times = asyncio.Queue(), itertools.count()

    @function_tool(mutates=True)
    async def hang():
        """Wait for ever."""
        entered.put_nowait(None)
        if next(times) == 0:
            await asyncio.Event().wait()
        return "It was run a second time."

    register(tools=[hang])
    return entered


async def test_reads_run_together_writes_run_alone_and_results_keep_call_order(session, register):
    trace, second_is_done = [], asyncio.Event()

    @function_tool(mutates=False)
    async def look(n: int):
        """Read something."""
        trace.append(f"+{n}")
        if n == 1:
            await second_is_done.wait()
        second_is_done.set()
        trace.append(f"-{n}")
        return n

    @function_tool(mutates=True)
    async def change(n: int):
        """Write something."""
        trace.append(f"+{n}")
        await asyncio.sleep(0.01)
        trace.append(f"-{n}")
        return n

    register(tools=[look, change])
    names = ["look", "look", "change", "change", "look"]

    await session.run([Turn(calls=[Call(name, {"n": n}) for n, name in enumerate(names, 1)]), "Done."])

    assert trace[4:] == ["+3", "-3", "+4", "-4", "+5", "-5"]
    assert trace.index("-2") < trace.index("-1")
    assert [result.content for result in session.model.prompts[-1].results] == ["1", "2", "3", "4", "5"]


async def test_every_call_gets_one_result_whatever_goes_wrong_with_it(session, register):
    @function_tool(mutates=False)
    def crash():
        """Divide by nothing."""
        return 1 / 0

    register(tools=[crash])
    calls = [
        Call("crash"),
        Call("read_fiel"),
        Call("read_file", {"file": 1}),
        Call("read_file", '{"path": "a'),
    ]

    events = await session.run([Turn(calls=[*calls, write("ok.txt")]), "Done."])

    results = session.model.prompts[-1].results
    assert [result.success for result in results] == [False, False, False, False, True]
    for result, words in zip(
        results, ["ZeroDivisionError", "Did you mean read_file", "path", "not run"], strict=False
    ):
        assert words in result.content
    assert len(payloads(events, "tool.completed")) == 5
    assert events[-1].type == "task.completed"


@pytest.mark.parametrize("model", ["anthropic:m", "openai:m", "openai-chat:m"])
async def test_a_call_in_a_reply_that_was_cut_short_is_not_run_although_it_parses(session, model):
    await session.run([Turn(calls=[write("half.txt")], stop=Stop.MAX_TOKENS), "Sorry."], model=model)

    last = session.model.prompts[-1]
    assert not (session.workspace / "half.txt").exists()
    assert "cut short" in last.results[0].content
    check_request(last.api, last.body)


async def test_a_tool_that_an_agent_is_not_given_is_refused_and_not_only_hidden(session):
    session.declare("reader", "tools: [read_*]")

    await session.run([Turn(calls=[write("no.txt")]), "Oh."], agent="reader")

    assert set(session.model.prompts[0].tools) == {"read_file", "call_tool"}
    assert "may not use" in session.model.prompts[-1].results[0].content
    assert not (session.workspace / "no.txt").exists()


async def test_cancelling_in_mid_turn_answers_every_call_and_the_session_goes_on(session, hang):
    session.model.play([Turn(calls=[write("a.txt"), Call("hang"), write("b.txt")]), "Again."])
    await session.submit()
    await hang.get()
    await session.client.call("task.cancel", task_id=session.task_id)

    await session.submit("And now?")
    await session.ending()

    last = session.model.prompts[-1]
    done, stopped, unrun = last.messages[2].results
    assert done.success and "stopped while it ran" in stopped.content and "not run" in unrun.content
    check_request(last.api, last.body)


async def test_a_mutating_call_that_a_restart_interrupted_is_not_repeated(session, hang):
    session.model.play([Turn(calls=[Call("hang"), write("after.txt")])])
    await session.submit()
    await hang.get()

    await session.restart(["Done."])
    await session.ending()

    unknown, after = session.model.prompts[-1].results
    assert "Outcome unknown" in unknown.content and after.success
    assert hang.empty()


async def test_repeating_a_failing_call_is_pointed_out_and_in_the_end_stopped(session):
    events = await session.run(lambda _: Turn(calls=[Call("read_file", {"path": "missing.txt"})]))

    noticed = ["times in the same way" in prompt.results[0].content for prompt in session.model.prompts[1:]]
    assert noticed == [False, False] + [True] * 8
    assert "repeated failed calls" in events[-1].payload["error"]


async def test_repeating_a_call_that_works_is_pointed_out_but_never_stopped_since_it_may_be_polling(session):
    await session.run([Turn(calls=[Call("list_dir", {"path": "."})])] * 12 + ["Done."])

    noticed = ["times in a row" in prompt.results[0].content for prompt in session.model.prompts[1:]]
    assert noticed == [False, False] + [True] * 10


async def test_a_failing_check_between_real_changes_is_not_taken_for_a_loop(session):
    def script(prompt):
        check = Call("read_file", {"path": "missing.txt"})
        return Turn(calls=[write(f"{prompt.step}.txt"), check]) if prompt.step < 13 else "Done."

    assert (await session.run(script))[-1].type == "task.completed"


async def test_no_more_calls_run_at_once_than_the_setting_allows(tmp_path, register):
    running, peaks = set(), []

    @function_tool(mutates=False)
    async def look(n: int):
        """Read something."""
        running.add(n)
        peaks.append(len(running))
        await asyncio.sleep(0.01)
        running.remove(n)

    register(tools=[look])
    async with open_session(tmp_path, agents={"max_parallel_calls": 2}) as session:
        await session.run([Turn(calls=[Call("look", {"n": n}) for n in range(7)]), "Done."])

    assert len(peaks) == 7 and max(peaks) <= 2
