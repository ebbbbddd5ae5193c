"""`Gateway`: a runtime's commands, and the clients that are connected to them."""

import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, Self

from agentevolver.capability import OPERATOR, User
from agentevolver.client import Client, Link
from agentevolver.protocol import CLOSE_GOING_AWAY, CLOSE_REVOKED, Host, builtin_areas
from agentevolver.runtime import Runtime, Services, wire_modules

from .dispatcher import Dispatcher
from .limits import UsageLimits
from .memory_link import MemoryLink
from .peer import Peer, Transport
from .tokens import Tokens, digest_of


class Gateway:
    """Serves a runtime's commands to any transport. Use it with `async with`."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.services = Services(runtime.services)
        self.services.provide(self, also_as=Host)
        self.tokens = self.services.provide(Tokens(runtime.config))
        self.limits = self.services.provide(UsageLimits(runtime.config, runtime.store))
        self.dispatcher = Dispatcher(runtime.store, runtime.config, self.limits)
        self.commands = self.dispatcher.commands
        self.peers: set[Peer] = set()
        self.retire: Callable[[bool], Awaitable[bool]] | None = None
        """Set by a host that may be asked to exit. Given `handover`, it says whether it is doing so."""
        self.guests: dict[str, Gateway] = {}
        """Other runtimes' gateways that share this port, such as the tour's, by their token's digest."""
        self.after_revocation: list[Callable[[], Awaitable[None]]] = []
        """Each is awaited whenever a token may have been revoked."""

    async def start(self) -> None:
        self.runtime.log.observe(self.dispatcher.metrics.count_event)
        try:
            self.services.run_in_background(self.limits.connections.keep)
            await wire_modules("wire_gateway", self.services)
            for area in builtin_areas():
                self.commands.add(self.services.call(area))
            await self.services.finish_wiring()
        except BaseException:
            await self.services.close()
            raise

    async def close(self) -> None:
        """Refuse new commands, let those that are changing something finish, and disconnect everyone."""
        await self.dispatcher.close()
        for peer in tuple(self.peers):
            peer.disconnect(CLOSE_GOING_AWAY, "The server is stopping.")
            await peer.close()
        await self.services.close()

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def serving(self, token: str | None) -> "Gateway":
        """Return the gateway that a token is for: a guest's, or else this one."""
        return self.guests.get(digest_of(token or ""), self)

    def connect(self, user: User, transport: Transport, token: str | None = None) -> Peer:
        """Open a connection for a user whom the transport has identified. Revoking `token` ends it."""
        self.dispatcher.require_open()
        digest = token and digest_of(token)
        peer = Peer(self.dispatcher, self.runtime.log, user, transport, digest, self._forget)
        self.peers.add(peer)
        self.limits.connections.add(user.name, 1)
        return peer

    def _forget(self, peer: Peer) -> None:
        if peer in self.peers:
            self.peers.remove(peer)
            self.limits.connections.add(peer.user.name, -1)

    def client(self, user: User = OPERATOR) -> Client:
        """Return a client that reaches this gateway without a socket."""

        async def dial() -> Link:
            return MemoryLink(partial(self.connect, user))

        return Client(dial, reconnect_s=0)

    async def call(self, user: User, method: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """Run one command and return its result. Raises `AgentEvolverError`, whose text is not redacted."""
        result: dict[str, Any] = json.loads(await self.dispatcher.execute(user, method, dict(params)))
        return result

    async def admit_task(self, user: User, *, capped: bool = True) -> None:
        await self.limits.admit_task(user, capped=capped)

    def render_metrics(self) -> bytes:
        subscriptions = sum(len(peer.subscriptions) for peer in self.peers)
        return self.dispatcher.metrics.render(
            {
                "connections": ("Clients connected.", len(self.peers)),
                "subscriptions": ("Streams being followed.", subscriptions),
            }
        )

    def is_idle(self, connections: int = 0) -> bool:
        """Say whether nothing is being changed, and at most this many clients are connected."""
        guests_idle = all(guest.is_idle() for guest in self.guests.values())
        return guests_idle and not self.dispatcher.is_changing and len(self.peers) <= connections

    async def disconnect_revoked(self) -> None:
        holders = [peer for peer in self.peers if peer.token_digest]
        valid = await self.tokens.valid_digests()
        for peer in holders:
            if peer.token_digest not in valid:
                peer.disconnect(CLOSE_REVOKED, "The token was revoked.")
        for follow_up in self.after_revocation:
            await follow_up()
