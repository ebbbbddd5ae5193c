"""Catching up on what was said while nobody listened, for a service that does not send it again."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from .tables import ChannelTables, ChatPosition
from .types import Incoming
from .waiting import Backoff, describe

logger = logging.getLogger(__name__)

MAX_CHATS = 100
MAX_MESSAGES = 500
"""Of one chat, whoever wrote them."""
MAX_AGE_S = 7 * 24 * 3600
ATTEMPTS = 6

Read = Callable[[ChatPosition, float], Awaitable[Sequence[Incoming]]]
"""Returns a chat's messages that follow both its position and a time. `ValueError` is a refusal for good."""


class MissedMessages:
    """What a built-in adapter may ask about the messages that it yielded, in this run or an earlier one."""

    def __init__(self, channel: str, tables: ChannelTables, redact: Callable[[str], str]) -> None:
        self.tables = tables
        self._channel = channel
        self._redact = redact

    async def missed(self, read: Read, *, groups: bool = True) -> AsyncIterator[Incoming]:
        """Yield what the known chats hold past their positions, each chat's in order.

        Call it once the service is sending new messages, so that none falls between the two. Yield those
        only afterwards, since they move the positions.
        """
        for chat in await self.tables.recent_positions(MAX_CHATS, groups=groups):
            for message in sorted(await self._read(read, chat), key=lambda each: each.position):
                yield message

    async def _read(self, read: Read, chat: ChatPosition) -> Sequence[Incoming]:
        what = f"Catching up on {self._channel} chat {chat.chat}"
        backoff = Backoff(what, self._redact)
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return await read(chat, time.time() - MAX_AGE_S)
            except Exception as error:
                if isinstance(error, ValueError) or attempt == ATTEMPTS:  # Every other chat is waiting.
                    logger.warning("%s failed. %s", what, self._redact(describe(error)))
                    break
                await backoff.after(error)
        return ()
