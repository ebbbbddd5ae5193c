"""What the services that deliver over one WebSocket, and give out tokens that expire, have in common."""

import asyncio
import time
from collections import defaultdict
from contextlib import asynccontextmanager

from aiohttp import web

from tests.support.gateway import WAIT_S

from .base import Service


class SocketService(Service):
    token_life_s = 7200
    heartbeat_s = 30

    def __init__(self):
        super().__init__()
        self.tokens = {}
        """When each ends. Clear it to revoke them."""
        self.issued = []
        self.rejections = 0
        self.connections = 0
        self.heartbeats = asyncio.Queue()
        self.mute = False
        """Whether heartbeats go unanswered, as on a connection that died without a word."""
        self._socket = self._transport = None
        self._arrived = asyncio.Event()
        self._sent = defaultdict(list)

    def issue(self):
        self.issued.append(token := f"t-{next(self.ids)}-an-access-token")
        self.tokens[token] = time.monotonic() + self.token_life_s
        return token

    def accepts(self, token):
        valid = self.tokens.get(token, 0) > time.monotonic()
        self.rejections += not valid
        return valid

    def too_fast(self, chat, count, window_s):
        recent = [each for each in self._sent[chat] if each > time.monotonic() - window_s]
        self._sent[chat] = recent if len(recent) >= count else [*recent, time.monotonic()]
        return len(recent) >= count

    @asynccontextmanager
    async def accepting(self, request, **options):
        socket = web.WebSocketResponse(**options)
        await socket.prepare(request)
        try:
            yield socket
        finally:
            if self._socket is socket:
                self._socket = None

    def deliver_on(self, socket, request):
        self._socket, self._transport = socket, request.transport
        self.connections += 1
        self._arrived.set()

    async def listener(self, after=0):
        """Wait for a connection on which messages can be delivered, later than the first `after`."""
        async with asyncio.timeout(WAIT_S):
            while self._socket is None or self._socket.closed or self.connections <= after:
                self._arrived.clear()
                await self._arrived.wait()
        return self._socket

    async def drop(self):
        await self.listener()
        self._socket = None
        self._transport.abort()

    def heartbeat(self):
        """Note one, and return whether to answer it."""
        self.heartbeats.put_nowait(None)
        return not self.mute
