"""How a command on this machine finds the gateway of its home."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from pydantic import Field

from agentevolver.config import write_private
from agentevolver.protocol import Result, Unauthorized

from .server import Client
from .socket import SocketLink
from .types import Link

ADDRESS_FILE = "gateway.json"


class Retired(Result):
    retired: bool


class Address(Result):
    """What a running gateway leaves in its home, readable only by its owner."""

    url: str
    token: str = Field(repr=False)
    """An operator's token that is good for this run only."""
    pid: int
    tls_cert: Path | None = None
    started_for: str | None = None
    """If a command started it: a digest of that command's settings."""

    @classmethod
    def find(cls, home: Path) -> Self | None:
        """Return the address of the home's gateway, unless there is none or its process has died."""
        try:
            address = cls.model_validate_json((home / ADDRESS_FILE).read_bytes())
            os.kill(address.pid, 0)
        except (OSError, ValueError):
            return None
        return address

    @classmethod
    async def dial(cls, home: Path) -> Link:
        """Connect to whichever gateway holds the home now, or raise `ConnectionError`."""
        if (address := cls.find(home)) is None:
            raise ConnectionError(f"none is running on {home}")
        try:
            return await SocketLink.open(address.url, address.token, address._trust())
        except Unauthorized:
            raise ConnectionError(f"another has taken the place of {address.url}") from None

    @classmethod
    def client(cls, home: Path, *, reconnect_s: float = 60) -> Client:
        """Return a client that follows the home's gateway through restarts, whatever port it takes."""
        return Client(lambda: cls.dial(home), reconnect_s=reconnect_s)

    @contextmanager
    def published(self, home: Path) -> Iterator[None]:
        write_private(home / ADDRESS_FILE, self.model_dump_json())
        try:
            yield
        finally:
            if self.find(home) == self:  # In a cluster, a later gateway may share the home.
                (home / ADDRESS_FILE).unlink(missing_ok=True)

    def _trust(self) -> ssl.SSLContext | None:
        if self.tls_cert is None:
            return None
        # The certificate names the public host, not this address, so trust that very certificate.
        context = ssl.create_default_context(cafile=self.tls_cert)
        context.check_hostname = False
        context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
        return context
