"""Hosts as people name them, and whether one that code reaches for is among them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address

from agentevolver.capability import InvalidRequest

MAX_HOSTS = 256
WEB_PORTS = {"http": 80, "https": 443}
_FORM = re.compile(r"(\*\.)?(\[[0-9a-f:.]+\]|[^\s:/@*\[\]?#\\]+)(?::([0-9]{1,5}))?")
_NAME = re.compile(r"(?=.{1,253}$)([a-z0-9_][a-z0-9_-]{0,62}\.)*(?!0x|[0-9]+$)[a-z0-9_][a-z0-9_-]{0,62}")
_MAX_PORT = 65535


@dataclass(frozen=True, slots=True)
class Host:
    """A name or an address. Without a port it stands for the web's two, 80 and 443."""

    name: str
    port: int | None = None
    subdomains: bool = False

    @classmethod
    def parse(cls, text: str) -> "Host":
        """Read `example.com`, `*.example.com`, `127.0.0.1:8080` or `[::1]:80`, or raise `InvalidRequest`."""
        if form := _FORM.fullmatch(text.lower()):
            subdomains, port = bool(form[1]), int(form[3]) if form[3] else None
            with suppress(ValueError):
                name = _canonical(form[2])
                host = cls(name, port, subdomains)
                too_wide = subdomains and (host.is_address or "." not in name)
                if not too_wide and (port is None or 0 < port <= _MAX_PORT):
                    return host
        raise InvalidRequest(
            f"{text[:80]!r} is not a host. Write one like api.example.com, *.example.com or 127.0.0.1:8080."
        )

    @property
    def is_address(self) -> bool:
        return ":" in self.name or self.name.rpartition(".")[2].isdigit()

    @property
    def is_loopback(self) -> bool:
        """`0.0.0.0` counts, since servers print it as their address, and it leads there."""
        if not self.is_address:
            return self.name == "localhost"
        return (address := ip_address(self.name)).is_loopback or address.is_unspecified

    @property
    def as_granted(self) -> str:
        """How a person would name it: without the port, if that is one of the web's."""
        return str(Host(self.name)) if self.port in WEB_PORTS.values() else str(self)

    def covers(self, target: "Host") -> bool:
        named = target.name.endswith(f".{self.name}") if self.subdomains else target.name == self.name
        return named and target.port in ((self.port,) if self.port else (None, *WEB_PORTS.values()))

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return "*." * self.subdomains + name + (f":{self.port}" if self.port else "")


def checked_hosts(hosts: Iterable[str]) -> tuple[str, ...]:
    """Return the hosts as they are stored: in lower case, sorted, each once. Raises `InvalidRequest`."""
    checked = sorted({str(Host.parse(each)) for each in hosts})
    if len(checked) > MAX_HOSTS:
        raise InvalidRequest(f"Name at most {MAX_HOSTS} hosts. One like *.example.com covers many.")
    return tuple(checked)


def covering(hosts: Iterable[str], target: Host) -> Host | None:
    """Return the one of `hosts` that names the target most exactly, if any does."""
    found = (host for host in map(Host.parse, hosts) if host.covers(target))
    return min(found, key=lambda host: (host.subdomains, host.port is None), default=None)


def _canonical(name: str) -> str:
    with suppress(ValueError):
        return str(ip_address(name.strip("[]")))
    # The pattern refuses `127.1` and `0x7f000001`, which a resolver would take for addresses.
    if not _NAME.fullmatch(name := name.removesuffix(".").encode("idna").decode()):
        raise ValueError(name)
    return name
