"""What the conformance suite asks of a service."""

import asyncio
import itertools
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass

from aiohttp import web

from tests.support.gateway import WAIT_S


@dataclass
class Seen:
    """A message from the agent, as a person in the chat would see it."""

    to: str
    text: str = ""
    file: tuple[str, bytes] | None = None
    notifies: bool = False
    """Whether it would alert people whom it names."""


class Service:
    """A subclass has `name`, `secrets`, `settings`, `rejection`, three people's ids, and these coroutines:

    `say(text, sender, group=, addressed=, automatic=, file=)` returns what `repeat` delivers again.
    `drop()` cuts the connection on which messages arrive.
    """

    has_groups = shows_typing = names_senders = True
    retry_after_s = 1

    def __init__(self):
        self.inbox = asyncio.Queue()
        self.typed = asyncio.Event()
        self.faults = []
        """What becomes of the next sends: `limit`, `cut`, `refuse`, or None to let one through."""
        self.attempts = []
        self.files = {}
        self.ids = itertools.count(1001)
        self.stack = AsyncExitStack()

    async def next(self):
        return await asyncio.wait_for(self.inbox.get(), WAIT_S)

    def fault(self):
        self.attempts.append(time.monotonic())
        return self.faults.pop(0) if self.faults else None

    async def serve(self, *routes):
        app = web.Application(client_max_size=2**26)
        app.add_routes(routes)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        self.stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"


def cut(request):
    request.transport.abort()
    return web.Response()
