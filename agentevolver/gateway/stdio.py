"""The stdio transport: the same messages, one a line. Whoever started the process is the operator."""

import asyncio
import os
import select
import threading
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import SimpleQueue

from agentevolver.capability import OPERATOR
from agentevolver.protocol import MAX_INCOMING_BYTES

from .peer import Transport
from .server import Gateway

READ_BYTES = 64 * 1024


async def serve_stdio(gateway: Gateway, source: int, sink: int) -> None:
    """Answer the commands on descriptor `source` until it ends, or until `sink` is closed.

    Daemon threads do the reading and writing. They work alike on a pipe, a terminal and a file, and
    one that is stuck on a silent parent does not keep the process alive.
    """
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[bytes | None] = asyncio.Queue(1)
    output = _Output(sink)
    peer = gateway.connect(OPERATOR, output)

    def read() -> None:
        with suppress(RuntimeError, CancelledError):  # The loop has closed.
            for line in _lines_then_end(source):
                asyncio.run_coroutine_threadsafe(lines.put(line), loop).result()

    async def answer() -> None:
        while (line := await lines.get()) is not None:
            await peer.receive(line)
        await peer.finish()
        output.ended.set()

    threading.Thread(target=read, name="stdio-reader", daemon=True).start()
    answering = asyncio.create_task(answer())
    try:
        await output.ended.wait()
    finally:
        answering.cancel()
        await asyncio.wait([answering])
        await peer.close()
        output.close()


def _lines_then_end(source: int) -> Iterator[bytes | None]:
    """Yield each line that is not blank, then None. A line past the limit is cut just beyond it."""
    line = bytearray()
    with suppress(OSError):
        while select.select([source], [], []) and (chunk := os.read(source, READ_BYTES)):
            *endings, rest = chunk.split(b"\n")
            for ending in endings:
                yield from _frame(line + ending)
                line.clear()
            line += rest[: max(0, MAX_INCOMING_BYTES + 8 - len(line))]
    yield from _frame(line)
    yield None


def _frame(line: bytearray) -> Iterator[bytes]:
    frame = bytes(line).removeprefix(BOM_UTF8).removesuffix(b"\r")
    if frame.strip():
        yield frame


class _Output(Transport):
    def __init__(self, sink: int) -> None:
        self.ended = asyncio.Event()
        self._sink = sink
        self._loop = asyncio.get_running_loop()
        self._room = asyncio.Semaphore()
        self._batches: SimpleQueue[tuple[bytes, asyncio.Event] | None] = SimpleQueue()
        threading.Thread(target=self._write, name="stdio-writer", daemon=True).start()

    async def send(self, frames: Sequence[bytes]) -> None:
        await self._room.acquire()
        written = asyncio.Event()
        self._batches.put((b"\n".join(frames) + b"\n", written))
        await written.wait()
        if self.ended.is_set():
            raise BrokenPipeError

    def disconnect(self, code: int, reason: str) -> None:
        self.ended.set()

    def close(self) -> None:
        self._batches.put(None)

    def _write(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while batch := self._batches.get():
                data, written = memoryview(batch[0]), batch[1]
                try:
                    while data and select.select([], [self._sink], []):
                        with suppress(BlockingIOError):
                            data = data[os.write(self._sink, data) :]
                except OSError:
                    self._loop.call_soon_threadsafe(self.ended.set)
                self._loop.call_soon_threadsafe(written.set)
                self._loop.call_soon_threadsafe(self._room.release)
