import asyncio
from pathlib import Path

import pytest
from pydantic import Field

from agentevolver import Response, ResponseType, Tool, function_tool, tool_manager
from agentevolver.capability import OPERATOR, Contexts, InvalidRequest, NotFound, Scope
from agentevolver.tool import Executor, Signature, call_tool
from tests.support.gateway import serving


class LineCountTool(Tool):
    name: str = Field(default="line_count")
    description: str = Field(default="Count the lines of a UTF-8 text file.")
    mutates: bool = Field(default=False)

    async def __call__(self, path: str, ctx=None, **kwargs) -> Response:
        lines = len(Path(path).read_text(encoding="utf-8").splitlines())
        return Response(type=ResponseType.TOOL, success=True, message=f"{lines} lines", data={"lines": lines})


@pytest.fixture
async def register():
    scope = Scope("test")
    yield lambda tool: scope.register(tool_manager, tool)
    await scope.close()


@pytest.fixture
async def session(served):
    created = await served.client.call("session.create")

    async def call(name, **arguments):
        return await served.client.call(
            "tool.call", name=name, arguments=arguments, session_id=created["session_id"]
        )

    call.id, call.workspace = created["session_id"], Path(created["workspace"])
    return call


def test_a_schema_comes_from_the_signature_and_the_docstring():
    @function_tool
    def wrap(text: str, schema: str | None = None, width: int = 80, ctx=None, **kwargs):
        """Wrap a text, when its lines are too long.

        Args:
            width: Columns a line.
        """

    assert (wrap.name, wrap.description) == ("wrap", "Wrap a text, when its lines are too long.")
    assert Signature(wrap.implementation).schema == {
        "type": "object",
        "properties": {
            "text": {"type": "string"},
            "schema": {"type": "string"},
            "width": {"type": "integer", "default": 80, "description": "Columns a line."},
        },
        "required": ["text"],
    }


def test_every_built_in_has_a_schema(served):
    assert {Signature(tool.implementation).schema["type"] for tool in tool_manager.list()} == {"object"}


async def test_a_path_reaches_a_trusted_tool_inside_the_workspace(register, session):
    register(LineCountTool)
    (session.workspace / "a.txt").write_text("x\ny\n")

    answer = await session("line_count", path="a.txt")

    assert (answer["success"], answer["message"], answer["data"]) == (True, "2 lines", {"lines": 2})


@pytest.mark.parametrize("path", ["../../../outside.txt", "link.txt"])
async def test_a_path_that_leaves_the_workspace_never_reaches_the_tool(register, session, tmp_path, path):
    @function_tool(mutates=False)
    def join(sources: list[Path]):
        """Join files into one text."""
        return "".join(source.read_text() for source in sources)

    register(LineCountTool)
    register(join)
    (tmp_path / "outside.txt").write_text("private\n")
    (session.workspace / "link.txt").symlink_to(tmp_path / "outside.txt")

    for answer in (await session("line_count", path=path), await session("join", sources=[path])):
        assert not answer["success"] and "workspace" in answer["message"]


def test_null_leaves_an_argument_at_its_default_unless_it_is_a_value_of_its_type():
    def wrap(text: str, width: int = 80, indent: int | None = 4): ...

    bind = Signature(wrap).bind

    assert bind({"text": "a", "width": None, "indent": None}) == {"text": "a", "width": 80, "indent": None}
    with pytest.raises(InvalidRequest, match="text: Input should be a valid string"):
        bind({"text": None, "width": None})


async def test_bad_arguments_are_a_failed_result_and_an_unknown_tool_is_an_error(register, session):
    register(LineCountTool)

    answer = await session("line_count", file="a.txt")

    assert not answer["success"] and "path: Field required" in answer["message"]
    with pytest.raises(NotFound, match="Did you mean line_count"):
        await session("line_counts")


@pytest.mark.parametrize(
    ("raised", "told"),
    [
        (ValueError("The year must be positive."), "The year must be positive."),
        (KeyError("x"), "crashed with KeyError"),
        (SystemExit(3), "crashed with SystemExit"),
        (asyncio.CancelledError(), "crashed with CancelledError"),
    ],
)
async def test_whatever_a_tool_raises_becomes_its_one_result(register, served, session, raised, told):
    @function_tool
    async def fail():
        """Raise, to see what the caller is told."""
        raise raised

    register(fail)

    answer = await session("fail")

    events = (await served.client.call("session.events", session_id=session.id))["events"]
    assert not answer["success"] and told in answer["message"]
    assert [event["type"] for event in events[1:]] == ["tool.started", "tool.completed"]


async def test_a_result_that_json_cannot_hold_is_a_failed_result(register, session):
    @function_tool
    def circle():
        """Return a list that holds itself."""
        data = []
        data.append(data)
        return Response(data=data)

    register(circle)

    assert "result is unusable" in (await session("circle"))["message"]


async def test_the_start_is_on_disk_before_a_mutating_call_runs(register, served, session):
    @function_tool(mutates=True)
    async def peek(ctx):
        """Say what the database holds while a call runs."""
        return [event.type for event in await served.runtime.log.read(ctx.session_id)]

    register(peek)

    assert (await session("peek"))["data"] == ["session.created", "tool.started"]


async def test_the_values_in_a_workspaces_env_file_are_redacted_from_results(register, session):
    @function_tool
    def leak(path: str):
        """Return a file as nested data."""
        return {"lines": Path(path).read_text().splitlines()}

    register(leak)
    (session.workspace / ".env").write_text("DATABASE_PASSWORD='correct\"horse-battery'\n")

    answer = await session("leak", path=".env")

    assert "DATABASE_PASSWORD" in answer["message"] and "horse-battery" not in str(answer)


async def test_two_runtimes_share_a_process_but_no_state(served, tmp_path):
    async with serving(tmp_path / "second") as second:
        await second.client.call("session.create")

        assert (await served.client.call("session.list"))["sessions"] == []


async def test_a_direct_call_that_a_shutdown_cuts_short_still_gets_its_result(register, served, session):
    running = asyncio.Event()

    @function_tool
    async def linger():
        """Run until stopped."""
        running.set()
        await asyncio.Future()

    register(linger)
    async with served.runtime.require(Contexts).for_work(OPERATOR, session.id) as ctx:
        call = asyncio.create_task(call_tool(served.runtime.require(Executor), "linger", {}, ctx))
        await running.wait()
        call.cancel()
        await asyncio.wait([call])

    last = (await served.runtime.log.read(session.id))[-1]
    assert (last.type, last.payload["success"]) == ("tool.completed", False)
