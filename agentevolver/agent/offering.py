"""Which tools a request describes. A deferred one costs only its name until the model wants it. No I/O."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache

from agentevolver.model import ToolCall, ToolSchema
from agentevolver.tool import Handle

from .output import refuse_constant

LOAD_TOOLS = "load_tools"
CALL_TOOL = "call_tool"
MAX_LISTED_TOOLS = 100
_NAMES = {
    "type": "object",
    "properties": {"names": {"type": "array", "items": {"type": "string"}}},
    "required": ["names"],
}
_CALL_TOOL = ToolSchema(
    name=CALL_TOOL,
    description="Call a tool that a later message announces.",
    parameters={
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "arguments": {"type": "object", "additionalProperties": True},
        },
        "required": ["name", "arguments"],
    },
)
_MISUSED = f"{CALL_TOOL} takes only a tool's `name`, and its `arguments` as an object."


def schemas(tools: Sequence[Handle], deferred: Sequence[str], wanted: Collection[str]) -> list[ToolSchema]:
    """Return what to describe: each tool that is not deferred or has been wanted, and the way to the rest."""
    named: list[str] = []
    # An agent that could not load a tool is simply given it.
    if any(tool.name == LOAD_TOOLS for tool in tools):
        named = [each.name for each in tools if _matches(each.name, (*deferred,))][:MAX_LISTED_TOOLS]
    hidden = {LOAD_TOOLS, *(name for name in named if name not in wanted)}
    sent = [tool.schema for tool in tools if tool.name not in hidden]
    return [*sent, _loader(", ".join(named))] if named else sent


def with_call_tool(tools: Sequence[ToolSchema]) -> tuple[ToolSchema, ...]:
    """Return the list to fix. A real tool of that name is left for an update to announce."""
    return (*(tool for tool in tools if tool.name != CALL_TOOL), _CALL_TOOL)


def real_call(call: ToolCall) -> ToolCall:
    """Return the call that a `call_tool` stands for. Any other is returned as it is."""
    if call.name != CALL_TOOL or call.error is not None:
        return call
    name, arguments = call.arguments.get("name"), call.arguments.get("arguments", {})
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments, parse_constant=refuse_constant)
    if (
        isinstance(name, str)
        and isinstance(arguments, dict)
        and call.arguments.keys() <= {"name", "arguments"}
    ):
        return call.model_copy(update={"name": name, "arguments": arguments})
    return call.model_copy(update={"error": _MISUSED})


def wanted_by(calls: Iterable[ToolCall]) -> Iterator[str]:
    """Yield the tools that these calls load or use."""
    for call in calls:
        yield call.name
        if call.name == LOAD_TOOLS and isinstance(names := call.arguments.get("names"), list):
            yield from map(str, names)


@lru_cache(maxsize=4096)
def _matches(name: str, globs: tuple[str, ...]) -> bool:
    return name != LOAD_TOOLS and any(fnmatchcase(name, glob) for glob in globs)


@lru_cache(maxsize=64)
def _loader(names: str) -> ToolSchema:
    return ToolSchema(name=LOAD_TOOLS, description=f"Get more tools: {names}", parameters=_NAMES)
