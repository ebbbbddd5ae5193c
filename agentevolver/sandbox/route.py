"""The one way out for a `proxied` process: a port on its loopback, whose connections the server takes."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Protocol

_MAX_WAITING = 4096


class Proxy(Protocol):
    def accept(self, connection: socket.socket, route: "Route") -> None:
        """Take over a connection from confined code, which expects an HTTP proxy."""


class Route:
    """Connections go to the proxy of the call that is running. Between calls they are closed."""

    def __init__(
        self, listener: socket.socket, password: str, open_socket: Callable[[bool], Awaitable[socket.socket]]
    ) -> None:
        self.password = password
        """What a client must give, if the port is on the machine's loopback, where others could find it."""
        self._listener = listener
        self._open_socket = open_socket
        self._proxy: Proxy | None = None
        self._used = False
        self._loop = asyncio.get_running_loop()
        listener.setblocking(False)
        self._loop.add_reader(listener.fileno(), self._accept)

    @contextmanager
    def leading_to(self, proxy: Proxy | None) -> Iterator[None]:
        if self._used:
            self._accept()  # What an earlier call left waiting must not get this one's rights.
        self._used = True
        self._proxy = proxy
        try:
            yield
        finally:
            self._proxy = None

    async def connect_inside(self, address: str, port: int) -> socket.socket | None:
        """Connect to a server on the process's private loopback. Returns `None` if there is none."""
        if self.password:
            return None
        try:
            inside = await self._open_socket(":" in address)
        except OSError:
            return None
        try:
            inside.setblocking(False)
            await self._loop.sock_connect(inside, (address, port))
        except BaseException as error:
            inside.close()
            if isinstance(error, OSError):
                return None
            raise
        return inside

    def close(self) -> None:
        self._loop.remove_reader(self._listener.fileno())
        self._listener.close()

    def _accept(self) -> None:
        for _ in range(_MAX_WAITING):
            try:
                connection, _ = self._listener.accept()
            except OSError:
                return
            if self._proxy:
                self._proxy.accept(connection, self)
            else:
                connection.close()
