"""Which tools a request describes. A deferred one costs only its name until the model wants it. No I/O."""

from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from agentevolver.model import ToolCall, ToolSchema
from agentevolver.tool import Handle

LOAD_TOOLS = "load_tools"
MAX_LISTED_TOOLS = 100
_NAMES = {
    "type": "object",
    "properties": {"names": {"type": "array", "items": {"type": "string"}}},
    "required": ["names"],
}


def schemas(tools: Sequence[Handle], deferred: Sequence[str], wanted: Collection[str]) -> list[ToolSchema]:
    """Return what to send: every tool that is not deferred or has been wanted, and the way to the rest."""
    waiting: list[str] = []
    # An agent that could not load a tool is simply given it.
    if any(tool.name == LOAD_TOOLS for tool in tools):
        waiting = [
            each.name for each in tools if _matches(each.name, (*deferred,)) and each.name not in wanted
        ]
        del waiting[MAX_LISTED_TOOLS:]
    sent = [tool.schema for tool in tools if tool.name != LOAD_TOOLS and tool.name not in waiting]
    return [*sent, _loader(", ".join(waiting))] if waiting else sent


def wanted_by(calls: Sequence[ToolCall]) -> Iterator[str]:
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
