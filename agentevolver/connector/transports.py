"""Reaching a server: a child process under a watchdog, or an address. Importing this imports the SDK."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from .command import command_for
from .types import ServerSpec

MAX_EVENT_BYTES = 16 * 1024 * 1024
_WATCHDOG = Path(__file__).with_name("watchdog.py")


@asynccontextmanager
async def open_transport(
    spec: ServerSpec, home: Path, on_output: Callable[[bytes], None], on_exit: Callable[[], None]
) -> AsyncIterator[Any]:
    """Yield the SDK's pair of streams. `on_output` hears a child's standard error, or an HTTP refusal."""
    if spec.transport == "stdio":
        async with _child(spec, home, on_output, on_exit) as streams:
            yield streams
    elif spec.transport == "sse":
        async with sse_client(
            spec.url, spec.headers, spec.start_timeout_s, max_sse_event_size=MAX_EVENT_BYTES
        ) as streams:
            yield streams
    else:

        async def note_refusal(response: httpx2.Response) -> None:
            if response.is_error and response.request.method == "POST":
                on_output(f"HTTP {response.status_code}.\n".encode())

        # Reading has no limit of its own: each request has one, and the stream of notices may stay quiet.
        timeout = httpx2.Timeout(spec.start_timeout_s, read=None)
        http = await asyncio.to_thread(
            httpx2.AsyncClient,
            headers=spec.headers,
            timeout=timeout,
            event_hooks={"response": [note_refusal]},
        )
        async with (
            http,
            streamable_http_client(spec.url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES) as streams,
        ):
            yield streams


@asynccontextmanager
async def _child(
    spec: ServerSpec, home: Path, on_output: Callable[[bytes], None], on_exit: Callable[[], None]
) -> AsyncIterator[Any]:
    command = command_for(spec, home)
    parameters = StdioServerParameters(
        command=sys.executable,
        args=["-I", "-S", str(_WATCHDOG), str(os.getpid()), *command.argv],
        env=command.env,
        cwd=command.cwd,
    )
    loop = asyncio.get_running_loop()
    reading, writing = os.pipe()
    os.set_blocking(reading, False)

    def drain() -> None:
        try:
            output = os.read(reading, 65_536)
        except BlockingIOError:
            return
        if output:
            on_output(output)
        else:
            loop.remove_reader(reading)
            on_exit()

    loop.add_reader(reading, drain)
    try:
        with open(writing, "w") as errors:
            async with stdio_client(parameters, errors) as streams:
                errors.close()  # Now the pipe ends when the watchdog does.
                yield streams
    finally:
        drain()
        loop.remove_reader(reading)
        os.close(reading)
