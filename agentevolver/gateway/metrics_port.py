"""A port with only `/metrics` and `/health`, for a process that serves no clients."""

import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from http import HTTPStatus

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.http11 import Request

from agentevolver.capability import Unavailable
from agentevolver.config import Config

from .dashboard import HttpReply
from .metrics import Metrics
from .tokens import Tokens, TokenSource
from .types import GatewaySettings
from .websocket import CLOSE_TIMEOUT_S, library_logger, metrics_reply, route, tls_context

DEFAULT_PORT = 9877


@asynccontextmanager
async def serving_metrics(
    config: Config, metrics: Metrics, named: TokenSource, port: int | None
) -> AsyncIterator[str]:
    """Listen with the host and certificate of `[gateway]`, and yield the address.

    With no port given, one that is free stands in for a default that is taken.
    """
    settings = config.section(GatewaySettings)

    @cache  # Not at the start, when it would race a gateway to make the operator's token.
    def tokens() -> Tokens:
        known = Tokens(config)
        known.sources.append(named)
        return known

    async def reply(request: Request) -> HttpReply:
        match request.path.partition("?")[0]:
            case "/metrics":
                return await metrics_reply(request, tokens(), partial(metrics.render, {}))
            case "/health":
                return HttpReply(HTTPStatus.OK, b'{"ok": true}', "application/json")
        return HttpReply(HTTPStatus.NOT_FOUND, b"A worker serves only /metrics and /health.\n")

    async def listen(number: int) -> Server:
        try:
            return await serve(
                ServerConnection.close,
                settings.host,
                number,
                ssl=tls_context(settings),
                process_request=partial(route, reply),
                open_timeout=CLOSE_TIMEOUT_S,
                server_header=None,
                logger=library_logger,
            )
        except OSError as error:
            if port is None and number and error.errno == errno.EADDRINUSE:
                return await listen(0)
            raise Unavailable(f"Cannot serve metrics on {settings.host}:{number}: {error}.") from None

    async with await listen(DEFAULT_PORT if port is None else port) as server:
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        scheme = "https" if settings.tls_cert else "http"
        yield f"{scheme}://{host}:{server.sockets[0].getsockname()[1]}/metrics"
