"""Which requests may come in. Every HTTP transport asks the same questions. No I/O."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from agentevolver.capability import Forbidden
from agentevolver.protocol import is_loopback

_DEFAULT_PORTS = {"http": 80, "https": 443}


def check_source(host: str, origin: str | None, *, bound_to: str, allowed: Iterable[str]) -> None:
    """Raise `Forbidden` for a request that some other site's page could have made.

    A foreign `Origin` is such a page. So is a foreign `Host` on a loopback bind: it means that
    someone has pointed their own name at this machine.
    """
    sites = [site for site in map(_site, allowed) if site]
    own = _site(f"//{host}")
    if is_loopback(bound_to) and not (own and (is_loopback(own[1]) or any(own[1] == s[1] for s in sites))):
        raise Forbidden("This Host is not allowed. Start the server with --allow-origin to admit it.")
    if origin is None:
        return
    site = _site(origin)
    # The scheme is the page's, since a proxy in front may be the one that speaks TLS.
    if not site or (site not in sites and site != _site(f"{site[0]}://{host}")):
        raise Forbidden("This Origin is not allowed. Start the server with --allow-origin to admit it.")


def _site(url: str) -> tuple[str, str, int | None] | None:
    """Return a URL's scheme, host and port, or None if it is more or less than those."""
    try:
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return None
    if not parts.hostname or "@" in parts.netloc or parts.path.strip("/"):
        return None
    return parts.scheme, parts.hostname, port
