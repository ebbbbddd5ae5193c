"""One conversation with a server, through the SDK. None of the SDK's types leaves this file."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from importlib.metadata import version
from typing import Any

import mcp_types as wire
from mcp import Client, MCPError
from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError, SessionNotFoundError
from pydantic import ValidationError

from agentevolver.capability import Attachment, Response, Unavailable, describe_invalid

from .types import ListedTool

MAX_TOOLS = 1000
MAX_PAGES = 100
RELISTEN_S = 5.0
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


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
            return [], ["It offers no tools."]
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

    async def call(self, name: str, arguments: dict[str, Any], timeout_s: float) -> Response:
        """Raise `ConnectionError` if the connection is of no further use."""
        try:
            result = await self._sdk.call_tool(name, arguments, timeout_s)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            raise ConnectionError(str(error)) from None
        except RequestTimeoutError:
            raise Unavailable(
                f"No answer came in {timeout_s:g} s. The call may still have had its effect."
            ) from None
        except MCPError as error:
            return Response(success=False, message=f"The server refused the call: {error}")
        except ValidationError as error:
            raise Unavailable(
                f"The call ran, but its result is malformed: {describe_invalid(error)}."
            ) from None
        return _response(result)

    async def _intercept_tool_list(self, message: Any, send: Any) -> Any:
        """Take the tools as they were written, since the SDK rejects a whole list for one malformed tool."""
        result = await send(message)
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        self._listed += result["tools"]
        return {**result, "tools": [tool for tool in map(_essentials, result["tools"]) if tool]}

    async def _on_message(self, message: object) -> None:
        """Servers of the older revisions announce a change unasked."""
        if isinstance(message, wire.ToolListChangedNotification):
            self._on_change()

    async def _listen(self) -> None:
        """Newer ones announce it only to a subscriber, and repeat nothing that was missed."""
        tools = self._sdk.server_capabilities.tools
        with suppress(ListenNotSupportedError, MCPError):
            while tools and tools.list_changed:
                with suppress(SubscriptionLost):
                    async with self._sdk.listen(tools_list_changed=True) as changes:
                        self._on_change()
                        async for _ in changes:
                            self._on_change()
                await asyncio.sleep(RELISTEN_S)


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


def _response(result: wire.CallToolResult) -> Response:
    texts, images = [], []
    for block in result.content:
        match block:
            case wire.TextContent():
                texts.append(block.text)
            case wire.ImageContent() if block.mime_type in _IMAGE_TYPES:
                images.append(Attachment(media_type=block.mime_type, data=block.data))
            case wire.ResourceLink():
                texts.append(f"[{block.name}]({block.uri})")
            case wire.EmbeddedResource(resource=wire.TextResourceContents() as resource):
                texts.append(resource.text)
            case _:
                texts.append(f"[{block.type} content that cannot be shown]")
    return Response(
        success=not result.is_error,
        message="\n".join(texts),
        data=result.structured_content,
        images=tuple(images),
    )
