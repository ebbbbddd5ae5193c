"""Serving a `Library` over MCP, both in the revisions with a handshake and in the stateless one."""

import asyncio
import json
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from agentevolver.capability import AgentEvolverError
from agentevolver.extension import EvolvedToolEntry
from agentevolver.terminal import remark
from agentevolver.tool import ToolInfo

from .server import Library
from .types import PROPOSE, Answer, Json

INSTRUCTIONS = (
    "A library of checked, sandboxed, versioned tools. When a job will recur, write it as a Python function "
    f"and hand it to {PROPOSE} with cases and the user's request. One that passes is yours to call at once. "
    "Give the user the review link: only they can make it live for later sessions."
)

Context = ServerRequestContext[Any, Any]


async def serve_library(library: Library) -> None:
    """Serve on standard input and output, until the host closes the first."""
    host = _Host(library)
    server = Server[Any](
        "agentevolver",
        version=version("agentevolver"),
        instructions=INSTRUCTIONS,
        on_list_tools=host.list_tools,
        on_call_tool=host.call_tool,
        on_subscriptions_listen=ListenHandler(host.bus),
    )
    server.add_notification_handler("notifications/initialized", types.NotificationParams, host.greet)
    await host.announce()
    watcher = asyncio.create_task(host.watch())
    try:
        async with stdio_server() as (incoming, outgoing):
            await server.run(
                incoming,
                outgoing,
                server.create_initialization_options(NotificationOptions(tools_changed=True)),
            )
    finally:
        watcher.cancel()
        with suppress(asyncio.CancelledError):
            await watcher
        await library.close()


class _Host:
    def __init__(self, library: Library) -> None:
        self.bus = InMemorySubscriptionBus()
        self._library = library
        self._greeted: ServerSession | None = None
        self._announced: dict[str, EvolvedToolEntry] | None = None

    async def greet(self, ctx: Context, _: object) -> None:
        """Keep the session after a handshake, to send it changes. A stateless host listens on the bus."""
        self._greeted = ctx.session

    async def list_tools(self, ctx: Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in await self._library.tools()])

    async def call_tool(self, ctx: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            answer = await self._library.call(params.name, params.arguments or {})
            if params.name == PROPOSE:
                await self.announce()
        except AgentEvolverError as error:
            answer = Answer(False, error.message)
        return types.CallToolResult(
            content=[types.TextContent(text=answer.text)],
            structured_content=_structured(answer),
            is_error=not answer.success,
        )

    async def watch(self) -> None:
        try:
            async for _ in self._library.changes():
                await self.announce()
        except AgentEvolverError as error:
            remark(f"Changes to the tools are no longer announced: {error.message}")

    async def announce(self) -> None:
        """Tell the host if the list differs from what it was."""
        now = await self._library.evolved()
        before, self._announced = self._announced, now
        if before not in (None, now):
            await self.bus.publish(ToolsListChanged())
            if self._greeted:
                await self._greeted.send_tool_list_changed()


def _structured(answer: Answer) -> Json | None:
    """Some hosts show the model this alone, so it holds the message too."""
    if not isinstance(answer.data, dict):
        return None
    if answer.text in (answer.data.get("message"), json.dumps(answer.data, ensure_ascii=False)):
        return answer.data
    return {"_message" if "message" in answer.data else "message": answer.text, **answer.data}


def _described(tool: ToolInfo | EvolvedToolEntry) -> types.Tool:
    draft, network = (tool.draft, tool.network) if isinstance(tool, EvolvedToolEntry) else (False, None)
    return types.Tool(
        name=tool.name,
        description=tool.description + " (Your draft: it is not live yet.)" * draft,
        input_schema=tool.parameters,
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.mutates and tool.name != PROPOSE,
            open_world_hint=network,
        ),
    )
