"""Servers that others wrote. The connector's README says how to install the two published ones."""

import asyncio
import json
import os
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from agentevolver.connector import Connectors
from agentevolver.model.scripted import Call, Turn
from tests.support.gateway import run_task, serving
from tests.support.waiting import eventually

from .support import call, connect

pytestmark = pytest.mark.slow
TOKEN = "the-trackers-bearer-token"


def installed(program):
    path = Path(os.environ.get("AGENTEVOLVER_TEST_MCP_SERVERS", "/nonexistent"), program)
    if not path.exists():
        pytest.skip(f"AGENTEVOLVER_TEST_MCP_SERVERS names no folder with {program}")
    return str(path)


async def test_an_agent_converts_a_time_with_mcp_server_time(served):
    status = (await connect(served, time={"command": installed("time/bin/mcp-server-time")}))["time"]
    arguments = {"source_timezone": "UTC", "time": "09:30", "target_timezone": "Asia/Tokyo"}
    calls = [Call("time__convert_time", arguments), Call("time__get_current_time", {"timezone": "Mars"})]
    served.model.play([Turn(calls=calls), "Done."])

    await run_task(served.client, (await served.client.call("session.create"))["session_id"])

    converted, refused = served.model.prompts[1].results
    assert (status["tools"], status["warnings"]) == (["time__convert_time", "time__get_current_time"], [])
    assert "T18:30:00+09:00" in json.loads(converted.content)["target"]["datetime"]
    assert not refused.success
    assert "Mars" in refused.content


async def test_server_everything_gives_text_data_images_and_links(served):
    program = installed("everything/node_modules/.bin/mcp-server-everything")
    status = (await connect(served, all={"command": program, "autoApprove": ["*"]}))["all"]
    served.model.play([Turn(calls=[Call("all__get-tiny-image")]), "Done."])

    await run_task(served.client, (await served.client.call("session.create"))["session_id"])

    assert (status["state"], status["warnings"]) == ("connected", [])
    assert served.model.prompts[1].results[0].images[0].media_type == "image/png"
    assert (await call(served, "all__echo", message="héllo"))["message"] == "Echo: héllo"
    assert "42" in (await call(served, "all__get-sum", a=40, b=2))["message"]
    assert "temperature" in (await call(served, "all__get-structured-content", location="Chicago"))["data"]
    assert "](demo://" in (await call(served, "all__get-resource-links", count=1))["message"]
    environment = json.loads((await call(served, "all__get-env"))["message"])
    assert "PATH" in environment
    assert not [name for name in environment if name.startswith(("ANTHROPIC", "OPENAI", "AGENTEVOLVER"))]


@asynccontextmanager
async def tracker(transport, port=0):
    """Serve the SDK's own server on loopback, behind a bearer token, and yield its port."""
    import uvicorn
    from mcp.server.mcpserver import Context, MCPServer
    from starlette.responses import Response

    server = MCPServer("tracker")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    @server.tool()
    async def grow(ctx: Context) -> None:
        server.add_tool(add, name="grown")
        await ctx.notify_tools_changed()

    app = server.sse_app() if transport == "sse" else server.streamable_http_app()

    async def guarded(scope, receive, send):
        allowed = (
            scope["type"] != "http" or (b"authorization", f"Bearer {TOKEN}".encode()) in scope["headers"]
        )
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    web = uvicorn.Server(uvicorn.Config(guarded, ws="none", log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", port)) as listener:
        running = asyncio.create_task(web.serve([listener]))
        try:
            yield listener.getsockname()[1]
        finally:
            web.should_exit = True
            await running


def remote(port, path="mcp", **settings):
    headers = {"Authorization": "Bearer ${TRACKER}"}
    return {"url": f"http://127.0.0.1:{port}/{path}", "headers": headers, "autoApprove": ["*"], **settings}


async def test_an_http_server_gets_its_headers_announces_new_tools_and_survives_a_restart(tmp_path):
    async with serving(tmp_path, environ={"TRACKER": TOKEN}) as served:
        async with tracker("http") as port:
            statuses = await connect(served, open=remote(port), shut=remote(port, headers={}))
            assert "HTTP 401" in statuses["shut"]["error"]
            assert (await call(served, "open__add", a=1, b=2))["data"] == {"result": 3}
            assert (await call(served, "open__grow"))["success"]
            await eventually(lambda: "open__grown" in served.runtime.require(Connectors).statuses()[0].tools)

        assert not (await call(served, "open__add", a=1, b=2))["success"]

        async with tracker("http", port):
            assert (await call(served, "open__add", a=2, b=2))["data"] == {"result": 4}
            await connect(served)


async def test_a_server_on_the_older_sse_transport_works(tmp_path):
    async with tracker("sse") as port, serving(tmp_path, environ={"TRACKER": TOKEN}) as served:
        await connect(served, old=remote(port, "sse", type="sse"))

        assert (await call(served, "old__add", a=1, b=2))["data"] == {"result": 3}
