"""Finding the middleware of a run, and nesting it around a call."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from agentevolver.capability import Context, Manager

from .types import Middleware, TaskError

Asked = TypeVar("Asked")
Given = TypeVar("Given")

middleware_manager = Manager("middleware", Middleware, described=False)


def layers(wanted: Sequence[str | Middleware]) -> list[Middleware]:
    """Return what applies now, outermost first and each once. A missing one may be a guard, so it fails."""
    found = {id(each): each for each in middleware_manager.list() if each.always}
    for each in wanted:
        if isinstance(each, str) and each not in middleware_manager:
            raise TaskError(f"This agent needs the middleware {each!r}. Switch on the plugin that has it.")
        layer = middleware_manager.get(each) if isinstance(each, str) else each
        found.setdefault(id(layer), layer)
    return [*found.values()]


async def through(
    hooks: Sequence[Callable[[Asked, Callable[[Asked], Awaitable[Given]], Context], Awaitable[Given]]],
    kind: type[Given],
    ctx: Context,
    asked: Asked,
    innermost: Callable[[Asked], Awaitable[Given]],
) -> Given:
    """Pass a call through each hook in turn, and check that each hands back a `kind`."""
    if not hooks:
        return await innermost(asked)
    given = await hooks[0](asked, partial(through, hooks[1:], kind, ctx, innermost=innermost), ctx)
    if not isinstance(given, kind):
        raise TypeError(f"{hooks[0].__qualname__} must return a {kind.__name__}, not {type(given).__name__}.")
    return given
