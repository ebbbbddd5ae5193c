"""HTTP and expiring tokens, for the adapters that have no SDK to do it."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from agentevolver.capability import RateLimited, TooLarge

from .types import MAX_INCOMING_BYTES, MB

if TYPE_CHECKING:
    from aiohttp import ClientSession, FormData

T = TypeVar("T")

CONNECT_TIMEOUT_S = 30
SILENCE_TIMEOUT_S = 60
RENEW_EARLY_S = 30

compact_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))
"""Services limit a message's bytes, and escaping would double those of Chinese text."""


class TokenRejected(ConnectionError):
    """The service no longer takes the token that it gave."""


class Refused(ValueError):
    """The service will not do this, for the reason that its own `code` names."""

    def __init__(self, code: object, reason: object) -> None:
        super().__init__(f"{code} {reason}")
        self.code = code


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    data: bytes
    filename: str | None

    def json(self) -> dict[str, Any]:
        """Return the body's object. A proxy's page of HTML has none."""
        with suppress(ValueError):
            if isinstance(body := json.loads(self.data), dict):
                return body
        return {}

    def error(self, code: object, reason: object, *, limited: bool = False, wait: str = "") -> Exception:
        """Return what a failure means. `wait` names a header that says for how many seconds."""
        if limited or self.status == 429:
            wait_s = self.headers.get(wait or "Retry-After", "")
            return RateLimited(f"{code} {reason}", retry_after_s=int(wait_s) if wait_s.isdecimal() else 1)
        if self.status == 401:
            return TokenRejected(f"{code} {reason}")
        if code is None or self.status >= 500:
            return ConnectionError(f"HTTP {self.status} {reason or ''}".strip())
        return Refused(code, reason)


class Web:
    def __init__(self, session: "ClientSession") -> None:
        self.session = session

    async def request(self, method: str, url: str, **options: Any) -> Response:
        """Follows no redirect unless it is told to, since that would take a token along."""
        from yarl import URL

        options = {"allow_redirects": False, "proxy": proxy_for(url)} | options
        exact = URL(url, encoded=url.isascii())  # Quoting a signed address afresh would break its signature.
        with hiding_queries():
            async with self.session.request(method, exact, **options) as response:
                data = bytearray()
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > MAX_INCOMING_BYTES:
                        raise TooLarge(f"A message may bring files of {MAX_INCOMING_BYTES // MB} MB in all.")
                filename = response.content_disposition.filename if response.content_disposition else None
                return Response(response.status, response.headers, bytes(data), filename)

    async def download(self, url: str) -> Response:
        """Fetch a file from an address that needs no token."""
        return await self._transfer("GET", url, allow_redirects=True)

    async def upload(self, url: str, data: bytes) -> None:
        """Put bytes at an address that needs no token."""
        await self._transfer("PUT", url, data=BytesIO(data), skip_auto_headers=["Content-Type"])

    async def _transfer(self, method: str, url: str, **options: Any) -> Response:
        response = await self.request(method, url, **options)
        if response.status >= 300:
            raise ConnectionError(f"{urlsplit(url).hostname} answered HTTP {response.status}")
        return response


class Token:
    """An access token that is renewed when it nears its end, or when the service rejects it sooner."""

    def __init__(self, sign_in: Callable[[], Awaitable[tuple[str, float]]]) -> None:
        """`sign_in` returns a token, and the seconds that it has left."""
        self._sign_in = sign_in
        self._value = ""
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()

    async def get(self) -> str:
        async with self._renewing:
            if not self._value or time.monotonic() >= self._renew_at:
                try:
                    self._value, left_s = await self._sign_in()
                except ValueError as refusal:
                    # It is not the message that was refused, so a reply waits for the secret to be mended.
                    raise PermissionError(f"Signing in failed: {refusal}") from None
                self._renew_at = time.monotonic() + left_s - RENEW_EARLY_S
            return self._value

    def forget(self, value: str) -> None:
        if value == self._value:
            self._value = ""

    async def use(self, request: Callable[[str], Awaitable[T]]) -> T:
        """Make a request with the token, and once more with a new one if that is rejected."""
        value = await self.get()
        try:
            return await request(value)
        except TokenRejected:
            self.forget(value)
        return await request(await self.get())


@asynccontextmanager
async def open_web() -> AsyncIterator[Web]:
    from aiohttp import ClientSession, ClientTimeout, DummyCookieJar

    timeout = ClientTimeout(connect=CONNECT_TIMEOUT_S, sock_read=SILENCE_TIMEOUT_S)
    async with ClientSession(
        timeout=timeout, json_serialize=compact_json, cookie_jar=DummyCookieJar()
    ) as session:
        yield Web(session)


def upload_form(field: str, name: str, data: bytes, **fields: str) -> "FormData":
    from aiohttp import FormData

    form = FormData(fields)
    form.add_field(field, BytesIO(data), filename=name, content_type="application/octet-stream")
    return form


def proxy_for(url: str) -> str | None:
    """aiohttp's `trust_env` would pass over `HTTPS_PROXY` for a WebSocket, and would send `.netrc`."""
    address = urlsplit(url)
    scheme = "https" if address.scheme in ("https", "wss") else "http"
    proxy = getproxies().get(scheme)
    return proxy if proxy and not proxy_bypass(address.netloc) else None


@contextmanager
def hiding_queries() -> Iterator[None]:
    """aiohttp's errors quote the address, whose query can hold a token or a ticket."""
    from aiohttp import ClientError

    try:
        yield
    except ClientError as error:
        raise ConnectionError(re.sub(r"\?[^\s']+", "", f"{type(error).__name__}: {error}")) from None
