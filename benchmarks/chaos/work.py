"""One kind of work: what a client does over and over, and what it may then expect."""

import asyncio
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agentevolver.capability import Conflict
from agentevolver.client import Client

from .server import Server

FIRST_GUESS_S = 0.05


class Work(ABC):
    """It keeps its own record of what it was told, and holds that against the server's and the disk's."""

    def __init__(self, server: Server, client: Client, chance: random.Random) -> None:
        self.server, self.client, self.chance = server, client, chance
        self.steps = 0
        self.unknown = 0
        """How often the server said that it could not tell an outcome."""
        self.under_way = False
        self.may_begin = asyncio.Event()
        self.is_aim = False
        """Whether the next kill waits for it, so that it goes on from round to round."""
        self.session_id = ""
        self._took_s: dict[str, float] = {}
        self._next_moment: asyncio.Future[float] | None = None

    @property
    def folder(self) -> Path:
        return self.server.home / "workspaces" / self.session_id

    async def prepare(self) -> None:
        self.session_id = (await self.client.call("session.create"))["session_id"]

    @abstractmethod
    async def step(self) -> None: ...

    @abstractmethod
    async def check(self) -> None:
        """Raise `AssertionError` if anything was lost or repeated."""

    async def next_moment(self) -> float:
        """Wait until it begins something, and return how long that took the last time."""
        self._next_moment = asyncio.get_running_loop().create_future()
        return await self._next_moment

    @contextmanager
    def moment(self, what: str) -> Iterator[None]:
        if self._next_moment and not self._next_moment.done():
            self._next_moment.set_result(self._took_s.get(what, FIRST_GUESS_S))
        began, kills, self.under_way = time.monotonic(), self.server.kills, True
        try:
            yield
        finally:
            self.under_way = False
        if kills == self.server.kills:
            self._took_s[what] = time.monotonic() - began

    async def attempt(self, method: str, **params: Any) -> dict[str, Any] | None:
        """Send a command, which the client resends after a kill. `None` says that its outcome is unknown."""
        try:
            with self.moment(f"{method} {params.get('name')}"):
                return await self.client.call(method, **params)
        except Conflict as error:
            if error.details.get("outcome") != "unknown":
                raise
        self.unknown += 1
        return None
