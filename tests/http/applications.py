"""Serving someone's own ASGI application on a real socket."""

import asyncio
import socket
from contextlib import asynccontextmanager

import httpx2
import uvicorn


@asynccontextmanager
async def served_app(app):
    """Yield a client of the application."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    listening = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listening.getsockname()[1]}"
    serving = asyncio.create_task(server.serve([listening]))
    try:
        async with httpx2.AsyncClient(base_url=url, timeout=None, trust_env=False) as http:
            yield http
    finally:
        server.should_exit = True
        await serving
