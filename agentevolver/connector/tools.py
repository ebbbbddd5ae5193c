"""A server's tools as the executor sees them."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, Any

from agentevolver.capability import Context, Response
from agentevolver.tool import Handle

from .names import tool_alias
from .schema import ArgumentSchema
from .types import ListedTool, Offer, ServerSpec, admits

if TYPE_CHECKING:
    from .client import McpClient

MAX_DESCRIPTION_CHARS = 4000

Request = Callable[["McpClient"], Awaitable[Response]]
Caller = Callable[[Request], Awaitable[Response]]

_TEXT = {"type": "string"}
_OFFERS: dict[Offer, tuple[str, dict[str, Any]]] = {
    "resources": (
        "Read one of this server's resources by `uri`. Without one, list them; `cursor` gives the next page.",
        {"uri": _TEXT, "cursor": _TEXT},
    ),
    "prompts": (
        "Get one of this server's prompts by `name`. Without one, list them; `cursor` gives the next page.",
        {"name": _TEXT, "arguments": {"type": "object", "additionalProperties": _TEXT}, "cursor": _TEXT},
    ),
}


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
        self._timeout_s = spec.timeout_s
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
        return await self._call(lambda client: client.call(self._own_name, arguments, self._timeout_s))


class OfferTool(McpTool):
    """A server's resources, or its prompts, as one more tool of that server, under the same limits."""

    def __init__(self, server: str, spec: ServerSpec, offer: Offer, call: Caller) -> None:
        description, properties = _OFFERS[offer]
        declared = {
            "name": offer,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties, "additionalProperties": False},
            "annotations": {"readOnlyHint": True},
        }
        super().__init__(server, spec, ListedTool.model_validate(declared), call)

    async def invoke(self, arguments: dict[str, Any], ctx: Context) -> Response:
        if self._own_name == "resources":
            return await self._call(lambda client: client.resources(self._timeout_s, **arguments))
        return await self._call(lambda client: client.prompts(self._timeout_s, **arguments))


def make_tools(
    server: str, spec: ServerSpec, declarations: Iterable[ListedTool], offers: Iterable[Offer], call: Caller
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
    for offer in offers:
        if admits(spec.tools, offer):
            tool = OfferTool(server, spec, offer, call)
            if tools.setdefault(tool.name, tool) is not tool:
                warnings.append(f"Its {offer} were left out: it has a tool of that name.")
    return tools, warnings
