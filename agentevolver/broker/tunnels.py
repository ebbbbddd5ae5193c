"""One command's connections: each host is admitted first, and then its bytes pass unread."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial

import h11

from agentevolver.capability import Forbidden
from agentevolver.sandbox import Route

from .clients import Clients, Destination
from .hosts import Host
from .peer import CHUNK_BYTES, Peer, Refused, end_to_end, is_chunked
from .types import Refusal
from .upstream import Connection, Upstream, reaching

MAX_HOSTS_PER_COMMAND = 1024

Admit = Callable[[Host, Host | None], Awaitable[None]]
"""Returns once a host may be reached, or raises `Forbidden`. A private address comes with the name for it.

`ConnectionRefusedError` says that there is nothing to reach.
"""


class Tunnels(Clients):
    def __init__(self, admit: Admit, upstream: Upstream) -> None:
        super().__init__()
        self._admit = admit
        self._upstream = upstream
        self._decisions: dict[str, asyncio.Task[Refusal | None]] = {}

    async def settle(self) -> list[str]:
        """Wait for the decisions that are still open, and return the hosts that they allowed."""
        late = {host: each for host, each in self._decisions.items() if not each.done()}
        return [host for host, decision in late.items() if await decision is None]

    async def close(self) -> None:
        for decision in self._decisions.values():
            decision.cancel()
        await super().close()
        await asyncio.gather(*self._decisions.values(), return_exceptions=True)

    async def _tunnel(self, client: Peer, to: Destination, connection: socket.socket, route: Route) -> None:
        with closing((await self._open(to, route, raw=True)).server) as server:
            await client.send(h11.Response(status_code=200, headers=[]))
            client.start_over()
            outward = asyncio.create_task(_pipe(client, server))
            try:
                await _pipe(server, client)
            finally:
                outward.cancel()
                await asyncio.wait([outward])

    async def _forward(self, client: Peer, request: h11.Request, to: Destination, route: Route) -> None:
        connection = await self._open(to, route, raw=False)
        with closing(connection.server) as server:
            headers = end_to_end(request) + [(b"Transfer-Encoding", b"chunked")] * is_chunked(request)
            await _relay(connection.request(request.method, to, headers), client, server)
            with reaching(to.host):
                response = await server.response()
            passed_on = h11.Response(
                status_code=response.status_code, headers=end_to_end(response), reason=response.reason
            )
            await _relay(passed_on, server, client)

    async def _open(self, to: Destination, route: Route, *, raw: bool) -> Connection:
        host = to.host
        if host.is_loopback:
            for address in [host.name] if host.is_address else ["127.0.0.1", "::1"]:
                if own := await route.connect_inside(address, host.port or 0):
                    return Connection(Peer(*await asyncio.open_connection(sock=own), "server"))
        await self._decided(host)
        return await self._upstream.open(to, partial(self._decided, named=host), raw=raw)

    async def _decided(self, host: Host, named: Host | None = None) -> None:
        """A decision is awaited even if the command stops waiting. Only a yes is kept."""
        name = host.as_granted
        if name not in self._decisions:
            if len(self._decisions) >= MAX_HOSTS_PER_COMMAND or self._closed:
                raise Refused("limit", "", f"A command may reach at most {MAX_HOSTS_PER_COMMAND} hosts.")
            self._decisions[name] = asyncio.create_task(self._decide(host, named))
        if refusal := await asyncio.shield(self._decisions[name]):
            if refusal.reason == "unreachable":
                raise ConnectionRefusedError  # A reply of ours would pass for the server's.
            raise Refused("host", name, refusal.message)

    async def _decide(self, host: Host, named: Host | None) -> Refusal | None:
        name = host.as_granted
        try:
            await self._admit(host, named)
        except Forbidden as error:
            refusal = Refusal(reason="host", host=name, message=error.message)
        except ConnectionRefusedError:
            refusal = Refusal(reason="unreachable", host=name, message=f"Nothing was listening at {name}.")
        else:
            return None
        del self._decisions[name]
        self._note(refusal)
        return refusal


async def _relay(head: h11.Event, source: Peer, target: Peer) -> None:
    await target.send(head)
    async for chunk in source.body():
        await target.send(h11.Data(chunk))
    await target.send(h11.EndOfMessage())


async def _pipe(source: Peer, target: Peer) -> None:
    with suppress(OSError, RuntimeError):  # uvloop raises the second for a transport that has closed.
        target.writer.write(source.early)
        while data := await source.reader.read(CHUNK_BYTES):
            target.writer.write(data)
            await target.writer.drain()
        if target.writer.can_write_eof():
            target.writer.write_eof()
            return
    target.writer.close()
