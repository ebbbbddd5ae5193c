"""What a hosted server offers beside tools, what its results hold, and how it is reached."""

import json
from urllib.parse import urlsplit

import pytest
from mcp.server.mcpserver import MCPServer
from mcp_types import CallToolResult, TextContent
from starlette.responses import Response

from agentevolver.connector import Connectors
from agentevolver.connector.briefing import MAX_TOTAL_CHARS, quote_instructions
from agentevolver.model.scripted import Call, Turn
from tests.support.gateway import run_task
from tests.support.waiting import eventually

from .hosted import hosting, shop
from .support import call, connect

pytestmark = pytest.mark.slow


def entry(origin, path="mcp", **settings):
    return {"url": f"{origin}/{path}", "autoApprove": ["*"], **settings}


async def ask(served, *calls):
    served.model.play([Turn(calls=list(calls)), "Done."] if calls else ["Done."])
    await run_task(served.client, (await served.client.call("session.create"))["session_id"])
    return served.model.prompts[-1]


async def test_resources_and_prompts_are_tools_only_of_a_server_that_has_some(served):
    library = MCPServer("library")
    library.resource("notes://today", name="today")(lambda: "Buy tea.")

    @library.resource("notes://day/{day}")
    def by_day(day: str) -> str:
        return f"Notes of {day}."

    @library.prompt()
    def review(code: str) -> str:
        return f"Review {code}."

    async with hosting(library.streamable_http_app()) as full, hosting(shop().streamable_http_app()) as bare:
        found = await connect(served, lib=entry(full), few=entry(full, tools=["prompts"]), shop=entry(bare))
        listing = (await call(served, "lib__resources"))["data"]["resources"]
        prompts = (await call(served, "lib__prompts"))["data"]["prompts"]
        prompt = await ask(
            served,
            Call("lib__resources", {"uri": "notes://day/monday"}),
            Call("lib__prompts", {"name": "review", "arguments": {"code": "a.py"}}),
            Call("lib__resources", {"uri": "notes://none"}),
        )
        await connect(served)

    assert {name: each["tools"] for name, each in found.items()} == {
        "lib": ["lib__resources", "lib__prompts"],
        "few": ["few__prompts"],
        "shop": ["shop__order"],
    }
    assert [each.get("uri") or each["uri_template"] for each in listing] == [
        "notes://today",
        "notes://day/{day}",
    ]
    assert prompts[0]["arguments"][0]["name"] == "code"
    assert [each.content for each in prompt.results[:2]] == ["Notes of monday.", "[user]\nReview a.py."]
    assert not prompt.results[2].success


async def test_instructions_are_quoted_to_the_agents_that_may_use_the_server(served):
    async with hosting(shop(instructions="Order singly.\n# Rules").streamable_http_app()) as origin:
        await connect(served, shop=entry(origin))
        told = await ask(served)
        await connect(served, shop=entry(origin, agents=["buyer"]))
        untold = await ask(served)
        await connect(served)

    assert "The server shop:\n> Order singly.\n> # Rules" in told.system
    assert "MCP servers say" not in untold.system


def test_instructions_share_one_bound():
    text = quote_instructions({f"s{n}": "line\n" * 9000 for n in range(10)})

    assert text.count("[cut]") == 10
    assert len(text) < MAX_TOTAL_CHARS + 500


async def test_a_model_reads_structured_content_once(served):
    server = shop()

    @server.tool()
    def find() -> CallToolResult:
        return CallToolResult(
            content=[TextContent(text="Found 2 orders.")], structured_content={"ids": [7, 9]}
        )

    @server.tool()
    def names() -> list[str]:
        return ["tea", "jam"]

    @server.tool()
    def stock() -> dict[str, int]:
        return {"tea": 1, "jam": 2}

    async with hosting(server.streamable_http_app()) as origin:
        await connect(served, shop=entry(origin))
        prompt = await ask(served, Call("shop__find"), Call("shop__names"), Call("shop__stock"))
        await connect(served)

    found, listed, counted = (each.content for each in prompt.results)
    assert (found, listed) == ('Found 2 orders.\n{"ids": [7, 9]}', "tea\njam")
    assert json.loads(counted) == {"tea": 1, "jam": 2}


class Forgetful:
    """A server of the revisions that have sessions, which loses one at each of the next `losses` calls."""

    def __init__(self, app):
        self.app, self.losses = app, 0

    async def __call__(self, scope, receive, send):
        if scope.get("method") != "POST":
            return await self.app(scope, receive, send)
        waiting = [await receive()]
        while waiting[-1].get("more_body"):
            waiting.append(await receive())
        method, answer = json.loads(b"".join(each["body"] for each in waiting)).get("method"), self.app
        if method == "server/discover":
            answer = Response(status_code=400)
        elif method == "tools/call" and self.losses:
            self.losses, answer = self.losses - 1, Response(status_code=404)

        async def replay():
            return waiting.pop(0) if waiting else await receive()

        return await answer(scope, replay, send)


async def test_an_expired_session_is_replaced_and_the_call_resent_once(served):
    server = shop()
    async with hosting(app := Forgetful(server.streamable_http_app())) as origin:
        await connect(served, shop=entry(origin))
        app.losses = 1
        resent = await call(served, "shop__order", item="tea")
        app.losses = 3
        given_up = await call(served, "shop__order", item="jam")
        await connect(served)

    assert (resent["message"], server.orders, app.losses) == ("Ordered tea.", ["tea"], 1)
    assert "was not run" in given_up["message"]


async def test_an_sse_address_needs_no_type_and_a_closed_stream_costs_no_call(served):
    server, connectors = shop(), served.runtime.require(Connectors)
    async with hosting(server.sse_app()) as origin:
        found = await connect(
            served, old=entry(origin, "sse"), typed=entry(origin, "sse", type="http"), lost=entry(origin, "x")
        )
        await connect(served, old=entry(origin, "sse"))
    await eventually(lambda: connectors.statuses()[0].state != "connected")
    async with hosting(server.sse_app(), urlsplit(origin).port):
        await connectors.settle()
        assert (await call(served, "old__order", item="tea"))["success"]
        await connect(served)

    assert (found["old"]["state"], found["old"]["transport"]) == ("connected", "sse")
    assert "HTTP 405" in found["typed"]["error"]
    assert "HTTP 404" in found["lost"]["error"]
