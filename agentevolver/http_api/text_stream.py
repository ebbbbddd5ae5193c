"""What a handler yields, as the server-sent events of one response."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, AsyncIterable, Iterator
from contextlib import suppress
from http import HTTPStatus

from pydantic_core import to_json
from starlette.concurrency import iterate_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from agentevolver.agent import TaskError
from agentevolver.capability import AgentEvolverError
from agentevolver.config import Redactor, hide_passwords

from .types import SSE, heartbeat, server_sent_event, status_of

logger = logging.getLogger(__name__)

DONE = server_sent_event(b"[DONE]", event="done")


class TextStream(Response):
    """A client that leaves cancels the iterator, wherever it is waiting, and the iterator is closed."""

    def __init__(self, items: AsyncIterable[object] | Iterator[object], heartbeat_s: float) -> None:
        self.status_code, self.media_type, self.background = HTTPStatus.OK, SSE, None
        self.init_headers({"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
        self._items = items
        self._heartbeat_s = heartbeat_s

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._send = send
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        work = [
            asyncio.create_task(each) for each in (self._forward(), self._send_heartbeats(), leaving(receive))
        ]
        try:
            await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in work:
                each.cancel()
            await asyncio.wait(work)
        await self._write(b"", more=False)
        if self.background is not None:
            await self.background()

    async def _forward(self) -> None:
        try:
            await self._send_items()
        except Exception as error:
            await self._write(server_sent_event(to_json(shown_error(error)[1]), event="error"))
        await self._write(DONE)

    async def _send_items(self) -> None:
        items = aiter(self._items) if isinstance(self._items, AsyncIterable) else _in_threads(self._items)
        after_return = False
        try:
            async for item in items:
                data = item.encode(errors="replace") if isinstance(item, str) else as_json(item)
                # A CRLF that falls between two items is still one line end.
                await self._write(server_sent_event(data.removeprefix(b"\n") if after_return else data))
                after_return = data.endswith(b"\r")
                await asyncio.sleep(0)  # An iterator that never waits would hold the loop for ever.
        finally:
            if hasattr(items, "aclose"):
                await items.aclose()

    async def _send_heartbeats(self) -> None:
        while True:
            await asyncio.sleep(self._heartbeat_s)
            await self._write(heartbeat(SSE))

    async def _write(self, body: bytes, *, more: bool = True) -> None:
        with suppress(OSError):  # The client has left, which `leaving` is about to say.
            await self._send({"type": "http.response.body", "body": body, "more_body": more})


def as_json(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null")


async def leaving(receive: Receive) -> None:
    """Wait until the client has left."""
    while (await receive())["type"] != "http.disconnect":
        pass


def shown_error(error: Exception) -> tuple[int, dict[str, str]]:
    """Return a status and what a client may read. Only errors that were written for one keep their words."""
    status: int
    match error:
        case HTTPException():
            status, code, message = error.status_code, f"http_{error.status_code}", str(error.detail)
        case TaskError():
            status, code, message = HTTPStatus.BAD_GATEWAY, "task_failed", str(error)
        case AgentEvolverError() if status_of(error) != HTTPStatus.INTERNAL_SERVER_ERROR:
            status, code, message = status_of(error), error.code, error.message
        case _:
            logger.error("A route's handler failed", exc_info=error)
            status, code = HTTPStatus.INTERNAL_SERVER_ERROR, AgentEvolverError.code
            message = "The server failed. Its log says why."
    redactor = Redactor()
    redactor.add_variables(os.environ)
    return status, {"code": code, "message": redactor.redact(hide_passwords(message))}


async def _in_threads(items: Iterator[object]) -> AsyncGenerator[object]:
    try:
        async for item in iterate_in_threadpool(items):
            yield item
    finally:
        # One that is still at work in its thread cannot be closed. It is collected when it next yields.
        with suppress(ValueError):
            await asyncio.to_thread(getattr(items, "close", lambda: None))
