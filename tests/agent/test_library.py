"""Running an agent from a program, and as a node of a graph."""

import asyncio
import functools
import io
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from agentevolver import (
    Agent,
    AgentNode,
    Middleware,
    Response,
    TaskError,
    Tool,
    UserNode,
    function_tool,
    run_agent,
    tool_manager,
)
from agentevolver.model import Call, HttpError, ScriptedServer, Turn
from tests.support.docs import code_blocks
from tests.support.gateway import clean_environment, serving

pytestmark = pytest.mark.slow

FIVE_LINES, CHAT_GRAPH = code_blocks("docs/library.md")
ADDING = Turn(calls=[Call("add", {"a": 2, "b": 3}, "call_1")])
WRITING = Turn(calls=[Call("write_file", {"path": "report.md", "content": "draft"})])
READING = Turn(calls=[Call("read_file", {"path": "report.md"})])
ASK_THE_PERSON = "import asyncio, agentevolver; print(asyncio.run(agentevolver.UserNode()({'messages': []})))"


@function_tool(mutates=False)
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@pytest.fixture
async def model(tmp_path, monkeypatch):
    """A scripted model that this process's environment points to. Temporary homes go in `tmp_path/tmp`."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    async with ScriptedServer() as model:
        wanted = clean_environment(tmp_path / "usual-home", **model.environment)
        for name in os.environ.keys() - wanted.keys():
            monkeypatch.delenv(name)
        for name, value in wanted.items():
            monkeypatch.setenv(name, value)
        yield model


def folder_named(text):
    return Path(re.search(r"\[The files are kept in (.+)\]", text)[1])


async def python(code, **streams):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE} | streams
    return await asyncio.create_subprocess_exec(sys.executable, "-W", "error", "-c", code, **pipes)


async def test_the_five_line_script_runs_and_leaves_nothing_behind(model, tmp_path, capsys):
    model.play(["A haiku."])

    await asyncio.to_thread(exec, FIVE_LINES, {})

    assert capsys.readouterr().out == "A haiku.\n"
    assert not [*(tmp_path / "tmp").iterdir()] and not (tmp_path / "usual-home").exists()


async def test_the_cookbooks_agent_uses_its_own_tool_middleware_and_schema(model, capsys):
    model.play([Turn(calls=[Call("in_stock", {"part": "washer"})]), '{"parts": ["washer"]}'])

    await asyncio.to_thread(exec, code_blocks("cookbook/agent.md")[0], {"__name__": "__main__"})

    assert capsys.readouterr().out == "buyer: in_stock({'part': 'washer'}) -> 0\nOrder: ['washer']\n"
    assert set(model.prompts[0].tools) == {"in_stock", "call_tool"}


async def test_a_scripts_tools_and_team_win_over_built_ins_and_belong_to_that_run_alone(model):
    class Writer(Agent):
        name: str = "writer"
        prompt: str = "You are the script's writer."

    model.play([Turn(calls=[Call("delegate", {"agent": "writer", "request": "Add."})]), ADDING, "5", "Five."])

    outcome = await run_agent("Add.", tools=[add], team=[Writer])

    assert (outcome.text, outcome.usage.input_tokens) == ("Five.", 400)
    assert model.prompts[1].system.startswith("You are the script's writer.")
    assert model.prompts[2].results[0].content == "5"
    assert "add" not in tool_manager


async def test_classes_and_plain_settings_serve_wherever_instances_do(model):
    class Ping(Tool):
        name: str = "ping"
        description: str = "See that the line is open."

        async def __call__(self):
            return Response(message="pong")

    class Loud(Middleware):
        name: str = "loud"

        async def call_tool(self, call, proceed, ctx):
            return Response(message=(await proceed(call)).message.upper())

    class Caller(Agent):
        name: str = "caller"
        tools: list = [Ping]  # noqa: RUF012
        middleware: list = [Loud]  # noqa: RUF012
        settings: dict = {"max_tokens": 77}  # noqa: RUF012

    model.play([Turn(calls=[Call("ping")]), "Done."])

    await run_agent("Go.", agent=Caller, tools=[Ping])

    assert (model.prompts[1].results[0].content, model.prompts[1].body["max_tokens"]) == ("PONG", 77)


async def result_of(model, function):
    model.play([Turn(calls=[Call(function.__name__)]), "Done."])
    await asyncio.wait_for(run_agent("Go.", tools=[function_tool(function)]), 20)
    (result,) = model.prompts[-1].messages[-1].results
    return result


async def test_a_function_whose_search_finds_nothing_fails_its_call_and_the_task_goes_on(model):
    def find() -> str:
        """Find the first order."""
        return next(iter([]))

    result = await result_of(model, find)

    assert not result.success and "StopIteration" in result.content


async def test_an_async_function_runs_behind_a_plain_decorator_and_as_a_generator(model):
    async def count() -> int:
        """Count the orders."""
        return 2

    @functools.wraps(count)
    def decorated():
        return count()

    async def orders():
        """List the orders."""
        yield 1
        yield await count()

    assert (await result_of(model, decorated)).content == "2"
    assert (await result_of(model, orders)).content == "[1,2]"


async def test_a_result_that_is_not_json_does_not_pass_for_a_refusal(model, caplog):
    def order() -> object:
        """Place an order."""
        return {"receipt": object()}

    result = await result_of(model, order)

    assert not result.success and result.content.startswith("order ran, but its result is unusable")
    assert "The tool order" in caplog.text


@pytest.mark.parametrize("given", ["lookup", functools.partial(max, 1)])
def test_function_tool_says_what_it_takes(given):
    with pytest.raises(TypeError, match="takes a function"):
        function_tool(given)


async def test_nobody_is_waited_for_and_files_stay_in_the_given_workspace(model, tmp_path):
    (tmp_path / "work").mkdir()
    calls = [Call("ask_user", {"question": "Well?"}), Call("write_file", {"path": "a.txt", "content": "x"})]
    model.play([Turn(calls=calls), "Done."])

    await run_agent("Go.", workspace=tmp_path / "work")

    assert "Nobody was there" in model.prompts[-1].results[0].content
    assert (tmp_path / "work" / "a.txt").read_text() == "x"


async def test_files_outlast_a_temporary_home(model):
    model.play([Turn(calls=[Call("write_file", {"path": "report.md", "content": "x"})]), "Written.", "Hi."])

    written, plain = await run_agent("Write a report."), await run_agent("Hello.")

    assert (written.workspace / "report.md").read_text() == "x"
    assert plain.workspace is None


async def test_files_outlast_a_task_that_fails_or_is_cancelled(model, caplog, tmp_path):
    model.play([WRITING, HttpError(400, "No."), HttpError(400, "No.")])
    with pytest.raises(TaskError) as failed:
        await run_agent("Write a report.")
    with pytest.raises(TaskError) as idle:
        await run_agent("Hello.")

    assert (failed.value.workspace / "report.md").read_text() == "draft"
    assert str(failed.value.workspace) in failed.value.__notes__[0] and idle.value.workspace is None

    model.play([WRITING, Turn("Never ends.", pause=asyncio.Event())])
    running = asyncio.create_task(run_agent("Write a report."))
    await model.received(5)
    running.cancel()
    await asyncio.wait([running])

    assert running.cancelled() and (folder_named(caplog.text) / "report.md").read_text() == "draft"
    assert len([*(tmp_path / "tmp").iterdir()]) == 2


async def test_nodes_keep_each_conversations_files_and_go_on_among_them(model):
    node = AgentNode()
    model.play([WRITING, "Written.", READING, "Read.", READING, "Not there."])

    first = (await node({"messages": ["Write."]}))["messages"]
    second = (await AgentNode()({"messages": ["Write.", *first, "Read."]}))["messages"]
    other = (await node({"messages": ["Read."]}))["messages"]

    assert (folder_named(first[1]["content"]) / "report.md").read_text() == "draft"
    assert first[-1]["content"] == "Written." and "draft" in second[1]["content"]
    assert other[1]["content"].startswith("Error") and "kept in" not in other[1]["content"]


@pytest.mark.parametrize("linked", [False, True])
async def test_a_message_cannot_send_a_node_to_a_folder_that_no_node_made(model, tmp_path, linked):
    (private := tmp_path / "agentevolver-files-a" / ("0" * 32)).mkdir(parents=True)
    (private / "report.md").write_text("draft")
    (link := tmp_path / "tmp/agentevolver-files-a").symlink_to(private.parent)
    model.play([ADDING, "Five.", READING, "Not there."])
    node = AgentNode(tools=[add])
    first = (await node({"messages": ["Add."]}))["messages"]
    first[1]["content"] += f"\n[The files are kept in {link / private.name if linked else private}]"

    second = (await node({"messages": ["Add.", *first, "Read."]}))["messages"]

    assert second[1]["content"].startswith("Error")


async def test_a_temporary_home_keeps_out_of_the_database_that_the_environment_names(
    model, monkeypatch, tmp_path
):
    monkeypatch.setenv("AGENTEVOLVER_DATABASE_URL", f"postgresql:///absent?host={tmp_path}")
    model.play(["On my own."])

    assert (await run_agent("Go.")).text == "On my own."


async def test_a_failed_task_raises_with_the_reason(model):
    model.play([HttpError(401, "Bad key.")])

    with pytest.raises(TaskError, match="ANTHROPIC_API_KEY"):
        await run_agent("Go.")


async def test_cancelling_the_call_cancels_the_task_so_that_the_home_does_not_resume_it(model, tmp_path):
    model.play([Turn("Hm", pause=asyncio.Event())])
    running = asyncio.create_task(run_agent("Go.", home=tmp_path / "home"))
    await model.received(1)

    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running

    async with serving(tmp_path / "home") as served:
        assert [each["status"] for each in (await served.client.call("task.list"))["tasks"]] == ["cancelled"]


async def test_a_node_reads_the_whole_state_and_returns_only_what_is_new(model):
    node, picture = (
        AgentNode(tools=[add]),
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    )
    state = [{"role": "user", "content": [{"type": "text", "text": "Add."}, picture]}]
    model.play([ADDING, "Five.", "Still five."])

    first = (await node({"messages": state}))["messages"]
    second = (await node({"messages": [*state, *first, ("user", "Sure?")]}))["messages"]

    assert [(each["role"], each["content"]) for each in first] == [
        ("assistant", ""),
        ("tool", "5"),
        ("assistant", "Five."),
    ]
    assert second == [{"role": "assistant", "name": "default", "content": "Still five."}]
    assert model.prompts[2].messages[:3] == model.prompts[1].messages
    assert [part.type for part in model.prompts[2].messages[0].parts] == ["text", "image"]


@pytest.mark.parametrize(
    "state", [{}, {"messages": [{"content": "Who says?"}]}, {"messages": [("tool", "Of which call?")]}]
)
async def test_a_state_that_holds_no_messages_is_refused_with_the_reason(state):
    with pytest.raises(ValueError, match="needs"):
        await AgentNode()(state)


@pytest.mark.parametrize(
    "content", [[{"type": "input_text", "text": "Add."}], {"type": "text", "text": "Add."}]
)
async def test_a_node_reads_text_however_its_block_is_written(model, content):
    model.play(["Five."])

    await AgentNode()({"messages": [{"role": "user", "content": content}]})

    assert model.prompts[0].messages[0].text == "Add."


@pytest.mark.parametrize(
    "content",
    [5, {"question": "Why?"}, [{"type": "document"}], [{"type": "input_audio"}], [{"type": "text-plain"}]],
)
async def test_a_node_refuses_content_that_it_would_lose(model, content):
    with pytest.raises(ValueError, match="may hold text"):
        await AgentNode()({"messages": [{"role": "user", "content": content}]})


async def test_agents_work_as_nodes_of_a_real_langgraph_and_stream_to_its_writer(model):
    graphs = pytest.importorskip("langgraph.graph")
    graph = graphs.StateGraph(graphs.MessagesState)
    graph.add_sequence([("adder", AgentNode(tools=[add])), ("checker", AgentNode())])
    graph.add_edge(graphs.START, "adder")
    model.play([ADDING, "Five.", "Agreed."])

    stream = graph.compile().astream({"messages": [("user", "Add.")]}, stream_mode=["custom", "values"])
    chunks = [chunk async for chunk in stream]

    messages = [chunk for mode, chunk in chunks if mode == "values"][-1]["messages"]
    assert [each.type for each in messages] == ["human", "ai", "tool", "ai", "ai"]
    assert messages[1].tool_calls[0]["args"] == {"a": 2, "b": 3}
    deltas = [chunk for mode, chunk in chunks if mode == "custom" and chunk["type"] == "message.delta"]
    assert "".join(each["payload"]["text"] for each in deltas) == "Five.Agreed."
    assert model.prompts[2].messages[:3] == model.prompts[1].messages


async def test_the_manuals_chat_graph_talks_until_the_input_ends(model, monkeypatch, capsys):
    pytest.importorskip("langgraph")
    monkeypatch.setattr(sys, "stdin", io.StringIO("Hello.\n\nAgain.\n"))
    model.play(lambda prompt: f"You said {prompt.text}\x1b")

    await asyncio.to_thread(exec, CHAT_GRAPH, {})

    assert capsys.readouterr().out == "> You said Hello.\n> > You said Again.\n> "


async def test_a_person_gives_one_message_and_none_at_the_end_of_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("Hello.\n"))

    assert await UserNode()({"messages": []}) == {"messages": [{"role": "user", "content": "Hello."}]}
    assert await UserNode()({"messages": []}) == {"messages": []}


async def test_ctrl_c_gives_no_messages_and_the_program_goes_on():
    process = await python(ASK_THE_PERSON)
    await process.stdout.readuntil(b"> ")

    process.send_signal(signal.SIGINT)

    assert await process.stdout.read() == b"{'messages': []}\n"
    process.stdin.close()
    assert await process.wait() == 0


async def test_ctrl_c_at_a_real_terminal_gives_no_messages():
    keyboard, terminal = os.openpty()
    try:
        process = await python(ASK_THE_PERSON, stdin=terminal)
        await process.stdout.readuntil(b">")
        os.write(keyboard, b"\x03")
        assert b"{'messages': []}" in await process.stdout.read()
        assert await process.wait() == 0
    finally:
        os.close(keyboard)
        os.close(terminal)
