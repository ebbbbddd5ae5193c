"""`web.chat` and `web.stream`, which make a route of what a handler returns."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from agentevolver.capability import needing_extra

from .types import HEARTBEAT_S

Handler: TypeAlias = Callable[..., Any]


class RouteDecorators:
    """Each goes below FastAPI's own decorator, or on a Starlette endpoint. A handler may be sync or async.

    A `Response` that the handler returns is sent as it is. `heartbeat_s` is the longest silence on a stream.
    """

    def chat(self, handler: Handler | None = None, /, *, heartbeat_s: float = HEARTBEAT_S) -> Handler:
        """Send an iterator as server-sent events, and any other result as JSON."""
        return _decorated(handler, heartbeat_s=heartbeat_s, only_streams=False)

    def stream(self, handler: Handler | None = None, /, *, heartbeat_s: float = HEARTBEAT_S) -> Handler:
        """Send an iterator as server-sent events. Any other result is a `TypeError`."""
        return _decorated(handler, heartbeat_s=heartbeat_s, only_streams=True)


def _decorated(handler: Handler | None, *, heartbeat_s: float, only_streams: bool) -> Handler:
    with needing_extra("http", "A web route"):
        from .handlers import as_endpoint
    if not heartbeat_s > 0:
        raise ValueError("heartbeat_s must be more than 0.")
    decorate = partial(as_endpoint, heartbeat_s=heartbeat_s, only_streams=only_streams)
    return decorate if handler is None else decorate(handler)


web = RouteDecorators()
