"""The gateway as an ASGI application."""

from typing import TYPE_CHECKING

from agentevolver.capability import needing_extra

if TYPE_CHECKING:
    from starlette.types import Receive, Scope, Send

    from agentevolver.gateway import Gateway


class HttpApp:
    """Serves a gateway's commands over HTTP, with its tokens, roles and limits. Mount it at any path."""

    def __init__(self, gateway: "Gateway") -> None:
        with needing_extra("http", "The HTTP API"):
            from .routes import Routes
        self._routes = Routes(gateway)

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif scope["type"] == "http":
            await self._routes.serve(scope, receive, send)
