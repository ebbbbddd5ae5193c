"""Making a tool of a function."""

import inspect
from collections.abc import Callable
from typing import Any, overload

from pydantic import create_model
from pydantic_core import to_json

from agentevolver.capability import RegistrationError, Response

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

        returned = await asyncio.to_thread(self._in_thread, arguments)
        if inspect.isasyncgen(returned):
            return as_response([each async for each in returned])
        return as_response(await returned if inspect.iscoroutine(returned) else returned)

    def _in_thread(self, arguments: dict[str, Any]) -> object:
        try:
            returned = self.function(**arguments)
        except StopIteration as error:  # A future cannot hold one, so the call would never end.
            raise RuntimeError("function raised StopIteration") from error
        # An async function looks like a sync one behind a plain decorator.
        is_async = inspect.iscoroutine(returned) or inspect.isasyncgen(returned)
        return returned if is_async else as_response(returned)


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
        if not hasattr(function, "__name__"):
            raise RegistrationError(
                f"function_tool takes a function that was written with `def`, not {function!r:.100}. "
                "To name the tool, give `name=`."
            )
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
