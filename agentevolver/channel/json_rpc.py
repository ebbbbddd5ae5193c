"""JSON-RPC 2.0 with one object to a line, as signal-cli and imsg speak it."""

import asyncio
import itertools
import json
from collections import deque
from collections.abc import Callable
from typing import Any

from .types import MAX_INCOMING_BYTES

MAX_LINE_BYTES = 2 * MAX_INCOMING_BYTES
"""Room for the largest file in base64."""
MAX_WAITING = 10_000
CALL_TIMEOUT_S = 150


class JsonRpc:
    """A connection for one task, which makes one call at a time. `translate` makes an error an exception."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        translate: Callable[[dict[str, Any]], Exception],
    ) -> None:
        self._reader = reader
        self._writer = writer
        self._translate = translate
        self._ids = itertools.count(1)
        self._waiting: deque[dict[str, Any]] = deque()

    async def call(self, method: str, **params: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        async with asyncio.timeout(CALL_TIMEOUT_S):
            self._writer.write(json.dumps(request).encode() + b"\n")
            await self._writer.drain()
            while "method" in (frame := await self._read()):
                self._waiting.append(frame)
                if len(self._waiting) > MAX_WAITING:
                    raise ConnectionError("it sends notifications faster than they are handled")
        if frame.get("error"):
            raise self._translate(frame["error"])
        return frame["result"]

    async def notification(self) -> tuple[str, dict[str, Any]]:
        """Return the next one's method and parameters, beginning with those that came during a call."""
        frame = self._waiting.popleft() if self._waiting else await self._read()
        return frame["method"], frame["params"]

    async def _read(self) -> dict[str, Any]:
        try:
            if not (line := await self._reader.readline()):
                raise ConnectionError("the connection was closed")
            return dict(json.loads(line))
        except ValueError as error:  # To a channel, that would mean a refusal for good.
            raise ConnectionError(f"it did not answer in JSON-RPC: {error}") from None
