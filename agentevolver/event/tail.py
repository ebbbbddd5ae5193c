"""The newest events of a stream, shared by all who follow it."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

from .types import Event

MAX_TAIL_BYTES = 512_000
ENVELOPE_BYTES = 256

Offer = Callable[[tuple[bytes, ...]], bool]
"""Passes on the frames of some events without waiting, or returns `False`. It must not raise."""


@dataclass(slots=True, eq=False)
class Follower:
    seq_no: int
    """The last event that it has had."""
    offer: Offer | None


class Tail:
    def __init__(self) -> None:
        self.followers = 0
        self.changes = 0
        """Note it before reading, and wait only if it has not moved: then no change can be missed."""
        self._waiting: dict[Follower, asyncio.Future[None]] = {}
        self._serving: asyncio.Handle | None = None
        self._events: deque[Event] = deque()
        self._size_bytes = 0

    def after(self, seq_no: int) -> list[Event] | None:
        """Return the events past `seq_no`, or `None` if only the database can tell."""
        if not self._events or self._events[0].seq_no > seq_no + 1:
            return None
        newest_first = islice(reversed(self._events), max(0, self._events[-1].seq_no - seq_no))
        return [*newest_first][::-1]

    async def wait(self, follower: Follower) -> None:
        """Return at the first change that the follower's `offer` does not take."""
        woken = self._waiting[follower] = asyncio.get_running_loop().create_future()
        try:
            await woken
        finally:
            del self._waiting[follower]

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            if self._events and event.seq_no != self._events[-1].seq_no + 1:
                self._clear()
            self._events.append(event)
            self._size_bytes += _weight(event)
        while self._size_bytes > MAX_TAIL_BYTES:
            self._size_bytes -= _weight(self._events.popleft())
        self._note_change()

    def invalidate(self) -> None:
        """Send followers to the database, because it changed without this process's knowledge."""
        self._clear()
        self._note_change()

    def _clear(self) -> None:
        self._events.clear()
        self._size_bytes = 0

    def _note_change(self) -> None:
        self.changes += 1
        # Not this instant, so that all the events of a group commit leave in one write.
        if self._waiting and self._serving is None:
            self._serving = asyncio.get_running_loop().call_soon(self._serve)

    def _serve(self) -> None:
        """Hand the news to those who can take it at once, which costs far less than waking their tasks."""
        self._serving = None
        seq_no = -1
        frames: tuple[bytes, ...] = ()
        for follower, woken in self._waiting.items():
            if woken.done():
                continue
            if follower.offer and follower.seq_no != seq_no:
                seq_no = follower.seq_no
                frames = tuple(event.frame for event in self.after(seq_no) or ())
            if frames and follower.offer and follower.offer(frames):
                follower.seq_no += len(frames)
            else:
                woken.set_result(None)


def _weight(event: Event) -> int:
    return len(event.payload_json) + ENVELOPE_BYTES
