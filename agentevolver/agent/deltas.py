"""Merging a reply's many small pieces into few events."""

import asyncio

from agentevolver.config import RedactedStream, Redactor
from agentevolver.event import Journal
from agentevolver.model import DeltaPart

from .events import MessageDelta

MERGE_S = 0.05
MAX_DELTA_CHARS = 16_000


class DeltaMerger:
    """Posts the first piece at once, and later ones together at most `MERGE_S` after they came."""

    def __init__(self, journal: Journal, message_id: str, redactor: Redactor) -> None:
        self._journal = journal
        self._message_id = message_id
        self._stream = RedactedStream(redactor)
        self._part: DeltaPart = "text"
        self._pieces: list[str] = []
        self._timer: asyncio.Handle | None = None

    def add(self, part: DeltaPart, text: str) -> None:
        if part != self._part:
            self._post(final=True)
            self._part = part
        self._pieces.append(text)
        if self._timer is None:
            # Not this instant, so that the pieces which arrived in one packet go in one event.
            self._timer = asyncio.get_running_loop().call_soon(self._tick)

    def close(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._post(final=True)

    def _tick(self) -> None:
        posted = self._post(final=False)
        self._timer = asyncio.get_running_loop().call_later(MERGE_S, self._tick) if posted else None

    def _post(self, *, final: bool) -> bool:
        text = self._stream.feed("".join(self._pieces), final=final)
        self._pieces = []
        for start in range(0, len(text), MAX_DELTA_CHARS):
            piece = text[start : start + MAX_DELTA_CHARS]
            self._journal.post(MessageDelta(message_id=self._message_id, part=self._part, text=piece))
        return bool(text)
