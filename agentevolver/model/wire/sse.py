"""Server-sent events, read for their data alone: each API repeats the event's name inside it."""

import json
from typing import Any

from pydantic_core import from_json

from ..types import Json, ModelError

MAX_STREAM_BYTES = 128 * 1024 * 1024
MAX_LINES_IN_AN_EVENT = 1000


def is_ping(event: Json) -> bool:
    """Whether an event only keeps the connection open. On Chat Completions it is an empty chunk."""
    if "type" in event:
        return event["type"] in ("ping", "keepalive")
    match event:
        case {"choices": [{"delta": dict(delta)} as choice]}:
            news = [value for name, value in delta.items() if name != "role"]
            return not any((*news, choice.get("finish_reason"), event.get("usage"), event.get("error")))
        case {"choices": []}:
            return not (event.get("usage") or event.get("error"))
    return False


class EventDecoder:
    """Turns bytes, cut anywhere, into JSON objects."""

    def __init__(self) -> None:
        self._size = 0
        self._unfinished_line: list[bytes] = []
        self._unfinished_data: list[bytes] = []

    def feed(self, chunk: bytes) -> list[Json]:
        """Return the events that this chunk completes."""
        self._size += len(chunk)
        if self._size > MAX_STREAM_BYTES:
            raise ModelError(f"The reply is longer than {MAX_STREAM_BYTES >> 20} MiB.", "invalid")
        self._unfinished_line.append(chunk)
        if b"\n" not in chunk:
            return []
        *lines, last = b"".join(self._unfinished_line).split(b"\n")
        self._unfinished_line = [last]

        events = []
        for line in lines:
            if line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                if isinstance(event := self._parse(line.partition(b":")[2]), dict):
                    events.append(event)
            elif self._unfinished_data and not line.strip():
                # Skipping it could lose a piece of a call's arguments and leave the rest valid.
                raise ModelError("The stream held an event that is not JSON.", "transient")
        return events

    def _parse(self, data: bytes) -> Any:
        if not self._unfinished_data:
            try:
                return from_json(data)
            except ValueError:
                if data.strip() in (b"", b"[DONE]"):
                    return None
        # The slow path: an event of several lines, a stray byte, or half of a surrogate pair.
        self._unfinished_data.append(data)
        if len(self._unfinished_data) > MAX_LINES_IN_AN_EVENT:
            raise ModelError("The stream held an event with no end.", "transient")
        try:
            event = json.loads(b"\n".join(self._unfinished_data).decode(errors="replace"))
        except (ValueError, RecursionError):
            return None
        self._unfinished_data = []
        return event
