"""Which addresses are on the internet, and which private ones may be connected to."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Azure serves each machine its configuration from an address in public space.
_PLATFORM = ip_address("168.63.129.16")


def is_public(address: str) -> bool:
    """Whether it is on the internet. An IPv4 address wrapped in IPv6 is judged as itself."""
    ip = _unwrapped(ip_address(address))
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and ip != _PLATFORM


def is_allowed(host: str, address: str, exceptions: Iterable[str]) -> bool:
    """Whether `host` may be reached at `address`. An exception is a host name, an address or a network."""
    for exception in exceptions:
        if exception.lower() == host.lower():
            return True
        with suppress(ValueError):
            if _unwrapped(ip_address(address)) in ip_network(exception, strict=False):
                return True
    return is_public(address)


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip
