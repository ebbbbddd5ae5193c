"""The HTTP side of the scripted model."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Self, TypeAlias

from ..types import Api, Json
from .binding import check_signatures, sign
from .prompt import Prompt
from .streams import STREAMS, ReplyEvents
from .turn import HttpError, Turn

Line: TypeAlias = Turn | HttpError | str | bytes
Script: TypeAlias = Iterable[Line] | Callable[[Prompt], Line | Awaitable[Line]]

BACKLOG = 1024
_APIS: dict[str, Api] = {
    "/v1/messages": "anthropic",
    "/v1/chat/completions": "chat",
    "/v1/responses": "responses",
}
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
_LAST_CHUNK = b"0\r\n\r\n"


class ScriptedServer:
    """A loopback server that speaks Anthropic Messages, Chat Completions and Responses.

    The script is a list of lines, played in order, or a function from a `Prompt` to a line. A line
    is a `Turn`, an `HttpError`, a string (a turn of plain text) or bytes (a stream, sent as it is)::

        async with ScriptedServer([Turn(calls=[Call("shell", {"command": "ls"})]), "Done."]) as server:
            ...  # run anything with `server.environment`, then look at `server.prompts`

    If the function raises, the request gets a 400 and `close` raises the same error.

    With `binds_thinking`, a Messages request gets a 400 if it sends thinking back after another model,
    system prompt, list of tools or history than the one that the thinking followed.
    """

    def __init__(
        self,
        script: Script = (),
        *,
        context_window: int | None = None,
        record: bool = True,
        binds_thinking: bool = False,
    ) -> None:
        self.prompts: list[Prompt] = []
        """Every request so far, unless `record` is false."""
        self.url = ""
        self._context_window = context_window
        self._record = record
        self._binds_thinking = binds_thinking
        self._count = 0
        self._arrival = asyncio.Condition()
        self._connections: set[asyncio.Task[None]] = set()
        self._failure: Exception | None = None
        self.play(script)

    def play(self, script: Script) -> None:
        """Answer from this script from now on."""
        if callable(script):
            self._answer = script
        else:
            lines = iter(script)
            self._answer = lambda _: next(lines, HttpError(400, "The script has no more turns."))

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point the `anthropic`, `openai` and `openai-chat` providers here."""
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "scripted-anthropic-key",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "scripted-openai-key",
        }

    async def received(self, count: int) -> None:
        """Wait until this many requests have arrived in all."""
        async with self._arrival:
            await self._arrival.wait_for(lambda: self._count >= count)

    async def start(self) -> None:
        """Listen on a free port."""
        self._listener = await asyncio.start_server(self._accept, "127.0.0.1", 0, backlog=BACKLOG)
        self.url = f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        """Drop every connection, paused ones included."""
        self._listener.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)
        await self._listener.wait_closed()
        if self._failure is not None:
            raise self._failure

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    @contextmanager
    def in_thread(self) -> Iterator[Self]:
        """Serve from a thread, for a caller that blocks. `received` and `Turn.pause` need one loop."""
        loop = asyncio.new_event_loop()
        with ThreadPoolExecutor(1, "scripted-model") as thread:
            running = thread.submit(loop.run_forever)
            try:
                asyncio.run_coroutine_threadsafe(self.start(), loop).result()
                try:
                    yield self
                finally:
                    asyncio.run_coroutine_threadsafe(self.close(), loop).result()
            finally:
                loop.call_soon_threadsafe(loop.stop)
                running.result()
                loop.close()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while not writer.is_closing():
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
                headers = {
                    name.lower(): value.strip() for name, _, value in (h.partition(":") for h in lines)
                }
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                await self._respond(writer, first.split()[1], headers, body)

    async def _respond(
        self, writer: asyncio.StreamWriter, target: str, headers: dict[str, str], body: bytes
    ) -> None:
        path = target.partition("?")[0]
        if api := _APIS.get(path):
            await _send(writer, STREAMS[api], await self._ask(Prompt(api, headers, body)))
        elif path.startswith("/v1/models") and self._context_window:
            model = {"id": path.removeprefix("/v1/models/"), "max_input_tokens": self._context_window}
            _send_json(writer, 200, {"data": [model]} if path == "/v1/models" else model)
        else:
            _send_error(writer, HttpError(404, f"There is nothing at {path}."))

    async def _ask(self, prompt: Prompt) -> Line:
        if self._record:
            self.prompts.append(prompt)
        async with self._arrival:
            self._count += 1
            self._arrival.notify_all()
        binds = self._binds_thinking and prompt.api == "anthropic"
        if binds and (refusal := check_signatures(prompt)):
            return refusal
        try:
            answer = self._answer(prompt)
            line = await answer if inspect.isawaitable(answer) else answer
            return replace(line, signature=sign(prompt)) if binds and isinstance(line, Turn) else line
        except Exception as error:
            self._failure = self._failure or error
            return HttpError(400, f"The script failed: {error!r}")


async def _send(writer: asyncio.StreamWriter, events: Callable[[Turn], ReplyEvents], line: Line) -> None:
    match line:
        case HttpError():
            _send_error(writer, line)
        case bytes():
            writer.write(_STREAM_HEAD + (_chunk(line) if line else b"") + _LAST_CHUNK)
        case _:
            turn = Turn(line) if isinstance(line, str) else line
            await _send_turn(writer, events(turn), turn)


async def _send_turn(writer: asyncio.StreamWriter, stream: ReplyEvents, turn: Turn) -> None:
    ending = {None: stream.closing, "error_event": [stream.error]}.get(turn.fault, [])
    writer.write(_STREAM_HEAD)
    for index, event in enumerate(stream.content + ending):
        if writer.is_closing():
            return
        writer.write(_chunk(event))
        await writer.drain()
        if turn.pause is not None and index == (stream.first_delta or 0):
            await turn.pause.wait()
        if turn.interval_s:
            await asyncio.sleep(turn.interval_s)
    if turn.fault == "cut":
        writer.close()
    else:
        writer.write(_LAST_CHUNK)


def _send_error(writer: asyncio.StreamWriter, error: HttpError) -> None:
    retry = "" if error.retry_after_s is None else f"Retry-After: {error.retry_after_s:g}\r\n"
    body = {"type": "error", "error": {"code": error.code, "message": error.message}}
    _send_json(writer, error.status, body, retry)


def _send_json(writer: asyncio.StreamWriter, status: int, body: Json, headers: str = "") -> None:
    text = json.dumps(body)
    head = f"HTTP/1.1 {status} Scripted\r\nContent-Type: application/json\r\nContent-Length: {len(text)}\r\n"
    writer.write(f"{head}{headers}\r\n{text}".encode())


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)
