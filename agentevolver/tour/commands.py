"""The tour, for a browser."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from functools import partial

from agentevolver.capability import OPERATOR, Conflict, NotFound
from agentevolver.event import timestamp
from agentevolver.gateway import Gateway, digest_of
from agentevolver.protocol import Call, Commands, Params, Result, command
from agentevolver.runtime import Services
from agentevolver.sandbox import Sandbox
from agentevolver.session import is_barred
from agentevolver.store import Store, now_ms

from .server import Tour

LIFETIME_S = 30 * 60
WORD_S = 0.06


class TourTicket(Result):
    token: str
    """On this same address, it reaches the tour's gateway in place of this one."""
    expires_at: str


@dataclass
class DemoCommands(Commands):
    gateway: Gateway
    store: Store
    services: Services
    sandbox: Sandbox

    def __post_init__(self) -> None:
        self._tours: dict[str, asyncio.Task[None]] = {}
        """The task that runs each operator's tour, by the operator's name."""
        self.gateway.after_revocation.append(self._end_barred)
        self.services.on_close(self._end_all)

    @command(role="operator", changes=True, reveals=True)
    async def _command_demo_start(self, params: Params, call: Call) -> TourTicket:
        """Start a tour in a throwaway home, in place of your last one. Only the model's lines are scripted.

        Connect with its token, and follow `demo.stepped` on the runtime's stream. It lasts 30 minutes.
        In the tour's runtime that token is an operator's, so keep it as you keep your own.
        """
        if Tour in self.services:
            raise Conflict("This is a tour already. Leave it to start another.")
        ready: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        earlier = self._tours.get(call.user.name)
        hosting = self._tours[call.user.name] = asyncio.create_task(self._host(earlier, ready))
        await asyncio.wait([hosting, ready], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
        if hosting.cancelled():
            raise Conflict("A newer tour has taken this one's place.")
        if hosting.done():
            hosting.result()
        return TourTicket(token=ready.result(), expires_at=timestamp(now_ms() + LIFETIME_S * 1000))

    @command(role="operator", changes=True, repeatable=True)
    async def _command_demo_next(self, params: Params, call: Call) -> None:
        """On a tour's connection: go on to the next step without waiting."""
        if not isinstance(tour := self.services.get(Tour), Tour):
            raise NotFound("This is not a tour. Connect with the token that demo.start returns.")
        tour.hurry()

    async def _host(self, earlier: asyncio.Task[None] | None, ready: asyncio.Future[str]) -> None:
        if earlier:
            await _end(earlier)
        async with AsyncExitStack() as stack:
            tour = await stack.enter_async_context(Tour(self.sandbox.level, word_s=WORD_S))
            guest = await stack.enter_async_context(Gateway(tour.runtime))
            digest = digest_of(guest.tokens.operator)
            self.gateway.guests[digest] = guest
            stack.callback(self.gateway.guests.pop, digest)
            ready.set_result(guest.tokens.operator)
            with suppress(TimeoutError):
                async with asyncio.timeout(LIFETIME_S):
                    await tour.play(partial(guest.call, OPERATOR))
                    await asyncio.Event().wait()  # The visitor may look around.

    async def _end_barred(self) -> None:
        """End the tours of revoked operators. A tour has its own token, which would otherwise still work."""
        for name, hosting in tuple(self._tours.items()):
            barred = not hosting.done() and await self.store.read(partial(is_barred, name=name))
            if barred and not hosting.cancelling():
                hosting.cancel()

    async def _end_all(self) -> None:
        await asyncio.gather(*map(_end, self._tours.values()))


async def _end(hosting: asyncio.Task[None]) -> None:
    if not hosting.cancelling():  # A second cancellation would break into its clean-up.
        hosting.cancel()
    await asyncio.wait([hosting])
