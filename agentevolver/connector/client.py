"""One conversation with a server, through the SDK."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import mcp_types as wire
from mcp import Client, MCPError
from mcp.client.oauth import OAuthError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError
from pydantic import BaseModel, ValidationError

from agentevolver.capability import Response, Unavailable, describe_invalid

from .content import to_listing, to_response
from .types import ListedTool, NotRun, Offer

MAX_TOOLS = 1000
MAX_PAGES = 100
RELISTEN_S = 5.0
PROBE_S = 5.0
_CHANGES = (
    wire.ToolListChangedNotification,
    wire.ResourceListChangedNotification,
    wire.PromptListChangedNotification,
)


class McpClient:
    def __init__(self, transport: AbstractAsyncContextManager[Any], on_change: Callable[[], None]) -> None:
        """`on_change` is called when the server's tools may have changed."""
        self._on_change = on_change
        self._listed: list[object] = []
        self._sdk = Client(
            transport,
            client_info=wire.Implementation(name="agentevolver", version=version("agentevolver")),
            message_handler=self._on_message,
            middleware=[self._intercept_tool_list],
            validate_tool_results=False,
            cache=None,
        )

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Enter and leave this in one task."""
        async with self._sdk, asyncio.TaskGroup() as group:
            listener = group.create_task(self._listen())
            try:
                yield
            finally:
                listener.cancel()

    async def declarations(self) -> tuple[list[ListedTool], list[str]]:
        """Return the server's tools, and why any were left out."""
        self._listed, cursor = [], None
        if self._sdk.server_capabilities.tools is None:
            return [], []
        warnings = []
        for _ in range(MAX_PAGES):
            cursor = (await self._sdk.list_tools(cursor=cursor)).next_cursor
            if not cursor or len(self._listed) > MAX_TOOLS:
                break
        if cursor or len(self._listed) > MAX_TOOLS:
            warnings.append(f"Only its first {MAX_TOOLS:,} tools, on {MAX_PAGES} pages, were read.")
        found = []
        for written in self._listed[:MAX_TOOLS]:
            try:
                found.append(ListedTool.model_validate(written))
            except ValidationError as error:
                name = str(written.get("name"))[:128] if isinstance(written, dict) else "with no name"
                warnings.append(f"The tool {name} was left out: {describe_invalid(error)}.")
        return found, warnings

    @property
    def instructions(self) -> str:
        return (self._sdk.instructions or "").strip()

    async def offers(self) -> list[Offer]:
        """Return which of resources and prompts it has any of. Many declare both and have neither."""
        sdk, declared = self._sdk, self._sdk.server_capabilities
        found: list[Offer] = []
        if declared.resources is not None and (
            await _has_any(sdk.list_resources, "resources")
            or await _has_any(sdk.list_resource_templates, "resource_templates")
        ):
            found.append("resources")
        if declared.prompts is not None and await _has_any(sdk.list_prompts, "prompts"):
            found.append("prompts")
        return found

    async def call(self, name: str, arguments: dict[str, Any], timeout_s: float) -> Response:
        """Call a tool. Any request raises `ConnectionError` or `NotRun` once the connection is unusable."""

        async def send() -> Response:
            result = await self._sdk.call_tool(name, arguments, timeout_s)
            return to_response(result.content, result.structured_content, success=not result.is_error)

        return await _answer(send(), timeout_s)

    async def resources(self, timeout_s: float, uri: str = "", cursor: str = "") -> Response:
        """Read a resource, or without `uri` list a page of them."""

        async def send() -> Response:
            if uri:
                contents = (await self._sdk.read_resource(uri)).contents
                return to_response([wire.EmbeddedResource(resource=each) for each in contents])
            page = await self._sdk.list_resources(cursor=cursor or None)
            found: list[BaseModel] = [*page.resources]
            if not cursor:
                with suppress(MCPError):  # Templates are optional.
                    found += (await self._sdk.list_resource_templates()).resource_templates
            return to_listing("resources", found, page.next_cursor)

        return await _answer(asyncio.wait_for(send(), timeout_s), timeout_s)

    async def prompts(
        self, timeout_s: float, name: str = "", arguments: dict[str, str] | None = None, cursor: str = ""
    ) -> Response:
        """Fill in a prompt, or without `name` list a page of them."""

        async def send() -> Response:
            if not name:
                page = await self._sdk.list_prompts(cursor=cursor or None)
                return to_listing("prompts", page.prompts, page.next_cursor)
            blocks: list[wire.ContentBlock] = []
            for message in (await self._sdk.get_prompt(name, arguments)).messages:
                blocks += [wire.TextContent(text=f"[{message.role}]"), message.content]
            return to_response(blocks)

        return await _answer(asyncio.wait_for(send(), timeout_s), timeout_s)

    async def _intercept_tool_list(self, message: Any, send: Any) -> Any:
        """Take the tools as they were written, since the SDK rejects a whole list for one malformed tool."""
        result = await send(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        self._listed += result["tools"]
        return {**result, "tools": [tool for tool in map(_essentials, result["tools"]) if tool]}

    async def _on_message(self, message: object) -> None:
        """Note a change to the tools, which servers of older revisions announce without a subscription."""
        if isinstance(message, _CHANGES):
            self._on_change()

    async def _listen(self) -> None:
        """Subscribe to changes, as newer revisions require. Missed ones are not resent, so list again."""
        declared = self._sdk.server_capabilities
        tools, resources, prompts = (
            bool(each and each.list_changed)
            for each in (declared.tools, declared.resources, declared.prompts)
        )
        with suppress(ListenNotSupportedError, MCPError):
            while tools or resources or prompts:
                with suppress(SubscriptionLost):
                    async with self._sdk.listen(
                        tools_list_changed=tools,
                        resources_list_changed=resources,
                        prompts_list_changed=prompts,
                    ) as changes:
                        self._on_change()
                        async for _ in changes:
                            self._on_change()
                await asyncio.sleep(RELISTEN_S)


async def _has_any(list_page: Callable[[], Awaitable[Any]], field: str) -> bool:
    """Say whether a list has items. It never raises for a slow or refused list, so the tools stay usable."""
    try:
        page = await asyncio.wait_for(list_page(), PROBE_S)
    except TimeoutError:
        return True
    except (MCPError, OAuthError, ValidationError):
        return False
    return bool(getattr(page, field) or page.next_cursor)


async def _answer(request: Awaitable[Response], timeout_s: float) -> Response:
    try:
        return await request
    except SessionNotFoundError:
        raise NotRun from None
    except ConnectionClosedError as error:
        raise ConnectionError(str(error)) from None
    except (RequestTimeoutError, TimeoutError):
        raise Unavailable(
            f"No answer came in {timeout_s:g} s. The call may still have had its effect."
        ) from None
    except MCPError as error:
        return Response(success=False, message=f"The server refused the call: {error}")
    except ValidationError as error:
        raise Unavailable(f"The call ran, but its result is malformed: {describe_invalid(error)}.") from None


def _essentials(written: object) -> dict[str, Any] | None:
    """Return what the SDK itself needs of a tool: the arguments that it must copy into HTTP headers."""
    try:
        tool = ListedTool.model_validate(written)
    except ValidationError:
        return None
    properties = tool.input_schema.get("properties")
    kept = (
        {key: each for key, each in properties.items() if isinstance(each, dict)}
        if isinstance(properties, dict)
        else {}
    )
    return {"name": tool.name, "inputSchema": {"type": "object", "properties": kept}}
