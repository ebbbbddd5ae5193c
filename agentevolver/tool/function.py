"""Making a tool of a function."""

import inspect
from collections.abc import Callable
from typing import Any, overload

from pydantic import create_model
from pydantic_core import to_json

from agentevolver.capability import Response

from .signature import summary
from .types import Tool
from .values import as_json


class FunctionTool(Tool):
    function: Callable[..., Any]

    @property
    def implementation(self) -> Callable[..., Any]:
        return self.function

    async def __call__(self, /, **arguments: Any) -> Response:
        if inspect.iscoroutinefunction(self.function):
            return as_response(await self.function(**arguments))
        # Imported here because a sandboxed worker defines tools without needing an event loop.
        import asyncio

        return await asyncio.to_thread(lambda: as_response(self.function(**arguments)))


@overload
def function_tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def function_tool(
    *, name: str | None = None, description: str | None = None, mutates: bool | None = None
) -> Callable[[Callable[..., Any]], Tool]: ...
def function_tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    mutates: bool | None = None,
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a tool of a sync or async function, named after it and described by its docstring.

    What the function returns becomes the response's `data`. A sync function runs in a thread.
    """

    def make(function: Callable[..., Any]) -> Tool:
        named = create_model(
            function.__name__,
            __base__=FunctionTool,
            __module__=function.__module__,
            name=(str, name or function.__name__),
        )
        return named(function=function, description=description or summary(function), mutates=mutates)

    return make if function is None else make(function)


def as_response(value: object) -> Response:
    """Wrap what a tool returned. Tuples, sets and generators become lists."""
    if isinstance(value, Response):
        return value
    data = as_json(value)
    return Response(message=data if isinstance(data, str) else to_json(data).decode(), data=data)
