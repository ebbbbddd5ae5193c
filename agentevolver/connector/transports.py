"""Reaching a server: a child process under a watchdog, or an address. Importing this imports the SDK."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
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
async def open_http(
    spec: ServerSpec, auth: httpx2.Auth | None, on_refusal: Callable[[int], None]
) -> AsyncIterator[Any]:
    """Yield the SDK's pair of streams. `on_refusal` hears the status of each message that is refused."""

    async def note_refusal(response: httpx2.Response) -> None:
        if response.is_error and response.request.method == "POST":
            on_refusal(response.status_code)

    http = await _http_client(spec, auth, note_refusal)
    async with (
        http,
        streamable_http_client(spec.url, http_client=http, max_sse_event_size=MAX_EVENT_BYTES) as streams,
    ):
        yield streams


@asynccontextmanager
async def open_sse(
    spec: ServerSpec, auth: httpx2.Auth | None, on_end: Callable[[], None]
) -> AsyncIterator[Any]:
    """On the older transport a session lasts as long as its stream. `on_end` hears that close."""

    async def follow_stream(response: httpx2.Response) -> None:
        if response.is_success and response.request.method == "GET":
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            response.stream = _FollowedStream(response.stream, on_end)

    http = await _http_client(spec, auth, follow_stream)
    async with sse_client(
        spec.url, httpx_client_factory=lambda *_, **__: http, max_sse_event_size=MAX_EVENT_BYTES
    ) as streams:
        yield streams


async def _http_client(
    spec: ServerSpec, auth: httpx2.Auth | None, on_response: Callable[[httpx2.Response], Awaitable[None]]
) -> httpx2.AsyncClient:
    # Reading has no limit of its own: each request has one, and the stream of notices may stay quiet.
    return await asyncio.to_thread(
        httpx2.AsyncClient,
        auth=auth,
        headers=spec.headers,
        timeout=httpx2.Timeout(spec.start_timeout_s, read=None),
        event_hooks={"response": [on_response]},
    )


class _FollowedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, on_end: Callable[[], None]) -> None:
        self._stream = stream
        self._on_end = on_end

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        self._on_end()
        await self._stream.aclose()


@asynccontextmanager
async def open_child(
    spec: ServerSpec, home: Path, on_output: Callable[[bytes], None], on_exit: Callable[[], None]
) -> AsyncIterator[Any]:
    """`on_output` hears the child's standard error."""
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
