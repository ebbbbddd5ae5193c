"""The newest events of a stream, shared by all who follow it."""

import asyncio
from collections import deque
from collections.abc import Iterable
from itertools import islice

from .types import Event

MAX_TAIL_BYTES = 512_000
ENVELOPE_BYTES = 256


class Tail:
    def __init__(self) -> None:
        self.followers = 0
        self.next_change = asyncio.Event()
        """Each change sets it and replaces it. Take it before reading, and no change can be missed."""
        self._events: deque[Event] = deque()
        self._size_bytes = 0

    def after(self, seq_no: int) -> list[Event] | None:
        """Return the events past `seq_no`, or `None` if only the database can tell."""
        if not self._events or self._events[0].seq_no > seq_no + 1:
            return None
        newest_first = islice(reversed(self._events), max(0, self._events[-1].seq_no - seq_no))
        return [*newest_first][::-1]

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            if self._events and event.seq_no != self._events[-1].seq_no + 1:
                self._clear()
            self._events.append(event)
            self._size_bytes += _size_of(event)
        while self._size_bytes > MAX_TAIL_BYTES:
            self._size_bytes -= _size_of(self._events.popleft())
        self._note_change()

    def invalidate(self) -> None:
        """Send followers to the database, because it changed without this process's knowledge."""
        self._clear()
        self._note_change()

    def _clear(self) -> None:
        self._events.clear()
        self._size_bytes = 0

    def _note_change(self) -> None:
        self.next_change.set()
        self.next_change = asyncio.Event()


def _size_of(event: Event) -> int:
    return len(event.payload_json) + ENVELOPE_BYTES
