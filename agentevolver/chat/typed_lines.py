"""The lines that a person has sent, while they wait for the one before to be dealt with."""

import asyncio
from collections.abc import AsyncIterator

from agentevolver.terminal import plain

from . import slash
from .conversation import Conversation
from .types import Request

INTERRUPT = "\x03"
"""Stands for Ctrl-C among the lines."""
MAX_WAITING = 100
NOT_SENT = "A line that you typed ahead was not sent, because what it would answer has changed."


class TypedLines:
    """A line answers only the request that was shown when it was typed, so `y` twice allows one call."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._waiting: asyncio.Queue[tuple[str | None, Request | None]] = asyncio.Queue(MAX_WAITING)

    def offer(self, line: str | None) -> bool:
        """Add a line, or None to end them, and say whether there was room."""
        if self._waiting.full():
            return False
        self._waiting.put_nowait((line, self._conversation.request))
        return True

    async def take(self) -> AsyncIterator[str]:
        while True:
            line, shown = await self._waiting.get()
            if line is None:
                return
            if self._means_the_same(line, shown):
                yield line
            else:
                self._conversation.canvas.print(plain(NOT_SENT, "yellow"), gap=True)

    def _means_the_same(self, line: str, shown: Request | None) -> bool:
        now = self._conversation.request
        if line == INTERRUPT or now == shown:
            return True
        # A slash command answers nothing, unless a secret is asked for, which may be any text.
        return all(
            slash.is_command(line, each) and not (each and each.kind == "secret") for each in (now, shown)
        )
