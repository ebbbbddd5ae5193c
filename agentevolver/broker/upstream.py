"""Connecting to a real server: at an address that has been checked, or through the machine's own proxy."""

import asyncio
import base64
import socket
import ssl
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import h11

from agentevolver.config import Config

from .addresses import is_allowed
from .clients import Destination
from .hosts import WEB_PORTS, Host
from .peer import Headers, Peer, Refused
from .types import NetworkSettings

CONNECT_TIMEOUT_S = 10

AdmitPrivate = Callable[[Host], Awaitable[None]]
"""Given a private address that a name has led to. Raises `Refused` unless that may be reached too."""


@dataclass(frozen=True, slots=True)
class Connection:
    server: Peer
    proxy_headers: Headers | None = None
    """Set if `server` is a proxy, which must be given these and whole addresses."""

    def request(self, method: bytes, to: Destination, headers: Headers) -> h11.Request:
        """`Host` is the one that was checked, since one address may serve many."""
        own = [(b"Host", to.authority.encode()), *headers, (b"Connection", b"close")]
        target = to.path if self.proxy_headers is None else to.url
        return h11.Request(method=method, target=target, headers=[*own, *(self.proxy_headers or ())])


class Upstream:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._trust: ssl.SSLContext | None = None

    async def open(self, to: Destination, admit: AdmitPrivate, *, raw: bool = False) -> Connection:
        """Return a connection for one request, or if `raw` for any bytes. Raises `Refused`."""
        with reaching(to.host):
            proxy = self._proxy_for(to)
            addresses = await self._addresses(to.host, admit, must_exist=proxy is None)
            if proxy is None:
                server = await _connect(addresses, to.host.port or 0)
            else:
                server = await _connect([proxy.hostname or ""], proxy.port or WEB_PORTS[proxy.scheme])
            try:
                if proxy and proxy.scheme == "https":
                    await self._secure(server, proxy.hostname or "")
                if proxy and to.scheme == "http" and not raw:
                    return Connection(server, _credentials(proxy))
                if proxy:
                    await _ask_for_tunnel(server, to.host, _credentials(proxy))
                if to.scheme == "https" and not raw:
                    await self._secure(server, to.host.name)
            except BaseException:
                server.close()
                raise
            return Connection(server)

    def _proxy_for(self, to: Destination) -> SplitResult | None:
        def variable(name: str) -> str:
            return self._config.variable(name) or self._config.variable(name.upper()) or ""

        address = variable(f"{to.scheme}_proxy") or variable("all_proxy")
        exempt = to.host.is_loopback or proxy_bypass_environment(str(to.host), {"no": variable("no_proxy")})
        if exempt or not address:
            return None
        try:
            proxy = urlsplit(address if "://" in address else f"http://{address}")
            if proxy.scheme in WEB_PORTS and proxy.hostname and proxy.port != 0:
                return proxy
        except ValueError:
            pass
        raise ConnectionError("the server's own proxy setting is not an http or https address")

    async def _addresses(self, host: Host, admit: AdmitPrivate, *, must_exist: bool) -> list[str]:
        if host.is_address:
            return [host.name]
        try:
            answers = await asyncio.to_thread(socket.getaddrinfo, host.name, None, type=socket.SOCK_STREAM)
        except socket.gaierror:
            if must_exist:
                raise
            return []  # Behind a proxy, often only the proxy can look names up.
        addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
        exceptions = self._config.section(NetworkSettings).allow_private
        allowed = [
            address
            for address in addresses
            if is_allowed(host.name, address, exceptions)
            or (host.is_loopback and ip_address(address).is_loopback)
        ]
        # A proxy chooses among the addresses for itself, so then none may be passed over.
        doubtful = sorted(set(addresses) - set(allowed), key=lambda address: (":" in address, address))
        if doubtful and not (allowed and must_exist):
            await admit(Host(doubtful[0], host.port))
            return doubtful[:1]
        return allowed

    async def _secure(self, server: Peer, name: str) -> None:
        self._trust = self._trust or await asyncio.to_thread(_trusted_authorities)
        await server.writer.start_tls(
            self._trust, server_hostname=name, ssl_handshake_timeout=CONNECT_TIMEOUT_S
        )


@contextmanager
def reaching(host: Host) -> Iterator[None]:
    """Turn a failure of the network into `Refused`."""
    try:
        yield
    except (OSError, h11.RemoteProtocolError) as error:
        match error:
            case ssl.SSLCertVerificationError():
                why = f"its certificate is not trusted ({error.verify_message})"
            case h11.RemoteProtocolError():
                why = "its reply was cut short, or was not HTTP"  # The error would quote the reply.
            case TimeoutError():
                why = "it did not answer in time"
            case ConnectionRefusedError():
                why = "it refused the connection"
            case _:
                why = error.strerror or str(error) or "it closed the connection"
        message = f"{host.as_granted} could not be reached: {why.removesuffix('.')}."
        raise Refused("unreachable", host.as_granted, message) from None


async def _connect(addresses: list[str], port: int) -> Peer:
    failure = OSError("it has no address")
    for address in addresses:
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT_S):
                return Peer(*await asyncio.open_connection(address, port), "server")
        except OSError as error:
            failure = error
    raise failure


async def _ask_for_tunnel(proxy: Peer, host: Host, credentials: Headers) -> None:
    headers = [(b"Host", str(host).encode()), *credentials]
    async with asyncio.timeout(2 * CONNECT_TIMEOUT_S):
        await proxy.send(h11.Request(method="CONNECT", target=str(host), headers=headers), h11.EndOfMessage())
        status = (await proxy.response()).status_code
    if proxy.http.their_state is not h11.SWITCHED_PROTOCOL:
        raise ConnectionError(f"the server's own proxy answered {status}")
    proxy.start_over()


def _credentials(proxy: SplitResult) -> Headers:
    if proxy.username is None:
        return []
    pair = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(pair.encode()))]


def _trusted_authorities() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
