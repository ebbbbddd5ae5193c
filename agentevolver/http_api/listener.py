"""Serving the HTTP API on a port of its own."""

import asyncio
import errno
import socket
from typing import Self

from agentevolver.capability import Unavailable, needing_extra
from agentevolver.gateway import Gateway, GatewaySettings, tls_context
from agentevolver.protocol import CLOSE_GOING_AWAY

from .server import HttpApp

DRAIN_S = 5


class HttpListener:
    """Listens on the `[gateway]` table's host, with its certificate. Use it with `async with`."""

    def __init__(self, gateway: Gateway, port: int) -> None:
        self._gateway = gateway
        self.port = port

    async def __aenter__(self) -> Self:
        with needing_extra("http", "The HTTP API"):
            import uvicorn

        settings = self._gateway.runtime.config.section(GatewaySettings)
        tls = tls_context(settings)
        config = uvicorn.Config(
            HttpApp(self._gateway),
            ssl_context_factory=(lambda *_: tls) if tls else None,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # A query may hold a token.
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=DRAIN_S,
        )
        config.load()
        self._socket = _listen(settings.host, self.port)
        self.port = self._socket.getsockname()[1]
        # Its steps are taken one by one, because `Server.serve` would take over the process's signals.
        self._server = uvicorn.Server(config)
        self._server.lifespan = config.lifespan_class(config)
        await self._server.startup([self._socket])
        self._ticking = asyncio.create_task(self._server.main_loop())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.should_exit = True
        await self._ticking
        # Streams would otherwise hold the shutdown up, and then be cut without a word.
        for peer in tuple(self._gateway.peers):
            if peer.token_digest:
                peer.disconnect(CLOSE_GOING_AWAY, "The server is stopping.")
        await self._server.shutdown([self._socket])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(f"Port {port} is taken. Choose another with --http-port.") from None
        raise Unavailable(f"Cannot listen on {host}:{port}: {error}.") from None
