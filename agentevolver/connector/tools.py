"""A server's tools as the executor sees them."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from agentevolver.capability import Context, Response
from agentevolver.tool import Handle

from .names import tool_alias
from .schema import ArgumentSchema
from .types import ListedTool, ServerSpec, admits

MAX_DESCRIPTION_CHARS = 4000

Caller = Callable[[str, dict[str, Any]], Awaitable[Response]]


class McpTool(Handle):
    """It counts as mutating unless its server says that it only reads."""

    def __init__(self, server: str, spec: ServerSpec, declared: ListedTool, call: Caller) -> None:
        super().__init__(
            tool_alias(server, declared.name),
            (declared.description or declared.name)[:MAX_DESCRIPTION_CHARS],
            mutates=not declared.read_only,
            source=f"mcp:{server}",
        )
        self._server = server
        self._own_name = declared.name
        self._asks = self.mutates and not admits(spec.auto_approve, declared.name)
        self._arguments = ArgumentSchema(declared.input_schema)
        self._call = call

    @property
    def parameters(self) -> dict[str, Any]:
        return self._arguments.shown

    def bind(self, arguments: dict[str, Any], ctx: Context) -> dict[str, Any]:
        return self._arguments.check(arguments)

    async def approval_reason(self, arguments: dict[str, Any], ctx: Context) -> str | None:
        if not self._asks:
            return None
        return f"{self._own_name}, of the MCP server {self._server}, may change things outside the sandbox."

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        return await self._call(self._own_name, arguments)


def make_tools(
    server: str, spec: ServerSpec, declarations: Iterable[ListedTool], call: Caller
) -> tuple[dict[str, Handle], list[str]]:
    """Return the usable tools by the names that models see, and why any other was left out."""
    tools: dict[str, Handle] = {}
    warnings = []
    for declared in sorted(declarations, key=lambda each: each.name):
        if not admits(spec.tools, declared.name):
            continue
        try:
            tool = McpTool(server, spec, declared, call)
            if tools.setdefault(tool.name, tool) is not tool:
                raise ValueError("it is listed twice")
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            warnings.append(f"The tool {declared.name} was left out: {error}.")
    return tools, warnings
