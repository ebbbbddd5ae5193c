"""Getting one address's content or posting to it, within bounds, at a host that has been checked."""

import asyncio
import socket
import zlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from agentevolver.broker import is_allowed
from agentevolver.capability import Forbidden, InvalidRequest, Unavailable

if TYPE_CHECKING:
    import httpx2

MAX_BYTES = 3_000_000
MAX_REDIRECTS = 8
CONNECT_TIMEOUT_S = 8.0
_MAX_PORT = 65535
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_HEADERS = {
    "User-Agent": "AgentEvolver",
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.5",
    "Accept-Encoding": "gzip",
}


@dataclass(frozen=True, slots=True)
class Download:
    url: str
    media_type: str
    charset: str | None
    body: bytes
    complete: bool


async def open_client(*, trust_env: bool) -> "httpx2.AsyncClient":
    """Make a client off the event loop: the import and the certificates take a good part of a second."""

    def make() -> "httpx2.AsyncClient":
        import httpx2

        return httpx2.AsyncClient(
            trust_env=trust_env,
            verify=httpx2.create_ssl_context(),
            timeout=httpx2.Timeout(None, connect=CONNECT_TIMEOUT_S),
            # Connections are made to addresses, so a kept one could serve a name it was not verified for.
            limits=httpx2.Limits(max_keepalive_connections=0),
        )

    return await asyncio.to_thread(make)


def parse_address(address: str, default_scheme: str = "https") -> "httpx2.URL":
    """Return the address without its fragment, which no server is sent."""
    import httpx2

    return httpx2.URL(address if "://" in address else f"{default_scheme}://{address}").copy_with(
        fragment=None
    )


async def download(
    address: str, exceptions: Sequence[str], admit: Callable[["httpx2.URL"], Awaitable[bool]]
) -> Download:
    """Follow redirects by hand, checking each host. The caller bounds the time.

    `admit` is awaited for each address before even its name is looked up, since a name can carry data.
    It returns whether that host is one more exception.
    """
    # No proxy: it would look the name up again, out of our sight.
    async with await open_client(trust_env=False) as client:
        import httpx2

        try:
            url = parse_address(address)
            for _ in range(MAX_REDIRECTS + 1):
                if (
                    url.scheme not in ("http", "https")
                    or not url.host
                    or not 0 <= (url.port or 0) <= _MAX_PORT
                ):
                    raise InvalidRequest(
                        f"Only http and https addresses can be fetched, not {str(url)[:200]!r}."
                    )
                named = [url.raw_host.decode()] if await admit(url) else []
                response = await _send(client, "GET", url, [*exceptions, *named], _HEADERS)
                try:
                    if not response.has_redirect_location:
                        return await _content(url, response)
                    url = url.join(response.headers["location"]).copy_with(fragment=None)
                finally:
                    await response.aclose()
        except (httpx2.InvalidURL, UnicodeError) as error:
            raise InvalidRequest(f"That is not a usable address: {error}") from None
        except (httpx2.HTTPError, zlib.error) as error:
            raise Unavailable(
                f"{address} could not be fetched: {str(error) or type(error).__name__}"
            ) from None
    raise Unavailable(f"{address} redirects more than {MAX_REDIRECTS} times.")


async def post(
    address: str, headers: Mapping[str, str], body: bytes, exceptions: Sequence[str], timeout_s: float
) -> int:
    """Return the answer's status. No redirect is followed. An error names only the host."""
    async with await open_client(trust_env=False) as client:
        import httpx2

        try:
            url = parse_address(address)
            async with asyncio.timeout(timeout_s):
                named = {"User-Agent": _HEADERS["User-Agent"], **headers}
                response = await _send(client, "POST", url, exceptions, named, body)
                await response.aclose()
        except (httpx2.InvalidURL, UnicodeError):
            raise InvalidRequest("That is not a usable address.") from None
        except (httpx2.HTTPError, TimeoutError) as error:
            raise Unavailable(f"{url.host} did not answer: {str(error) or type(error).__name__}") from None
    return response.status_code


async def _send(
    client: "httpx2.AsyncClient",
    method: str,
    url: "httpx2.URL",
    exceptions: Sequence[str],
    headers: Mapping[str, str],
    body: bytes | None = None,
) -> "httpx2.Response":
    import httpx2

    host = url.raw_host.decode()
    failure = httpx2.ConnectError("it has no address")
    for address in await _checked_addresses(host, exceptions):
        # To the very address that was checked: a second lookup could be given a different answer.
        request = httpx2.Request(
            method,
            url.copy_with(host=address),
            headers={**headers, "Host": url.netloc.decode()},
            content=body,
            extensions={"sni_hostname": host, "timeout": client.timeout.as_dict()},
        )
        try:
            return await client.send(request, stream=True)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            failure = httpx2.ConnectError(str(error) or "the connection timed out")
    raise failure


async def _checked_addresses(host: str, exceptions: Sequence[str]) -> list[str]:
    try:
        answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise Unavailable(f"The host {host} was not found: {error.strerror}.") from None
    addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    if not all(is_allowed(host, address, exceptions) for address in addresses):
        raise Forbidden(f"{host} is a private address. An operator can list it under web.allow_private.")
    return addresses


async def _content(url: "httpx2.URL", response: "httpx2.Response") -> Download:
    if not response.is_success:
        raise Unavailable(f"{url} answered {response.status_code} {response.reason_phrase[:80]}.")
    packing = response.headers.get("content-encoding", "identity").lower()
    if packing not in ("identity", "gzip", "deflate"):
        raise Unavailable(f"{url} answered in the encoding {packing[:40]!r}, which was not offered.")
    inflater = None if packing == "identity" else zlib.decompressobj(_GZIP_OR_ZLIB)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += inflater.decompress(chunk, MAX_BYTES + 1 - len(body)) if inflater else chunk
        if len(body) > MAX_BYTES or (inflater and inflater.eof):
            break
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Download(
        str(url), media_type, response.charset_encoding, bytes(body[:MAX_BYTES]), len(body) <= MAX_BYTES
    )
